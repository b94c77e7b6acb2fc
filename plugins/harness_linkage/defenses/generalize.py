"""k-anonymity of people's attributes."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from harness import Defense, NotApplicable, Outline, Trace, kit

Value = str | float
Combination = frozenset[tuple[str, Value]]
Census = frozenset[tuple[Combination, int]]  # how many people have each
Integers = NDArray[np.int64]

_NUMBER = re.compile(r"\d+(?:\.\d+)?")


class Generalize(Defense):
    """Coarsen or blank attributes until at least `k` people share each combination. Samples stay as they are."""

    name = "generalize"
    protects_attributes = True
    citation = "LeFevre, DeWitt and Ramakrishnan 2006, Mondrian Multidimensional K-Anonymity"

    k: Annotated[int, Field(ge=1, description="The fewest people who may share a combination of attributes")] = 5
    method: Annotated[
        Literal["generalize", "suppress"],
        Field(description="Widen values to ranges and sets, or blank the attributes of people in groups under `k`"),
    ] = "generalize"
    drop: Annotated[tuple[str, ...], Field(description="Attributes to leave out for everyone")] = ()

    @classmethod
    def propose(cls, outline: Outline) -> list[dict[str, Any]]:
        return [{"k": 10}] if outline.attributes else []

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterator[Trace]:
        for name in self.drop:
            if not any(name in trace.attributes for trace in traces):
                raise NotApplicable(f"`drop` names '{name}', which is not among the disclosed attributes")
        own = [
            kit.combination({name: value for name, value in trace.attributes.items() if name not in self.drop})
            for trace in traces
        ]
        recode = _generalised if self.method == "generalize" else _suppressed
        # With fewer than k people no group can be large enough, and only blanks give nothing away.
        released = recode(frozenset(Counter(own).items()), self.k) if len(traces) >= self.k else {}
        for trace, combination in zip(traces, own, strict=True):
            yield trace.replace(attributes=dict(released.get(combination, {})))


def _suppressed(census: Census, k: int) -> Mapping[Combination, Mapping[str, Value]]:
    """The combinations that may stay."""
    kept = {combination: people for combination, people in census if combination and people >= k}
    blank = sum(people for _, people in census) - sum(kept.values())
    if 0 < blank < k:  # being blank is a combination too
        del kept[min(kept, key=lambda one: (kept[one], sorted((name, _natural(value)) for name, value in one)))]
    return {combination: dict(sorted(combination)) for combination in kept}


@lru_cache(maxsize=2)  # every replay of a side asks for the same answer
def _generalised(census: Census, k: int) -> Mapping[Combination, Mapping[str, Value]]:
    combinations, people = zip(*census, strict=True)
    rows = [dict(combination) for combination in combinations]
    names = sorted({name for row in rows for name in row})
    ranks = np.array([_ranks([row.get(name) for row in rows]) for name in names], np.int64).reshape(-1, len(rows))
    released: dict[Combination, Mapping[str, Value]] = {}
    for box in _boxes(ranks, np.array(people), k):
        # An attribute that someone in the box lacks is left out for all of them, rather than made up for that one.
        shared = [name for name in names if all(name in rows[index] for index in box)]
        attributes = {name: kit.generalised(rows[index][name] for index in box) for name in shared}
        released |= {combinations[index]: attributes for index in box}
    return released


def _boxes(ranks: Integers, people: Integers, k: int) -> Iterator[list[int]]:
    """Strict Mondrian: cut the widest attribute near its median, between two values, while both halves keep k."""
    whole = np.maximum(ranks.max(axis=1), 1)
    waiting = [np.arange(len(people))]
    while waiting:
        box = waiting.pop()
        own, weights = ranks[:, box], people[box]
        total, widths = weights.sum(), np.ptp(own, axis=1) / whole
        for attribute in np.argsort(-widths, kind="stable")[: np.count_nonzero(widths) if total >= 2 * k else 0]:
            below = np.bincount(own[attribute], weights).cumsum()
            smaller_half = np.minimum(below, total - below)
            if smaller_half.max() >= k:
                lower = own[attribute] <= smaller_half.argmax()
                waiting += [box[lower], box[~lower]]
                break
        else:
            yield box.tolist()


def _ranks(values: Sequence[Value | None]) -> list[int]:
    """Each value's place in natural order. A missing one comes last."""
    order = sorted({value for value in values if value is not None}, key=_natural)
    places: dict[Value | None, int] = {value: place for place, value in enumerate(order)}
    return [places.get(value, len(order)) for value in values]


def _natural(value: Value) -> tuple[list[float], str]:
    """Numbers by size, bands such as `5-9`, `35-39` and `80+` by the numbers in them, and then words."""
    try:
        numbers = [float(value)]
    except ValueError:
        numbers = [float(number) for number in _NUMBER.findall(str(value))]
    return numbers if numbers and not math.isnan(numbers[0]) else [math.inf], repr(value)
