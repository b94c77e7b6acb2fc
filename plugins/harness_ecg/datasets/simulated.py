"""Simulated patients in any number, for measuring time and memory at the size of a hospital's archive."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from harness import Dataset, Recording, Trace
from harness_ecg.leads import STANDARD
from harness_ecg.preparation import ECG
from harness_ecg.samples import WAVES

_BEAT = -0.3, 0.5  # seconds around the R peak
_NOISE = 0.02  # mV


class SimulatedEcg(Dataset):
    """A simulated ECG of each patient, whose five waves have their own heights in each lead."""

    name = "simulated-ecg"
    terms = "Simulated; holds no real person's data"
    simulated = True

    people: Annotated[int, Field(ge=1, description="Number of patients")] = 100
    seconds: Annotated[float, Field(ge=1, le=3600, description="The length of each recording")] = 10
    rate: Annotated[float, Field(ge=50, le=2000, description="Samples a second")] = 250
    leads: Annotated[int, Field(ge=1, le=12, description="So many of the standard leads")] = 12
    identity: Annotated[float, Field(ge=0, le=1, description="How much patients differ; at 0, not at all")] = 1

    def files(self) -> list[Path]:
        return []

    def parts_to_load(self) -> range:
        return range(self.people)

    def load_part(self, person: int) -> Iterator[Recording]:
        rng, length = np.random.default_rng(person), round(self.seconds * self.rate)
        heights = WAVES[:, 2:] * (1 + 0.4 * self.identity * rng.normal(size=(len(WAVES), self.leads)))
        offsets = np.arange(*(round(end * self.rate) for end in _BEAT))
        beat = np.exp(-0.5 * ((offsets[:, None] / self.rate - WAVES[:, 0]) / WAVES[:, 1]) ** 2) @ heights
        interval = 0.85 * np.exp(0.15 * self.identity * rng.normal())
        intervals = interval * np.exp(0.03 * rng.normal(size=int(self.seconds / interval) + 3))
        values = _NOISE * rng.standard_normal((length, self.leads), np.float32)
        for peak in np.round((intervals.cumsum() - (1 + rng.random()) * interval) * self.rate).astype(int):
            inside = (offsets >= -peak) & (offsets < length - peak)
            values[peak + offsets[inside]] += beat[inside]
        yield Recording(f"p{person + 1}", Trace(values, self.rate, ECG, "mV", STANDARD[: self.leads]))
