"""From a table's rows to recordings: runs of one label within one session of one person."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

import numpy as np
from numpy.typing import NDArray

from harness import InputError, Recording, Trace, kit
from harness.kit.tables import UNIX_TIMES, ahead
from harness_basics.datasets.table import Table
from harness_basics.datasets.tables.clocks import Clock, clocks, steady_parts
from harness_basics.datasets.tables.gravity import kind_and_units
from harness_basics.datasets.tables.rows import Index, Rows, read_rows, sessions
from harness_basics.datasets.tables.timing import ENOUGH_ROWS, SERIAL_DATES, Pace, pace, spread, unrounded, usual_step

SAME_RATE = 0.05
PLACES = 9  # in each session at which the rate is measured
LONGEST_BRIDGE = 60  # seconds; an invented hour or day would carry its neighbours across a split
FASTEST = 50_000  # Hz; beyond any wearable, so the times must be in larger units
EPOCHS = (2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)  # seconds over which devices sum their readings
UNIX_ORIGIN = datetime(1970, 1, 1)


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
    for own_bouts, own_paces, own_counts in ahead(partial(_session, rows, table), sessions(rows, table, counts)):
        bouts += own_bouts
        paces += own_paces
        counts.update(own_counts)
    if not bouts:
        raise InputError(f"{table.origin} has no row with all of {', '.join(table.columns)}. Fill in the empty cells.")

    rate = _stated_rate(table, table.rate, paces) if table.rate else _inferred_rate(table, paces)
    kind, units = kind_and_units(table, _some_samples(rows, bouts))
    if rows.style == "numbers" and not (table.time_unit or table.rate or table.wide):
        _check_seconds(table, rows.time[bouts[0].index[0]], rate, kind)
    if table.non_wear and (kind != "acceleration" or len(table.signals) < 3):
        raise InputError(f"{table.origin}: `non_wear` needs three axes of acceleration. Remove it, or set `kind`.")
    if not table.rate:
        yield f"The rate, {rate:.6g} Hz, was inferred from the timestamps."
    if units and not table.units:
        yield f"The signals were taken for acceleration in {units}, since their typical magnitude is that of gravity."

    # Fixed by the table's rate: by a bout's own, two stray rows a day apart would become a day of samples.
    max_gap = table.max_gap or max(1.5 / rate, min(4.5 / rate, LONGEST_BRIDGE))

    def recorded(bout: Bout) -> tuple[Recording | None, int, float]:
        """With the samples that were interpolated, and the seconds that were not worn."""
        times = rows.time[bout.index]
        elapsed = unrounded(times, rate) if bout.tick is None else spread(times, rate, bout.tick)
        even = kit.resample(elapsed, rows.values.take(bout.index, axis=0), rate, max_gap=max_gap)
        trace = Trace(even.values, rate, kind, units, tuple(table.signals), even.segments)
        first = bout.index[0]
        start = _start(rows, bout, even.start)
        whole = Recording(rows.person[first], trace, rows.session[first], rows.label[first] or None, start)
        worn, unworn = kit.without_non_wear(whole) if table.non_wear else (whole, 0.0)
        return worn, len(even.observed) - int(np.count_nonzero(even.observed)), unworn

    absent, unworn_seconds = {rows.person[bout.index[0]] for bout in bouts}, 0.0
    for recording, interpolated, unworn in ahead(recorded, bouts):
        counts["Samples interpolated across short gaps"] += interpolated
        unworn_seconds += unworn
        if recording:
            absent.discard(recording.person)
            yield recording

    counts["Hours dropped as not worn"] = round(unworn_seconds / 3600)
    counts["People left out, whose device was never worn"] = len(absent)
    counts["Rows at another rate, resampled"] += sum(n for own, n in paces if not _agrees(own, rate))
    for role, names in {"Ids": rows.person, "Sessions": rows.session, "Labels": rows.label}.items():
        counts[f"{role} kept apart that differ only in case, punctuation or leading zeros"] = _lookalikes(names.names)
    yield from (f"{what}: {count:,}." for what, count in sorted(counts.items()) if count)


def _session(rows: Rows, table: Table, index: Index) -> tuple[list[Bout], list[tuple[Pace, int]], Counter[str]]:
    counts: Counter[str] = Counter()
    if table.rate and not (table.time or table.wide):
        rows.time[index] = np.arange(len(index)) / table.rate
    found = clocks(rows, index, table.rate, counts)
    counts["Sessions in which time starts again, kept as separate recordings"] += len(found) > 1
    parts = [part for clock in found for part in steady_parts(rows, clock)]
    counts["Changes of the clock's offset from UTC, each beginning another recording"] += len(parts) - len(found)
    paces = [measured for clock in parts for measured in _paces(rows, clock)]
    return _bouts(rows, parts, restarted=len(found) > 1), paces, counts


def _paces(rows: Rows, clock: Clock) -> Iterator[tuple[Pace, int]]:
    """The pace at several places, since devices change their rate, each with the number of rows that it stands for."""
    for part in np.array_split(clock.index, min(PLACES, 1 + len(clock.index) // ENOUGH_ROWS)):
        if measured := pace(rows.time[part[:ENOUGH_ROWS]], coarse=clock.coarse):
            yield measured, len(part)


def _bouts(rows: Rows, found: list[Clock], *, restarted: bool) -> list[Bout]:
    bouts = []
    for clock in found:
        tick = usual_step(rows.time[clock.index]) if clock.coarse else None
        runs = np.split(clock.index, np.flatnonzero(np.diff(rows.label.codes[clock.index]) != 0) + 1)
        bouts += [Bout(run, tick, restarted) for run in runs if rows.complete[run[0]] or rows.complete[run].any()]
    if restarted:
        by_file = rows.style == "numbers"  # where there are no dates, file names are the best guess at the order
        bouts.sort(
            key=lambda b: (by_file * rows.file_of(b.index[:1])[0], rows.time[b.index[0]], rows.label[b.index[0]])
        )
    return bouts


def _start(rows: Rows, bout: Bout, delay: float) -> datetime | float | None:
    first = bout.index[0]
    seconds = float(rows.time[first]) + delay
    if rows.style in ("local date-times", "date-times with a zone"):
        return UNIX_ORIGIN + timedelta(seconds=seconds + (0 if rows.offset is None else int(rows.offset[first])))
    return None if rows.style is None or bout.restarted else seconds


def _agrees(own: Pace, rate: float) -> bool:
    return any(math.isclose(measured, rate, rel_tol=SAME_RATE) for measured in (own.rate, own.mean_rate))


def _typical(paces: list[tuple[Pace, int]]) -> Pace:
    """The pace of the median row."""
    ordered = sorted(paces)
    rows_so_far = np.cumsum([rows for _, rows in ordered])
    return ordered[int(rows_so_far.searchsorted(rows_so_far[-1] / 2))][0]


def _inferred_rate(table: Table, paces: list[tuple[Pace, int]]) -> float:
    place = f"{table.origin}, column '{table.time}'"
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
        f"{table.origin}: `rate` is {rate:g}, but column '{table.time}' implies "
        f"{typical.rate if typical.steady else typical.mean_rate:.4g} samples a second. Correct `rate` or "
        "`time_unit`, or name a `session` column if rows of several visits share their times. "
        "To lower the rate, use the `downsample` defense."
    )


def _check_seconds(table: Table, time: float, rate: float, kind: str) -> None:
    """Numbers are seconds by default, but not where that is all but certain to be a misreading."""
    if kind == "acceleration" and rate <= 0.25 and not UNIX_TIMES[0] < time < UNIX_TIMES[1]:
        sign, unit = f"has one sample of acceleration every {1 / rate:g} s", "ms, us or ns"
    elif SERIAL_DATES[0] < time < SERIAL_DATES[1] and any(math.isclose(rate * e, 86_400, rel_tol=0.01) for e in EPOCHS):
        sign, unit = f"has {rate:g} samples a second, but it looks like a spreadsheet's count of days", "d"
    else:
        return
    raise InputError(
        f"{table.origin}: read as seconds, column '{table.time}' {sign}. "
        f"Set `time_unit` to {unit}, or to s if seconds are right."
    )


def _lookalikes(names: list[str]) -> int:
    bare = [re.sub(r"\W|(?<!\d)0+(?=\d)", "", unicodedata.normalize("NFKC", name).casefold()) for name in names[1:]]
    return len(bare) - len(set(bare))


def _some_samples(rows: Rows, bouts: list[Bout]) -> dict[str, NDArray[np.float32]]:
    stride = 1 + sum(len(bout.index) for bout in bouts) // 200_000
    chosen, whole = defaultdict(list), rows.complete.all()
    for bout in bouts:
        chosen[rows.person[bout.index[0]]].append(
            (bout.index if whole else bout.index[rows.complete[bout.index]])[::stride].copy()
        )
    return {person: rows.values[np.concatenate(parts)] for person, parts in chosen.items()}
