"""The resamplings and groups of people that all cells share, which pairs figures across cells and repeats."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from harness.cache import derive_seed

DRAWS = 500
SMALLEST_GROUP = 5
_MOST_GROUPS = 10


@lru_cache(maxsize=1)
def person_weights(people: int) -> NDArray[np.float64]:
    """A row of ones, then the Bayesian bootstrap's weights. None is zero, so any subset of people can be resampled."""
    return np.vstack([np.ones(people), np.random.default_rng(0).exponential(size=(DRAWS, people))])


def groups_of(people: Sequence[int] | NDArray[np.int64]) -> list[NDArray[np.int64]]:
    """Places among these people, in fixed groups. Published figures are paired by them, so that nobody's own shows."""
    count = min(_MOST_GROUPS, len(people) // SMALLEST_GROUP)
    order = np.argsort([derive_seed("group", int(person)) for person in people], kind="stable")
    return [order[group::count] for group in range(count)] if count > 1 else []


def development_people(population: int) -> list[int]:
    """A fixed third, whatever the seed, on whom authors may tune."""
    order = sorted(range(population), key=lambda person: derive_seed("development", person))
    return sorted(order[: max(population // 3, min(SMALLEST_GROUP, population // 2))])
