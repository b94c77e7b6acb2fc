"""The rows below the header of a device's CSV file. It loads polars, so import it inside a method."""

import re
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from harness import InputError
from harness_devices.reading import CUT_SHORT, UNREADABLE, Tally, Times, no_samples

BATCH = 1 << 24  # bytes; a week of text is gigabytes


def lines_of(file: Path, count: int) -> list[str]:
    with file.open("rb") as stream:
        return [line.decode("latin-1").strip("\xef\xbb\xbf\r\n") for line in islice(stream, count)]


def cells_of(line: str) -> list[str]:
    separator = _separator(line)
    return [cell.strip('" ') for cell in line.rstrip(f"{separator} ").split(separator)]


def number(place: int) -> pl.Expr:
    text = pl.nth(place).str.strip_chars('" \r').str.replace(",", ".", literal=True)
    return text.cast(pl.Float64, strict=False)


def clock(text: pl.Expr, formats: Sequence[str]) -> pl.Expr:
    """Seconds since 1970, by the first of the formats that fits."""
    bare = text.str.strip_chars('" \r')
    return pl.coalesce(bare.str.to_datetime(one, time_unit="ms", strict=False) for one in formats).dt.epoch("ms") / 1e3


def read_rows(
    file: Path, skip: int, time: pl.Expr | Callable[[Times], Times], values: Sequence[pl.Expr], tally: Tally
) -> tuple[Times, np.ndarray]:
    """Times and float32 values of the readable rows after `skip` lines. `time` may be a function of row numbers."""
    first = "".join(lines_of(file, skip + 1)[skip:])
    separator, width = _separator(first), len(cells_of(first))
    if not first:
        raise no_samples(file)
    times, parts, done = [], [], 0
    with file.open("rb") as stream:
        next(islice(stream, skip, skip), None)
        while block := stream.read(BATCH) + stream.readline():
            whole, _, last = block.rpartition(b"\n")
            if last and len(cells_of(last.decode("latin-1"))) < width:
                tally[CUT_SHORT], block = 1, whole
            if not (block := block.rstrip(b"\r\n")):
                continue
            cells = pl.read_csv(
                block,
                has_header=False,
                separator=separator,
                quote_char=None,  # a stray quote would swallow the rows after it
                schema={str(place): pl.String for place in range(width)},
                missing_columns="insert",
                extra_columns="ignore",
                truncate_ragged_lines=True,
                encoding="utf8-lossy",
            )
            rows = np.arange(done, done := done + len(cells), dtype=np.float64)
            try:
                when = cells.select(time).to_series().to_numpy() if isinstance(time, pl.Expr) else time(rows)
                part = cells.select(value.cast(pl.Float32).alias(str(n)) for n, value in enumerate(values)).to_numpy()
            except pl.exceptions.PolarsError as error:
                raise ValueError("the first row lacks a column") from error
            readable = np.isfinite(when) & np.isfinite(part).all(axis=1)
            times.append(when[readable])
            parts.append(part[readable])
    kept = sum(map(len, times))
    if 2 * kept <= done:
        raise InputError(f"{file}: most rows cannot be read. Export it again, and do not save it from a spreadsheet.")
    tally[UNREADABLE] += done - kept
    return np.concatenate(times), np.concatenate(parts)


def check_rate(file: Path, times: Times, rate: float) -> None:
    if len(times) > 1 and abs((step := np.median(np.diff(times[:10_000]))) * rate - 1) > 0.2:
        raise InputError(
            f"{file}: its rows are {step:.3g} s apart, and its header says {1 / rate:.3g} s. "
            "Export it again, and do not save it from a spreadsheet."
        )


def _separator(line: str) -> str:
    """A comma beside one of the others is a decimal mark."""
    return found[0] if (found := re.search(r"[;\t]", line)) else ","
