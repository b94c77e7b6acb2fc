"""Classifiers that vote on each window. Trees win on mixed activities, and discriminants on a single one."""

import numpy as np
from numpy.typing import NDArray

from harness import People, kit
from harness_basics.signals import Table

_MODES = 6  # clusters of each person's windows, which stand for activities and postures
_SHRINKAGE = 0.05
_TEMPERATURE = 3  # a discriminant is overconfident, since features repeat one another
_TREE_WINDOWS = 10_000
_TREE_PEOPLE = 256  # a larger gallery would have too few of those windows a person
_VOTES_AT_ONCE, _ROWS_AT_ONCE = 1 << 19, 128
_FARTHEST, _NOTHING = 1e18, -60  # a feature whose square still fits; a logit whose odds are not yet denormal and slow


class Panel:
    """The classifiers for one window length."""

    def __init__(
        self, table: Table, people: People, orientation_free: NDArray[np.bool_], trees: int, rng: np.random.Generator
    ) -> None:
        self.people = int(people.max()) + 1
        ordered = np.sort(table[rng.permutation(len(table))[:5000]].T.copy(), axis=1)
        low, self.centre, high = ordered.T[[round(share * (ordered.shape[1] - 1)) for share in (0.1, 0.5, 0.9)]]
        self.spread = high - low + np.float32(1e-12)
        self.spread[high == low] += table[:, high == low].std(axis=0, dtype=np.float64)
        table = self.scaled(table)
        modes = _modes(table, people, int(rng.integers(2**31)))
        everything = slice(None)
        self.discriminants = [
            Discriminant(table, people, 1, everything),
            Discriminant(table, modes, _MODES, everything),
            Discriminant(table, modes, _MODES, orientation_free),
        ]
        self.forest = None
        if trees and 1 < self.people <= _TREE_PEOPLE:
            some = rng.permutation(len(table))[:_TREE_WINDOWS]
            self.forest = kit.ExtraTrees(
                table[some], people[some], trees=trees, least_leaf=2, seed=int(rng.integers(2**31))
            )

    def vote(self, table: Table) -> NDArray[np.float64]:
        """Each person's mean log-probability."""
        parts = np.array_split(self.scaled(table), min(len(table), len(table) * self.people // _VOTES_AT_ONCE + 1))
        return np.asarray(sum(self._votes(part).sum(axis=0, dtype=np.float64) for part in parts) / len(table))

    def scaled(self, table: Table) -> Table:
        """Linear in the bulk and logarithmic beyond, so that a glitch cannot flatten a feature."""
        with np.errstate(over="ignore"):
            scaled = (table - self.centre) / self.spread
        # `arcsinh`, but vectorised, and in parts that stay in the processor's cache
        for first in range(0, len(scaled), _ROWS_AT_ONCE):
            part = scaled[first : first + _ROWS_AT_ONCE]
            sizes = np.abs(part).clip(0, _FARTHEST)
            np.copysign(np.log(sizes + np.sqrt(sizes * sizes + 1)), part, out=part)
        return np.asarray(scaled)

    def _votes(self, table: Table) -> Table:
        """The floors keep a few odd windows from vetoing someone."""
        logs = [np.log(one.probabilities(table) + np.float32(0.05 / self.people)) for one in self.discriminants]
        votes = np.mean(logs, axis=0)
        if self.forest is not None:
            shares = np.full_like(votes, 0.5 / self.people)
            shares[:, : self.forest.classes] += self.forest.probabilities(table)
            votes += np.log(shares)
        return np.asarray(votes)


class Discriminant:
    """Linear discriminant analysis with `modes` classes a person, numbered person × modes + mode."""

    def __init__(self, table: Table, classes: People, modes: int, columns: NDArray[np.bool_] | slice) -> None:
        from scipy.sparse import csr_array

        self.modes, self.columns = modes, columns
        table = table[:, columns]
        counts = np.bincount(classes, minlength=(classes.max() // modes + 1) * modes)
        rows = np.arange(len(classes))
        means = csr_array((1 / counts[classes], (classes, rows)), shape=(len(counts), len(classes))) @ table
        residuals = means.astype(np.float32)[classes]
        residuals -= table
        within = (residuals.T @ residuals).astype(np.float64) / len(table)
        within += (_SHRINKAGE * np.trace(within) / len(within) + 1e-6) * np.eye(len(within))
        # By mode and then by person, so that summing over modes adds whole rows.
        order = np.arange(len(counts)).reshape(-1, modes).T.ravel()
        weights = np.linalg.solve(within, means.T)
        offsets = np.where(counts > 0, -0.5 * (means * weights.T).sum(axis=1), -np.inf)
        self.weights, self.offsets = ((own[..., order] / _TEMPERATURE).astype(np.float32) for own in (weights, offsets))

    def probabilities(self, table: Table) -> Table:
        logits = table[:, self.columns] @ self.weights + self.offsets
        logits -= logits.max(axis=1, keepdims=True)
        odds = np.exp(logits.clip(_NOTHING, 0)).reshape(len(table), self.modes, -1).sum(axis=1)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def _modes(table: Table, people: People, seed: int) -> People:
    classes = people * _MODES
    for own in np.split(np.argsort(people, kind="stable"), np.cumsum(np.bincount(people))[:-1]):
        rows = table[own]
        classes[own] += kit.nearest(rows, kit.k_means(rows, min(_MODES, max(1, len(own) // 8)), seed))
    return classes
