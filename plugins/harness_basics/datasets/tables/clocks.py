"""Put a session's rows in time order without shuffling together bouts whose time starts again.

Rows are on one clock unless they contradict that: if two files, two stretches of a file or two labels give
different samples throughout the same span of time, each has a clock of its own.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from harness import InputError
from harness_basics.datasets.tables.rows import Index, Rows, split_by
from harness_basics.datasets.tables.timing import usual_step

HOUR = 3600
SHORTEST_PASS = 8  # rows; where time steps back more often than this, the rows are shuffled
MOST_TIES = 0.01  # a larger share of different samples at one time is no accident


@dataclass(frozen=True)
class Clock:
    index: Index  # in time order
    coarse: bool = False  # several samples share each timestamp, and only the file's order tells them apart


def clocks(rows: Rows, index: Index, rate: float | None, counts: Counter[str]) -> list[Clock]:
    if (np.diff(rows.time[index]) > 0).all():
        return [Clock(index)]
    passes, shuffled = [], False
    for file in split_by(index, rows.file_of(index)):
        found = _passes(rows, file)
        passes += found or [_by_time(rows, file)]
        shuffled |= not found
    return [_clock(rows, part, rate, shuffled, counts) for part in _apart(rows, passes)]


def steady_parts(rows: Rows, clock: Clock) -> list[Clock]:
    """A clock cut wherever its zone's offset changes, so that each part can start at its own wall-clock time."""
    if rows.offset is None:
        return [clock]
    changes = np.flatnonzero(np.diff(rows.offset[clock.index])) + 1
    if len(changes) > max(2, len(clock.index) / SHORTEST_PASS):  # the rows are merely written in several zones
        return [clock]
    return [Clock(part, clock.coarse) for part in np.split(clock.index, changes)]


def _passes(rows: Rows, index: Index) -> list[Index]:
    """A file's rows, cut wherever time steps back. Empty if their order means nothing."""
    steps = np.diff(rows.time[index])
    if (steps < 0).sum() > (steps > 0).sum():  # newest first
        index, steps = index[::-1], -steps[::-1]
    back, forward = np.flatnonzero(steps < 0), steps[steps > 0]
    if not len(back):
        return [index]
    # Rows sorted by a signal's value also rise in long runs, but not in even steps.
    even = np.mean(np.abs(forward / np.median(forward) - 1) < 0.4) > 0.6
    return np.split(index, back + 1) if even and len(index) >= SHORTEST_PASS * (len(back) + 1) else []


def _apart(rows: Rows, passes: list[Index]) -> list[Index]:
    """Merge passes where they agree. Where not, tell them apart by file, else by pass, else by label."""
    strands = [strand for part in passes for strand in split_by(part, rows.label.codes[part])]
    if not _overlap(rows, strands):
        return [_by_time(rows, np.concatenate(passes))]
    if len(passes) == 1:
        return strands
    by_file = split_by(np.arange(len(passes)), rows.file_of(np.array([part[0] for part in passes])))
    groups = [[passes[i] for i in file] for file in by_file] if len(by_file) > 1 else [[part] for part in passes]
    return [part for group in groups for part in _apart(rows, group)]


def _overlap(rows: Rows, strands: list[Index]) -> bool:
    """Whether, three steps in a row, other samples fall between the neighbouring samples of some strand."""
    if len(strands) == 1:
        return False
    index = np.concatenate(strands)
    strand = np.arange(len(strands)).repeat([len(part) for part in strands])
    order = rows.time[index].argsort(kind="stable")
    order = order[_distinct(rows, index[order], reorder=False)]
    position = order.argsort()  # where each remaining row, strand by strand, stands in time order
    kept = order[position]
    steps = np.diff(rows.time[index[kept]])
    onward = (steps > 0) & (np.diff(strand[kept]) == 0)
    if not onward.any():
        return False
    crossed = ((np.diff(position) > 1) & (steps < 1.5 * np.median(steps[onward])))[onward]
    return bool((crossed[:-2] & crossed[1:-1] & crossed[2:]).any())


def _clock(rows: Rows, index: Index, rate: float | None, shuffled: bool, counts: Counter[str]) -> Clock:
    distinct = index[_distinct(rows, index, reorder=True)]
    sampled = distinct[rows.complete[distinct]]
    ties = np.flatnonzero((np.diff(rows.time[sampled]) == 0) & (np.diff(rows.label.codes[sampled]) == 0))
    if len(ties) <= max(2, MOST_TIES * len(index)) or _is_repeated_hour(rows, sampled, ties):
        counts["Repeated rows dropped"] += len(index) - len(distinct)
        counts["Rows averaged with another at the same time"] += len(ties)
        return Clock(distinct)
    if rate is not None and not shuffled:
        return Clock(index, coarse=True)

    if shuffled:
        remedy = "sort the rows in the order in which they were recorded and set `rate`"
    else:
        times = rows.time[index]
        tick = usual_step(times)
        guess = f" (about {len(times) / len(np.unique(times)) / tick:.3g})" if tick else ""
        remedy = f"set `rate`{guess}, and rows will be taken in the file's order"
    raise InputError(
        f"{rows.where(max(sampled[ties[0] : ties[0] + 2]))} has the person and time of an earlier row but other "
        f"values, as do {len(ties) - 1:,} more. If they are of different visits, devices or activities, name the "
        f"column that tells them apart as `session` or `label`. If the times are coarser than the samples, {remedy}."
    )


def _is_repeated_hour(rows: Rows, index: Index, ties: Index) -> bool:
    """Whether local times come in pairs for one hour of a night only, as in autumn once the rows are sorted."""
    times = rows.time[index]
    tied = times[ties]
    at_night = (tied[0] / HOUR + 1) % 24 < 5  # zones set their clocks back at midnight or up to four hours later
    in_pairs = bool((np.diff(tied) > 0).all())
    return bool(rows.style == "local date-times" and at_night and in_pairs and np.ptp(tied) < HOUR < np.ptp(times) / 2)


def _distinct(rows: Rows, index: Index, *, reorder: bool) -> Index:
    """Positions in `index`, which is in time order, without rows that repeat another's time, label and values.

    With `reorder`, rows at one time come in an order that does not depend on the file's.
    """
    times, positions = rows.time[index], np.arange(len(index))
    same = np.diff(times) == 0
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
    if not len(tied):
        return positions
    labels = rows.label.codes[index[tied]]
    # Where one bout ends at the instant at which the next begins, the ending one goes first.
    begins = labels != rows.label.codes[index[np.maximum(times.searchsorted(times[tied]) - 1, 0)]]
    keys = np.vstack([np.nan_to_num(rows.values[index[tied]].T, nan=np.inf), labels, begins, times[tied]])
    order = np.lexsort(keys)
    repeats = np.append(False, (keys[:, order[1:]] == keys[:, order[:-1]]).all(axis=0))
    if not reorder:
        return np.delete(positions, tied[order[repeats]])
    positions[tied] = tied[order]
    return np.delete(positions, tied[repeats])


def _by_time(rows: Rows, index: Index) -> Index:
    return index[rows.time[index].argsort(kind="stable")]
