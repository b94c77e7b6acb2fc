"""A session as one row of numbers, for models of anything but identity."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness import Trace, kit
from harness_ecg.waves import QRS, TIMES, Waves, sessions

Row = NDArray[np.float32]


def by_recording(trace: Trace) -> dict[int, Waves]:
    """Without the slow last stage of cleaning, which changes no interval and no broad shape."""
    apart = trace.replace(segments=[segment._replace(session=segment.recording) for segment in trace.segments])
    recordings = dict.fromkeys(segment.recording for segment in trace.segments)
    return dict(zip(recordings, sessions(apart, ("low-pass", "baseline")), strict=True))


def describe_intervals(waves: Waves) -> Row:
    """The pace, and its irregularity as shares of it. A session without two intervals counts as regular."""
    shares = waves.intervals / waves.interval if len(waves.intervals) > 1 else np.ones(2)
    changes = np.abs(np.diff(shares))
    ranks = np.array([0.25, 0.5, 1]) * (len(changes) - 1)
    irregularity = [
        shares.std(),
        *np.interp(ranks, np.arange(len(changes)), np.sort(changes)),
        shares.min(),
        shares.max(),
    ]
    return np.array([waves.interval, waves.interval * shares.mean(), *irregularity], np.float32)


def describe_rhythm(waves: Waves) -> Row:
    """The intervals, then whether P waves come before the complexes, or a quiver that differs from beat to beat."""
    median, before = waves.median, TIMES < -QRS
    steady = median[before] - median[before].mean(axis=0)
    departures = np.nan_to_num(waves.beats - median)[:, before]
    quiver = np.median(departures.std(axis=1), axis=0) if len(departures) else np.zeros(median.shape[1])
    shares = steady.std(axis=0) / (steady.std(axis=0) + quiver + 1e-9)
    return np.concatenate([describe_intervals(waves), shares, [shares.mean(), shares.max()]], dtype=np.float32)


def rhythm_trees(rows: Sequence[Row], classes: ArrayLike, *, seed: int) -> kit.ExtraTrees:
    """A classifier of what `describe_rhythm` gives."""
    return kit.ExtraTrees(rows, classes, candidates=len(rows[0]) // 2, balanced=True, seed=seed)
