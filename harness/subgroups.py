"""Risk among the people who share an attribute, in groups too large to tell on any one of them."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from harness.results import Mark
from harness.risk import Attacked, worst_of

SMALLEST = 10  # people
SEPARATOR = ";"  # between the items of an attribute that lists several, such as conditions
_BANDS = 12  # at most
Groups = dict[str, list[int]]


class Grouping(NamedTuple):
    name: str  # such as "sex", or "joint conditions"
    groups: Groups
    rule: str  # what became of small groups


def groupings(name: str, everyone: Sequence[Mapping[str, str | float]], people: Sequence[int]) -> Iterator[Grouping]:
    """The ways in which an attribute divides the scored `people`."""
    values = [own[name] for own in everyone if name in own]
    own = {person: everyone[person][name] for person in people if name in everyone[person]}
    if not any(isinstance(value, str) for value in values) and len(set(values)) > _BANDS:
        bands = _bands({person: float(value) for person, value in own.items()})
        yield Grouping(name, _with_rest(bands, people), f"Bands of under {SMALLEST} people are joined to the next.")
        return
    items = {
        person: sorted({item.strip() for item in _text(value).split(SEPARATOR)} - {""}) for person, value in own.items()
    }
    single: Groups = defaultdict(list)
    joint: Groups = defaultdict(list)
    for person, listed in items.items():
        joint[" + ".join(listed)].append(person)
        for item in listed:
            single[item].append(person)
    large = _largest_first({key: group for key, group in joint.items() if key and len(group) >= SMALLEST})
    division = _with_rest(large, people)
    if is_list := any(SEPARATOR in str(value) for value in values):
        shown = {item: group for item, group in single.items() if _stands_clear(set(group), division)}
        rule = f"A person counts under each of theirs. Any that would single out under {SMALLEST} people is hidden."
        yield Grouping(name, _largest_first(shown), rule)
    rule = f'Groups of under {SMALLEST} people are in "other".'
    yield Grouping(f"joint {name}" if is_list else name, division, rule)


def risk_among(label: str, group: Sequence[int], attacks: Sequence[Attacked]) -> Mark:
    """The worst case within the group, over the attacks that scored enough of it."""
    parts = [(attacked.rates[np.isin(attacked.people, group)], attacked.sharing) for attacked in attacks]
    parts = [(rates, sharing) for rates, sharing in parts if len(rates) >= SMALLEST]
    return Mark(x=label, **dict(worst_of(parts)), n=len(group), chance=attacks[0].figures["rank1"][2])


def _stands_clear(group: set[int], division: Groups) -> bool:
    """Whether no subtraction between this group and those of the division leaves just a few people."""
    parts = [(len(group.intersection(other)), len(other)) for other in division.values()]
    cut = [(inside, size - inside) for inside, size in parts if 0 < inside < size]
    return len(group) >= SMALLEST and (not cut or min(map(sum, zip(*cut, strict=True))) >= SMALLEST)


def _text(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:g}"


def _largest_first(groups: Groups) -> Groups:
    return dict(sorted(groups.items(), key=lambda item: (-len(item[1]), item[0])))


def _with_rest(groups: Groups, people: Sequence[int]) -> Groups:
    """Everyone else as one more group, which takes in the smallest if it is too small to show or to leave out."""
    groups = dict(groups)
    rest = sorted(set(people).difference(*groups.values())) + groups.pop("other", [])
    if 0 < len(rest) < SMALLEST and groups:
        smallest = min(groups, key=lambda label: len(groups[label]))
        return {
            f"{label} or other" if label == smallest else label: own + rest * (label == smallest)
            for label, own in groups.items()
        }
    return groups | ({"other": rest} if len(rest) >= SMALLEST else {})


def _bands(values: Mapping[int, float]) -> Groups:
    """Of a round width, which for ages is ten years."""
    if len(values) < SMALLEST:
        return {}
    spread = (max(values.values()) - min(values.values())) / _BANDS or 1
    width = next(w for w in 10.0 ** math.floor(math.log10(spread)) * np.array([1, 2, 5, 10]) if w >= spread)
    steps: dict[int, list[int]] = defaultdict(list)
    for person, value in values.items():
        steps[math.floor(round(value / width, 9))].append(person)
    bands: list[tuple[int, int, list[int]]] = []
    for step in sorted(steps):
        is_short = bool(bands) and len(bands[-1][2]) < SMALLEST
        is_last_few = bool(bands) and sum(len(own) for later, own in steps.items() if later >= step) < SMALLEST
        first, _, members = bands.pop() if is_short or is_last_few else (step, step, [])
        bands.append((first, step + 1, members + steps[step]))
    return {f"{first * width:g} to <{stop * width:g}": members for first, stop, members in bands}
