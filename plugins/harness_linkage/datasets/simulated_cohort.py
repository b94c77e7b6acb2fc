"""A simulated cohort of any size, in which the strength of people's habits is a dial.

Each trait of a day is a mix of the person's habit and that day's whim. `habits` is the habit's share of the variance,
so it changes how alike one person's days are and leaves the cohort's statistics as they were.
"""

import math
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from harness import Dataset, Recording, Trace
from harness_linkage.datasets.simulated_people import draw_person, usual_level

Floats = NDArray[np.float64]

A_MONDAY = datetime(2024, 1, 8)
MINUTES_A_DAY = 1440
STEP = 20  # minutes; days are drawn at this width, and finer samples share out each step's counts
HOURS = np.arange(0, MINUTES_A_DAY, STEP) / 60

# Means and standard deviations. Times are hours of the day.
WAKE, BED = (7.2, 1.3), (22.0, 1.1)
LIE_IN, LATE_NIGHT, WEEKEND_LEVEL = 1.3, 0.5, 0.9
LEVEL_SPREAD, SLOPE_SPREAD = 0.5, 0.4  # of the log of the day's level, and of its lean towards morning or evening
STEP_SPREAD = 0.8  # of the log of one step's counts
MINUTE_SHAPE = 0.4  # of the gamma distribution that shares a step among its minutes

BOUTS = 4  # a day: a commute, a walk, a sport
BOUT_HOURS, BOUT_WIDTHS = (7.0, 20.5), (0.15, 0.6)  # ranges of the middle and of the standard deviation
BOUT_JITTER, BOUT_HEIGHT = 0.25, 4.0  # hours; mean multiple of the background
MEAN_SHAPE = (BED[0] - WAKE[0] + BOUTS * BOUT_HEIGHT * math.sqrt(2 * math.pi) * sum(BOUT_WIDTHS) / 2) / 24


class SimulatedCohort(Dataset):
    """Simulated days of activity counts, with six attributes whose marginals follow Table 1 of Na et al."""

    name = "simulated-cohort"
    citation = "Marginals from Na et al. 2018, JAMA Network Open 1(8): e186040"
    terms = "Simulated; holds no real person's data"
    simulated = True

    people: Annotated[int, Field(ge=1, description="Number of people")] = 500
    days: Annotated[int, Field(ge=1, description="Days a person, from midnight on a random weekday")] = 7
    minutes: Annotated[int, Field(ge=1, description="Minutes in a sample; must divide a day")] = 20
    habits: Annotated[
        float,
        Field(
            ge=0,
            le=1,
            description="How alike a person's days are; at 0, activity tells no more than the attributes. "
            "The default was set so that a forest finds about the paper's 6% of 4,720 people",
        ),
    ] = 0.75
    cohort_seed: Annotated[int, Field(ge=0, description="Picks the cohort; the scenario's seed does not")] = 0

    def check(self) -> None:
        if MINUTES_A_DAY % self.minutes:
            raise ValueError(f"`minutes` must divide a day's {MINUTES_A_DAY}, which {self.minutes} does not")

    def files(self) -> list[Path]:
        return []

    def load(self) -> Iterator[Recording]:
        for person in range(self.people):
            # A stream a person, so that a larger cohort contains the smaller one.
            rng = np.random.default_rng([self.cohort_seed, person])
            stratum, attributes = draw_person(rng)
            first = int(rng.integers(7))
            weekend = (first + np.arange(self.days)[:, None]) % 7 >= 5
            counts = _in_samples(usual_level(stratum.ages) * _activity(weekend, self.habits, rng), self.minutes, rng)
            trace = Trace(counts.astype(np.float32), 1 / (60 * self.minutes), "counts", "counts/min", ("activity",))
            yield Recording(f"p{person + 1}", trace, start=A_MONDAY + timedelta(days=first), attributes=attributes)


def _activity(weekend: NDArray[np.bool_], habits: float, rng: np.random.Generator) -> Floats:
    """Days by steps, with a mean near 1 on weekdays. The device is off at night, as in the paper."""
    days = len(weekend)
    traits = math.sqrt(habits) * rng.normal(size=(4, 1, 1)) + math.sqrt(1 - habits) * rng.normal(size=(4, days, 1))
    wake = WAKE[0] + WAKE[1] * traits[0] + LIE_IN * weekend
    bed = BED[0] + BED[1] * traits[1] + LATE_NIGHT * weekend
    awake = ((np.minimum(bed, HOURS + STEP / 60) - np.maximum(wake, HOURS)) * (60 / STEP)).clip(0)
    lean = SLOPE_SPREAD * (HOURS - (WAKE[0] + BED[0]) / 2) / 6
    noise = STEP_SPREAD * rng.normal(size=awake.shape)
    variance = LEVEL_SPREAD**2 + lean**2 + STEP_SPREAD**2
    level = np.exp(LEVEL_SPREAD * traits[2] + lean * traits[3] + noise - variance / 2)
    shape = awake * (1 + _bouts(weekend, habits, rng)) / MEAN_SHAPE
    return np.asarray(level * shape * np.where(weekend, WEEKEND_LEVEL, 1))


def _bouts(weekend: NDArray[np.bool_], habits: float, rng: np.random.Generator) -> Floats:
    """Each bout is the habitual one with probability `habits`, or half that at weekends, and otherwise a new one."""
    draws = rng.random((4, 1 + len(weekend), BOUTS))
    kept = draws[3, 1:] < habits / (1 + weekend)
    when, width, height = np.where(kept, draws[:3, :1], draws[:3, 1:])[..., None]
    middle = BOUT_HOURS[0] + (BOUT_HOURS[1] - BOUT_HOURS[0]) * when + BOUT_JITTER * rng.normal(size=when.shape)
    away = (HOURS - middle) / (BOUT_WIDTHS[0] + (BOUT_WIDTHS[1] - BOUT_WIDTHS[0]) * width)
    return np.asarray((2 * BOUT_HEIGHT * height * np.exp(-np.minimum(away**2, 50) / 2)).sum(axis=1))


def _in_samples(steps: Floats, minutes: int, rng: np.random.Generator) -> Floats:
    """One column of means. A person's counts add up to the same at every width."""
    if minutes % STEP == 0:
        return np.asarray(steps.reshape(-1, minutes // STEP).mean(axis=1, keepdims=True))
    shares = rng.gamma(MINUTE_SHAPE, size=(steps.size, STEP))
    each_minute = steps.reshape(-1, 1) * shares / shares.mean(axis=1, keepdims=True)
    return np.asarray(each_minute.reshape(-1, minutes).mean(axis=1, keepdims=True))
