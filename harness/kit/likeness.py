"""Comparing short descriptions of traces, where an attack has too few of each person to train on."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.plugin import People

Floats = NDArray[np.float64]

_OWN_SCALE = 0.3  # how far a column is scaled by its own spread, and not by that of all
_PENALTY = 0.02  # on squared weights
_NEAR = 0.02  # of the variance; closer than this is about as good as equal


class Likeness:
    """Rows of numbers of one sort, and the person of each. NaN stands for what a trace does not show."""

    def __init__(self, rows: ArrayLike, people: People) -> None:
        order = np.argsort(people, kind="stable")
        known = np.ma.masked_invalid(np.asarray(rows, np.float64)[order])
        self.usual, self.firsts = known.mean(axis=0).filled(0), np.flatnonzero(np.diff(people[order], prepend=-1))
        filled = np.where(np.ma.getmaskarray(known), self.usual, known.data)
        variance = filled.var(axis=0)
        self.scales = 1 / np.sqrt((1 - _OWN_SCALE) * variance.mean() + _OWN_SCALE * variance + 1e-12)
        self.rows = filled * self.scales

    def __call__(self, probes: ArrayLike) -> Floats:
        """Probes by people, at each one's closest row. In a sum of these, one exact match outweighs several misses."""
        from scipy.spatial.distance import cdist

        rows = np.asarray(probes, np.float64)
        apart = cdist(np.where(np.isnan(rows), self.usual, rows) * self.scales, self.rows, "sqeuclidean")
        return np.asarray(-np.log(_NEAR + np.minimum.reduceat(apart, self.firsts, axis=1) / rows.shape[1]))


def best_weights(tables: Floats, truth: ArrayLike) -> Floats:
    """For tables of probes by people: the positive weights whose sum best names `truth`, as a logistic model."""
    from scipy.optimize import minimize
    from scipy.special import softmax

    true = np.arange(tables.shape[1]), np.asarray(truth)

    def loss(weights: Floats) -> tuple[float, Floats]:
        chances = softmax(np.tensordot(weights, tables, 1), axis=1)
        slope = (tables * chances).sum(axis=2).mean(axis=1) - tables[:, *true].mean(axis=1)
        return -np.log(chances[true] + 1e-300).mean() + _PENALTY * weights @ weights, slope + 2 * _PENALTY * weights

    return np.asarray(minimize(loss, np.full(len(tables), 0.1), jac=True, bounds=[(1e-3, None)] * len(tables)).x)
