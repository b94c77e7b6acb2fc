"""Head and hand poses as the channels of a trace: metres with y up, and quaternions in the order x, y, z, w."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from harness import NotApplicable, Trace

PAPER = "Sun, Wang, Xue and Chen 2024"
POSE = "pose"
Part = Literal["head", "left", "right"]
PARTS: tuple[Part, ...] = ("head", "left", "right")
HANDS = PARTS[1:]
POSITION, ROTATION = ("x", "y", "z"), ("qx", "qy", "qz", "qw")
CHANNELS = tuple(f"{part}_{axis}" for part in PARTS for axis in POSITION + ROTATION)
UNTRACKED = (0, 0, 0, 0, 0, 0, 1)  # a hand's pose while it is not tracked, since a trace holds no NaN

Floats = NDArray[np.floating[Any]]


def columns(trace: Trace, part: str, axes: tuple[str, ...] = POSITION) -> list[int]:
    """Empty if the trace does not have them all."""
    names = [f"{part}_{axis}" for axis in axes]
    return [trace.channels.index(name) for name in names] if set(names) <= set(trace.channels) else []


def positions(trace: Trace, part: str = "head") -> Floats:
    if not (own := columns(trace, part)):
        raise NotApplicable(f"it needs the channels {part}_x, {part}_y and {part}_z")
    return trace.values[:, own[0] : own[0] + 3] if np.all(np.diff(own) == 1) else trace.values[:, own]


def is_tracked(hand: Floats) -> NDArray[np.bool_]:
    return np.asarray(hand[:, 1] != 0)


def spans(trace: Trace, by: Literal["recording", "session"] = "recording") -> Iterator[tuple[int, slice]]:
    """Each recording's or session's number and rows."""
    for number, own in groupby(trace.segments, lambda segment: getattr(segment, by)):
        segments = list(own)
        yield number, slice(segments[0].start, segments[-1].stop)


def usual(values: Floats, deviations: float = 3.0) -> NDArray[np.bool_]:
    """The samples that are no outlier on any axis."""
    wide = values.astype(np.float64)
    return np.asarray((np.abs(wide - wide.mean(axis=0)) <= deviations * wide.std(axis=0) + 1e-9).all(axis=1))


def means_in_parts(values: Floats, count: int) -> Floats:
    """Over `count` equal parts. With fewer samples than that, they repeat."""
    edges = np.arange(count) * len(values) // count
    sizes = np.maximum(np.diff(edges, append=len(values)), 1)
    return np.asarray(np.add.reduceat(values, edges, dtype=np.float64) / sizes[:, None])


def noise_in(values: Floats) -> Floats:
    """Each channel's standard deviation from sample to sample, which real movement hardly adds to."""
    bends = np.diff(values[:4096], 2, axis=0) if len(values) > 2 else np.zeros_like(values)
    return np.asarray(np.median(np.abs(bends), axis=0) / 1.5)


def slices(values: Floats, length: int = 10, step: int = 1) -> Floats:
    """A view of shape (slices, length, channels)."""
    return np.lib.stride_tricks.sliding_window_view(values, length, axis=0)[::step].swapaxes(1, 2)
