"""Cells of the time column to seconds."""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from harness.errors import InputError
from harness.kit.tables.numbers import NumberReader, is_text, trimmed
from harness.kit.tables.sources import Column, Source

SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "d": 86_400.0}
LATEST = 1e11  # seconds; as a Unix time, the year 5138
UNIX_TIMES = (9e8, 2.5e9)  # about the years 2000 to 2050

CLOCKS = ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S:%3f")
CLEAR_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %B %Y", "%d-%B-%Y", "%d-%B-%y", "%B %d, %Y", "%B %d %Y")
DAY_AND_MONTH = r"^(\d{1,2})([./-])(\d{1,2})[./-](\d{4}|\d{2})\b"
ZONE = r":\d\d(?:\.\d+)?(?:\s*[AaPp][Mm])?(\s*(?:Z|UTC|GMT)?(?:([+-])(\d\d):?(\d\d)?)?)$"
NUMBER = r"^[+\-−]?[\d.,'’\s]+([eE][+-]?\d+)?$"
YEAR_1000 = -30_610_224_000  # polars takes "24" for a whole year, so earlier times mean that a format is wrong

Style = Literal["numbers", "times of day", "local date-times", "date-times with a zone"]


class Spelling(NamedTuple):
    format: str
    style: Style
    offset: int = 0  # seconds ahead of UTC


class TimeReader:
    """Reads the times of all files, which must be of one style."""

    def __init__(self, sources: Sequence[Source], *, day_first: bool | None = None, unit: str | None = None) -> None:
        self.sources, self.day_first, self.unit = sources, day_first, unit
        self.style: Style | None = None
        self.spellings: list[Spelling] = []

    def holds_numbers(self, column: Column, needed: pl.Series) -> bool:
        if not is_text(column.cells):
            return column.cells.dtype.is_numeric()
        sample = trimmed(column.cells.filter(needed).drop_nulls().head(100)).drop_nulls()
        numeric = sample.str.contains(NUMBER) & ~sample.str.contains(r"^\d+\.\d\d?\.\d")
        return bool(2 * numeric.sum() > len(sample))

    def from_numbers(self, column: Column, needed: pl.Series, numbers: NumberReader) -> pl.DataFrame:
        self._keep_to("numbers", column, needed.arg_max() or 0)
        given, unit = numbers.read(column, needed), self.unit or "s"
        seconds = given if unit == "s" else given * SECONDS[unit]
        plausible = not seconds.has_nulls() and np.abs(seconds.to_numpy()).max(initial=0) <= LATEST  # the quick test
        if not plausible and len(late := ((seconds.abs() > LATEST) & seconds.is_finite()).arg_true()):
            fits = [name for name in SECONDS if UNIX_TIMES[0] < given[late[0]] * SECONDS[name] < UNIX_TIMES[1]]
            hint = f"it looks like a Unix time in {fits[0]}" if fits else "the smaller units are ms, us and ns"
            raise column.error(late[0], f"is too large for a time in {unit}. Set `time_unit`; {hint}.")
        return pl.DataFrame({"time": seconds})

    def from_clock(self, column: Column, needed: pl.Series) -> pl.DataFrame:
        """Seconds as `time`, in UTC if there is a zone, and then also the wall clock's `offset` from it."""
        cells = column.cells
        if is_text(cells):
            return self._from_text(column, needed)
        if isinstance(cells.dtype, pl.Duration):
            self._keep_to("numbers", column, 0)
            return pl.DataFrame({"time": cells.dt.total_microseconds() / 1e6})
        if cells.dtype == pl.Time:
            self._keep_to("times of day", column, 0)
            return pl.DataFrame({"time": cells.to_physical() / 1e9})
        if not cells.dtype.is_temporal():
            raise column.error(0, f"is of type {cells.dtype}. Name a column of numbers or date-times as `time`.")
        times = pl.DataFrame({"time": _since_1970(cells)})
        if not getattr(cells.dtype, "time_zone", None):
            self._keep_to("local date-times", column, 0)
            return times
        self._keep_to("date-times with a zone", column, 0)
        offset = cells.dt.base_utc_offset() + cells.dt.dst_offset()
        return times.with_columns(offset=offset.dt.total_seconds().cast(pl.Int32))

    def _from_text(self, column: Column, needed: pl.Series) -> pl.DataFrame:
        """Parse with the spellings met so far, and learn another from the first cell that none of them fits."""
        text = column.cells.cast(pl.String)
        seconds = pl.repeat(None, len(text), dtype=pl.Float64, eager=True)
        offsets = pl.zeros(len(text), pl.Int32, eager=True)
        left = text.is_not_null().arg_true()

        def take(spelling: Spelling) -> None:
            nonlocal left
            parsed = _parsed(text.gather(left), spelling)
            fits = parsed.is_not_null()
            seconds.scatter(left.filter(fits), parsed.filter(fits))
            offsets.scatter(left.filter(fits), spelling.offset)
            left = left.filter(~fits)

        for spelling in self.spellings:
            take(spelling)
        if len(left):
            tidy = trimmed(text.gather(left)).str.replace(r"(:\d\d),(\d)", "${1}.${2}").str.replace_all(r"\s+", " ")
            text = text.clone().scatter(left, tidy)
            left = left.filter(tidy.is_not_null())
            for spelling in self.spellings:
                take(spelling)
        while len(wanted := left.filter(needed.gather(left))):
            self.spellings.append(self._spelling_of(text[wanted[0]], column, wanted[0]))
            take(self.spellings[-1])
        times = pl.DataFrame({"time": seconds, "offset": offsets})
        return times if self.style == "date-times with a zone" else times.drop("offset")

    def _spelling_of(self, cell: str, column: Column, index: int) -> Spelling:
        dates: Sequence[str] = CLEAR_DATES
        advice = "Write times as numbers, or like 2024-01-31 13:05:09.250."
        if unclear := re.match(DAY_AND_MONTH, cell):
            order = ["%d", "%m"] if self._is_day_first(column, index) else ["%m", "%d"]
            dates = [unclear[2].join([*order, "%Y" if len(unclear[4]) == 4 else "%y"])]
            advice = f"It was read with the {'day' if order[0] == '%d' else 'month'} first; see `day_first`. {advice}"
        for spelling in _candidates(cell, dates):
            if _parsed(pl.Series([cell]), spelling)[0] is not None:
                self._keep_to(spelling.style, column, index)
                return spelling
        raise column.error(index, f"cannot be read as a time. {advice}")

    def _is_day_first(self, column: Column, index: int) -> bool:
        """The first date in any file that can be read in only one way settles it for all."""
        if self.day_first is not None:
            return self.day_first
        matters = False
        for source in self.sources:
            for _, batch in source.batches():
                if not is_text(cells := batch[column.cells.name]):
                    break
                for date in trimmed(cells.cast(pl.String).str.head(14).unique(maintain_order=True)).drop_nulls():
                    if parts := re.match(DAY_AND_MONTH, date):
                        first, second = int(parts[1]), int(parts[3])
                        matters |= first != second
                        if (first > 12) != (second > 12):
                            self.day_first = first > 12
                            return self.day_first
        if matters:
            raise column.error(
                index, "may have the day or the month first, and no date tells. Set `day_first` to true or false."
            )
        self.day_first = True
        return True

    def _keep_to(self, style: Style, column: Column, index: int) -> None:
        if self.style not in (None, style):
            raise column.error(index, f"is among {style}, but earlier times are {self.style}. Write all in one way.")
        if style != "numbers" and self.unit:
            raise InputError(f"{column.source.path} has {style}, but `time_unit` is for numbers. Remove it.")
        self.style = style


def _candidates(cell: str, dates: Sequence[str]) -> Iterator[Spelling]:
    # The zone is matched as literal text: polars would convert to UTC and forget the wall clock.
    style: Style = "local date-times"
    suffix, offset = "", 0
    if (zone := re.search(ZONE, cell)) and zone[1]:
        style, suffix = "date-times with a zone", zone[1]
        offset = (-1 if zone[2] == "-" else 1) * (3600 * int(zone[3] or 0) + 60 * int(zone[4] or 0))
    for date, joint, clock in product(dates, (" ", "T", ", "), CLOCKS):
        yield Spelling(date + joint + clock + suffix, style, offset)
    yield from (Spelling(date, "local date-times") for date in dates)
    # Without seconds, 05:30 might as well be minutes and seconds.
    yield from (Spelling(clock, "times of day") for clock in CLOCKS if "%S" in clock)


def _parsed(text: pl.Series, spelling: Spelling) -> pl.Series:
    if spelling.style == "times of day":
        return text.str.to_time(spelling.format, strict=False, cache=False).to_physical() / 1e9
    moments = text.str.to_datetime(spelling.format, time_unit="us", strict=False, cache=False)
    return _since_1970(moments) - spelling.offset


def _since_1970(moments: pl.Series) -> pl.Series:
    """Seconds; null for years that no sensor has seen."""
    seconds = moments.dt.epoch("us") / 1e6
    return seconds.set(~seconds.is_between(YEAR_1000, LATEST).fill_null(True), None)
