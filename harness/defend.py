"""Putting a side through a chain of defenses, and keeping track of who is in each released record."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from harness.cache import derive_seed
from harness.errors import ContractError, NotApplicable
from harness.fingerprint import Origins
from harness.kit.noise import SecureGenerator
from harness.kit.spool import Spool
from harness.plugin import Defense, Guarantee, Learner, Plugin
from harness.spec import Chain
from harness.trace import Trace

FOLDS = 5


Labels = Mapping[int, Sequence[str | None]]  # by person and recording


class Record(NamedTuple):
    trace: Trace
    people: tuple[int, ...]  # who contributed, in order


@dataclass(frozen=True)
class Release:
    records: list[Record]
    guarantee: Guarantee | None
    is_random: bool = False  # whether a defense drew from its generator


class Defender:
    """A chain built and prepared once, for the real release and for the attacker's replays alike."""

    def __init__(self, chain: Chain, background: Mapping[int, Trace], seed: int, labels: Labels | None = None) -> None:
        self.seed = seed
        self.steps: list[Defense] = []
        for position, spec in enumerate(chain.of_data):
            defense = spec.build(derive_seed(seed, "defense", position))
            if background and learns(spec.cls):
                prepare(defense, self.release(background, "background").records, labels)
            self.steps.append(defense)

    def release(
        self,
        side: Mapping[int, Trace],
        purpose: str,
        rng: np.random.Generator | None = None,
        spool: Spool | None = None,
    ) -> Release:
        """Each `purpose` has randomness of its own, so that no replay shares noise with the real release."""
        rng = rng or np.random.default_rng(derive_seed(self.seed, "noise", purpose))
        records = [Record(side[person], (person,)) for person in sorted(side)]
        guarantees, is_random = list[Guarantee | None](), False
        for defense in self.steps:
            if not records:
                break
            require_kind(defense, records[0].trace)
            records = shuffled(records, rng)  # a position says nothing about who it is
            traces = [record.trace.replace(sources=frozenset([index])) for index, record in enumerate(records)]
            promised = len(guarantees)
            # A promise for a trace holds for a person only if it is theirs alone: without them, groups form anew.
            if len(side_of(records)) == len(records) == sum(len(record.people) for record in records):
                guarantees.append(_promise(defense, traces, first=defense is self.steps[0]))
            origins = Origins([trace.values for trace in traces]) if purpose == "release" else None
            state = rng.bit_generator.state, repr(rng.bit_generator.seed_seq)  # the latter counts `rng.spawn`
            draws = getattr(rng, "safe_draws", 0)
            if (made := defense.apply(traces, rng)) is None:
                raise ContractError(f"defense '{defense.name}' returned nothing; `apply` must yield traces")
            keep = spool if spool and defense is self.steps[-1] else Spool()
            records = [_record(trace, records, origins, defense, keep) for trace in made]
            if isinstance(rng, SecureGenerator) and guarantees[promised:] and guarantees[-1]:
                rng.unsafe_promises += rng.safe_draws == draws
            is_random |= (rng.bit_generator.state, repr(rng.bit_generator.seed_seq)) != state
        # Later steps only process the output of earlier ones, so the strongest promise holds for the chain.
        strongest = min(filter(None, guarantees), key=lambda promise: promise.epsilon_person, default=None)
        return Release(sorted(records, key=lambda record: record.people), strongest, is_random)

    def converted(self, side: Mapping[int, Trace]) -> dict[int, Trace]:
        """Clean data in the form of the release, as far as the defenses offer that."""
        for defense in self.steps:
            side = {p: defense.convert(trace) if accepts(defense, trace.kind) else trace for p, trace in side.items()}
        return dict(side)


def learns(cls: type[Learner]) -> bool:
    return cls.prepare is not Learner.prepare or learns_labels(cls)


def learns_labels(cls: type[Plugin]) -> bool:
    return issubclass(cls, Defense) and cls.prepare_labelled is not Defense.prepare_labelled


def prepare(plugin: Learner, records: Sequence[Record], labels: Labels | None = None) -> None:
    traces, people = credited(records)
    numbers = np.unique(people, return_inverse=True)[1]
    if not isinstance(plugin, Defense):
        return plugin.prepare(traces, numbers)
    # An earlier step may have merged people, and then nobody's labels fit.
    own = [labels[r.people[0]] if labels and len(r.people) == 1 else () for r in records for _ in r.people]
    filled = [
        [*one, *[None] * (max(s.recording for s in t.segments) + 1 - len(one))]
        for one, t in zip(own, traces, strict=True)
    ]
    return plugin.prepare_labelled(traces, numbers, filled)


def credited(records: Sequence[Record]) -> tuple[list[Trace], list[int]]:
    """Traces and their people, with a merged record once for each contributor."""
    return [r.trace for r in records for _ in r.people], [person for r in records for person in r.people]


def unshared(records: Sequence[Record]) -> list[Record]:
    """With attributes of their own: all else in a trace is read-only."""
    return [r._replace(trace=r.trace.replace(attributes=dict(r.trace.attributes))) for r in records]


def side_of(records: Sequence[Record]) -> set[int]:
    return {person for record in records for person in record.people}


def shuffled(records: Sequence[Record], rng: np.random.Generator) -> list[Record]:
    return [records[index] for index in rng.permutation(len(records))]


def folds(
    people: Sequence[int], shared: Iterable[Sequence[int]], rng: np.random.Generator, count: int = FOLDS
) -> list[set[int]]:
    """People who have `shared` a merged record stay together, or a model would have seen it."""
    together = {person: frozenset([person]) for person in people}
    for members in shared:
        joined = frozenset[int]().union(*(together[person] for person in members))
        together |= dict.fromkeys(joined, joined)
    groups = sorted(set(together.values()), key=min)
    if len(groups) < 2:
        raise NotApplicable("everyone shares a record, so no one is unseen")
    order = rng.permutation(len(groups))
    return [{p for index in order[fold::count] for p in groups[index]} for fold in range(min(count, len(groups)))]


def narrowed(side: Mapping[int, Trace], released: Trace) -> dict[int, Trace]:
    """Only the channels that the release has, where its names are some of theirs. Even a naive attacker sees that."""
    own = next(iter(side.values()), released).channels
    if not set(released.channels) < set(own) or released.channels[0] == "0":  # unnamed channels count from 0
        return dict(side)
    kept = [own.index(name) for name in released.channels]
    keep = Spool()
    return {
        p: keep(trace.replace(values=trace.values[:, kept], channels=released.channels)) for p, trace in side.items()
    }


def comparable(one: Trace, other: Trace) -> bool:
    return one.kind == other.kind and len(one.channels) == len(other.channels)


def accepts(plugin: Plugin | type[Plugin], kind: str) -> bool:
    return plugin.kinds is None or kind in ([plugin.kinds] if isinstance(plugin.kinds, str) else plugin.kinds)


def require_kind(plugin: Plugin | type[Plugin], trace: Trace) -> None:
    if not accepts(plugin, trace.kind):
        raise NotApplicable(f"'{plugin.name}' does not take data of the kind '{trace.kind}'")


def _record(trace: object, inputs: Sequence[Record], origins: Origins | None, defense: Defense, keep: Spool) -> Record:
    if not isinstance(trace, Trace) or not trace.sources or not all(0 <= i < len(inputs) for i in trace.sources):
        raise ContractError(
            f"defense '{defense.name}' must yield traces made from its input by replace, select, map_segments or "
            "Trace.merge; otherwise nobody knows whose they are"
        )
    # Someone whose samples went out under another's name is in that record, whatever the defense says.
    people = side_of([inputs[index] for index in trace.sources.union(origins.of(trace.values) if origins else ())])
    # A copy, since the defense may reuse its buffer, or yield views of one array that holds everyone in order.
    return Record(keep(trace.replace(sources=frozenset())), tuple(sorted(people)))


def _promise(defense: Defense, traces: Sequence[Trace], *, first: bool) -> Guarantee | None:
    promise = defense.guarantee(traces)
    if promise and not math.isfinite(promise.epsilon + promise.epsilon_person):
        raise ContractError(f"defense '{defense.name}' must state a finite ε, or no guarantee")
    # An earlier step may have spread one sample over many.
    return for_whole_person(promise) if promise and not first else promise


def for_whole_person(promise: Guarantee) -> Guarantee:
    """What is left of a guarantee once a person's units depend on one another."""
    return replace(promise, epsilon=promise.epsilon_person, delta=promise.delta_person, unit="person")
