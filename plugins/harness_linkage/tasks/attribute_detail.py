"""What coarser attributes cost, which no task on the samples would notice."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from harness import Example, NotApplicable, Outline, Task, kit

Value = str | float


class AttributeDetail(Task):
    """The share of the information in each disclosed attribute, in bits, that the release keeps."""

    name = "attribute-detail"
    metric = "bits_kept"

    @classmethod
    def suits(cls, outline: Outline) -> bool:
        return bool(outline.attributes)

    def fit(self, examples: Sequence[Example]) -> None:
        self.census: dict[str, Counter[Value]] = {}
        for example in examples:
            for name, value in example.clean.attributes.items():
                self.census.setdefault(name, Counter())[value] += 1
        self.bits: dict[tuple[str, Value, Value], float] = {}

    def tally(self, example: Example) -> tuple[float, float]:
        released = example.released.attributes if example.released else {}
        own = example.clean.attributes.items()
        kept = sum(self._bits(name, true, released[name]) for name, true in own if name in released)
        return kept, sum(self._bits(name, true, true) for name, true in own)

    def metrics(self, mean: NDArray[np.float64]) -> Mapping[str, float]:
        if not mean[1]:
            raise NotApplicable("the protocol discloses no attribute in which people differ")
        return {"bits_kept": mean[0] / mean[1]}

    def _bits(self, name: str, true: Value, shown: Value) -> float:
        """How rare it is to fit `shown`, among this person and the others. A value that is wrong tells nothing."""
        if (name, true, shown) not in self.bits:
            census = Counter([true]) + self.census.get(name, Counter())
            matcher = kit.AttributeMatcher([{name: value} for value in census], range(len(census)))
            fits, people = matcher.mismatch([{name: shown}])[0] <= 1, np.array(list(census.values()))
            self.bits[name, true, shown] = math.log2(people.sum() / people[fits].sum()) if fits[0] else 0.0
        return self.bits[name, true, shown]
