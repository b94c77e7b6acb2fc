"""Scoring a task that reads one measure from the clean data and from the release."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.errors import NotApplicable

Floats = NDArray[np.float64]


def agreement_tally(true: ArrayLike, seen: ArrayLike, weights: ArrayLike) -> Floats:
    """One person's. `seen` is NaN where the release shows nothing. Someone whose weights are all 0 does not count."""
    values, shares = np.asarray(true, np.float64), np.asarray(weights, np.float64)
    errors, shares = np.asarray(seen, np.float64) - values, shares / (shares.sum() or 1)
    moments, lost = values ** np.arange(3)[:, None], np.isnan(errors)
    return np.concatenate([moments @ shares, moments @ (shares * lost), [np.nan_to_num(errors) ** 2 @ shares]])


def r_squared(mean: Floats, measure: str) -> float:
    """Of an average `agreement_tally`. What was not released is guessed as the average, which earns nothing."""
    _, average, square, lost, lost_sum, lost_square, error = mean / (mean[0] or 1)
    if square - average**2 < 1e-10:
        raise NotApplicable(f"the true {measure} does not vary")
    return float(1 - (error + lost_square - 2 * average * lost_sum + average**2 * lost) / (square - average**2))
