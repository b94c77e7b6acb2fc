"""Beats around their QRS complex, on a grid that is fine where the ECG is quick, and their average for each session."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from statistics import median

import numpy as np
from numpy.typing import NDArray

from harness import Trace, kit
from harness_ecg.beats import Samples, find_beats
from harness_ecg.preparation import BEAT_SAMPLES, BEATS, Stage, at_places, cleaned

RATE = 500  # slower data is interpolated to this, so that beats align to a fraction of its samples
QRS = 0.07  # seconds to either side
# The edges of the grid's cells, in seconds from the centre of the complex, at 60 beats a minute.
_EDGES = np.concatenate([np.linspace(-0.28, -QRS, 16)[:-1], np.linspace(-QRS, QRS, 31), np.linspace(QRS, 0.47, 24)[1:]])
TIMES = (_EDGES[:-1] + _EDGES[1:]) / 2
_USUAL_INTERVAL = 0.85  # seconds
_ODD = 2  # times the usual squared error, beyond which a beat counts for less
_QT_POWER, _PR_POWER = 0.45, 0.15  # of the interval between beats, with which those waves draw nearer


@dataclass(frozen=True, eq=False)
class Waves:
    """One session."""

    beats: Samples  # (beats, times, leads); NaN where a beat reaches beyond the recording
    intervals: NDArray[np.float64]  # seconds from each R peak to the next
    peaks: tuple[NDArray[np.float64], ...] = ()  # for each segment, in seconds from its start

    @cached_property
    def average(self) -> Samples:
        """Zero where no beat has data. Beats of another shape, being few, leave no mark."""
        return _average(self.beats) if len(self.beats) else np.zeros(self.beats.shape[1:], np.float32)

    @property
    def interval(self) -> float:
        return _typical(self.intervals)

    def brief(self) -> Waves:
        """With its average, and only two of its beats."""
        brief = Waves(self.beats[len(self.beats) // 3 :][:2].copy(), self.intervals)
        vars(brief)["average"] = self.average
        return brief


def sessions(trace: Trace, stages: Collection[Stage]) -> list[Waves]:
    """From the trace's own samples alone."""
    found: dict[int, list[Waves]] = {}
    for segment in trace.segments:
        values = trace.values[segment.start : segment.stop]
        waves = _from_beat(values) if trace.kind == BEATS else Waves(*_from_run(values, trace.rate, frozenset(stages)))
        found.setdefault(segment.session, []).append(waves)
    return [
        Waves(
            np.concatenate([waves.beats for waves in own]),
            np.concatenate([waves.intervals for waves in own]),
            tuple(peaks for waves in own for peaks in waves.peaks),
        )
        for own in found.values()
    ]


def times_at(interval: float, times: NDArray[np.float64] = TIMES) -> NDArray[np.float64]:
    """Where the grid lies when beats are `interval` seconds apart."""
    complex_part, pace = times.clip(-QRS, QRS), min(max(interval, 0.3), 1.5)
    return np.asarray(complex_part + (times - complex_part) * pace ** np.where(times > 0, _QT_POWER, _PR_POWER))


def _typical(intervals: NDArray[np.float64]) -> float:
    return float(median(intervals.tolist())) if len(intervals) else _USUAL_INTERVAL


@kit.remembered
def _average(beats: Samples) -> Samples:
    """The mean is surer than the median under noise, so the median only says which beats to trust."""
    present = ~np.isnan(beats)
    ordered, count = np.sort(beats, axis=0), np.count_nonzero(present[..., 0], axis=0)  # NaN last
    times = np.arange(len(count))
    middle = np.where(count[:, None] > 0, (ordered[(count - 1) // 2, times] + ordered[count // 2, times]) / 2, 0)
    departures = np.where(present, beats - middle, 0)
    errors = np.einsum("btl,btl->b", departures, departures) / present.sum(axis=(1, 2)).clip(1) + 1e-30
    trust = np.minimum(1, _ODD * median(errors.tolist()) / errors) ** 2
    pull = np.einsum("b,btl->tl", trust, departures) / np.einsum("b,bt->t", trust, present[..., 0])[:, None].clip(1e-9)
    return np.asarray(middle + pull, np.float32)


@kit.remembered
def _from_run(
    values: Samples, rate: float, stages: frozenset[Stage]
) -> tuple[Samples, NDArray[np.float64], tuple[NDArray[np.float64]]]:
    values = kit.band_limited(cleaned(values, rate, stages), rate, RATE)
    peaks = find_beats(values, RATE)
    intervals = np.diff(peaks) / RATE
    return _around(values, _centres(values, peaks), _typical(intervals)), intervals, (peaks / RATE,)


def _from_beat(values: Samples) -> Waves:
    """A beat that was cut at its R peaks is closed into a ring, so that its two half complexes meet."""
    ring = at_places(np.tile(values, (2, 1)), np.arange(2 * RATE) * BEAT_SAMPLES / RATE)
    return Waves(_around(ring, np.array([float(RATE)]), 1), np.empty(0))


def _centres(values: Samples, peaks: NDArray[np.int64]) -> NDArray[np.float64]:
    """The centre of gravity of each complex's steepness. Unlike a summit, it cannot jump from R wave to S wave."""
    steps = np.arange(-round(QRS * RATE), round(QRS * RATE) + 1)
    near = values.take(peaks[:, None] + np.arange(steps[0] - 2, steps[-1] + 3), axis=0, mode="clip")
    changes = near[:, 4:] - near[:, :-4]
    energy = np.einsum("btl,btl->bt", changes, changes).astype(np.float64)
    return np.asarray(peaks + energy @ steps / np.maximum(energy.sum(axis=1), 1e-30))


def _around(values: Samples, centres: NDArray[np.float64], interval: float) -> Samples:
    """The mean over each cell."""
    edges = times_at(interval, _EDGES)
    places = centres[:, None] + edges * RATE + 0.5
    areas = np.zeros((len(values) + 1, values.shape[1]))
    np.cumsum(values, axis=0, out=areas[1:])
    means = np.diff(at_places(areas, places), axis=1) / (np.diff(edges) * RATE)[:, None]  # type: ignore[arg-type]
    means[(places[:, :-1] < 0) | (places[:, 1:] > len(values))] = np.nan
    return np.asarray(means, np.float32)
