"""Bringing traces of any rate and length into the shape that a model expects."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from harness import Trace, kit

Table = NDArray[np.float32]

_WINDOW_SECONDS = 5  # a few strides or repetitions
_WINDOW_SAMPLES = (32, 512)


def at_rate(trace: Trace, rate: float) -> Trace:
    """A sample stands for its whole period: slower ones are means, and faster ones are interpolated."""
    if trace.rate == rate:
        return trace
    if rate < trace.rate:
        return trace.map_segments(lambda values: _period_means(values, trace.rate / rate), rate=rate)

    def interpolate(values: Table) -> NDArray[np.float64]:
        positions = (np.arange(max(1, round(len(values) * rate / trace.rate))) + 0.5) * trace.rate / rate - 0.5
        return np.column_stack([np.interp(positions, np.arange(len(values)), channel) for channel in values.T])

    return trace.map_segments(interpolate, rate=rate)


def _period_means(values: Table, period: float) -> NDArray[np.float64]:
    """Means over `period` samples, which need not be whole. The last may be over less, so no segment is lost."""
    edges = np.append(np.arange(0, len(values) - 1e-6, period), len(values))
    whole = np.minimum(edges.astype(np.int64), len(values) - 1)
    area = np.cumsum(values, axis=0, dtype=np.float64)[whole] + (edges - whole - 1)[:, None] * values[whole]
    return np.asarray(np.diff(area, axis=0) / np.diff(edges)[:, None])


def window_length(traces: Sequence[Trace]) -> int:
    """A power of two near five seconds, or the longest that fits the segments holding half of the samples."""
    wanted = np.clip(2 ** round(np.log2(_WINDOW_SECONDS * traces[0].rate)), *_WINDOW_SAMPLES)
    lengths = np.sort([segment.length for trace in traces for segment in trace.segments])
    typical = int(lengths[np.searchsorted(np.cumsum(lengths), lengths.sum() / 2)])
    return int(min(wanted, 1 << (typical.bit_length() - 1)))


def describe(trace: Trace, length: int, step: int) -> Table:
    """Window features, of at least one window: a trace that has no long enough segment is extended by mirroring."""
    starts = kit.window_starts(trace, length, step)
    if len(starts):
        return kit.window_features(trace.values, starts, length, trace.rate)
    longest = max(trace.segments, key=lambda segment: segment.length)
    padded = np.pad(trace.values[longest.start : longest.stop], ((0, length - longest.length), (0, 0)), "symmetric")
    return kit.window_features(padded, [0], length, trace.rate)
