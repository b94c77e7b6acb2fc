"""Plugins for the tests of attributes. Worker processes import this module too."""

import numpy as np

from harness import AttributeAttack, Dataset, Defense, Recording, Trace, kit
from support import Planted


class Grouped(Planted):
    """Groups of 1, 2, 3 and 6 people by `band`."""

    name = "grouped"

    def load(self):
        bands = "abbcccdddddd"
        for one in super().load():
            person = int(one.person.removeprefix("secret-"))
            attributes = {"band": bands[person % 12], "age": 20 + person}
            yield Recording(one.person, one.trace, one.session, one.label, one.start, attributes)


class Decades(Defense):
    name = "decades"

    def apply(self, traces, rng):
        for trace in traces:
            low = trace.attributes["age"] // 10 * 10
            yield trace.replace(attributes={"age": kit.generalised([low, low + 9])})


class Coded(Defense):
    """Only someone who knows the defense can read the code."""

    name = "coded"

    def apply(self, traces, rng):
        return [trace.replace(attributes={"age": f"code {trace.attributes['age']}"}) for trace in traces]


class Marked(Dataset):
    """A person's level is their age times `signal`, plus an offset of their own that says nothing about it."""

    name = "marked"

    signal: float = 1.0

    def files(self):
        return []

    def load(self):
        rng = np.random.default_rng(0)
        for person in range(60):
            age, offset = 20 + person, rng.normal(0, 0.01)
            attributes = {"age": age, "sex": "f" if age < 60 else "m", "ward": "a" if person < 30 else "b"}
            for session in "12":
                trace = Trace(rng.normal(self.signal * age + offset, 1e-5, (50, 1)), 10)
                yield Recording(f"p{person}", trace, session, attributes=attributes)


class Neighbour(AttributeAttack):
    """Gives the value of the known trace with the nearest level, which would be the person's own if it were there."""

    name = "neighbour"

    def encode(self, trace):
        assert not {"age", "sex"} & set(trace.attributes)
        return trace.values.mean()

    def fit(self, known, values):
        self.known, self.values = np.array(known), values

    def predict(self, probes):
        return self.values[np.abs(np.array(probes)[:, None] - self.known).argmin(axis=1)]
