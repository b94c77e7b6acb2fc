"""Simulated wrists that are quick to make, so that a benchmark times the harness and not a simulation."""

import numpy as np

from harness import Dataset, Recording, Trace, hookimpl

RATE, SESSION = 100, 500_000


class LongWear(Dataset):
    """100 people, each with a swing and a posture of their own under noise."""

    name = "long-wear"
    simulated = True
    sessions: int

    def files(self):
        return []

    def parts_to_load(self):
        return range(100)

    def load_part(self, person):
        rng = np.random.default_rng(person)
        phase = 2 * np.pi * rng.normal(1.8, 0.1) * np.arange(SESSION) / RATE
        motion = rng.normal([0, 0, 1], 0.05) + np.sin(np.outer(phase, [1, 2])) @ rng.normal(0.15, 0.02, (2, 3))
        for session in range(self.sessions):
            values = motion.astype(np.float32) + 0.2 * rng.standard_normal(motion.shape, np.float32)
            yield Recording(f"p{person}", Trace(values, RATE, "acceleration", "g"), str(session))


@hookimpl
def harness_datasets():
    return [LongWear]
