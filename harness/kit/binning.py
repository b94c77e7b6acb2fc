"""Averaging a trace over bins of real time."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from harness.kit.compiling import F32, F64, I64, Mask, in_parallel, kernel, reads, writes
from harness.kit.windowing import check_coverage, observed_mask
from harness.trace import DAY, Segment, Trace

SLACK = 1e-2  # of a sample: one that rounding put just before a bin's edge belongs after it


class Bins(NamedTuple):
    """One row for each bin with enough data. The others are left out, and are gaps between `segments`."""

    mean: F32  # (bins, channels)
    total: F64  # (bins, channels): the sum of the samples present
    samples: I64  # how many were present
    coverage: F64  # their share of a full bin
    recording: I64
    stretch: I64  # counts the restarts of the clock
    start: F64  # seconds to the bin's left edge from its stretch's first midnight, or else from its first sample
    segments: tuple[Segment, ...]  # runs of adjacent bins, for a trace at a rate of 1 / seconds


def time_bins(trace: Trace, seconds: float, *, min_coverage: float = 0.5, observed: ArrayLike | None = None) -> Bins:
    """Sum and average the samples in each bin of `seconds`, counting the time that passes in gaps.

    Bins restart at a new recording and after a gap of unknown length, and align to midnight where the time of day is
    disclosed. Given a mask, only `observed` samples count.
    """
    if not 0 < seconds < math.inf:
        raise ValueError(f"a bin must last a positive number of seconds, not {seconds}")
    check_coverage(min_coverage)
    width = seconds * trace.rate
    if width < 1 - 1e-9:
        raise ValueError(f"a bin of {seconds:g} s is shorter than one sample, which lasts {1 / trace.rate:g} s")
    mask = np.empty(0, np.bool_) if observed is None else observed_mask(trace, observed)
    stretches, clocks = _timeline(trace)
    owner, number, edges = _pieces(trace, clocks * trace.rate + SLACK, width)

    # A bin with a gap inside is made of several pieces.
    heads = np.flatnonzero(np.diff(stretches[owner], prepend=-1) | np.diff(number, prepend=-1))
    owner, number, edges = owner[heads], number[heads], np.append(edges[heads], len(trace.values))
    total, samples = np.zeros((len(heads), trace.values.shape[1])), np.zeros(len(heads), np.int64)
    grain = int((1 << 20) / width) + 1
    in_parallel(lambda a, b: _sum(trace.values, mask, edges[a : b + 1], total[a:b], samples[a:b]), len(heads), grain)

    coverage = np.minimum(samples / math.floor(width + SLACK), 1.0)
    kept = (coverage >= min_coverage) & (samples > 0)
    total, samples, owner, number = total[kept], samples[kept], owner[kept], number[kept]
    return Bins(
        mean=(total / samples[:, None]).astype(np.float32),
        total=total,
        samples=samples,
        coverage=coverage[kept],
        recording=np.array([segment.recording for segment in trace.segments], np.int64)[owner],
        stretch=stretches[owner],
        start=number.astype(np.float64) * seconds,
        segments=_runs(trace, stretches, owner, number, seconds),
    )


def _timeline(trace: Trace) -> tuple[I64, F64]:
    """For each segment, its stretch of known time, and the time of its first sample on that stretch's clock."""
    stretches, clocks = [0], [trace.segments[0].time_of_day or 0.0]
    for before, segment in zip(trace.segments, trace.segments[1:], strict=False):
        clock = clocks[-1] + before.length / trace.rate + max(segment.gap or 0.0, 0.0)
        same_recording = (segment.session, segment.recording) == (before.session, before.recording)
        # Local time can jump, as it does for daylight saving. A second is allowed for clocks that show no fractions.
        on_time = segment.time_of_day is None or abs(math.remainder(clock - segment.time_of_day, DAY)) <= 1
        continues = segment.gap is not None and same_recording and on_time
        stretches.append(stretches[-1] + (not continues))
        clocks.append(clock if continues else segment.time_of_day or 0.0)
    return np.array(stretches, np.int64), np.array(clocks, np.float64)


def _pieces(trace: Trace, positions: F64, width: float) -> tuple[I64, I64, I64]:
    """Cut segments, which begin at `positions` in samples, at bin edges: each piece's segment, bin and first sample."""
    starts, lengths = np.array([(segment.start, segment.length) for segment in trace.segments], np.int64).T
    first = (positions // width).astype(np.int64)
    counts = ((positions + lengths - 1) // width).astype(np.int64) - first + 1
    owner = np.arange(len(counts)).repeat(counts)
    number = np.arange(len(owner)) + (first - counts.cumsum() + counts)[owner]
    within = np.ceil(number * width - positions[owner]).astype(np.int64).clip(0, lengths[owner])
    return owner, number, starts[owner] + within


def _runs(trace: Trace, stretches: I64, owner: I64, number: I64, seconds: float) -> tuple[Segment, ...]:
    stretch = stretches[owner]
    heads = np.flatnonzero((np.diff(stretch, prepend=-1) != 0) | (np.diff(number, prepend=-1) != 1)).tolist()
    runs = []
    for start, stop in zip(heads, [*heads[1:], len(number)], strict=False):
        origin = trace.segments[stretches.searchsorted(stretch[start])]
        continues = start > 0 and stretch[start - 1] == stretch[start]
        days, time_of_day = divmod(float(number[start] * seconds), DAY)
        runs.append(
            origin._replace(
                start=start,
                stop=stop,
                gap=float((number[start] - number[start - 1] - 1) * seconds) if continues else None,
                time_of_day=None if origin.time_of_day is None else time_of_day,
                weekday=None if origin.weekday is None else (origin.weekday + int(days)) % 7,
            )
        )
    return tuple(runs)


@kernel(reads("float32", 2), reads("boolean"), reads("int64"), writes("float64", 2), writes("int64"))
def _sum(values: F32, observed: Mask, edges: I64, total: F64, samples: I64) -> None:
    """An empty `observed` stands for every sample."""
    for row in range(len(samples)):
        for channel in range(values.shape[1]):
            running, count = 0.0, 0
            for sample in range(edges[row], edges[row + 1]):
                if len(observed) == 0 or observed[sample]:
                    running += values[sample, channel]
                    count += 1
            total[row, channel], samples[row] = running, count
