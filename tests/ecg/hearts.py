"""Simulated ECGs whose beats, people and attributes are known. Worker processes import this module too."""

import numpy as np

from harness import Dataset, Recording
from harness_ecg.samples import heartbeats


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
