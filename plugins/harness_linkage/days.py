"""A trace as a table of days by time of day, which is how every method here sees it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness import Trace, kit

DAY = 86_400
KINDS = ("counts", "acceleration", "signal")

_SLACK = 1e-6  # of a bin


class Days(NamedTuple):
    levels: NDArray[np.float32]  # (days, bins, channels): the mean over each bin, and NaN where it has no data
    coverage: NDArray[np.float32]  # (days, bins): the share of each bin that has data
    keys: list[tuple[int, int]]  # the session, and the day within it; defenses keep them, so they pair two traces' days
    weekdays: list[int | None]


def is_intensity(trace: Trace) -> bool:
    """Whether a value means the same however long its sample lasts, as steps/min does and steps does not."""
    return trace.units.casefold().endswith(("/min", "/minute", "per minute")) or trace.units in ("mg", "bpm")


def intensity(trace: Trace) -> Trace:
    """Raw acceleration as ENMO in mg, and amounts in each sample as amounts a minute."""
    if trace.kind != "acceleration":
        if is_intensity(trace):
            return trace
        return trace.replace(values=trace.values * (60 * trace.rate), units=f"{trace.units.partition('/')[0]}/min")
    enmo = np.maximum(kit.magnitude(trace.values) / kit.one_g(trace) - 1, 0)
    return trace.replace(values=1000 * enmo[:, None], kind="counts", units="mg", channels=("enmo",))


def starts(trace: Trace) -> list[float]:
    """When each segment begins, in seconds from its session's first midnight; with no clock, from its first sample."""
    ends: dict[int, float] = {}
    found = []
    for segment in trace.segments:
        start = ends[segment.session] + (segment.gap or 0) if segment.session in ends else None
        if segment.time_of_day is not None:
            # The clock is right even where it was set back or forward. The gaps only say which day it is.
            days = 0 if start is None else max(0, round((start - segment.time_of_day) / DAY))
            start = days * DAY + segment.time_of_day
        found.append(start or 0.0)
        ends[segment.session] = found[-1] + segment.length / trace.rate
    return found


def by_day(trace: Trace, bins: int) -> Days:
    """A sample stands for its whole period, so bins may be finer than the samples as well as coarser."""
    trace = intensity(trace)
    period = bins / DAY / trace.rate  # of a sample, in bins
    places: dict[tuple[int, int], int] = {}
    weekdays: list[int | None] = []
    pieces = []
    for segment, start in zip(trace.segments, starts(trace), strict=True):
        first, sums, shares = _binned(trace.values[segment.start : segment.stop], start * bins / DAY, period)
        for day in range(first // bins, (first + len(shares) - 1) // bins + 1):
            if (segment.session, day) not in places:
                places[segment.session, day] = len(places)
                weekdays.append(None if segment.weekday is None else (segment.weekday + day - first // bins) % 7)
            own = slice(max(day * bins - first, 0), (day + 1) * bins - first)
            pieces.append((places[segment.session, day] * bins + max(first - day * bins, 0), sums[own], shares[own]))
    totals, coverage = np.zeros((len(places) * bins, len(trace.channels))), np.zeros(len(places) * bins)
    for at, sums, shares in pieces:
        totals[at : at + len(shares)] += sums
        coverage[at : at + len(shares)] += shares
    levels = totals / np.where(coverage > 0, coverage, np.nan)[:, None]
    return Days(
        levels.astype(np.float32).reshape(len(places), bins, -1),
        np.minimum(coverage, 1).astype(np.float32).reshape(len(places), bins),
        list(places),
        weekdays,
    )


def _binned(
    values: NDArray[np.float32], start: float, period: float
) -> tuple[int, NDArray[np.floating], NDArray[np.floating]]:
    """The first bin that the samples touch, their integral over each bin, and the share of each bin that they fill."""
    first = math.floor(start + _SLACK)
    if abs(period - 1) < 1e-9 and abs(start - first) < _SLACK:
        return first, values, np.ones(len(values))
    last = max(first + 1, math.ceil(start + len(values) * period - _SLACK))
    edges = ((np.arange(first, last + 1) - start) / period).clip(0, len(values))
    edges = np.where(np.abs(edges - edges.round()) < 1e-6, edges.round(), edges)
    whole = np.minimum(edges.astype(np.int64), len(values) - 1)
    area = np.cumsum(values, axis=0, dtype=np.float64)[whole] + (edges - whole - 1)[:, None] * values[whole]
    return first, np.diff(area, axis=0) * period, np.diff(edges) * period
