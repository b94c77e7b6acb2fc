"""What a day says about its wearer. Tables are (days, bins), with NaN for a missing bin or an undefined feature."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Table = NDArray[np.floating[Any]]

MINUTES = 1440

_QUANTILES = (0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99, 1)
_QUARTILES = (0.25, 0.5, 0.75)
_EDGE_QUANTILES = (0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.96, 0.99)
_LAG_MINUTES = (1, 2, 3, 5, 10, 20, 40, 80, 160)
_HARMONICS = 4
_FEWEST_BINS = 12  # a shorter day has no bouts or dynamics to speak of
_COMMON_VALUES = 64
_RECURRENCE = 0.25  # times a day, on average, for a value to count as common


class Behaviour:
    """How much, when and in what manner a person moves. A sample of days sets the yardsticks, so units don't matter."""

    def __init__(self, sample: Table) -> None:
        values = sample[~np.isnan(sample)].astype(np.float64)
        self.floor = float(np.quantile(values, 0.05, method="lower"))
        raised = values[values > self.floor] - self.floor if values.max() > self.floor else np.ones(1)
        self.unit = float(np.median(raised)) / 4
        edges = self._in_units(np.quantile(raised, _EDGE_QUANTILES, method="lower") + self.floor)
        self.edges = np.arcsinh(np.append(np.float32(0), edges))

    def __call__(self, levels: Table) -> Table:
        linear = self._in_units(levels)
        soft = np.arcsinh(linear)  # logarithmic for large values, and defined for the negative ones that noise leaves
        if levels.shape[1] < _FEWEST_BINS:
            return np.column_stack([linear, _mean(linear), _mean(soft), _spread(soft), soft - _mean(soft)[:, None]])
        return np.column_stack(
            [
                *_distribution(linear, soft, self.edges),
                *_daily_curve(soft, self.edges[2]),
                *_rest_and_activity(soft),
                *_variogram(linear),
                *_variogram(soft),
                _transitions(soft, self.edges[[0, 3, 5, 7]]),
                *_surroundings(soft, self.edges[::2]),
                *_bouts(soft, self.edges[[0, 3, 6]]),
            ]
        )

    def _in_units(self, levels: Table) -> Table:
        """0 is rest. The limit keeps sums of squares within float32."""
        return ((levels.astype(np.float64) - self.floor) / self.unit).clip(-1e12, 1e12).astype(np.float32)


class Calibration:
    """How often each common value occurs. A device that scales and rounds its counts skips values of its own."""

    def __init__(self, sample: Table) -> None:
        values, counts = np.unique(sample[~np.isnan(sample)], return_counts=True)
        commonest = np.argsort(-counts, kind="stable")[:_COMMON_VALUES]
        self.values = values[commonest[counts[commonest] >= max(_RECURRENCE * len(sample), 2)]]

    def __call__(self, levels: Table) -> Table:
        if len(self.values) < _FEWEST_BINS:  # the values are continuous: averaged, or noisy
            return np.empty((len(levels), 0))
        counts = np.column_stack([(levels == value).sum(axis=1) for value in self.values])
        return np.where(counts.any(axis=1, keepdims=True), _ratio(counts, _present(levels)[:, None]), np.nan)


def _distribution(linear: Table, soft: Table, edges: Table) -> Iterator[Table]:
    yield from (_mean(linear), _mean(soft))
    for bins in sorted({min(linear.shape[1], bins) for bins in (MINUTES, 144, 24)}):
        yield _quantiles(_coarsened(linear, bins), _QUANTILES)
    yield _quantiles(np.where(linear > 0, linear, np.nan), _QUANTILES[1:-2])
    above, present = np.column_stack([(soft > edge).sum(axis=1) for edge in edges]), _present(soft)[:, None]
    yield _ratio(-np.diff(above, axis=1, prepend=present, append=0), present)


def _daily_curve(soft: Table, stirring: float) -> Iterator[Table]:
    hours = _coarsened(soft, 24)
    yield hours
    centred = np.nan_to_num(hours - _mean(hours)[:, None])
    waves, size = np.fft.rfft(centred)[:, 1 : _HARMONICS + 1], np.linalg.norm(centred, axis=1, keepdims=True)
    yield from (_ratio(part, size) for part in (waves.real, waves.imag, np.abs(waves)))
    yield _coarsened(np.where(np.isnan(soft), soft, soft > stirring), 12)
    # By when a share of the day's movement is done: the first and last stand for getting up and going to bed.
    done = np.cumsum(_coarsened(np.fmax(soft, 0), 144), axis=1)
    yield from ((done < share * done[:, -1:]).mean(axis=1) for share in (0.02, 0.1, 0.5, 0.9, 0.98))


def _rest_and_activity(soft: Table) -> Iterator[Table]:
    """When the calmest five hours (L5) and the busiest ten (M10) begin, and the movement within each."""
    bins = soft.shape[1]
    coarse = _coarsened(soft, 72)
    filled = np.where(np.isnan(coarse), _mean(coarse)[:, None], coarse)
    # The clock is cut where the period seldom begins, so that 23:50 and 00:10 lie close together.
    for hours, sign, cut_hour in ((5, -1, 14), (10, 1, 0)):
        width = round(coarse.shape[1] * hours / 24)
        running = np.cumsum(np.hstack([filled, filled[:, :width]]), axis=1)
        start = (1 + (sign * (running[:, width:] - running[:, :-width])).argmax(axis=1)) / coarse.shape[1]
        yield (start - cut_hour / 24) % 1
        places = np.round(start * bins).astype(int)[:, None] + np.arange(round(bins * hours / 24))
        period = np.take_along_axis(soft, places % bins, axis=1)
        moving = period > 0
        yield from (_mean(period), _spread(period), _ratio(moving.sum(axis=1), _present(period)))
        yield _quantiles(np.where(moving, period, np.nan), (*_QUARTILES, 0.95))
        yield _ratio(_mean(np.abs(np.diff(period, axis=1))), _mean(np.abs(period)))
        yield _ratio((moving[:, 1:] & moving[:, :-1]).sum(axis=1), moving.sum(axis=1))


def _variogram(series: Table) -> Iterator[Table]:
    """The mean squared change over each lag, as a share of that over the next longer one."""
    longer = _spread(series) ** 2
    yield _ratio(np.sqrt(longer), _mean(np.abs(series)))
    for lag in sorted({max(1, round(lag * series.shape[1] / MINUTES)) for lag in _LAG_MINUTES}, reverse=True):
        change = _mean((series[:, lag:] - series[:, :-lag]) ** 2)
        yield _ratio(change, longer)
        longer = change
    yield longer


def _transitions(soft: Table, edges: Table) -> Table:
    """For each level of activity, the share of its neighbouring bins at each level."""
    states = len(edges) + 1
    state = np.asarray(np.sum([soft > edge for edge in edges], axis=0, dtype=np.int8))
    cells = (np.arange(len(soft))[:, None] * states + state[:, :-1]) * states + state[:, 1:]
    counts = np.bincount(cells[~np.isnan(np.diff(soft, axis=1))], minlength=len(soft) * states**2)
    pairs = counts.reshape(-1, states, states)
    pairs = pairs + pairs.transpose(0, 2, 1)
    return _ratio(pairs, pairs.sum(axis=2, keepdims=True)).reshape(len(soft), -1)


def _surroundings(soft: Table, edges: Table) -> Iterator[Table]:
    """How high and how steady the bins around each level of activity are, and the size of lone movements in rest."""
    before, own, after = soft[:, :-2], soft[:, 1:-1], soft[:, 2:]
    height, step = before + after, np.abs(after - before)
    for low, high in pairwise([*edges, np.inf]):
        within = (own > low) & (own <= high) & ~np.isnan(height)
        yield from (_ratio(np.where(within, one, 0).sum(axis=1), within.sum(axis=1)) for one in (height, step))
    yield _quantiles(np.where((own > 0) & (before <= 0) & (after <= 0), own, np.nan), _QUARTILES)


def _bouts(soft: Table, edges: Table) -> Iterator[Table]:
    """The typical and the longest stay above and below each edge."""
    places = np.arange(soft.shape[1], dtype=np.float32)
    for edge in edges:
        for within in (soft > edge, soft <= edge):
            so_far = places - np.maximum.accumulate(np.where(within, -1, places), axis=1)
            yield _ratio(np.log(np.maximum(so_far, 1)).sum(axis=1), within.sum(axis=1))
            yield so_far.max(axis=1)


def _ratio(above: NDArray[Any], below: NDArray[Any]) -> Table:
    return np.asarray(above / np.where(below > 1e-12, below, np.nan), dtype=np.float32)


def _present(table: Table) -> NDArray[np.int64]:
    return np.asarray((~np.isnan(table)).sum(axis=1))


def _mean(table: Table) -> Table:
    return _coarsened(table, 1)[:, 0]


def _spread(table: Table) -> Table:
    return np.sqrt(_mean((table - _mean(table)[:, None]) ** 2))


def _coarsened(table: Table, bins: int) -> Table:
    if bins >= table.shape[1]:
        return table
    starts, present = np.arange(bins) * table.shape[1] // bins, ~np.isnan(table)
    sums = np.add.reduceat(np.where(present, table, 0), starts, axis=1)
    return _ratio(sums, np.add.reduceat(present, starts, axis=1, dtype=np.int32))


def _quantiles(table: Table, shares: Sequence[float]) -> Table:
    """By nearest rank. NaN sorts last, and `np.nanquantile` would loop over the rows."""
    ranks = np.round(np.maximum(_present(table) - 1, 0)[:, None] * np.array(shares)).astype(int)
    return np.take_along_axis(np.sort(table, axis=1), ranks, axis=1)
