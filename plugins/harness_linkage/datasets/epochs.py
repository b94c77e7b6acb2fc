"""Files with a count for each minute, hour or day, as rows on the wall clock. Imported only to load."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from harness import InputError
from harness.kit.tables import Column, NumberReader, TimeReader


def read_epochs(
    time: Column, counts: Sequence[Column], period: int, *, day_first: bool | None, person: pl.Series | None = None
) -> pl.DataFrame:
    """`person`, `time` and `count`. A wide row's `counts` are for successive periods; an empty cell is no row.

    Times are seconds from 1970 on the wall clock, on which every day lasts 24 hours.
    """
    numbers = NumberReader(whole=True)
    numbers.settle(list(counts))
    values = pl.DataFrame([numbers.read(column).fill_nan(None) for column in counts])
    for column, own in zip(counts, values, strict=True):
        if len(wrong := ((own < 0) | (own > 1e9)).arg_true()):
            raise column.error(wrong[0], "cannot be a count. Correct the cell, or empty it if the value is missing.")
    needed = values.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    if not needed.any():
        raise InputError(f"{time.source.path} has no values in the column '{counts[0].cells.name}'. Export it again.")
    starts = _wall_clock(time, needed, period * len(counts), day_first)
    if person is not None and len(lost := (needed & (person.fill_null("") == "")).arg_true()):
        raise InputError(f"{time.source.where(lost[0])} has no id. Fill the column in every row.")
    rows = pl.DataFrame({"person": "" if person is None else person, "time": starts})
    return pl.concat(
        rows.with_columns(pl.col("time") + place * period, count=own) for place, own in enumerate(values)
    ).drop_nulls()


def averaged(rows: pl.DataFrame, tally: Counter[str]) -> pl.DataFrame:
    """One row for each person and time, in order. The hour that comes twice in autumn is the mean of its two runs."""
    groups = rows.group_by("person", "time").agg(pl.col("count").unique().mean(), distinct=pl.col("count").n_unique())
    differing = int(groups["distinct"].sum()) - len(groups)
    tally["Repeated rows dropped"] += len(rows) - len(groups) - differing
    tally["Rows averaged with another at the same clock time"] += differing
    return groups.drop("distinct").sort("person", "time")


def _wall_clock(column: Column, needed: pl.Series, step: int, day_first: bool | None) -> pl.Series:
    reader = TimeReader([column.source], day_first=day_first)
    read = reader.from_clock(column, needed)
    if reader.style in ("numbers", "times of day"):
        raise column.error(needed.arg_max() or 0, "has no date. Write times like 2024-01-31 13:05.")
    seconds: pl.Series = read["time"] + read.get_column("offset", default=0)
    if len(lost := (needed & seconds.is_null()).arg_true()):
        raise InputError(f"{column.source.where(lost[0])} has a count but no time. Fill it in, or delete the row.")
    if len(between := (needed & (seconds % step != 0)).arg_true()):
        raise column.error(between[0], f"does not begin a period of {step // 60} min, as each row of this file must.")
    return seconds.cast(pl.Int64)
