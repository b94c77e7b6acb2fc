"""A learned metric for days: the two-covariance model, or PLDA.

A day's features are its person's centre plus that day's departure, both Gaussian. A probe's score is the log of how
much likelier its mean is if it shares a known person's centre than if it comes from a stranger.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Table = NDArray[np.floating[Any]]

_KNOTS = np.linspace(-4, 4, 129)  # in standard deviations
_SAME = 0.9999  # a correlation at which two features are one
_PRIOR_DAYS = 4  # the weight of the guess that half of all variance lies within people
_RIDGE = 0.01  # no feature is trusted as exact
_STEPS_PER_DOUBLING = 4  # probes of nearly equal length share a matrix product
_NO_DAYS = 1e-9


class NormalScores:
    """Maps each feature to a standard normal by its rank in a sample, and drops constant and repeated features."""

    def __init__(self, sample: Table) -> None:
        from scipy.special import ndtr, ndtri

        self.curves: dict[int, tuple[Table, Table]] = {}
        for place, column in enumerate(sample.T):
            values = np.sort(column[~np.isnan(column)])
            if len(values) and values[0] < values[-1]:
                knots = np.unique(values[np.round(ndtr(_KNOTS) * (len(values) - 1)).astype(int)])
                midranks = (np.searchsorted(values, knots) + np.searchsorted(values, knots, side="right")) / 2
                self.curves[place] = knots, ndtri(midranks / len(values))
        if len(self.curves) > 1 and len(sample) > 8:  # in fewer days, features agree by luck
            repeated = np.triu(np.abs(np.corrcoef(self(sample).T)) > _SAME, 1).any(axis=0)
            self.curves = {place: self.curves[place] for place in np.array(list(self.curves))[~repeated]}

    def __call__(self, features: Table) -> Table:
        """An undefined feature counts as typical."""
        scores = np.empty((len(self.curves), len(features)))
        for row, (place, curve) in zip(scores, self.curves.items(), strict=True):
            row[:] = np.interp(features[:, place], *curve)
        return np.nan_to_num(scores.T, copy=False)


class Pooled(NamedTuple):
    """The rows of each group, boiled down."""

    means: Table  # (groups, features)
    weights: Table  # (groups,): their sum
    scatter: Table  # (features, features): of the rows around their groups' means
    freedom: int  # of the scatter


def weighted_means(rows: Table, weights: Table, groups: NDArray[np.int64]) -> tuple[Table, Table]:
    """The mean row and the total weight of the groups 0..n-1."""
    from scipy.sparse import csr_array

    totals = np.maximum(np.bincount(groups, weights), _NO_DAYS)
    return csr_array((weights / totals[groups], (groups, np.arange(len(rows))))) @ rows, totals


def pooled(rows: Table, weights: Table, groups: NDArray[np.int64]) -> Pooled:
    means, totals = weighted_means(rows, weights, groups)
    residuals = (rows - means[groups]) * np.sqrt(weights)[:, None]
    freedom = np.count_nonzero(weights) - np.count_nonzero(totals > _NO_DAYS)
    return Pooled(means, totals, residuals.T @ residuals, int(freedom))


class TwoCovariance:
    def __init__(self, people: Pooled, replay_noise: Table, replay_freedom: int) -> None:
        """`people` pools days, each already averaged over its replays. `replay_noise` is the covariance that this
        averaging removed: a probe is one draw of the defense, so its days still have it."""
        from scipy.linalg import eigh

        self.days = people.weights
        trust = np.minimum(self.days, 1)  # a glimpse of someone says little about how people differ
        self.origin = np.average(people.means, axis=0, weights=trust)
        centres = people.means - self.origin
        total = (centres.T * trust) @ centres / trust.sum()
        within = (people.scatter + _PRIOR_DAYS * total / 2) / (people.freedom + _PRIOR_DAYS)
        between = total - within * np.average(1 / np.maximum(self.days, 1), weights=trust)

        known_day = _shrunk(within, people.freedom) + _RIDGE * np.eye(len(total))
        probe_day = known_day + _shrunk(replay_noise, replay_freedom)
        # Along these axes a probe's day has unit variance, and people's centres have the variances `spread`.
        spread, self.axes = eigh(_shrunk(between, len(centres) - 1), probe_day)
        self.spread = np.maximum(spread, 1e-3)
        self.known_noise = np.sum(self.axes * (known_day @ self.axes), axis=0)
        self.centres = centres @ self.axes

    def log_ratios(self, means: Table, days: Table) -> Table:
        """(probes, people), from each probe's mean features and the number of days behind them."""
        probes = (means - self.origin) @ self.axes
        belief = self.spread / (self.spread + self.known_noise / self.days[:, None])
        centres, doubt = belief * self.centres, (1 - belief) * self.spread
        lengths = 2 ** (np.round(np.log2(days) * _STEPS_PER_DOUBLING) / _STEPS_PER_DOUBLING)
        ratios = np.empty((len(probes), len(centres)))
        for length in np.unique(lengths):
            own = probes[lengths == length]
            same, stranger = doubt + 1 / length, self.spread + 1 / length  # variances of the probe's mean
            pulls = centres / same
            constant = np.sum(centres * pulls + np.log(same / stranger), axis=1)
            ratios[lengths == length] = own @ pulls.T - (own**2 @ (1 / same - 1 / stranger).T + constant) / 2
        return ratios


def _shrunk(covariance: Table, freedom: int) -> Table:
    """Correlations count for as much as there is data to estimate them from."""
    kept = freedom / (freedom + len(covariance))
    return np.asarray(kept * covariance + (1 - kept) * np.diag(np.diag(covariance).clip(0)))
