"""The watch accelerometer of the WISDM smartphone and smartwatch dataset."""

import filecmp
import hashlib
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from harness import Dataset, InputError, Recording, Trace, did_you_mean, kit

RATE = 20.0
STANDARD_GRAVITY = 9.80665
MAX_GAP = 0.5  # seconds; the watch stalls for up to 0.48 s when it changes its rate
ACTIVITIES = {
    "A": "walking",
    "B": "jogging",
    "C": "stairs",
    "D": "sitting",
    "E": "standing",
    "F": "typing",
    "G": "teeth",
    "H": "soup",
    "I": "chips",
    "J": "pasta",
    "K": "drinking",
    "L": "sandwich",
    "M": "kicking",
    "O": "catch",
    "P": "dribbling",
    "Q": "writing",
    "R": "clapping",
    "S": "folding",
}
# The classes of Saleheen et al. 2021, section 6.5. Whatever is done sitting or standing in one place is stationary.
FIVE_CLASSES = dict.fromkeys(ACTIVITIES.values(), "stationary") | {
    "walking": "walking",
    "stairs": "stairs",
    "jogging": "exercise",
    "kicking": "sports",
    "catch": "sports",
    "dribbling": "sports",
}
DOWNLOAD = (
    "Download the WISDM Smartphone and Smartwatch Activity and Biometrics Dataset from "
    "https://archive.ics.uci.edu/dataset/507 (CC BY 4.0; cite Weiss 2019) and unzip it, and any zip inside it,"
)

Bout = tuple[str, NDArray[np.float64], NDArray[np.float64]]  # activity, seconds, m/s²


class Wisdm(Dataset):
    """WISDM smartwatch acceleration: up to 51 people, 18 activities of 3 minutes, one visit."""

    name = "wisdm"
    citation = "Weiss 2019, WISDM Smartphone and Smartwatch Activity and Biometrics Dataset, UCI dataset 507"
    terms = "CC BY 4.0"

    path: Annotated[Path | None, Field(description="Folder of the download; by default $HARNESS_DATA/wisdm")] = None
    people: Annotated[list[str] | None, Field(min_length=1, description="Ids to load; by default all")] = None
    classes: Annotated[
        Literal["activities", "five"], Field(description="Label bouts by activity, or by WristPrint's five classes")
    ] = "activities"

    def files(self) -> list[Path]:
        return list(self._files_by_person().values())

    def load(self) -> Iterator[Recording | str | Warning]:
        seen: set[bytes] = set()
        counts: Counter[str] = Counter()
        for person, (bouts, dropped) in _read_ahead(self._files_by_person()):
            counts.update(dropped)
            for activity, times, values in bouts:
                digest = hashlib.sha256(values.tobytes()).digest()
                if digest in seen:
                    counts["Bouts dropped as copies of another"] += 1
                    continue
                seen.add(digest)
                even = kit.resample(times, values / STANDARD_GRAVITY, RATE, max_gap=MAX_GAP)
                trace = Trace(even.values, RATE, "acceleration", "g", ("x", "y", "z"), even.segments)
                yield Recording(person, trace, label=FIVE_CLASSES[activity] if self.classes == "five" else activity)
        yield from self.conclude(counts)

    def _files_by_person(self) -> dict[str, Path]:
        folder = self.path or kit.download_folder(self.name, DOWNLOAD)
        found: dict[str, Path] = {}
        for file in sorted(folder.rglob("data_*_accel_watch.txt")):
            if not file.is_file():
                continue
            first = found.setdefault(file.name.split("_")[1], file)
            if first != file and not filecmp.cmp(first, file, shallow=False):
                raise InputError(f"{first} and {file} differ. Set `path` to a folder with one copy of WISDM.")
        if not found:
            problem = "holds no data_*_accel_watch.txt files" if folder.is_dir() else "is not a folder"
            raise InputError(f"{folder} {problem}. {DOWNLOAD} into that folder.")
        wanted = sorted(set(self.people or found))
        if missing := [person for person in wanted if person not in found]:
            raise InputError(
                f"{folder} has no watch accelerometer file for {', '.join(missing)}, which `people` lists. "
                f"{did_you_mean(missing[0], found)} If files are missing, download the dataset again."
            )
        return {person: found[person] for person in wanted}


def _read_ahead(files: dict[str, Path]) -> Iterator[tuple[str, tuple[list[Bout], Counter[str]]]]:
    """Parsing frees the interpreter, so the next files are read while one is resampled."""

    def read(file: Path) -> tuple[list[Bout], Counter[str]]:
        return list(_bouts(file, counts := Counter[str]())), counts

    with ThreadPoolExecutor(2) as pool:
        yield from zip(files, pool.map(read, files.values(), buffersize=4), strict=True)


def _bouts(file: Path, counts: Counter[str]) -> Iterator[Bout]:
    """Each run of one activity on one clock. Lines read `person,activity,nanoseconds,x,y,z;`."""
    import polars as pl

    def damaged(problem: str) -> InputError:
        return InputError(f"{file}{problem}. The file is damaged; download the dataset again.")

    try:
        lines = pl.Series("line", file.read_text(encoding="utf-8-sig").splitlines(), pl.String)
    except UnicodeDecodeError:
        raise damaged(" is not text") from None
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None
    fields = pl.col("line").str.strip_chars("; ").str.split_exact(",", 5)
    rows = (
        lines.to_frame()
        .with_row_index("number", offset=1)
        .filter(pl.col("line").str.strip_chars() != "")
        .select("number", fields.struct.rename_fields(["person", "activity", "time", *"xyz"]).struct.unnest())
        .select(
            "number",
            pl.col("activity").replace_strict(ACTIVITIES, default=None),
            pl.col("time").cast(pl.Int64, strict=False),
            pl.col(*"xyz").cast(pl.Float64, strict=False),
        )
    )
    if rows.is_empty():
        raise damaged(" is empty")
    sound = pl.all_horizontal(pl.all().is_not_null(), pl.col(*"xyz").is_finite())
    if len(bad := rows.filter(~sound)):
        raise damaged(f", line {bad['number'][0]}: expected person,activity,timestamp,x,y,z;")

    distinct = rows.drop("number").unique(keep="first", maintain_order=True)
    # One person's kicking runs on into the first minute of their next activity, which lists those rows again.
    distinct = distinct.unique(["time", *"xyz"], keep="last", maintain_order=True)
    counts["Repeated rows dropped"] += len(rows) - len(distinct)
    # A small step back is a late sample; a large one is another clock, whose bout must not be mixed into this one.
    begins = (pl.col("activity") != pl.col("activity").shift()) | (pl.col("time").diff() < -1e9)
    for bout in distinct.with_columns(bout=begins.fill_null(True).cum_sum()).partition_by("bout"):
        ordered = bout.sort("time", maintain_order=True)
        nanoseconds = ordered["time"].to_numpy()
        yield bout["activity"][0], (nanoseconds - nanoseconds[0]) / 1e9, ordered.select(*"xyz").to_numpy()
