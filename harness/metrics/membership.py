"""How well members are told from others, and how well differential privacy allows."""

import math

import numpy as np
from numpy.typing import NDArray

from harness.resampling import person_weights
from harness.scores import Floats, Integers

LOW_FPRS = (0.01, 0.001)
_CERTAIN = 50.0  # an ε beyond which the bounds are 1 to every digit


def resampled_roc(scores: Floats, inside: NDArray[np.bool_], owners: Integers, population: int) -> Floats:
    """Rows: the AUC, then the TPR at each of `LOW_FPRS` that there are enough outsiders to see.

    Columns: everyone, then each resampling of people. People weigh the same, however many candidates they own.
    """
    levels, places = np.unique(-scores.ravel(), return_inverse=True)
    members, whose = inside.ravel(), np.broadcast_to(owners, inside.shape).ravel()
    sides = [(places[side], whose[side]) for side in (members, ~members)]
    fprs = [fpr for fpr in LOW_FPRS if fpr == LOW_FPRS[0] or fpr * np.count_nonzero(~members) >= 1]
    columns = []
    for weights in person_weights(population) / np.maximum(np.bincount(owners, minlength=population), 1):
        counts = (np.bincount(own, weights[people], len(levels)).cumsum() for own, people in sides)
        tpr, fpr = (np.append(0, count / count[-1]) for count in counts)
        # Straight lines between thresholds count ties at their expected value.
        columns.append([np.trapezoid(tpr, fpr), *np.interp(fprs, fpr, tpr)])
    return np.array(columns).T


def tpr_bound(fpr: float, epsilon: float, delta: float) -> float:
    """The most that any test reaches against (ε, δ)-differential privacy."""
    growth = math.exp(min(epsilon, _CERTAIN))
    return min(1.0, growth * fpr + delta, 1 - (1 - delta - fpr) / growth)


def auc_bound(epsilon: float, delta: float) -> float:
    """The area under `tpr_bound`."""
    return 1 - (1 - min(delta, 1)) ** 2 / (1 + math.exp(min(epsilon, _CERTAIN)))


def for_a_part(epsilon: float, delta: float) -> tuple[float, float]:
    """What a guarantee for a whole person gives one window. Changing it removes one person and adds another."""
    return 2 * epsilon, min(1.0, delta * (1 + math.exp(min(epsilon, _CERTAIN))))
