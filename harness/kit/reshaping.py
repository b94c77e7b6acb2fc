"""A trace at another rate, or in two parts."""

import numpy as np
from numpy.typing import NDArray

from harness.trace import Samples, Trace


def at_rate(trace: Trace, rate: float) -> Trace:
    """A sample stands for its whole period: slower ones are means, and faster ones are interpolated."""
    if trace.rate == rate:
        return trace
    if rate < trace.rate:
        return trace.map_segments(lambda values: _period_means(values, trace.rate / rate), rate=rate)

    def interpolate(values: Samples) -> NDArray[np.float64]:
        positions = (np.arange(max(1, round(len(values) * rate / trace.rate))) + 0.5) * trace.rate / rate - 0.5
        return np.column_stack([np.interp(positions, np.arange(len(values)), channel) for channel in values.T])

    return trace.map_segments(interpolate, rate=rate)


def _period_means(values: Samples, period: float) -> NDArray[np.float64]:
    """Means over `period` samples, which need not be whole. The last may be over less, so no segment is lost."""
    edges = np.append(np.arange(0, len(values) - 1e-6, period), len(values))
    whole = np.minimum(edges.astype(np.int64), len(values) - 1)
    area = np.cumsum(values, axis=0, dtype=np.float64)[whole] + (edges - whole - 1)[:, None] * values[whole]
    return np.asarray(np.diff(area, axis=0) / np.diff(edges)[:, None])


def earlier_and_later(trace: Trace) -> tuple[Trace, Trace]:
    """The first two thirds of each segment, and the last, for an attack to rehearse within its gallery."""
    earlier = trace.select(s._replace(stop=s.stop - s.length // 3) for s in trace.segments)
    return earlier, trace.select(s._replace(start=s.stop - max(1, s.length // 3)) for s in trace.segments)
