"""ActiLife's CSV of activity counts: ten lines of header, perhaps the columns' names, and a row for each epoch."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import takewhile
from pathlib import Path
from typing import Annotated

from pydantic import Field

from harness import InputError
from harness_devices.device import Device
from harness_devices.reading import EPOCH, Header, Reading, Tally, head

HEADER_LINES = 10
AXES = ("axis1", "axis2", "axis3")
SECOND_AXIS, THIRD_AXIS = 4, 8  # bits of the header's mode
DATE_CODES = {"d": "%d", "dd": "%d", "M": "%m", "MM": "%m", "MMM": "%b", "yy": "%y", "yyyy": "%Y"}


class ActigraphEpochs(Device):
    """ActiGraph activity counts, from ActiLife's CSV files."""

    name = "actigraph-epochs"
    title, suffix = "ActiGraph epoch CSV", ".csv"
    magic = rb"\W*Data (Table )?File Created By ActiGraph(?!.*\(hh:mm:ss\) 00:00:00)"  # a raw export has no epoch

    epoch: Annotated[
        Annotated[float, Field(gt=0)] | None, Field(description="Seconds to average over; by default the longest found")
    ] = None

    def common_rate(self, rates: Sequence[float]) -> float:
        if self.epoch and 1 / self.epoch > min(rates):
            raise InputError(f"`epoch` cannot be shorter than the longest in the files, {1 / min(rates):g} s.")
        return 1 / self.epoch if self.epoch else min(rates)

    def header(self, file: Path) -> Header:
        hours, minutes, seconds = map(int, _stated(file, r"\(hh:mm:ss\) ([\d:]+)").split(":"))
        rate, axes = 1 / (3600 * hours + 60 * minutes + seconds), _layout(file)[2]
        return Header(rate, ["Serial Number"], kind="counts", units="counts/min", channels=tuple(axes))

    def read(self, file: Path, header: Header, tally: Tally) -> Reading:
        import polars as pl

        from harness_devices import rows

        skip, time_columns, axes = _layout(file)
        written = _stated(file, r"date format ([dMy./-]+)")
        tally["Files that state no date format, read month first"] += not written
        day = re.sub(r"d+|M+|y+", lambda code: DATE_CODES[code[0]], written or "M/d/yyyy")
        values = [rows.number(place) * (60 * header.rate) for place in axes.values()]
        if not time_columns:
            begun = " ".join(_stated(file, rf"Start {part} ([^,;\s]+)") for part in ("Date", "Time"))
            origin = datetime.strptime(begun, f"{day} %H:%M:%S")
            return Reading(origin, *rows.read_rows(file, skip, lambda row: row / header.rate, values, tally))
        # Rows may have been removed, so their own times count.
        formats = [f"{day} {time}" for time in ("%H:%M:%S", "%I:%M:%S %p", "%H:%M")]
        text = pl.concat_str([pl.nth(place).str.strip_chars('" ') for place in range(time_columns)], separator=" ")
        time = rows.clock(text.str.replace(r"(\d)T", "${1} ").str.strip_suffix("Z"), [*formats, "%Y-%m-%d %H:%M:%S"])
        stamps, counts = rows.read_rows(file, skip, time, values, tally)
        rows.check_rate(file, stamps, header.rate)
        return Reading(EPOCH + timedelta(seconds=stamps[0]), stamps - stamps[0], counts)


def _stated(file: Path, expression: str) -> str:
    found = re.search(expression, head(file, 1024).decode("latin-1"))
    return found[1] if found else ""


def _layout(file: Path) -> tuple[int, int, dict[str, int]]:
    """The lines before the first row, the number of leading columns of date and time, and each axis's column."""
    from harness_devices import rows

    first, *second = map(rows.cells_of, rows.lines_of(file, HEADER_LINES + 2)[HEADER_LINES:])
    names = [cell.lower().replace(" ", "").replace("activity", "axis1") for cell in first]
    is_named = "axis1" in names
    times = len(list(takewhile(re.compile(r"\d:\d|\w[./-]\w+[./-]\d").search, second[0] if is_named else first)))
    if is_named:
        return HEADER_LINES + 1, times, {axis: names.index(axis) for axis in AXES if axis in names}
    mode = int(_stated(file, r"Mode = (\d+)"))
    axes = [axis for axis, has in zip(AXES, (1, mode & SECOND_AXIS, mode & THIRD_AXIS), strict=True) if has]
    return HEADER_LINES, times, {axis: place for place, axis in enumerate(axes, times)}
