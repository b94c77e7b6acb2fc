"""The resamplings of people that all bootstrap intervals share, which pairs figures across cells and repeats."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

DRAWS = 500


@lru_cache(maxsize=1)
def person_weights(people: int) -> NDArray[np.float64]:
    """A row of ones, then the Bayesian bootstrap's weights. None is zero, so any subset of people can be resampled."""
    return np.vstack([np.ones(people), np.random.default_rng(0).exponential(size=(DRAWS, people))])
