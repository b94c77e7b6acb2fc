"""Classifiers that vote on each window. Trees win on mixed activities, and discriminants on a single one."""

import warnings

import numpy as np
from numpy.typing import NDArray

from harness import People
from harness_basics.signals import Table

_MODES = 6  # clusters of each person's windows, which stand for activities and postures
_SHRINKAGE = 0.05
_TEMPERATURE = 3  # a discriminant is overconfident, since features repeat one another
_TREE_WINDOWS = 10_000
_TREE_PEOPLE = 256  # every node of a tree holds a number for each person, so larger galleries go without trees


class Panel:
    """The classifiers for one window length."""

    def __init__(
        self, table: Table, people: People, orientation_free: NDArray[np.bool_], trees: int, rng: np.random.Generator
    ) -> None:
        from sklearn.ensemble import ExtraTreesClassifier

        self.people = int(people.max()) + 1
        low, self.centre, high = np.quantile(table[rng.permutation(len(table))[:5000]], [0.1, 0.5, 0.9], axis=0)
        self.spread = np.where(high > low, high - low, table.std(axis=0, dtype=np.float64)) + 1e-12
        table = self.scaled(table)
        modes = _modes(table, people, int(rng.integers(2**31)))
        everything = np.ones_like(orientation_free)
        self.discriminants = [
            Discriminant(table, people, 1, everything),
            Discriminant(table, modes, _MODES, everything),
            Discriminant(table, modes, _MODES, orientation_free),
        ]
        self.forest = None
        if trees and 1 < self.people <= _TREE_PEOPLE:
            some = rng.permutation(len(table))[:_TREE_WINDOWS]
            self.forest = ExtraTreesClassifier(trees, min_samples_leaf=2, random_state=int(rng.integers(2**31)))
            with warnings.catch_warnings(action="ignore"):  # few windows a person look like a regression to it
                self.forest.fit(table[some], people[some])

    def vote(self, table: Table) -> NDArray[np.float64]:
        """Each person's mean log-probability. The floors keep a few odd windows from vetoing someone."""
        table = self.scaled(table)
        votes = np.mean([np.log(one.probabilities(table) + 0.05 / self.people) for one in self.discriminants], axis=0)
        if self.forest is not None:
            probabilities = np.zeros((len(table), self.people))
            for tree in self.forest.estimators_:  # the forest's own method spends longer on checks than on a probe
                probabilities[:, self.forest.classes_] += tree.predict_proba(table, check_input=False)
            votes += np.log(probabilities / len(self.forest.estimators_) + 0.5 / self.people)
        return np.asarray(votes.mean(axis=0))

    def scaled(self, table: Table) -> Table:
        """Linear in the bulk and logarithmic beyond, so that a glitch cannot flatten a feature."""
        return np.ascontiguousarray(np.arcsinh((table - self.centre) / self.spread), dtype=np.float32)


class Discriminant:
    """Linear discriminant analysis with `modes` classes a person, numbered person × modes + mode."""

    def __init__(self, table: Table, classes: People, modes: int, columns: NDArray[np.bool_]) -> None:
        from scipy.sparse import csr_array

        self.modes, self.columns = modes, columns
        table = table[:, columns]
        counts = np.bincount(classes, minlength=(classes.max() // modes + 1) * modes)
        rows = np.arange(len(classes))
        means = csr_array((1 / counts[classes], (classes, rows)), shape=(len(counts), len(classes))) @ table
        residuals = table - means.astype(np.float32)[classes]
        within = (residuals.T @ residuals).astype(np.float64) / len(table)
        within += (_SHRINKAGE * np.trace(within) / len(within) + 1e-6) * np.eye(len(within))
        self.weights = np.linalg.solve(within, means.T)
        self.offsets = np.where(counts > 0, -0.5 * (means * self.weights.T).sum(axis=1), -np.inf)

    def probabilities(self, table: Table) -> NDArray[np.float64]:
        logits = (table[:, self.columns] @ self.weights + self.offsets) / _TEMPERATURE
        odds = np.exp(logits - logits.max(axis=1, keepdims=True)).reshape(len(table), -1, self.modes).sum(axis=2)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def _modes(table: Table, people: People, seed: int) -> People:
    from sklearn.cluster import KMeans

    classes = people * _MODES
    for own in np.split(np.argsort(people, kind="stable"), np.cumsum(np.bincount(people))[:-1]):
        clusters = KMeans(min(_MODES, max(1, len(own) // 8)), n_init=1, max_iter=10, random_state=seed)
        with warnings.catch_warnings(action="ignore"):  # it warns where a defense made many windows equal
            classes[own] += clusters.fit_predict(table[own])
    return classes
