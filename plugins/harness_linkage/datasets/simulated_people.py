"""Attributes drawn from Table 1 of Na et al. 2018. It gives marginals only, so they are independent in a stratum."""

import bisect
import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

CATEGORIES = {
    "sex": ("male", "female"),
    "education": ("high school or less", "more than high school", "missing"),
    "income": ("under 25000", "25000 to 55000", "over 55000"),
    "race": ("hispanic", "white", "black", "other"),
    "birthplace": ("united states", "elsewhere", "missing"),
}
ADULT, CHILD = range(18, 86), range(6, 18)  # the paper gives no upper age; 85 is our choice


class Stratum(NamedTuple):
    ages: range
    age: tuple[float, float]  # mean and standard deviation
    level: float  # counts a minute, averaged over Monday to Friday
    counts: tuple[tuple[int, ...], ...]  # people in each of CATEGORIES


STRATA = (
    Stratum(
        ADULT,
        (40.0, 20.6),
        177.9,
        ((2274, 2446), (2645, 2069, 6), (1574, 1831, 1315), (1160, 2392, 973, 195), (3774, 945, 1)),
    ),
    Stratum(
        CHILD, (12.3, 3.4), 270.9, ((1236, 1191), (2425, 2, 0), (767, 935, 725), (839, 636, 856, 96), (2200, 227, 0))
    ),
    Stratum(
        ADULT,
        (45.2, 19.9),
        228.0,
        ((2272, 2493), (2568, 2192, 5), (1368, 1793, 1604), (1150, 2267, 1156, 192), (3747, 1016, 2)),
    ),
    Stratum(
        CHILD, (12.1, 3.4), 303.9, ((1264, 1275), (2538, 1, 0), (698, 912, 929), (907, 667, 815, 150), (2264, 275, 0))
    ),
)
_SIZES = [sum(stratum.counts[0]) for stratum in STRATA]


def draw_person(rng: np.random.Generator) -> tuple[Stratum, dict[str, str | float]]:
    stratum = STRATA[_pick(_SIZES, rng)]
    attributes: dict[str, str | float] = {"age": stratum.ages[_pick(_age_shares(stratum.ages, *stratum.age), rng)]}
    for (name, categories), counts in zip(CATEGORIES.items(), stratum.counts, strict=True):
        attributes[name] = categories[_pick(counts, rng)]
    return stratum, attributes


@functools.cache
def usual_level(ages: range) -> float:
    """Of adults or of children. The survey's year is no attribute, so a level of its own would be a hidden identity."""
    return float(np.average([s.level for s in STRATA], weights=np.array(_SIZES) * [s.ages == ages for s in STRATA]))


def _pick(weights: Sequence[float], rng: np.random.Generator) -> int:
    """Several times quicker than `rng.choice`."""
    ends = list(itertools.accumulate(weights))
    return bisect.bisect(ends, rng.random() * ends[-1])


@functools.cache
def _age_shares(ages: range, mean: float, deviation: float) -> list[float]:
    """The flattest distribution over these ages with this mean and deviation (maximum entropy), by Newton's method."""
    standard = (np.array(ages) - mean) / deviation
    moments = np.array([standard, standard**2 - 1])  # both must average zero
    slopes = np.zeros(2)
    for _ in range(20):
        shares = np.exp(slopes @ moments)
        shares /= shares.sum()
        slopes -= np.linalg.solve(np.cov(moments, aweights=shares, ddof=0), moments @ shares)
    return [float(share) for share in shares]
