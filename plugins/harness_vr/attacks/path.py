"""An attack on the path alone: where someone goes, in which order, how fast, and for how long."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from harness import Attack, People, Sample, Trace, kit
from harness_vr.poses import POSE, Floats, means_in_parts, positions, spans

_POINTS, _SIDE = 96, 16
_RANKS = np.linspace(0.05, 0.95, 10)
_REHEARSED = 1000  # recordings


class VrPath(Attack):
    """Compare recordings' paths in several ways, each weighted by how well it finds one known recording from others."""

    name = "vr-path"
    kinds = (POSE,)

    @classmethod
    def sample(cls) -> Sample:
        from harness_vr.samples import pose_sample

        return pose_sample()

    def fit(self, gallery: Sequence[Trace], people: People) -> None:
        paths = [
            (person, number, path)
            for trace, person in zip(gallery, people.tolist(), strict=True)
            for number, path in _paths(trace)
        ]
        self.low, self.high = np.quantile(np.concatenate([floor for *_, (floor, _) in paths]), [0.002, 0.998], axis=0)
        replays: dict[tuple[int, int], list[list[Floats]]] = defaultdict(list)
        for person, number, path in paths:
            replays[person, number].append(self._views(*path))
        owners, numbers = np.array(list(replays)).T
        # The mean over replays is the recording without the defense's noise.
        calm = [
            np.array([np.mean([one[view] for one in own], axis=0) for own in replays.values()]) for view in range(7)
        ]
        self.views = _compared(calm, owners)
        self.weights = self._weights(calm, list(replays.values()), owners, numbers)

    def score(self, probes: Sequence[Trace]) -> Floats:
        rows = []
        for probe in probes:
            own = [self._views(*path) for _, path in _paths(probe)]
            rows.append(np.tensordot(self.weights, _likenesses(self.views, own), 1).mean(axis=0))
        return np.array(rows)

    def _weights(
        self, calm: list[Floats], replays: list[list[list[Floats]]], owners: People, numbers: People
    ) -> Floats:
        """Those that best find each known recording's person from the others. With one each, all weigh the same."""
        tables, truth = [], []
        for number in np.unique(numbers):
            left = numbers != number
            if left.any() and len(np.unique(owners[left])) == owners.max() + 1:
                asked = [(owners[i], one) for i in np.flatnonzero(~left) for one in replays[i][:5]][:_REHEARSED]
                tables.append(_likenesses(_compared([v[left] for v in calm], owners[left]), [one for _, one in asked]))
                truth += [person for person, _ in asked]
        if not tables:
            return np.ones(len(self.views))
        return kit.best_weights(np.concatenate(tables, axis=1), truth)

    def _views(self, floor: Floats, seconds: float) -> list[Floats]:
        from scipy.ndimage import gaussian_filter

        sides = list(zip(self.low, self.high + 1e-6, strict=True))
        cells = np.histogramdd(floor.clip(self.low, self.high), _SIDE, sides)[0]
        steps = np.linalg.norm(np.diff(floor, axis=0), axis=1)
        return [
            means_in_parts(floor, 24).ravel(),
            np.quantile(floor, _RANKS, axis=0).ravel(),
            np.quantile(floor - floor.mean(axis=0), _RANKS, axis=0).ravel(),
            np.sqrt(gaussian_filter(cells, 0.7)).ravel(),
            np.sqrt(np.quantile(steps, _RANKS) * _POINTS / seconds),
            np.sqrt(means_in_parts(steps[:, None], 12)).ravel(),
            np.log([seconds]),
        ]


def _paths(trace: Trace) -> Iterator[tuple[int, tuple[Floats, float]]]:
    for number, rows in spans(trace):
        yield number, (means_in_parts(positions(trace)[rows, ::2], _POINTS), (rows.stop - rows.start) / trace.rate)


def _compared(views: Sequence[Floats], owners: People) -> list[kit.Likeness]:
    """Each view against a person's closest recording, and against their mean."""
    people = np.arange(owners.max() + 1)
    means = [np.array([view[owners == person].mean(axis=0) for person in people]) for view in views]
    return [kit.Likeness(view, owners) for view in views] + [kit.Likeness(view, people) for view in means]


def _likenesses(compared: Sequence[kit.Likeness], recordings: Sequence[list[Floats]]) -> Floats:
    """Comparisons by recordings by people."""
    views = [np.array(own) for own in zip(*recordings, strict=True)]
    return np.array([likeness(view) for likeness, view in zip(compared, views * 2, strict=True)])
