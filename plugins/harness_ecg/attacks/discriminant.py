"""A linear map of beats under which one person's lie close together, in one recording and from visit to visit."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from harness import People
from harness_ecg.beats import Samples
from harness_ecg.visits import Visits
from harness_ecg.waves import Waves

Floats = NDArray[np.float64]

_USUAL_SIZE = 0.15  # mV
_ROWS = 12_000  # of each kind of variation
_CROWDED, _AXES_IN_A_CROWD = 20_000, 256
_RIDGE = 0.15  # of the mean variance within people
_HALF_WEIGHT = 3  # the ratio of variance between and within people at which an axis counts half


def shapes(beats: Samples, size: float = _USUAL_SIZE) -> Samples:
    """Each lead nearer to unit size, with tall waves tamed, and the log of its size as one more time."""
    sizes = np.sqrt(np.mean(np.square(beats / size), axis=1, keepdims=True)) + 0.1
    return np.concatenate([np.arcsinh(2 * beats / size / sizes**0.7) / 1.4, np.log(sizes)], axis=1, dtype=np.float32)


def unit(vectors: NDArray[np.floating]) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12), np.float64)


def means_by(groups: People, rows: NDArray[np.floating]) -> Floats:
    from scipy.sparse import csr_array

    return np.asarray(csr_array((1 / np.bincount(groups)[groups], (groups, np.arange(len(groups))))) @ rows)


class Discriminant:
    """Regularised LDA. The variation within people is that of their real beats plus that of simulated visits."""

    def __init__(self, sessions: Sequence[Waves], people: People, visits: Visits, rng: np.random.Generator) -> None:
        from scipy.linalg import eigh

        self.size = visits.size
        averages = np.array([session.average for session in sessions])
        centres = means_by(people, self._rows(averages))
        self.origin = centres.mean(axis=0)

        real = []
        for index in rng.permutation(len(sessions))[: _ROWS // 2]:
            beats = rng.permutation(sessions[index].beats)[: max(2, _ROWS // len(sessions))]
            beats = np.where(np.isnan(beats), averages[index], beats) if len(beats) else averages[index][None]
            real.append(self._rows(beats) - centres[people[index]])
        chosen = averages[rng.integers(len(averages), size=_ROWS // 2)]
        simulated = (self._rows(visits(chosen, rng)) - self._rows(visits(chosen, rng))) / np.sqrt(2)
        within = _covariance(_without_outliers(np.concatenate(real))) + _covariance(simulated)
        within += (_RIDGE * np.trace(within) / len(within) + 1e-9) * np.eye(len(within))

        ratios, axes = eigh(_covariance(centres - self.origin), within)
        kept = ratios > 1e-3 * ratios[-1]
        if len(centres) > _CROWDED:  # comparing everyone with everyone takes time in proportion to the axes
            kept[:-_AXES_IN_A_CROWD] = False
        self.axes = axes[:, kept] * np.sqrt(ratios[kept] / (ratios[kept] + _HALF_WEIGHT))

    def __call__(self, beats: Samples) -> Floats:
        return unit((self._rows(beats) - self.origin) @ self.axes)

    def _rows(self, beats: Samples) -> Floats:
        return shapes(beats, self.size).reshape(len(beats), -1).astype(np.float64)


def _covariance(departures: Floats) -> Floats:
    return departures.T @ departures / len(departures)


def _without_outliers(departures: Floats) -> Floats:
    """An ectopic beat or a loose electrode counts for no more than twice the usual departure."""
    energy = np.square(departures).sum(axis=1, keepdims=True)
    return np.asarray(departures * np.sqrt(np.minimum(1, 2 * np.median(energy) / (energy + 1e-30))))
