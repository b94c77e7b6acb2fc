"""Simulated ECGs whose beats, people and attributes are known. Worker processes import this module too."""

import numpy as np

from harness import Dataset, Recording, Trace
from harness_ecg.leads import STANDARD

# The P, Q, R, S and T waves: seconds from the R peak, width in seconds, and height in mV.
WAVES = np.array([[-0.17, 0.025, 0.12], [-0.025, 0.008, -0.15], [0, 0.01, 1], [0.03, 0.01, -0.3], [0.27, 0.05, 0.3]])


def heartbeats(person, peaks, seconds=10, rate=250, leads=3, identity=1.0, noise=0.01, seed=0):
    """Each lead of each person has waves of its own heights."""
    heights = WAVES[:, 2:] * (1 + 0.4 * identity * np.random.default_rng(person).normal(size=(5, leads)))
    since = np.arange(round(seconds * rate))[:, None, None] / rate - np.asarray(peaks)[:, None]
    values = np.exp(-0.5 * ((since - WAVES[:, 0]) / WAVES[:, 1]) ** 2).sum(axis=1) @ heights
    values += np.random.default_rng([person, seed]).normal(0, noise, values.shape)
    return Trace(values, rate, "ecg", "mV", STANDARD[:leads])


def steady(person=0, bpm=60, seconds=10, **options):
    return heartbeats(person, np.arange(0.5, seconds - 0.1, 60 / bpm), seconds, **options)


def cohort(people, seed, **options):
    """A visit of each, at a heart rate that says nothing about who it is."""
    rates = np.random.default_rng(seed).uniform(55, 95, people)
    return [steady(person, bpm, seed=seed, **options) for person, bpm in enumerate(rates)]


class Hearts(Dataset):
    name = "hearts"
    simulated = True

    people: int = 20
    identity: float = 1.0

    def files(self):
        return []

    def load(self):
        for visit in (0, 1):
            for person, trace in enumerate(cohort(self.people, visit, identity=self.identity)):
                # Every other person's ECG is twice as tall.
                attributes = {"sex": "fm"[person % 2], "age": 20 + person * 7 % 60}
                tall = trace.replace(values=trace.values * (1 + self.identity * (person % 2)))
                yield Recording(f"p{person}", tall, f"visit {visit}", attributes=attributes)
