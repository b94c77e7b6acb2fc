"""From a table's rows to recordings: runs of one label within one session of one person."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from harness import InputError, Recording, Trace, kit
from harness_basics.datasets.table import Table
from harness_basics.datasets.tables.clocks import Clock, clocks
from harness_basics.datasets.tables.gravity import kind_and_units
from harness_basics.datasets.tables.rows import Index, Rows, read_rows, sessions
from harness_basics.datasets.tables.timing import Pace, pace, spread, unrounded, usual_step

SAME_RATE = 0.05
FASTEST = 50_000  # Hz; beyond any wearable, so the times must be in larger units
EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Bout:
    index: Index  # in time order
    tick: float | None = None  # seconds between timestamps, if several samples share each
    restarted: bool = False  # its session has several clocks


def recordings(table: Table) -> Iterator[Recording | str]:
    rows = read_rows(table)
    counts: Counter[str] = Counter()
    bouts: list[Bout] = []
    paces: list[tuple[Pace, int]] = []
    for index in sessions(rows, table, counts):
        if table.rate and not table.time:
            rows.time[index] = np.arange(len(index)) / table.rate
        found = clocks(rows, index, table.rate, counts)
        counts["Sessions in which time starts again, kept as separate recordings"] += len(found) > 1
        paces += [(own, len(c.index)) for c in found if (own := pace(rows.time[c.index], coarse=c.coarse))]
        bouts += _bouts(rows, found)
    if not bouts:
        raise InputError(f"{table.path} has no row with all of {', '.join(table.columns)}. Fill in the empty cells.")

    rate = _stated_rate(table, table.rate, paces) if table.rate else _inferred_rate(table, paces)
    kind, units = kind_and_units(table, _some_samples(rows, bouts))
    if kind == "acceleration" and rate <= 0.25 and rows.style == "numbers" and not (table.time_unit or table.rate):
        raise InputError(
            f"{table.path}: read as seconds, column '{table.time}' has one sample of acceleration every "
            f"{1 / rate:g} s. Set `time_unit` to ms, us or ns, or to s if that is right."
        )
    if not table.rate:
        yield f"The rate, {rate:.6g} Hz, was inferred from the timestamps."
    if units and not table.units:
        yield f"The signals were taken for acceleration in {units}, since their typical magnitude is that of gravity."

    for bout in bouts:
        times = rows.time[bout.index]
        elapsed = unrounded(times, rate) if bout.tick is None else spread(times, rate, bout.tick)
        even = kit.resample(elapsed, rows.values.take(bout.index, axis=0), rate, max_gap=table.max_gap)
        counts["Samples interpolated across short gaps"] += len(even.observed) - int(even.observed.sum())
        trace = Trace(even.values, rate, kind, units, tuple(table.signals), even.segments)
        first = bout.index[0]
        start = _start(rows, bout, even.start)
        yield Recording(rows.person[first], trace, rows.session[first], rows.label[first] or None, start)

    counts["Rows at another rate, resampled"] += sum(n for own, n in paces if not _agrees(own, rate))
    people = {rows.person[bout.index[0]] for bout in bouts}
    counts["Ids that differ from another only in case or leading zeros, kept apart"] += len(people) - len(
        {person.casefold().lstrip("0") for person in people}
    )
    yield from (f"{what}: {count:,}." for what, count in sorted(counts.items()) if count)


def _bouts(rows: Rows, found: list[Clock]) -> list[Bout]:
    bouts = []
    for clock in found:
        tick = usual_step(rows.time[clock.index]) if clock.coarse else None
        runs = np.split(clock.index, np.flatnonzero(np.diff(rows.label.codes[clock.index])) + 1)
        bouts += [Bout(run, tick, len(found) > 1) for run in runs if rows.complete[run].any()]
    if len(found) > 1:
        by_file = rows.style == "numbers"  # where there are no dates, file names are the best guess at the order
        bouts.sort(
            key=lambda b: (by_file * rows.file_of(b.index[:1])[0], rows.time[b.index[0]], rows.label[b.index[0]])
        )
    return bouts


def _start(rows: Rows, bout: Bout, delay: float) -> datetime | float | None:
    first = bout.index[0]
    seconds = float(rows.time[first]) + delay
    if rows.style in ("local date-times", "date-times with a zone"):
        return EPOCH + timedelta(seconds=seconds + (0 if rows.offset is None else int(rows.offset[first])))
    return None if rows.style is None or bout.restarted else seconds


def _agrees(own: Pace, rate: float) -> bool:
    return any(math.isclose(measured, rate, rel_tol=SAME_RATE) for measured in (own.rate, own.mean_rate))


def _typical(paces: list[tuple[Pace, int]]) -> Pace:
    """The pace of the median row."""
    ordered = sorted(paces)
    rows_so_far = np.cumsum([rows for _, rows in ordered])
    return ordered[int(rows_so_far.searchsorted(rows_so_far[-1] / 2))][0]


def _inferred_rate(table: Table, paces: list[tuple[Pace, int]]) -> float:
    place = f"{table.path}, column '{table.time}'"
    if not paces:
        raise InputError(f"{place}: nobody has two different times in a session. Check `subject` and `time`.")
    typical = _typical(paces)
    if typical.rate > FASTEST:
        raise InputError(f"{place}: the times imply {typical.rate:,.0f} samples a second. Correct `time_unit`.")
    if not typical.steady:
        raise InputError(
            f"{place}: the times are too uneven to tell the rate. Set `rate` (on average it is "
            f"{typical.mean_rate:.3g}), and `max_gap` to the longest step in seconds that is not a gap."
        )
    return typical.rate


def _stated_rate(table: Table, rate: float, paces: list[tuple[Pace, int]]) -> float:
    """A study may mix devices, so the rate need only fit a fair share of the rows."""
    if 4 * sum(rows for own, rows in paces if _agrees(own, rate)) >= sum(rows for _, rows in paces):
        return rate
    typical = _typical(paces)
    raise InputError(
        f"{table.path}: `rate` is {rate:g}, but column '{table.time}' implies "
        f"{typical.rate if typical.steady else typical.mean_rate:.4g} samples a second. Correct `rate` or "
        "`time_unit`, or name a `session` column if rows of several visits share their times. "
        "To lower the rate, use the `downsample` defense."
    )


def _some_samples(rows: Rows, bouts: list[Bout]) -> dict[str, NDArray[np.float32]]:
    stride = 1 + sum(len(bout.index) for bout in bouts) // 200_000
    chosen = defaultdict(list)
    for bout in bouts:
        chosen[rows.person[bout.index[0]]].append(bout.index[rows.complete[bout.index]][::stride].copy())
    return {person: rows.values[np.concatenate(parts)] for person, parts in chosen.items()}
