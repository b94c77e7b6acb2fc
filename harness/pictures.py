"""The cohort's picture before and after each defense, in which no single person shows."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.errors import ContractError

SHADES = 16
_LEAST_PEOPLE = 10
_TRIMMED = 2  # people at each end of a cell's values


def cohort_pictures(own: Iterable[ArrayLike | None]) -> NDArray[np.uint8] | None:
    """From each person's pair. A trimmed mean shows nothing in a cell where only one or two people have been."""
    pairs = [np.asarray(pair, np.float64) for pair in own if pair is not None]
    if len(pairs) < _LEAST_PEOPLE:
        return None
    if pairs[0].ndim != 3 or len(pairs[0]) != 2 or not np.isfinite(pairs).all():
        raise ContractError("a task's `picture` must be two finite tables of one shape: before and after")
    means = np.maximum(np.sort(pairs, axis=0)[_TRIMMED:-_TRIMMED].mean(axis=0), 0)
    # The root, so that paths show beside the places where people stand.
    shares = np.sqrt(means / np.maximum(means.max(axis=(1, 2), keepdims=True), 1e-300))
    return np.asarray(np.rint((SHADES - 1) * shares), np.uint8)
