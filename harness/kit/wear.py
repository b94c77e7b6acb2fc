"""Finding the hours in which a wrist device lay still, by the rule of van Hees et al. 2013."""

from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from harness.kit.units import one_g
from harness.plugin import Recording
from harness.trace import Samples, Segment

_BLOCK, _BLOCKS_IN_A_WINDOW = 900, 4  # seconds; an hour
_STILL_SD, _STILL_RANGE = 0.013, 0.05  # g, on at least two axes


def without_non_wear(recording: Recording) -> tuple[Recording | None, float]:
    """Acceleration with its still hours as gaps, or None if it was never worn; and the seconds removed."""
    trace = recording.trace
    if trace.kind != "acceleration" or len(trace.channels) < 3:
        return recording, 0.0
    block, gravity = max(1, round(_BLOCK * trace.rate)), one_g(trace)
    kept: list[Segment] = []
    missed = lead = 0.0
    for segment in trace.segments:
        worn, end = _worn(trace.values[segment.start : segment.stop, :3], block, gravity), 0
        missed += segment.gap or 0.0
        for first, last in np.flatnonzero(np.diff(worn, prepend=False, append=False)).reshape(-1, 2).tolist():
            start, stop = first * block, min(last * block, segment.length)
            missed += (start - end) / trace.rate
            lead = lead if kept else missed
            kept.append(
                segment._replace(start=segment.start + start, stop=segment.start + stop, gap=missed if kept else None)
            )
            missed, end = 0.0, stop
        missed += (segment.length - end) / trace.rate
    removed = (len(trace.values) - sum(segment.length for segment in kept)) / trace.rate
    if not kept or not removed:
        return recording if kept else None, removed
    begun = recording.start
    later = begun + timedelta(seconds=lead) if isinstance(begun, datetime) else None if begun is None else begun + lead
    return replace(recording, trace=trace.select(kept), start=later), removed


def _worn(values: Samples, block: int, gravity: float) -> np.ndarray:
    """For each block. A last part-block goes with the one before."""
    whole, count = len(values) // block, -(-len(values) // block)
    if whole < _BLOCKS_IN_A_WINDOW:
        return np.ones(count, np.bool_)
    parts = (np.ascontiguousarray(values[i * block : (i + 1) * block].T, np.float64) / gravity for i in range(whole))
    summaries = np.array([[own.mean(axis=1), own.var(axis=1), own.min(axis=1), own.max(axis=1)] for own in parts])
    means, variances, lows, highs = sliding_window_view(summaries, _BLOCKS_IN_A_WINDOW, axis=0).swapaxes(0, 1)
    quiet = np.sqrt(variances.mean(axis=2) + means.var(axis=2)) < _STILL_SD
    still = (quiet & (highs.max(axis=2) - lows.min(axis=2) < _STILL_RANGE)).sum(axis=1) >= 2
    worn = np.convolve(still, np.ones(_BLOCKS_IN_A_WINDOW)) == 0
    return np.append(worn, worn[-1:][: count - whole])
