"""An audit in one training run (Steinke, Nasr and Jagielski 2023), with canaries that each have a weight to themselves.

A coin decides whether each canary is trained on. The more of the coins can be read from the weights, the larger ε is.
"""

import math
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from harness import Audit, Trainer
from harness_stress.signals import Floats

_GUESSED_SHARES = 1, 0.5, 0.2, 0.06  # of the canaries: those that look most surely in, and most surely out


class CanaryAudit(Audit):
    """Plant canaries in training, and bound ε from below by how many can be told from the model."""

    name = "canary-audit"
    reimplements = True
    citation = "Steinke, Nasr and Jagielski 2023, Privacy auditing with one (1) training run, NeurIPS"

    canaries: Annotated[int, Field(ge=10, le=100_000, description="1,000 can show an ε of about 4 at most")] = 1000
    confidence: Annotated[float, Field(ge=0.5, lt=1)] = 0.99

    def lower_bound(self, trainer: Trainer) -> float:
        from harness_stress.attacks.canaries import trained_with_canaries

        rng = np.random.default_rng(self.seed)
        inside = rng.random(self.canaries) < 0.5
        pulls, guarantee = trained_with_canaries(trainer, inside)
        return bound_from(pulls, inside, guarantee.delta if guarantee else 0.0, 1 - self.confidence)


def bound_from(scores: Floats, inside: NDArray[np.bool_], delta: float, error: float) -> float:
    """The best of a few numbers of guesses, which share the chance of error."""
    ranked, bounds = inside[np.argsort(scores)], []
    for share in _GUESSED_SHARES:
        each = max(1, int(share * len(inside) / 2))
        right = int(ranked[-each:].sum() + (~ranked[:each]).sum())
        bounds.append(least_epsilon(len(inside), 2 * each, right, delta, error / len(_GUESSED_SHARES)))
    return max(bounds)


def least_epsilon(canaries: int, guesses: int, right: int, delta: float, error: float) -> float:
    """Below this ε, so many right guesses have a chance under `error` (the paper's corollary 5.4)."""
    from scipy.optimize import brentq
    from scipy.stats import binom

    def excess(epsilon: float) -> float:
        at_least = binom.sf(np.arange(right - 1, -2, -1), guesses, 1 / (1 + math.exp(-epsilon)))
        slack = ((at_least[1:] - at_least[0]) / np.arange(1, right + 1)).max(initial=0)
        return float(at_least[0] + 2 * canaries * delta * slack - error)

    return float(brentq(excess, 0, 30)) if excess(0) < 0 else 0.0
