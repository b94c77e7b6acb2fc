"""A session as one row of numbers, for models of anything but identity."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness import Trace, kit
from harness_ecg.beats import quantiles
from harness_ecg.preparation import FILTERS
from harness_ecg.waves import QRS, TIMES, Waves, sessions

Row = NDArray[np.float32]


def by_recording(trace: Trace) -> dict[int, Waves]:
    apart = trace.replace(segments=[segment._replace(session=segment.recording) for segment in trace.segments])
    recordings = dict.fromkeys(segment.recording for segment in trace.segments)
    return dict(zip(recordings, sessions(apart, FILTERS), strict=True))


def describe_intervals(waves: Waves) -> Row:
    """The pace, and its irregularity as shares of it. A session without two intervals counts as regular."""
    shares = waves.intervals / waves.interval if len(waves.intervals) > 1 else np.ones(2)
    irregularity = [shares.std(), *quantiles(np.abs(np.diff(shares)), (0.25, 0.5, 1)), shares.min(), shares.max()]
    return np.array([waves.interval, waves.interval * shares.mean(), *irregularity], np.float32)


def describe_rhythm(waves: Waves) -> Row:
    """The intervals, then whether P waves come before the complexes, or a quiver that differs from beat to beat."""
    before = TIMES < -QRS
    steady, departures = waves.average[before].std(axis=0), waves.beats[:, before] - waves.average[before]
    departures[np.isnan(departures)] = 0
    quiver = kit.row_medians(departures.std(axis=1).T) if len(departures) else 0
    shares = steady / (steady + quiver + 1e-9)
    return np.concatenate([describe_intervals(waves), shares, [shares.mean(), shares.max()]], dtype=np.float32)


def rhythm_trees(rows: Sequence[Row], classes: ArrayLike, *, seed: int) -> kit.ExtraTrees:
    """A classifier of what `describe_rhythm` gives."""
    return kit.ExtraTrees(rows, classes, candidates=len(rows[0]) // 2, balanced=True, seed=seed)
