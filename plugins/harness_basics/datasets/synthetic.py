"""A simulated cohort in which the strength of identity is a dial, for testing attacks and the harness itself.

Everything that lasts longer than a few seconds is either common to the cohort or multiplied by `identity`. At zero,
one person's samples therefore say nothing about their other samples, even later in the same recording.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from harness import Dataset, Recording, Trace

Floats = NDArray[np.float64]


class Activity(NamedTuple):
    label: str
    cadence: float  # Hz
    swing: tuple[float, float, float]  # g
    down: tuple[float, float, float]  # the direction of gravity, seen from the wrist
    duration: float  # as a multiple of `seconds`


ACTIVITIES = (
    Activity("walking", 1.0, (0.30, 0.15, 0.10), (0.9, -0.3, 0.2), 1.2),
    Activity("jogging", 1.5, (0.60, 0.90, 0.30), (0.3, -0.9, 0.1), 0.8),
    Activity("typing", 2.5, (0.03, 0.03, 0.06), (0.0, -0.3, 0.9), 1.0),
)
FIRST_VISIT = datetime(2024, 1, 8, 10)
DAYS_BETWEEN_VISITS = 8
REST_SECONDS = 120
SENSOR_NOISE = 0.02  # g

# A style is one number for each of: cadence, swing (3 axes), second harmonic (3 axes) and tilt (3 axes).
STYLE_SCALE = np.array([0.08, *[0.2] * 3, *[0.3] * 3, *[0.15] * 3])
# Standard deviations, in units of STYLE_SCALE. The first two are multiplied by `identity`.
BETWEEN_PEOPLE, BETWEEN_SESSIONS, BETWEEN_SECONDS = 0.5, 0.05, 1.0
PHASE_DRIFT = 1.5  # radians per root second; a steady rhythm would link the two ends of a recording


class Synthetic(Dataset):
    """A simulated wrist cohort that walks, jogs and types; its identity strength goes down to zero."""

    name = "synthetic"
    terms = "Simulated; holds no real person's data"
    simulated = True

    people: Annotated[int, Field(ge=1, description="Number of people")] = 12
    sessions: Annotated[int, Field(ge=1, description="Sessions a person, each on another day")] = 2
    seconds: Annotated[float, Field(gt=0, description="Typical length of a recording; a session has three")] = 60.0
    rate: Annotated[float, Field(gt=0, description="Samples a second")] = 20.0
    identity: Annotated[float, Field(ge=0, le=10, description="How much people differ; at 0, not at all")] = 1.0
    cohort_seed: Annotated[int, Field(ge=0, description="Picks the cohort; the scenario's seed does not")] = 0

    def check(self) -> None:
        if not 2 <= self.seconds * self.rate < np.inf:
            raise ValueError("`seconds` times `rate` must be a finite number of samples, at least 2")

    def files(self) -> list[Path]:
        return []

    def parts_to_load(self) -> range:
        return range(self.people)

    def load_part(self, person: int) -> Iterator[Recording]:
        # A stream a person, so that a larger cohort contains the smaller one.
        rng = np.random.default_rng([self.cohort_seed, person])
        own_style = rng.normal(0, BETWEEN_PEOPLE, len(STYLE_SCALE))
        habitual_hour = self.identity * rng.uniform(-0.5, 0.5)
        for session in range(self.sessions):
            style = self.identity * (own_style + rng.normal(0, BETWEEN_SESSIONS, len(STYLE_SCALE)))
            start = FIRST_VISIT + timedelta(days=session * DAYS_BETWEEN_VISITS, minutes=round(60 * habitual_hour))
            for activity in ACTIVITIES:
                stretch = 1 + min(self.identity, 1) * rng.uniform(-0.15, 0.15)
                times = np.arange(round(self.seconds * activity.duration * stretch * self.rate)) / self.rate
                values = _wrist(activity, style, times, self.rate, rng).astype(np.float32)
                trace = Trace(values, self.rate, kind="acceleration", units="g", channels=("x", "y", "z"))
                yield Recording(f"p{person + 1:03}", trace, str(session + 1), activity.label, start)
                start += timedelta(seconds=round(trace.seconds) + REST_SECONDS)


def _wrist(activity: Activity, style: Floats, times: Floats, rate: float, rng: np.random.Generator) -> Floats:
    """Gravity plus a two-harmonic arm swing, in a style that wanders about the given one from second to second."""
    knots = STYLE_SCALE * rng.normal(style, BETWEEN_SECONDS, (int(times[-1]) + 2, len(style)))
    wandering = np.column_stack([np.interp(times, np.arange(len(knots)), column) for column in knots.T])
    cadence, swing, harmonic, tilt = np.split(wandering, [1, 4, 7], axis=1)
    steps = rng.normal(2 * np.pi * activity.cadence * np.exp(cadence) / rate, PHASE_DRIFT / np.sqrt(rate))
    phase = rng.uniform(0, 2 * np.pi) + np.cumsum(steps, axis=0) + np.arange(3)
    motion = np.exp(swing) * activity.swing * (np.sin(phase) + 0.4 * np.exp(harmonic) * np.sin(2 * phase))
    down = tilt + activity.down
    values: Floats = down / np.linalg.norm(down, axis=1, keepdims=True) + rng.normal(motion, SENSOR_NOISE)
    return values
