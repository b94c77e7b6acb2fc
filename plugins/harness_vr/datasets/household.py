"""Simulated agents who run errands in one flat, in the manner of the paper's VirtualHome data."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from harness import Dataset, Recording, Trace
from harness_vr.datasets.tracking import quaternions
from harness_vr.poses import CHANNELS, POSE, Floats

# Metres, on a floor of 8 by 6.
PLACES = {
    "door": (0.7, 0.7),
    "hall": (4, 3),
    "sofa": (1.5, 4.8),
    "screen": (3.5, 5.3),
    "stove": (7.2, 1),
    "table": (6.3, 4.6),
}
ROUTES = {
    "cook": ("door", "hall", "stove", "table"),
    "watch": ("door", "hall", "screen", "sofa"),
    "tidy": ("door", "sofa", "hall", "table", "stove"),
    "eat": ("door", "stove", "hall", "table"),
}


class VrHousehold(Dataset):
    """Simulated agents walking household routes, with a dial for how much they differ."""

    name = "vr-household"
    simulated = True

    people: Annotated[int, Field(ge=2, le=100_000)] = 30
    sessions: Annotated[int, Field(ge=1, le=100, description="Each has every one of the four routes")] = 2
    identity: Annotated[float, Field(ge=0, le=2, description="0 makes everyone alike")] = 1.0
    rate: Annotated[float, Field(ge=5, le=240, description="Samples a second")] = 30.0
    cohort: Annotated[int, Field(ge=0, description="Another number gives other people")] = 0

    def files(self) -> list[Path]:
        return []

    def load(self) -> Iterator[Recording]:
        for person in range(self.people):
            rng = np.random.default_rng([self.cohort, person])
            traits = self.identity * np.clip(rng.normal(size=7 + 2 * len(PLACES)), -2.5, 2.5)
            for session in range(self.sessions):
                today = traits + rng.normal(0, 0.15, len(traits))
                for label, route in ROUTES.items():
                    trace = Trace(_errand(route, today, self.rate, rng), self.rate, POSE, "m", CHANNELS)
                    yield Recording(f"agent-{person}", trace, f"day-{session + 1}", label)


def _errand(route: tuple[str, ...], traits: Floats, rate: float, rng: np.random.Generator) -> Floats:
    from scipy.ndimage import gaussian_filter1d

    height, arm, speed, step, swing, pitch, pause = [1.62, 0.6, 1.0, 0.65, 0.15, 8, 3] + traits[:7] * [
        0.08,
        0.04,
        0.12,
        0.05,
        0.025,
        4,
        0.4,
    ]
    # Each agent has a favourite spot at each place, and hits it roughly.
    spots = dict(zip(PLACES, np.array([*PLACES.values()]) + 0.12 * traits[7:].reshape(-1, 2), strict=True))
    stops = np.array([spots[place] + rng.normal(0, 0.08, 2) for place in route]).repeat(2, axis=0)
    seconds = np.linalg.norm(np.diff(stops, axis=0), axis=1) / speed
    seconds[::2] = [0.1 if place == "hall" else pause * rng.lognormal(0, 0.3) for place in route]
    arrivals = np.append(0, seconds.cumsum())
    times = np.arange(0, arrivals[-1], 1 / rate)

    def smooth(values: Floats, seconds: float) -> Floats:
        return np.asarray(gaussian_filter1d(values, seconds * rate, axis=0, mode="nearest"))

    def wander(size: float, width: int) -> Floats:
        return smooth(rng.normal(0, size * np.sqrt(1.8 * rate), (len(times), width)), 0.5)

    floor = smooth(np.column_stack([np.interp(times, arrivals, axis) for axis in stops.T]), 0.35)
    velocity = np.gradient(floor, axis=0) * rate
    pace = np.linalg.norm(velocity, axis=1)
    phase, walking = np.pi * pace.cumsum() / rate / step, pace / speed
    yaw = np.arctan2(*smooth(velocity, 1.0).T)
    ahead, aside = (np.column_stack([np.sin(turn), 0 * turn, np.cos(turn)]) for turn in (yaw, yaw + np.pi / 2))
    head = np.column_stack([floor[:, 0], height + 0.02 * walking * np.cos(2 * phase), floor[:, 1]])
    head += wander(0.012, 3)
    poses = [head, quaternions(np.column_stack([pitch + 0 * yaw, np.degrees(yaw), 0 * yaw]) + wander(5, 3), "zxy")]
    for side in (-1, 1):
        reaching = np.clip(1 - 3 * walking, 0, 1)[:, None] * (side > 0)
        forward = swing * side * (walking * np.sin(phase))[:, None] + 0.8 * arm * reaching
        drop = (0.25 + arm * (1 - 0.7 * reaching)) * [0, 1, 0]
        poses += [head + 0.35 * arm * side * aside + forward * ahead - drop + wander(0.03, 3)]
        poses += [quaternions(np.column_stack([60 + 0 * yaw, np.degrees(yaw), 0 * yaw]) + wander(12, 3), "zxy")]
    return np.hstack(poses)
