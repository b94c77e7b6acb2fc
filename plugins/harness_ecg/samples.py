"""Simulated ECGs whose beats and people are known, for `harness check`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from harness import Recording, Sample, Trace
from harness_ecg.leads import STANDARD

# The P, Q, R, S and T waves: seconds from the R peak, width in seconds, and height in mV.
WAVES = np.array([[-0.17, 0.025, 0.12], [-0.025, 0.008, -0.15], [0, 0.01, 1], [0.03, 0.01, -0.3], [0.27, 0.05, 0.3]])


def heartbeats(
    person: int,
    peaks: ArrayLike,
    seconds: float = 10,
    rate: float = 250,
    leads: int = 3,
    identity: float = 1.0,
    noise: float = 0.01,
    seed: int = 0,
) -> Trace:
    """Each lead of each person has waves of its own heights."""
    heights = WAVES[:, 2:] * (1 + 0.4 * identity * np.random.default_rng(person).normal(size=(5, leads)))
    since = np.arange(round(seconds * rate))[:, None, None] / rate - np.asarray(peaks)[:, None]
    values = np.exp(-0.5 * ((since - WAVES[:, 0]) / WAVES[:, 1]) ** 2).sum(axis=1) @ heights
    values += np.random.default_rng([person, seed]).normal(0, noise, values.shape)
    return Trace(values, rate, "ecg", "mV", STANDARD[:leads])


def ecg_sample(**parameters: Any) -> Sample:
    def visits() -> Iterator[Recording]:
        for person, visit in np.ndindex(24, 2):
            label, beat = ("slow", 1.1) if person % 3 else ("fast", 0.7)
            yield Recording(f"p{person}", heartbeats(person, np.arange(0.5, 9.9, beat), seed=visit), f"{visit}", label)

    return Sample(parameters, visits())
