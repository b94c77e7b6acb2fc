"""An attack on the donors of a defense, for any signal that can be described in rows."""

from collections.abc import Sequence
from itertools import product
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.kit.grouping import k_means, nearest, squared_distances
from harness.plugin import DonorAttack
from harness.trace import Trace

Floats = NDArray[np.float64]

_CLUSTERS, _ROWS = (1, 4, 8), 1500
_PENALTIES = 0.03, 0.3, 3  # of the mean squared size of a candidate's departure


class DonorLikeness(DonorAttack):
    """Define `rows`. A copy shows as a candidate's row with a close neighbour, and an average as a pull their way."""

    is_baseline = True

    def rows(self, trace: Trace) -> ArrayLike:
        """A row of numbers for each window or beat."""
        raise NotImplementedError

    def rehearse(
        self, candidates: Sequence[Trace], releases: Sequence[Sequence[Trace]], inside: NDArray[np.bool_]
    ) -> None:
        if getattr(self, "_candidates", None) is not candidates:
            self._candidates, self._seen = candidates, WeakKeyDictionary[Trace, tuple[Floats, Floats]]()
            self._learn([np.asarray(self.rows(trace), np.float64) for trace in candidates])
        summaries, nearness = map(np.array, zip(*map(self._summary, releases), strict=True))
        # A release that was learned from one candidate alone shows their pull as the defense renders it.
        self._pulls, alone = [self._departures], inside.sum(axis=1) == 1
        if inside[alone].any(axis=0).all() and (~alone).sum() > 2:
            self._pulls.append(_departures(summaries[alone][inside[alone].argmax(axis=0)]))
            summaries, nearness, inside = summaries[~alone], nearness[~alone], inside[~alone]
        self._usual = np.ma.masked_invalid(summaries).mean(axis=0).filled(0)
        self._noise = np.nan_to_num(summaries - self._usual).std(axis=0)
        self._noise += 0.1 * self._noise.mean() + 1e-12
        measures = np.array([self._measures(*own) for own in zip(summaries, nearness, strict=True)])
        self._mean, self._spread = measures.mean(axis=0), measures.std(axis=0) + 1e-12
        leads = ((measures - self._mean) / self._spread * (2 * inside[:, None] - 1)).mean(axis=(0, 2))
        self._best = int(np.argmax(leads))

    def guess(self, release: Sequence[Trace]) -> Floats:
        return np.asarray(((self._measures(*self._summary(release)) - self._mean) / self._spread)[self._best])

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name not in ("_seen", "_candidates")}

    def _learn(self, tables: Sequence[Floats]) -> None:
        from threadpoolctl import threadpool_limits

        everything = np.concatenate(tables)
        self._centre, self._scale = everything.mean(axis=0), everything.std(axis=0) + 1e-9
        self._tables = [(table - self._centre) / self._scale for table in tables]
        counts = [count for count in _CLUSTERS if count == 1 or count * 4 * len(tables) <= len(everything)]
        with threadpool_limits(1):  # or the order of sums would depend on --jobs
            self._clusters = [k_means(np.concatenate(self._tables), count, self.seed) for count in counts]
        self._departures = _departures(np.array([self._means(table) for table in self._tables]))

    def _means(self, table: Floats) -> Floats:
        """Of the rows in each cluster, and NaN where it has none."""
        parts = []
        for centres in self._clusters:
            inside = np.eye(len(centres))[nearest(table, centres)]
            parts.append(inside.T @ table / np.where(inside.any(axis=0), inside.sum(axis=0), np.nan)[:, None])
        return np.concatenate(parts).ravel()

    def _summary(self, release: Sequence[Trace]) -> tuple[Floats, Floats]:
        """Its means, and how close it comes to each candidate's rows."""
        if release[0] not in self._seen:
            table = (np.concatenate([np.asarray(self.rows(one)) for one in release]) - self._centre) / self._scale
            some = table[:: len(table) // _ROWS + 1]
            closest = [np.log(squared_distances(own, some).min(axis=1).clip(1e-9)) for own in self._tables]
            self._seen[release[0]] = self._means(table), -np.array([(own.mean(), own.min()) for own in closest]).T
        return self._seen[release[0]]

    def _measures(self, summary: Floats, nearness: Floats) -> Floats:
        """Measures by candidates. Ridge regression explains the release's departure as a mix of the candidates'."""
        pulls = []
        for departures, weights in product(self._pulls, (1 / self._noise, np.ones_like(self._noise))):
            own, seen = departures * weights, np.nan_to_num(summary - self._usual) * weights
            products = own @ own.T
            size = np.trace(products) / len(own) + 1e-30
            pulls += [np.linalg.solve(products + p * size * np.eye(len(own)), own @ seen) for p in _PENALTIES]
        return np.vstack([*pulls, nearness])


def _departures(rows: Floats) -> Floats:
    known = np.ma.masked_invalid(rows)
    return np.asarray((known - known.mean(axis=0)).filled(0))
