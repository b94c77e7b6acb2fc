"""Comparing a probe's map with each person's, after taking out what noise can be taken out."""

from collections.abc import Sequence

import numpy as np

from harness import Attack, People, Sample, Trace
from harness_vr.maps import HEAT_MAP, maps_in
from harness_vr.poses import Floats

_BLURS = 0.01, 0.025  # of the map's side


class MapMatcher(Attack):
    """Denoise each map with what the gallery says of where people go, and find the person with the closest one."""

    name = "map-matcher"
    kinds = (HEAT_MAP,)

    @classmethod
    def sample(cls) -> Sample:
        from harness_vr.samples import map_sample

        return map_sample()

    def fit(self, gallery: Sequence[Trace], people: People) -> None:
        # Averaging a person's replays takes most of their noise out.
        own = [
            [maps_in(gallery[index]) for index in np.flatnonzero(people == p).tolist()] for p in range(people.max() + 1)
        ]
        means = np.array([np.concatenate(maps).mean(axis=0) for maps in own])
        self.views = [_View(means, blur * means.shape[1]) for blur in _BLURS]

    def score(self, probes: Sequence[Trace]) -> Floats:
        maps = np.array([maps_in(probe).mean(axis=0) for probe in probes])
        return np.asarray(np.mean([view.describe(maps) @ view.people.T for view in self.views], axis=0))


class _View:
    """The maps at one blur, under a Wiener filter for each cell: where nobody goes, all that shows is noise."""

    def __init__(self, gallery: Floats, blur: float) -> None:
        self.blur = blur
        blurred, noise = self._blurred(gallery)
        self.mean = np.maximum(blurred.mean(axis=0), 0)
        self.variance = np.maximum(blurred.var(axis=0) - noise.mean() * (1 + 2 * np.sqrt(2 / len(gallery))), 0)
        self.centre = self._roots(gallery).mean(axis=0)
        self.people = self.describe(gallery)

    def describe(self, maps: Floats) -> Floats:
        centred = self._roots(maps) - self.centre
        return np.asarray(centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-12))

    def _roots(self, maps: Floats) -> Floats:
        """The root keeps the few cells where someone stood for long from deciding alone."""
        blurred, noise = self._blurred(maps)
        trust = (self.variance + 1e-15) / (self.variance + noise[:, None] + 1e-15)
        cleaned = np.maximum(self.mean + trust * (blurred - self.mean), 0)
        return np.asarray(np.sqrt(cleaned / (cleaned.sum(axis=1, keepdims=True) + 1e-12)))

    def _blurred(self, maps: Floats) -> tuple[Floats, Floats]:
        """Flat, with each one's variance of noise. Only noise makes a cell negative."""
        from scipy.ndimage import gaussian_filter

        blurred = gaussian_filter(maps.astype(np.float64), (0, self.blur, self.blur), mode="constant")
        blurred = blurred.reshape(len(maps), -1)
        return blurred, np.square(np.minimum(blurred, 0)).sum(axis=1) / np.maximum((blurred < 0).sum(axis=1), 1)
