"""From timestamped rows to evenly sampled segments."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from harness.kit.compiling import F32, F64, I64, Mask, in_parallel, kernel, reads, writes
from harness.trace import Segment

MAX_GAP_PERIODS = 4.5  # bridges three lost samples; the half keeps jitter from deciding
MAX_UPSAMPLING = 64  # rows further apart than this many samples are strays, not a slow source
GRAIN = 1 << 18


class Resampled(NamedTuple):
    values: F32  # (samples, channels)
    segments: tuple[Segment, ...]
    start: float  # the time of the first sample
    observed: Mask  # for each sample: False where it only bridges a short gap


def resample(times: ArrayLike, values: ArrayLike, rate: float, *, max_gap: float | None = None) -> Resampled:
    """Interpolate rows linearly onto an even grid, which restarts after every step longer than `max_gap` seconds.

    By default `max_gap` is 4.5 periods, of the source or of `rate`, whichever is longer. Rows with NaN or infinity
    are missing. Rows that share a timestamp are averaged, unless most do: then the clock is coarse, and they are
    spread over its tick.
    """
    if not 0 < rate < math.inf:
        raise ValueError(f"the rate must be positive, not {rate}")
    if max_gap is not None and not max_gap > 0:
        raise ValueError(f"max_gap must be a positive number of seconds, not {max_gap}")
    times, values = _usable_rows(times, values)
    source_period = min(_median_step(times) or 1 / rate, MAX_UPSAMPLING / rate)
    period = max(source_period, 1 / rate)
    # Times this close are the same instant: float64 rounds them, and so do clocks that count microseconds.
    slack = 4 * math.ulp(max(-times[0], times[-1])) + min(2e-6, source_period / 100, 0.01 / rate)
    if slack * rate > 0.25:
        raise ValueError(f"times this large cannot tell samples at {rate:g} Hz apart; they must be in seconds")

    edges = _run_edges(times, (MAX_GAP_PERIODS * period if max_gap is None else max_gap) + slack)
    begins = times[edges[:-1]]
    lengths = ((times[edges[1:] - 1] - begins + slack) * rate).astype(np.int64) + 1
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    out = np.empty((offsets[-1], values.shape[1]), np.float32)
    observed = np.empty(len(out), np.bool_)

    def fill(start: int, stop: int) -> None:
        run = int(offsets.searchsorted(start, "right")) - 1
        row = int(times.searchsorted(begins[run] + (start - offsets[run]) / rate)) - 1
        _interpolate(times, values, edges, offsets, rate, period, slack, run, row, start, stop, out, observed)

    in_parallel(fill, len(out), GRAIN)
    gaps = [None, *np.maximum(np.diff(begins) - lengths[:-1] / rate, 0).tolist()]
    spans = zip(offsets[:-1].tolist(), offsets[1:].tolist(), gaps, strict=True)
    segments = tuple(Segment(start, stop, gap=gap) for start, stop, gap in spans)
    return Resampled(out, segments, float(begins[0]), observed)


def _usable_rows(given_times: ArrayLike, given_values: ArrayLike) -> tuple[F64, F32]:
    """Finite rows at strictly increasing times. Copies nothing if they already are."""
    times = np.ascontiguousarray(given_times, np.float64)
    with np.errstate(over="ignore"):
        values = np.ascontiguousarray(given_values, np.float32)
    if values.ndim == 1:
        values = values[:, None]
    if times.ndim != 1 or values.ndim != 2 or len(times) != len(values) or values.size == 0:
        raise ValueError(
            f"resampling needs times of shape (rows,) and values of shape (rows, channels), with at least one row, "
            f"not {times.shape} and {values.shape}"
        )
    flaws = in_parallel(lambda a, b: _count_flaws(times[a : b + 1], values[a:b].ravel()), len(times), GRAIN)
    if not any(flaws):
        return times, values

    kept = np.isfinite(times)
    if len(back := np.flatnonzero(np.diff(times[kept]) < 0)):
        row = np.flatnonzero(kept)[back[0] + 1]
        raise ValueError(f"times must not decrease, but they do at row {row}; sort the rows, or split them there")
    kept[np.flatnonzero(~np.isfinite(values)) // values.shape[1]] = False
    if not kept.any():
        raise ValueError("every row holds NaN or infinity, so there is nothing to resample")
    if not kept.all():
        times, values = times[kept], values.compress(kept, axis=0)
    return _without_repeats(times, values)


def _without_repeats(times: F64, values: F32) -> tuple[F64, F32]:
    fresh = np.concatenate([[True], times[1:] > times[:-1]])
    if fresh.all():
        return times, values
    firsts = np.flatnonzero(fresh)
    stamps, counts = times[firsts], np.diff(firsts, append=len(times))
    if len(stamps) > 1 and 2 * np.count_nonzero(counts > 1) > len(stamps):
        # A coarse clock, or packets stamped on arrival: averaging would erase the signal's detail.
        differs = (values[1:] != values[:-1]).any(axis=1)
        if (differs & ~fresh[1:]).any():  # and not merely a file in which every row is doubled
            return _spread(stamps, firsts, counts), values
    means = np.add.reduceat(values, firsts, dtype=np.float64) / counts[:, None]
    return stamps, means.astype(np.float32)


def _spread(stamps: F64, firsts: I64, counts: I64) -> F64:
    """Even times for each stamp's rows, up to the next stamp or, before a gap, over one usual tick."""
    tick = _median_step(stamps)
    steps = np.diff(stamps, append=np.inf)
    spacing = np.where(steps < 1.5 * tick, steps, tick) / counts
    position = np.arange(counts.sum()) - firsts.repeat(counts)
    times: F64 = stamps.repeat(counts) + position * spacing.repeat(counts)
    return times


def _median_step(times: F64) -> float:
    """The lower median of up to 4,096 steps, taken at golden-ratio strides so that no rhythm can bias it."""
    steps = len(times) - 1
    if steps == 0:
        return 0.0
    at = np.arange(steps) if steps <= 4096 else (np.arange(4096) * (math.sqrt(5) - 1) / 2 % 1 * steps).astype(np.int64)
    return float(np.sort(times[at + 1] - times[at])[(len(at) - 1) // 2])


def _run_edges(times: F64, longest_step: float) -> I64:
    """The first row of each unbroken run, then the number of rows."""
    breaks = in_parallel(
        lambda a, b: np.flatnonzero(np.diff(times[a : b + 1]) > longest_step) + a + 1, len(times), GRAIN
    )
    return np.concatenate([[0], *breaks, [len(times)]])


@kernel(reads("float64"), reads("float32"))
def _count_flaws(times: F64, numbers: F32) -> int:
    flaws = int(not abs(times[0]) < np.inf)
    for i in range(len(times) - 1):
        step = times[i + 1] - times[i]
        flaws += not ((step > 0) & (step < np.inf))
    for i in range(len(numbers)):
        flaws += not abs(numbers[i]) < np.inf
    return flaws


@kernel(
    *(reads("float64"), reads("float32", 2), reads("int64"), reads("int64"), float, float, float),
    *(int, int, int, int, writes("float32", 2), writes("boolean")),
)
def _interpolate(
    times: F64,
    values: F32,
    edges: I64,
    offsets: I64,
    rate: float,
    period: float,
    slack: float,
    run: int,
    row: int,
    start: int,
    stop: int,
    out: F32,
    observed: Mask,
) -> None:
    """Fill samples `start:stop`, the first of which lies in `run` and not before `row`."""
    while start < stop:
        row, last = max(row, edges[run], 0), edges[run + 1] - 1
        origin, offset, end = times[edges[run]], offsets[run], min(stop, offsets[run + 1])
        for sample in range(max(start, 0), end):  # the zeros spare numba its checks for negative indices
            time = (sample - offset) / rate  # from the run's origin, which keeps the digits of epoch-sized times
            while row < last and times[row + 1] - origin <= time + slack:
                row += 1
            since = time - (times[row] - origin)
            if since <= slack or row == last:
                for channel in range(values.shape[1]):
                    out[sample, channel] = values[row, channel]
                observed[sample] = True
            else:
                step = times[row + 1] - times[row]
                weight = since / step
                for channel in range(values.shape[1]):
                    out[sample, channel] = (1 - weight) * values[row, channel] + weight * values[row + 1, channel]
                observed[sample] = step <= 1.5 * period or min(since, step - since) <= period / 2
        start, run = end, run + 1
