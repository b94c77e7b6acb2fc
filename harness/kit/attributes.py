"""Comparing people's attributes, which a defense may have generalised or left out."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

Value = str | float
Attributes = Mapping[str, Value]

_TO, _OR = "..", "|"
_FITS, _CONTRADICTS = 1.0, 2.0


def generalised(values: Iterable[Value]) -> Value:
    """One value that stands for them all: a range such as `30..39` for numbers, and `a|b` for anything else."""
    distinct = set(values)
    if len(distinct) == 1:
        return distinct.pop()
    ranges = [_range(value) for value in distinct]
    if not any(math.isnan(low) for low, _ in ranges):
        return f"{_text(min(low for low, _ in ranges))}{_TO}{_text(max(high for _, high in ranges))}"
    return _OR.join(sorted({choice for value in distinct for choice in _choices(value)}))


def combination(attributes: Attributes) -> frozenset[tuple[str, Value]]:
    """A key that is equal for equal attributes."""
    return frozenset(attributes.items())


class AttributeMatcher:
    """How far some attributes are from each person's. A person may have several sets, of which the nearest counts."""

    def __init__(self, references: Sequence[Attributes], people: ArrayLike) -> None:
        self.numbers, distinct, own = _distinct(references)
        pairs = np.unique(np.column_stack([np.asarray(people), own]), axis=0)
        self.own, self.firsts = pairs[:, 1], np.flatnonzero(np.diff(pairs[:, 0], prepend=-1))
        names = sorted({name for one in distinct for name in one})
        self.columns = {name: _Column([one.get(name) for one in distinct]) for name in names}

    def mismatch(self, probes: Sequence[Attributes]) -> NDArray[np.float32]:
        """Probes by people: 0 for the very same attributes, 1 where nothing contradicts, and else 2 plus a distance.

        The distance counts 1 for each category that differs, and standard deviations for numbers.
        """
        numbers, distinct, own = _distinct(probes)
        distance = np.zeros((len(distinct), len(self.numbers)), np.float32)
        for name, column in self.columns.items():
            distance += column.distances([one.get(name) for one in distinct])
        distance += np.where(distance > 0, np.float32(_CONTRADICTS), np.float32(_FITS))
        for key, row in numbers.items():
            if key in self.numbers:
                distance[row, self.numbers[key]] = 0
        distance = distance.take(self.own, axis=1)
        if len(self.firsts) < len(self.own):
            distance = np.minimum.reduceat(distance, self.firsts, axis=1)
        return distance[own]


class _Column:
    """One attribute of the references."""

    def __init__(self, values: Sequence[Value | None]) -> None:
        codes = {value: code for code, value in enumerate(dict.fromkeys(values))}
        self.codes = np.array([codes[value] for value in values])
        self.low, self.high = np.array([_range(value) for value in codes]).T
        self.missing = np.array([value is None for value in codes])
        middles = ((self.low + self.high) / 2)[self.codes]
        self.spread = (np.isfinite(middles).any() and float(np.nanstd(middles))) or 1.0
        self.holding: dict[str, list[int]] = {}
        for value, code in codes.items():
            for choice in () if value is None else _choices(value):
                self.holding.setdefault(choice, []).append(code)

    def distances(self, values: Sequence[Value | None]) -> NDArray[np.float32]:
        codes = {value: code for code, value in enumerate(dict.fromkeys(values))}
        table = np.zeros((len(codes), len(self.low)), np.float32)
        for row, value in zip(table, codes, strict=True):
            if value is not None:
                low, high = _range(value)
                row[:] = np.nan_to_num(np.maximum(self.low - high, low - self.high).clip(0) / self.spread, nan=1)
                row[self.missing] = 0
                row[[code for choice in _choices(value) for code in self.holding.get(choice, ())]] = 0
        return table.take(self.codes, axis=1)[[codes[value] for value in values]]


def _distinct(
    attributes: Sequence[Attributes],
) -> tuple[dict[frozenset[tuple[str, Value]], int], list[Attributes], list[int]]:
    """A number for each combination, the combinations, and the number of each input."""
    numbers: dict[frozenset[tuple[str, Value]], int] = {}
    own = [numbers.setdefault(combination(one), len(numbers)) for one in attributes]
    return numbers, [dict(key) for key in numbers], own


def _range(value: Value | None) -> tuple[float, float]:
    """NaN for what is neither a number nor a range of them."""
    low, _, high = str(value).partition(_TO)
    try:
        ends = float(low), float(high or low)
    except ValueError:
        return math.nan, math.nan
    return ends if math.isfinite(sum(ends)) else (math.nan, math.nan)


def _choices(value: Value) -> list[str]:
    return _text(value).split(_OR)


def _text(value: Value) -> str:
    return value if isinstance(value, str) else str(value).removesuffix(".0")
