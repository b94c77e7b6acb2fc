"""Plugins for the tests of attributes. Worker processes import this module too."""

from harness import Defense, Recording, kit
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
