"""Comparing a probe's average features with each person's, which is how an attacker gets under heavy noise."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from harness_basics.signals import Table

_SHRINKAGE = 0.05
_SIGMAS = 4  # by which a feature must differ between people more than noise alone would make it


class Averages:
    """Uses every window of every replay, and only the features in which people differ."""

    def __init__(self, tables: Iterable[tuple[int, Table]], people: int, features: int) -> None:
        counts, sums, products = np.zeros(people), np.zeros((people, features)), np.zeros((features, features))
        for person, table in tables:
            wide = table.astype(np.float64)
            counts[person] += len(wide)
            sums[person] += wide.sum(axis=0)
            products += wide.T @ wide
        means = sums / counts[:, None]
        within = (products - sums.T @ means) / max(counts.sum() - people, 1)
        within += np.diag(_SHRINKAGE * np.abs(np.diag(within)) + 1e-9)
        noise = float(np.mean(1 / counts))  # the variance of a person's mean, in units of one window's
        ratios = means.var(axis=0) / np.diag(within) / noise
        self.columns = ratios >= min(1 + _SIGMAS * np.sqrt(2 / people), ratios.max())
        self.whitening = np.linalg.cholesky(np.linalg.inv(within[np.ix_(self.columns, self.columns)]))
        self.centres = means[:, self.columns] @ self.whitening

    def closeness(self, table: Table) -> NDArray[np.float64]:
        probe = table[:, self.columns].mean(axis=0, dtype=np.float64) @ self.whitening
        return np.asarray(-np.linalg.norm(self.centres - probe, axis=1))
