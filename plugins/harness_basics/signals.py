"""Window features for traces of any length."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from harness import Trace, kit

Table = NDArray[np.float32]

_WINDOW_SECONDS = 5  # a few strides or repetitions
_SHORTEST_WINDOW, LONGEST_WINDOW = 32, 512  # samples


def window_length(traces: Sequence[Trace]) -> int:
    """A power of two near five seconds, or the longest that fits the segments holding half of the samples."""
    wanted = np.clip(2 ** round(np.log2(_WINDOW_SECONDS * traces[0].rate)), _SHORTEST_WINDOW, LONGEST_WINDOW)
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
