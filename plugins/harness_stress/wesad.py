"""WESAD: wrist signals of 15 people at rest, under stress and amused, in one visit."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from harness import Dataset, InputError, Recording, Segment, Trace, kit
from harness_stress.signals import CHANNELS, KIND, RATE, SENSOR_RATES, UNITS, Floats, held
from harness_stress.wesad_files import Span, export_files, read_export, read_pickle, read_spans

CONDITIONS = {1: "baseline", 2: "stress", 3: "amusement", 4: "meditation"}
STEPS_IN_A_G = 64
HOTTEST = 115  # °C, the end of the thermometer's range. It reads about 382 while it starts.
DOWNLOAD = (
    "Download WESAD from https://ubi29.informatik.uni-siegen.de/usi/data_wesad.html "
    "(scientific, non-commercial use; cite Schmidt et al. 2018) and unzip it"
)

Condition = Literal["baseline", "stress", "amusement", "meditation"]


class Wesad(Dataset):
    """Empatica E4 acceleration, pulse, skin conductance and temperature: 15 people, with stress labels."""

    name = "wesad"
    citation = "Schmidt, Reiss, Dürichen, Marberger and Van Laerhoven 2018, Introducing WESAD, ICMI"
    terms = "Scientific, non-commercial use"

    path: Annotated[Path | None, Field(description="Folder of the download; by default $HARNESS_DATA/wesad")] = None
    conditions: Annotated[
        list[Condition] | None, Field(min_length=1, description="By default baseline, stress and amusement")
    ] = None

    def files(self) -> list[Path]:
        files = []
        for folder in self._people():
            pickled, export, readme = _parts(folder)
            files += [pickled] if pickled.is_file() else [*export_files(export), folder.with_name("segments.csv")]
            files += [readme] * readme.is_file()
        return list(dict.fromkeys(files))

    def load(self) -> Iterator[Recording | str | Warning]:
        wanted, counts = self.conditions or ["baseline", "stress", "amusement"], Counter[str]()
        for folder in self._people():
            pickled, export, readme = _parts(folder)
            if pickled.is_file():
                source, (sensors, spans) = pickled, read_pickle(pickled)
            else:
                table = folder.with_name("segments.csv")
                source, sensors, spans = export, read_export(export), read_spans(table).get(folder.name, [])
                if not spans:
                    raise InputError(f"{table} has no row for {folder.name}. Add its conditions, or remove {folder}.")
            for span in sorted(spans, key=lambda span: span.start):
                if (label := CONDITIONS.get(span.label)) in wanted and (trace := _cut(sensors, span, source, counts)):
                    yield Recording(folder.name, trace, label=label, start=span.start, attributes=_attributes(readme))
        yield from self.conclude(counts)

    def _people(self) -> list[Path]:
        root = self.path or kit.download_folder(self.name, DOWNLOAD)
        found = [path for path in sorted([*root.glob("S*"), *root.glob("*/S*")]) if re.fullmatch(r"S\d+", path.name)]
        if not found:
            problem = "holds no folders S2, S3, ..." if root.is_dir() else "is not a folder"
            raise InputError(f"{root} {problem}. {DOWNLOAD} into that folder.")
        if len({folder.parent for folder in found}) > 1:
            raise InputError(f"{root} holds WESAD twice. Set `path` to {found[0].parent} or {found[-1].parent}.")
        for folder in found:
            pickled, export, _ = _parts(folder)
            if not pickled.is_file() and not (export.is_dir() and folder.with_name("segments.csv").is_file()):
                raise InputError(
                    f"{folder} needs {pickled.name}, or else the folder {export.name} and a segments.csv above it. "
                    f"{DOWNLOAD} whole."
                )
        return found


def _parts(folder: Path) -> tuple[Path, Path, Path]:
    return folder / f"{folder.name}.pkl", folder / f"{folder.name}_E4_Data", folder / f"{folder.name}_readme.txt"


def _cut(sensors: dict[str, Floats], span: Span, source: Path, counts: Counter[str]) -> Trace | None:
    """The span in whole samples of the slowest sensor, without those that the thermometer could not have read."""
    slowest = min(SENSOR_RATES.values())
    first, last = math.ceil(span.start * slowest), math.floor(span.stop * slowest)
    recorded = min(len(samples) * slowest // SENSOR_RATES[name] for name, samples in sensors.items())
    if last > recorded + slowest:
        raise InputError(
            f"{source}: a condition ends at {span.stop:.0f} s, and a signal at {recorded / slowest:.0f} s. "
            "The file is cut short; download it again."
        )
    last = min(last, recorded)
    parts = {
        name: held(samples[first * SENSOR_RATES[name] // slowest : last * SENSOR_RATES[name] // slowest], name)
        for name, samples in sensors.items()
    }
    values = np.hstack([parts["ACC"] / STEPS_IN_A_G, parts["BVP"], parts["EDA"], parts["TEMP"]])
    valid = np.isfinite(values).all(axis=1) & (parts["TEMP"][:, 0] <= HOTTEST)
    counts["Samples dropped because a sensor gave no reading"] += int((~valid).sum())
    segments, row, end = [], 0, None
    for start, stop in np.flatnonzero(np.diff(valid, prepend=False, append=False)).reshape(-1, 2).tolist():
        segments.append(Segment(row, row + stop - start, gap=None if end is None else (start - end) / RATE))
        row, end = row + stop - start, stop
    return Trace(values[valid].astype(np.float32), RATE, KIND, UNITS, CHANNELS, tuple(segments)) if segments else None


def _attributes(readme: Path) -> dict[str, str | float]:
    text = readme.read_text(encoding="latin-1") if readme.is_file() else ""
    age, sex = re.search(r"^Age: *(\d+)", text, re.M), re.search(r"^Gender: *(\w+)", text, re.M)
    return ({"age": float(age[1])} if age else {}) | ({"sex": sex[1].lower()} if sex else {})
