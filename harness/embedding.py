"""Aggregates of an attack's embedding: how it spreads as people are added, and how far apart people lie."""

from collections.abc import Sequence

import numpy as np

from harness.scores import Floats

DISTANCE_BINS = 20
_RIDGE = 0.01  # of the mean variance; a covariance from few windows is singular without it
_ORDERS = 10
_MOST_WINDOWS = 200  # a person


def cohort_sizes(people: int) -> list[int]:
    return sorted({round(size) for size in np.geomspace(2, max(2, people), 8).tolist()})


def describe_embedding(windows: Sequence[Floats], rng: np.random.Generator) -> dict[str, list[float]]:
    """From each person's windows. Empty unless two people have two windows each."""
    windows = [own[rng.permutation(len(own))[:_MOST_WINDOWS]] for own in windows if len(own) > 1]
    if len(windows) < 2:
        return {}
    shuffled = np.split(rng.permutation(np.concatenate(windows)), np.cumsum([len(own) for own in windows])[:-1])
    intra, inter = distance_shares(windows)
    return {
        "people": list(cohort_sizes(len(windows))),
        "entropy": entropy_gain(windows, rng),
        "entropy_by_luck": entropy_gain(shuffled, rng),
        "intra": intra.tolist(),
        "inter": inter.tolist(),
    }


def entropy_gain(windows: Sequence[Floats], rng: np.random.Generator) -> list[float]:
    """Bits by which a Gaussian over n people exceeds one over a single person, averaged over orders of people."""
    means = np.array([own.mean(axis=0) for own in windows])
    within = sum(np.atleast_2d(np.cov(own.T)) for own in windows) / len(windows)
    total = np.trace(within) + means.var(axis=0).sum()
    within = within + (_RIDGE * total / means.shape[1] + 1e-30) * np.eye(means.shape[1])
    # In units of one person's scatter, the ratio of the two determinants is that of I + the means' covariance.
    white = np.linalg.solve(np.linalg.cholesky(within), means.T).T

    def bits(some: Floats) -> float:
        return float(np.log2(1 + np.linalg.svd(some - some.mean(axis=0), compute_uv=False) ** 2 / len(some)).sum() / 2)

    orders = [rng.permutation(white) for _ in range(_ORDERS)]
    return [float(np.mean([bits(order[:size]) for order in orders])) for size in cohort_sizes(len(windows))]


def distance_shares(windows: Sequence[Floats]) -> tuple[Floats, Floats]:
    """Histograms of a window's root mean squared distance to its own person's others, and to the nearest other's."""
    means = np.array([own.mean(axis=0) for own in windows])
    scatter = np.array([own.var(axis=0).sum() for own in windows])
    pairs = []
    for person, own in enumerate(windows):
        squares = (own**2).sum(axis=1)[:, None] - 2 * own @ means.T + (means**2).sum(axis=1) + scatter
        intra = squares[:, person] * len(own) / (len(own) - 1)  # without the window's zero distance to itself
        squares[:, person] = np.inf
        pairs.append(np.sqrt(np.maximum([intra, squares.min(axis=1)], 0)))
    longest = max(pair.max() for pair in pairs) or 1.0
    shares = [[np.histogram(row / longest, DISTANCE_BINS, (0, 1))[0] / len(row) for row in pair] for pair in pairs]
    intra, inter = np.mean(shares, axis=0)
    return intra, inter
