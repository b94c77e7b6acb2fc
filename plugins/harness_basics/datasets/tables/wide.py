"""Wide tables, which have a column for each time: which columns those are, and when each is."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from harness import InputError
from harness.kit.tables import Column, FrameSource, Source, Style, TimeReader
from harness_basics.datasets.table import Table

CLOCK = re.compile(r"\D{0,10}?([01]?\d|2[0-4]):([0-5]\d)(?::([0-5]\d))?\s*([AaPp][Mm])?")
NUMBERED = re.compile(r"(\D*)(\d+(?:\.\d+)?)(\D*)")
DAY = 86_400


def columns_between(source: Source, ends: Sequence[str]) -> list[str]:
    first, last = (source.places[name] for name in ends)
    names = {place: name for name, place in source.places.items()}
    if first > last or any(place not in names for place in range(first, last)):
        raise InputError(
            f"{source.path}: the columns from '{ends[0]}' to '{ends[1]}' are no named run. Correct `wide`."
        )
    return [names[place] for place in range(first, last + 1)]


def column_times(table: Table, source: Source, names: list[str]) -> tuple[NDArray[np.float64], Style]:
    """Seconds after the row's `time`; or since 1970, if the columns are named by dates."""
    clocks, numbered = ([found for name in names if (found := form.fullmatch(name))] for form in (CLOCK, NUMBERED))
    if len(numbered) == len(names):
        steps = np.diff([float(found[2]) for found in numbered])
        if len({found.group(1, 3) for found in numbered}) > 1 or steps[0] <= 0 or not np.allclose(steps, steps[0]):
            raise InputError(
                f"{source.path}: the columns from '{names[0]}' to '{names[-1]}' are not one signal, evenly numbered. "
                "Correct `wide`, or name the columns by their clock times, such as 13:05."
            )
        if not table.step:
            raise InputError(f"{source.path}: its columns are numbered. Set `step` to the seconds between two.")
        return np.arange(len(names), dtype=np.float64) * table.step, "numbers"
    if table.step:
        raise InputError(f"{source.path}: `step` is for numbered columns, which not all in `wide` are. Remove it.")
    if len(clocks) == len(names):
        hours = [int(c[1]) % 12 + 12 * (c[4].lower() == "pm") if c[4] else int(c[1]) for c in clocks]
        seconds = np.array([3600.0 * h + 60 * int(c[2]) + int(c[3] or 0) for h, c in zip(hours, clocks, strict=True)])
        return np.unwrap(seconds, period=DAY), "times of day"  # a row may run from noon to noon
    header = FrameSource(f"{source.path}, header", {"wide": 0}, pl.DataFrame({"wide": names}))
    reader = TimeReader([header], day_first=table.day_first)
    times = reader.from_clock(Column(header.cells["wide"], header, 0), pl.Series([True] * len(names)))
    if table.time:
        raise InputError(f"{source.path}: its columns are named by dates, so its rows have no `time`. Remove that.")
    wall = times["time"] + (times["offset"] if "offset" in times.columns else 0)
    return wall.to_numpy(), "times of day" if reader.style == "times of day" else "local date-times"
