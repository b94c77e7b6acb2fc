"""A third party's model task, and trainers with known faults. Worker processes import this module too."""

from pathlib import Path

import numpy as np

from harness import Dataset, Guarantee, ModelTask, Recipe, Recording, Trace, TrainingDefense
from support import run


class Moods(Dataset):
    """A second of noise is a window. Tense ones are shifted by `effect` in their first value."""

    name = "moods"
    simulated = True

    people: int = 8
    effect: float = 4.0
    tense_people: int = 100

    def files(self):
        return []

    def load(self):
        rng = np.random.default_rng(0)
        for person in range(self.people):
            for label, seconds in (("calm", 9), ("tense", 3))[: 1 + (person < self.tense_people)]:
                values = rng.normal(size=(seconds, 40, 1))
                values[:, 0] += self.effect * (label == "tense")
                yield Recording(f"secret-{person}", Trace(values.reshape(-1, 1), 40), label=label)


class Mood(ModelTask):
    name = "mood"

    window: float = 1.0
    shadows: int = 8
    width: int = 1
    epochs: int = 10
    batch: int | None = None

    def encode(self, window):
        return window.values[: self.width, 0]

    def recipes(self, budget):
        return [Recipe(self.epochs, 0.2, self.batch)]

    def network(self, shape, classes, recipe):
        from torch import nn

        return nn.Linear(*shape, classes)


class Idle(TrainingDefense):
    """Learns nothing, and makes the model answer with the first class."""

    name = "idle"

    def train(self, network, windows, recipe, rng):
        network.weight.data.zero_()
        network.bias.data.copy_(network.bias.new_tensor([1.0, 0.0]))


class Boastful(TrainingDefense):
    """Trains plainly and claims an ε."""

    name = "boastful"

    claim: float = 1.0

    def train(self, network, windows, recipe, rng):
        from harness.kit.recipes import trained

        trained(lambda: network, windows, recipe, None, 0)
        return Guarantee(self.claim, self.unit, self.claim, 1e-5, 1e-5)


class Diary(TrainingDefense):
    """Writes down whom it trains on, and crashes once the diary has `crash_at` lines."""

    name = "diary"

    file: str

    def train(self, network, windows, recipe, rng):
        with Path(self.file).open("a+") as diary:
            diary.write(f"{recipe.variant} {' '.join(map(str, np.unique(windows.people)))}\n")
        limit = Path(self.file).with_name("crash_at")
        if limit.exists() and len(Path(self.file).read_text().splitlines()) == int(limit.read_text()):
            raise RuntimeError("power cut")


class Choosy(Mood):
    name = "choosy"

    control: bool = False

    def recipes(self, budget):
        return [Recipe(10, rate, variant=name) for name, rate in (("frozen", 1e-9), ("learning", 0.2))]


def run_models(*plugins, **scenario):
    scenario = {"dataset": "moods", "tasks": ["mood"], "attacks": ["blind"]} | scenario
    return run(Moods, Mood, Choosy, Idle, Boastful, Diary, *plugins, **scenario)


def line(results, defense, board=0, **params):
    lines = results.membership[board].lines
    [found] = [one for one in lines if one.defense == defense and params.items() <= one.defense_params.items()]
    return found
