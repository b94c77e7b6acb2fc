"""One attack that infers attributes, on one release, of people whom it has not learned from."""

import copy
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.cache import derive_seed
from harness.cell import Cell, Outcome
from harness.defend import Record, folds, learns, prepare, shuffled
from harness.errors import ContractError, NotApplicable
from harness.plugin import AttributeAttack
from harness.split import split, traces_of
from harness.store import Store

_TRACES, _LEAST_REPLAYS = 5000, 3  # many people show what a defense does in fewer replays
_LEAST_PEOPLE = 10
Encoded = tuple[Any, tuple[int, ...]]  # what the attack made of a record, and who is in it


class AttributeCell(Cell):
    @cached_property
    def key(self) -> str:
        replays = self.informed and self.protocol.replays
        return self._digest(self.chain.key, self.informed, replays, self.protocol.infer, without=())

    def compute(self, store: Store) -> Outcome:
        sides = split(store, self.protocol, self.seed)
        known, background = traces_of(store, sides, sides.known), traces_of(store, sides, sides.background)
        defender, release = self.released(store, traces_of(store, sides, sides.released), "release")
        if not (released := release.records):
            raise NotApplicable("the defense released nobody")
        known, background = self.matching(defender, released, known, background)

        attack: AttributeAttack = self.plugin.build(derive_seed(self.seed, "attack"))
        if background and learns(type(attack)):
            prepare(
                attack, [_blind(r, sides.inferred) for view in self.views(defender, background, "study") for r in view]
            )
        most = max(_LEAST_REPLAYS, _TRACES // (len(known) + len(background)))
        rng = np.random.default_rng(derive_seed(self.seed, "folds"))

        def encoded(records: Sequence[Record]) -> list[Encoded]:
            return [(attack.encode(_blind(r, sides.inferred).trace), r.people) for r in shuffled(records, rng)]

        examples = [one for view in self.views(defender, known | background, "replay", most) for one in encoded(view)]
        probes = encoded(released)
        parts = folds(
            sorted({person for record in released for person in record.people}), [r.people for r in released], rng
        )
        arrays: dict[str, NDArray[Any]] = {}
        for name in sides.inferred:
            truth = _values(store, name)
            if sum(person in truth for part in parts for person in part) >= _LEAST_PEOPLE:
                pairs = [pair for part in parts for pair in _guesses(attack, examples, probes, truth, part)]
                arrays |= _judged(name, pairs, truth)
        if not arrays:
            raise NotApplicable(f"fewer than {_LEAST_PEOPLE} released people have the attribute")
        return Outcome(facts={"sharing": max(len(record.people) for record in released)}, arrays=arrays)


def _blind(record: Record, inferred: Sequence[str]) -> Record:
    shown = {name: value for name, value in record.trace.attributes.items() if name not in inferred}
    return record._replace(trace=record.trace.replace(attributes=shown))


def _values(store: Store, name: str) -> dict[int, Any]:
    """Numbers if all are, and more than two codes; otherwise text."""
    values = {person: own[name] for person, own in enumerate(store.attributes) if name in own}
    is_amount = len(set(values.values())) > 2 and not any(isinstance(value, str) for value in values.values())
    return {person: float(value) if is_amount else str(value) for person, value in values.items()}


def _guesses(
    attack: AttributeAttack,
    examples: Sequence[Encoded],
    probes: Sequence[Encoded],
    truth: Mapping[int, Any],
    tested: set[int],
) -> list[tuple[int, Any]]:
    """Each tested person with a guess, by a copy of the attack that saw no record of any of them."""
    pairs = [(one, truth[p]) for one, people in examples if tested.isdisjoint(people) for p in people if p in truth]
    asked = [(one, people) for one, people in probes if tested.issuperset(people)]
    if not pairs:
        raise NotApplicable("nobody with the attribute is left to learn from")
    fitted = copy.deepcopy(attack)
    fitted.fit([one for one, _ in pairs], np.array([value for _, value in pairs]))
    guesses = np.asarray(fitted.predict([one for one, _ in asked]))
    is_amount = isinstance(pairs[0][1], float)
    if guesses.shape != (len(asked),) or (guesses.dtype.kind in "iuf") != is_amount:
        wanted = f"one {'number' if is_amount else 'category'} for each of {len(asked)} probes"
        raise ContractError(
            f"attack '{attack.name}' must predict {wanted}, not {guesses.dtype} of shape {guesses.shape}"
        )
    if is_amount and not np.isfinite(guesses).all():
        raise ContractError(f"attack '{attack.name}' predicted NaN or infinity")
    return [
        (p, guess) for (_, people), guess in zip(asked, guesses.tolist(), strict=True) for p in people if p in truth
    ]


def _judged(name: str, pairs: Sequence[tuple[int, Any]], truth: Mapping[int, Any]) -> dict[str, NDArray[Any]]:
    """Rows of people, their errors or hits, and those of always guessing their mean or their commonest category."""
    people, own = np.unique([person for person, _ in pairs], return_inverse=True)
    true, guesses = np.array([truth[person] for person in people]), np.array([guess for _, guess in pairs])
    if true.dtype.kind == "f":
        metric, figures, blind = "mae", np.abs(guesses - true[own]), np.abs(true - true.mean())
    else:
        categories, counts = np.unique(true, return_counts=True)
        metric, figures, blind = "accuracy", guesses == true[own], true == categories[counts.argmax()]
    return {f"{metric} {name}": np.array([people, np.bincount(own, figures) / np.bincount(own), blind])}
