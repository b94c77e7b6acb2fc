"""Cutting a trace into windows of equal length."""

import operator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from harness.kit.compiling import F32, I64, Mask, in_parallel, kernel, reads, writes
from harness.trace import Trace


def window_starts(
    trace: Trace, length: int, step: int | None = None, *, observed: ArrayLike | None = None, min_coverage: float = 0.85
) -> I64:
    """The first sample of every full window that lies inside one segment. `step` defaults to `length`.

    Given a mask of the samples that were `observed`, windows with a smaller share than `min_coverage` are dropped.
    """
    length, step = operator.index(length), operator.index(length if step is None else step)
    if length < 1 or step < 1:
        raise ValueError(f"a window's length and step must be at least one sample, not {length} and {step}")
    check_coverage(min_coverage)
    starts: I64 = np.concatenate([np.arange(s.start, s.stop - length + 1, step) for s in trace.segments])
    if observed is None:
        return starts
    mask, seen = observed_mask(trace, observed), np.empty_like(starts)
    in_parallel(
        lambda a, b: _count_observed(mask, starts[a:b], length, seen[a:b]), len(starts), (1 << 23) // length + 1
    )
    return starts[seen / length >= min_coverage]


def windows(
    trace: Trace, length: int, step: int | None = None, *, observed: ArrayLike | None = None, min_coverage: float = 0.85
) -> F32:
    """A copy of the windows at `window_starts`, of shape (windows, length, channels)."""
    starts = window_starts(trace, length, step, observed=observed, min_coverage=min_coverage)
    if not len(starts):
        return np.empty((0, length, trace.values.shape[1]), np.float32)
    return sliding_window_view(trace.values, length, axis=0).swapaxes(1, 2)[starts]


def check_coverage(min_coverage: float) -> None:
    if not 0 <= min_coverage <= 1:
        raise ValueError(f"min_coverage is a share from 0 to 1, not {min_coverage}")


def observed_mask(trace: Trace, observed: ArrayLike) -> Mask:
    mask = np.ascontiguousarray(observed, np.bool_)
    if mask.shape != (len(trace.values),):
        raise ValueError(f"`observed` needs one flag for each of {len(trace.values)} samples, not shape {mask.shape}")
    return mask


@kernel(reads("boolean"), reads("int64"), int, writes("int64"))
def _count_observed(observed: Mask, starts: I64, length: int, counts: I64) -> None:
    for window in range(len(starts)):
        flags, count = observed[starts[window] :], 0
        for sample in range(length):
            count += flags[sample]
        counts[window] = count
