"""LiRA (Carlini et al. 2022): is a window's margin likelier among models that saw it, or among those that did not?"""

import numpy as np

from harness import MembershipAttack, Shadows
from harness_stress.signals import Floats


class LikelihoodRatio(MembershipAttack):
    """Compare each window's margin with those of shadow models that were and were not trained on it."""

    name = "likelihood-ratio"
    reimplements = True
    citation = "Carlini, Chien, Nasr, Song, Terzis and Tramèr 2022, IEEE S&P"

    def guess(self, margins: Floats, shadows: Shadows) -> Floats:
        inside = shadows.inside[:, shadows.candidates]
        seen, unseen = (_log_density(margins, shadows.margins, side) for side in (inside, ~inside))
        # A person's windows are far from independent, so they are averaged and not added.
        return np.bincount(shadows.candidates, seen - unseen) / np.bincount(shadows.candidates)


def _log_density(margins: Floats, shadows: Floats, side: np.ndarray) -> Floats:
    """Under a Gaussian for each window. Few shadows give a poor variance, so it leans on that of all windows."""
    count, lean = side.sum(axis=0), 8
    own = shadows.var(axis=0, where=side)
    variance = (count * own + lean * own.mean()) / (count + lean) + 1e-12
    return np.asarray(-((margins - shadows.mean(axis=0, where=side)) ** 2) / (2 * variance) - np.log(variance) / 2)
