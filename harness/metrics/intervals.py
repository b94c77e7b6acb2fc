"""95% intervals with people as the unit."""

import math
from statistics import NormalDist

import numpy as np

from harness.results import Estimate
from harness.scores import Floats

_NORMAL = NormalDist()


def rate_interval(rates: Floats, together: float = 1, comparisons: int = 1) -> Estimate:
    """The mean of each person's rate, with an Agresti-Coull interval on the effective number of people.

    That number is where resampling people would give the same variance: n for one yes or no a person, and more where
    several probes each show people to be alike. People who share a record, `together` at a time, count as one.
    `comparisons` widens the lower end for the best of that many rates.
    """
    people, mean = len(rates), float(np.mean(rates))
    spread, most = float(np.sum((rates - mean) ** 2)), mean * (1 - mean)
    # One imagined person at the extreme steadies a spread seen in few people. No spread at all shows nothing.
    effective = (people * (people + 1) / (spread / most + 1) if spread > 1e-12 else people) / together
    # Up to this share of the population is too rare to be in the sample, and might be recognised always or never.
    unseen = 1 - 0.05 ** (together / people)

    def bound(tail: float) -> float:
        z = _NORMAL.inv_cdf(tail)
        centre = (mean * effective + z * z / 2) / (effective + z * z)
        return centre + z * math.sqrt(centre * (1 - centre) / (effective + z * z))

    low, high = min(bound(0.025 / comparisons), mean * (1 - unseen)), max(bound(0.975), mean + unseen * (1 - mean))
    return estimate(mean, max(0.0, low), min(1.0, high))


def bootstrap_interval(draws: Floats, people: int, worst: float, best: float) -> Estimate:
    """`draws` holds a figure and then its value under each resampling of people."""
    value = float(draws[0])
    floor, ceiling = sorted((worst, best))
    if np.ptp([value, *np.quantile(draws[1:], [0.025, 0.975])]) < 1e-9 or people < 2:
        # The resamplings agree, yet up to this share of the population could be at either end of the scale.
        unseen = 1 - 0.025 ** (1 / people) if floor - 1e-9 <= value <= ceiling + 1e-9 else 0
        return estimate(value, value + unseen * min(0, floor - value), value + unseen * max(0, ceiling - value))
    # Percentiles alone are too narrow for few people.
    widening = _student_over_normal(people - 1) * math.sqrt((people + 1) / (people - 1))
    low, high = value + widening * (np.quantile(draws[1:], [0.025, 0.975]) - value)
    low = max(low, floor) if draws.min() >= floor else low
    high = min(high, ceiling) if draws.max() <= ceiling else high
    return estimate(value, min(low, value), max(high, value))


def estimate(value: float, low: float, high: float) -> Estimate:
    # Beyond these digits the order of summation shows, which varies with the number of threads.
    value, low, high = (round(float(number), 10) + 0.0 for number in (value, low, high))
    return Estimate(value=value, low=low, high=high)


def _student_over_normal(freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975)) / _NORMAL.inv_cdf(0.975)
