"""Simulated people who differ in everything that an attack might look at."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

import numpy as np

from harness.plugin import Recording
from harness.trace import Trace

_PEOPLE = 24


def waves(kind: str = "signal", rate: float = 32, channels: Sequence[str] = ("x", "y", "z")) -> Iterator[Recording]:
    """Two visits a person, each with a calm and a busy recording of their own level, pitch, length and hour."""
    width = len(channels)
    for person in range(_PEOPLE):
        own = np.random.default_rng([person, 0])
        level, sizes, pitch = own.normal(size=width), own.lognormal(-1.5, 0.6, (3, width)), own.uniform(0.7, 3)
        level, seconds = level / np.linalg.norm(level), own.uniform(40, 70)
        attributes: dict[str, str | float] = {"age": 20 + 2 * person, "sex": "fm"[person % 2]}
        for visit, busy in np.ndindex(2, 2):
            rng, times = np.random.default_rng([person, 1 + visit, busy]), np.arange(round(seconds * rate)) / rate
            harmonics = np.sin(np.outer(2 * np.pi * pitch * times + rng.uniform(0, 7), [1, 2, 3]))
            values = level + (1 + busy) * harmonics @ sizes + rng.normal(0, 0.05, (len(times), width))
            start = datetime(2024, 1, 8 + 7 * visit) + timedelta(hours=0.9 * person, minutes=5 * busy)
            trace = Trace(values, rate, kind, "g" * (kind == "acceleration"), tuple(channels))
            yield Recording(f"p{person}", trace, f"visit {visit}", ("calm", "busy")[busy], start, attributes)
