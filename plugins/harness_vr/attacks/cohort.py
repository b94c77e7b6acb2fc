"""Who is in an average map? With everyone's own map at hand, that is a linear regression."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from harness import CohortAttack, Sample, Trace
from harness_vr.maps import HEAT_MAP, maps_in
from harness_vr.poses import Floats

_PENALTIES = np.geomspace(1e-6, 10, 15)  # of the largest squared singular value


class MapMembership(CohortAttack):
    """Explain the cohort's map as a mix of the candidates' maps. Members get the larger weights."""

    name = "map-membership"
    kinds = (HEAT_MAP,)
    is_baseline = True

    @classmethod
    def sample(cls) -> Sample:
        from harness_vr.samples import cohort_sample

        return cohort_sample()

    def rehearse(
        self, candidates: Sequence[Trace], releases: Sequence[Sequence[Trace]], inside: NDArray[np.bool_]
    ) -> None:
        own, seen = np.array([_flat([trace]) for trace in candidates]), np.array([_flat(one) for one in releases])
        self.centre = seen.mean(axis=0)
        people, sizes, cells = np.linalg.svd(own - own.mean(axis=0), full_matrices=False)
        ridges = [(cells.T * sizes / (sizes**2 + p * sizes[0] ** 2 + 1e-30)) @ people.T for p in _PENALTIES]
        leads = [self._lead((seen - self.centre) @ ridge, inside) for ridge in ridges]
        best = int(np.argmax([np.sum(lead**2 / variance) for lead, variance in leads]))
        # As a log likelihood ratio, so that those who stand out are named first.
        self.weights = ridges[best] * np.maximum(leads[best][0], 0) / leads[best][1]

    def guess(self, release: Sequence[Trace]) -> Floats:
        return np.asarray((_flat(release) - self.centre) @ self.weights)

    @staticmethod
    def _lead(scores: Floats, inside: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        """How much higher each candidate scores when inside, and the variance around that."""
        lead = scores.mean(axis=0, where=inside) - scores.mean(axis=0, where=~inside)
        return lead, (scores - lead * inside).var(axis=0) + 1e-30


def _flat(release: Sequence[Trace]) -> Floats:
    return np.asarray(np.concatenate([maps_in(trace) for trace in release]).mean(axis=0, dtype=np.float64).ravel())
