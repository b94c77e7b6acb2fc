"""The paper's Segment(s, Δ) and what precedes it: complete minutes, and windows that the data can fill."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from harness import Segment, Trace, kit

Samples = NDArray[np.float32]

_MIN_COVERAGE = 0.85
_MOST_WINDOWS = 2048  # of one trace
_MOST_PADDED = 64  # segments of one trace


def complete_minutes(trace: Trace) -> Trace:
    """Without the minutes that hold under 85% of their samples. A stretch's last minute is judged on what has elapsed.

    Unlike the paper, this keeps a trace whole rather than lose most of it: dropping samples must not pass for privacy.
    """
    kept = [segment for stretch in _stretches(trace) for segment in _complete(stretch, trace.rate)]
    return trace.select(kept) if 0.5 <= sum(segment.length for segment in kept) / len(trace.values) < 1 else trace


def typical_length(traces: Sequence[Trace]) -> int:
    """The longest window that fits the segments holding three quarters of the samples."""
    lengths = np.sort([segment.length for trace in traces for segment in trace.segments])
    return int(lengths[lengths.cumsum().searchsorted(lengths.sum() / 4)])


def filling(trace: Trace, length: int) -> Trace:
    """The trace, or if no segment of it holds a window, its longest segments extended by mirroring."""
    longest = sorted(trace.segments, key=lambda segment: -segment.length)[:_MOST_PADDED]
    if longest[0].length >= length:
        return trace
    full = 2 * length - 1  # so that windows can start at every phase
    return trace.select(sorted(longest)).map_segments(lambda v: np.pad(v, ((0, full - len(v)), (0, 0)), "symmetric"))


def windows(trace: Trace, length: int, step: int) -> Samples:
    """At least one window, shorter than `length` if the segments are. Those of a very long trace are spread over it."""
    length = min(length, typical_length([trace]))
    starts = kit.window_starts(trace, length, min(step, length))
    starts = starts[:: -(-len(starts) // _MOST_WINDOWS)]
    return np.asarray(trace.values[starts[:, None] + np.arange(length)])


def _stretches(trace: Trace) -> Iterator[list[Segment]]:
    """Runs of segments on one clock: the same recording, and gaps of known length."""
    stretch = [trace.segments[0]._replace(gap=None)]
    for segment in trace.segments[1:]:
        if segment.gap is None or segment.recording != stretch[-1].recording:
            yield stretch
            stretch = [segment._replace(gap=None)]
        else:
            stretch.append(segment)
    yield stretch


def _complete(stretch: Sequence[Segment], rate: float) -> list[Segment]:
    minute, clock = max(1, round(60 * rate)), 0  # in samples
    pieces, present = [], Counter[int]()
    for segment in stretch:
        clock += round((segment.gap or 0) * rate)
        for number in range(clock // minute, (clock + segment.length - 1) // minute + 1):
            start, stop = max(0, number * minute - clock), min(segment.length, (number + 1) * minute - clock)
            pieces.append((number, segment, segment.start + start, segment.start + stop))
            present[number] += stop - start
        clock += segment.length
    kept: list[Segment] = []
    for number, segment, start, stop in pieces:
        if present[number] >= _MIN_COVERAGE * min(minute, clock - number * minute):
            unbroken = kept and segment.start < start == kept[-1].stop
            kept.append(segment._replace(start=kept.pop().start if unbroken else start, stop=stop))
    return kept
