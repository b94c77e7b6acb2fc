"""WESAD's two forms of one person's wrist signals: the publisher's pickle, and the E4's own export."""

import codecs
import pickle
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from harness import InputError, kit
from harness_stress.signals import SENSOR_RATES, Floats

LABEL_RATE = 700


class Span(NamedTuple):
    label: int
    start: float  # seconds from the first sample
    stop: float


class _ArraysOnly(pickle.Unpickler):
    """A pickle can name any function to call. These are the ones that rebuild an array."""

    def find_class(self, module: str, name: str) -> Any:
        match module.replace("numpy.core", "numpy._core"), name:
            case ("numpy._core.multiarray", "_reconstruct" | "scalar") | ("numpy", "ndarray" | "dtype") as allowed:
                return super().find_class(*allowed)
            case "_codecs", "encode":  # how Python 3 writes bytes for Python 2
                return lambda text, _: codecs.latin_1_encode(text)[0]
        raise pickle.UnpicklingError(f"it holds {module}.{name}, and only NumPy arrays are read")


def read_pickle(file: Path) -> tuple[dict[str, Floats], list[Span]]:
    try:
        with file.open("rb") as stream:
            content = _ArraysOnly(stream, encoding="latin1").load()
        wrist, labels = content["signal"]["wrist"], np.asarray(content["label"], np.int64).ravel()
        sensors = {name: np.asarray(wrist[name], np.float64).reshape(-1, _columns(name)) for name in SENSOR_RATES}
    except KeyError as error:
        raise InputError(f"{file} has no {error} entry. Download WESAD again.") from None
    except (OSError, EOFError, pickle.UnpicklingError, ValueError, TypeError, IndexError) as error:
        raise InputError(f"{file} cannot be read as WESAD's pickle: {error}. Download it again.") from None
    edges = [0, *np.flatnonzero(np.diff(labels)) + 1, len(labels)]
    return sensors, [Span(int(labels[a]), a / LABEL_RATE, b / LABEL_RATE) for a, b in pairwise(edges) if b > a]


def export_files(folder: Path) -> list[Path]:
    return [folder / f"{name}.csv" for name in SENSOR_RATES]


def read_export(folder: Path) -> dict[str, Floats]:
    return {
        file.stem: kit.read_e4(file, SENSOR_RATES[file.stem], _columns(file.stem))[1] for file in export_files(folder)
    }


def read_spans(file: Path) -> dict[str, list[Span]]:
    """By person, from a table of conditions in the export's own time."""
    from harness.kit import tables

    columns = tables.whole_columns(tables.open_source(file, ["subject", "label", "e4_start_s", "e4_end_s"]))
    people, *numeric = columns.values()
    reader = tables.NumberReader()
    reader.settle(numeric)
    spans: dict[str, list[Span]] = {}
    for row, (person, *numbers) in enumerate(
        zip(tables.unpadded(people.cells), *map(reader.read, numeric), strict=True)
    ):
        if not person and numbers == [None] * 3:
            continue
        if not person or None in numbers or not 0 <= numbers[1] < numbers[2]:
            raise InputError(f"{people.source.where(row)}: a row needs a subject, a label, and a start before its end.")
        span = Span(int(numbers[0]), numbers[1], numbers[2])
        if any(span.start < other.stop and other.start < span.stop for other in spans.get(person.upper(), ())):
            raise InputError(f"{people.source.where(row)}: this span overlaps an earlier one of {person}.")
        spans.setdefault(person.upper(), []).append(span)
    return spans


def _columns(sensor: str) -> int:
    return 3 if sensor == "ACC" else 1
