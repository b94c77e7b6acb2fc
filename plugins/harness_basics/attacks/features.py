"""The general baseline: window features, a few fast classifiers, and their log-probabilities averaged over a probe.

No one classifier is best everywhere. Trees win on mixed activities, linear discriminants under heavy noise, short
windows on little data and long ones on noisy data, so all of them vote.
"""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from harness import Attack, People, Trace, kit
from harness_basics.signals import Table, at_rate, describe, window_length

_MODES = 6  # clusters of each person's windows, which stand for activities and postures
_SHRINKAGE = 0.05
_TEMPERATURE = 3  # a discriminant is overconfident, since features repeat one another
_TREE_WINDOWS = 10_000
_TREE_PEOPLE = 256  # every node of a tree holds a number for each person, so larger galleries go without trees
_PROBE_WINDOWS = 4096


class Features(Attack):
    """Time, spectral and orientation-free window features, with trees and discriminants pooled over each probe."""

    name = "features"

    window: Annotated[float | None, Field(gt=0, description="Seconds in the long window; by default about 5")] = None
    trees: Annotated[int, Field(ge=0, description="Extra trees for each of the two window lengths")] = 50
    windows: Annotated[int, Field(ge=1, description="Training windows a person, roughly, for each length")] = 500

    def fit(self, gallery: Sequence[Trace], people: People) -> None:
        self.gallery, self.people, self.rate = gallery, people, gallery[0].rate
        self.length = max(1, round(self.window * self.rate)) if self.window else window_length(gallery)
        self.panels: dict[int, Panel] = {}

    def score(self, probes: Sequence[Trace]) -> NDArray[np.float64]:
        import sklearn.cluster  # noqa: F401 (its threads can be limited only once it is loaded)
        from threadpoolctl import threadpool_limits

        with threadpool_limits(1):  # or the order of sums, and so the clusters, would depend on --jobs
            return np.array([self._score(at_rate(probe, self.rate)) for probe in probes])

    def _score(self, probe: Trace) -> NDArray[np.float64]:
        fits = max(segment.length for segment in probe.segments) >= self.length
        long = self.length if fits else window_length([probe])
        votes = []
        for length in {long, max(1, long // 4)}:
            # Trained on first use, so that short probes get windows that they can fill.
            if length not in self.panels:
                self.panels[length] = self._train(length)
            step = max(1, length // 4, len(probe.values) // _PROBE_WINDOWS)
            votes.append(self.panels[length].vote(describe(probe, length, step)))
        return np.asarray(np.mean(votes, axis=0))

    def _train(self, length: int) -> Panel:
        rng = np.random.default_rng([self.seed, length])
        traces = [at_rate(trace, self.rate) for trace in self.gallery]
        samples = np.bincount(self.people, [len(trace.values) for trace in traces])
        tables = []
        for trace, person in zip(traces, self.people, strict=True):
            step = max(1, length // 8, int(samples[person] / self.windows))
            # Replays of one recording start at different offsets, so that together they cover it.
            shifts = [int(rng.integers(max(1, min(step, s.length - length + 1)))) for s in trace.segments]
            shifted = trace.select(s._replace(start=s.start + by) for s, by in zip(trace.segments, shifts, strict=True))
            tables.append(describe(shifted, length, step))
        people = np.repeat(self.people, [len(table) for table in tables])
        free = kit.orientation_free(len(traces[0].channels), length)
        return Panel(np.concatenate(tables), people, free, self.trees, rng)


class Panel:
    """The classifiers for one window length."""

    def __init__(
        self, table: Table, people: People, orientation_free: NDArray[np.bool_], trees: int, rng: np.random.Generator
    ) -> None:
        from sklearn.ensemble import ExtraTreesClassifier

        self.people = int(people.max()) + 1
        low, self.centre, high = np.quantile(table[rng.permutation(len(table))[:5000]], [0.1, 0.5, 0.9], axis=0)
        self.spread = np.where(high > low, high - low, table.std(axis=0, dtype=np.float64)) + 1e-12
        table = self._scaled(table)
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
        table = self._scaled(table)
        votes = np.mean([np.log(one.probabilities(table) + 0.05 / self.people) for one in self.discriminants], axis=0)
        if self.forest is not None:
            probabilities = np.zeros((len(table), self.people))
            for tree in self.forest.estimators_:  # the forest's own method spends longer on checks than on a probe
                probabilities[:, self.forest.classes_] += tree.predict_proba(table, check_input=False)
            votes += np.log(probabilities / len(self.forest.estimators_) + 0.5 / self.people)
        return np.asarray(votes.mean(axis=0))

    def _scaled(self, table: Table) -> Table:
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
