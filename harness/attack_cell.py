"""One attack on one release, with one kind of knowledge and one seed."""

import copy
import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import batched, chain, product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from harness.aids import KnownAttributes, group_sizes, keep_aided
from harness.cache import derive_seed
from harness.cell import Cell, Outcome
from harness.defend import Record, comparable, learns, prepare, shuffled, side_of
from harness.embedding import describe_embedding
from harness.errors import ContractError, NotApplicable
from harness.kit.reshaping import at_rate
from harness.kit.spool import Spool
from harness.knowledge import Knowledge, picked
from harness.narrow import limited
from harness.plugin import Attack, Defense
from harness.probes import cut_probes
from harness.protocol import CLOCK_WORDS
from harness.replays import stub
from harness.scores import Floats, Integers, Scores
from harness.sides import by_person
from harness.split import split, trace_of, traces_of
from harness.store import Store
from harness.trace import Trace

_SCORES_IN_A_CHUNK = 2**24
_UNATTACKABLE = "the defense suppressed released people in every replay, so they cannot be attacked"

Probe = tuple[int, int]  # a person, and its number among theirs


class Fitted(NamedTuple):
    attack: Attack
    columns: list[int]  # their people
    attributes: KnownAttributes | None  # of those people, if they are the known side and have any


_latest: dict[tuple[object, ...], Fitted] = {}  # the attack that this process fitted last


class AttackCell(Cell):
    @cached_property
    def group(self) -> str:
        """The key of the fitted attack, which serves every length of probe and, if naive, every defense."""
        reverse = self.protocol.gallery == "released"
        replayed = self.informed and bool(self.protocol.background or not reverse)
        defense = (reverse or self.informed) and self.chain.key
        of_probes = ("probe",) if reverse else ("probe", "day", "day_part")
        return self._digest(defense, replayed and self.protocol.replays, self.protocol.shows_count, without=of_probes)

    def compute(self, store: Store) -> Outcome:
        sides = split(store, self.protocol, self.seed)
        outsiders, reverse = sides.absent | sides.validation, self.protocol.gallery == "released"
        without_probe = sides.unasked.union(set(sides.known) - set(sides.released))
        known = traces_of(store, sides, sides.known, without_probe if reverse else outsiders)
        offered = traces_of(store, sides, sides.released, outsiders if reverse else sides.unasked)
        background = traces_of(store, sides, sides.background) if learns(self.plugin.cls) else {}
        strangers = _strangers(self.strangers, store, known if reverse else offered) if self.strangers else {}
        defender, release = self.released(store, offered, "release")
        if not side_of(release.records) - outsiders - sides.unasked:
            raise NotApplicable("the defense released nobody")

        known, background = self.matching(defender, release.records, known, background)
        if reverse and strangers:
            [strangers] = self.matching(defender, release.records, strangers)
        knowledge = Knowledge(self, defender, known, sides.known)
        released: Sequence[Record] = release.records
        if self.protocol.picked:
            lacking = known.keys() - (known := knowledge.clean()).keys()
            released = [r for r in picked(released, sides.released, self.protocol.picked) if set(r.people) - lacking]
            if len(side_of(released) & known.keys()) < 2:
                raise NotApplicable("fewer than two people have that label on both sides")

        fitted = self._fitted(knowledge, background, released)
        attack = fitted.attack
        # Strangers go through the defense and the attack apart, so that they move no one else's scores.
        if reverse:
            sought = [knowledge, *[Knowledge(self, defender, strangers)] * bool(strangers)]
            scores = self._search_release(attack, sought, released)
            unseen = [trace for trace in known.values() if comparable(trace, released[0].trace)]
        else:
            others = defender.release(strangers, "strangers").records
            scores = self._search_known(fitted, known, [released, others])
            unseen = [record.trace for record in released]
        embedded = attack.embed(unseen) if self.embeds else None
        rng = np.random.default_rng(derive_seed(self.seed, "embedding"))
        facts = {
            "suppressed": len(set(offered) - side_of(release.records)),
            "absent": sorted(sides.absent),
            "validation": sorted(sides.validation),
            "strangers": sorted(strangers),
            "groups": group_sizes(release.records) if sides.disclosed.difference(CLOCK_WORDS) else [],
            "embedding": describe_embedding(
                [np.array(own, float) for own in (() if embedded is None else embedded)], rng
            ),
        }
        arrays = {f"{name}{aid}": array for aid, own in scores.items() for name, array in vars(own).items()}
        return Outcome(facts=facts, arrays=arrays)

    def _fitted(self, knowledge: Knowledge, background: Mapping[int, Trace], released: Sequence[Record]) -> Fitted:
        """Each cell scores with a copy, so none depends on the one before."""
        known, defender = knowledge.whole, knowledge.defender
        # Who is left for the gallery, and in which form, may depend on what is released.
        converts = any(step.cls.convert is not Defense.convert for step in self.chain.active)
        content = [zlib.crc32(trace.values.data) for trace in known.values()] if converts else []
        key = self.group, next(iter(known.values())).channels, *known, *content
        if key not in _latest:
            _latest.clear()
            self.seed_globals()
            attack: Attack = self.plugin.build(derive_seed(self.seed, "attack"))
            if background and learns(type(attack)):
                prepare(attack, [record for view in self.views(defender, background, "study") for record in view])
            attributes = None
            traces: Sequence[Trace]
            if self.protocol.gallery == "released":
                traces = [released[index].trace for index in np.argsort(self._pseudonyms(released))]
                people = list(range(len(released)))
            else:
                traces, people, gallery = knowledge.gallery(released[0].trace, streams=attack.streams)
                if any(trace.attributes for trace in known.values()):
                    attributes = KnownAttributes({person: known[person] for person in sorted(set(people))}, gallery)
            columns, numbers = np.unique(people, return_inverse=True)
            self.seed_globals()  # whether or not the replays were made in this cell
            attack.fit(traces, numbers)
            _latest[key] = Fitted(attack, columns.tolist(), attributes)
        self.seed_globals()
        try:
            return _latest[key]._replace(attack=copy.deepcopy(_latest[key].attack))
        except Exception:  # it holds something that cannot be copied, so it serves this cell alone
            return _latest.pop(key)

    def _search_known(
        self, fitted: Fitted, known: Mapping[int, Trace], releases: Sequence[Sequence[Record]]
    ) -> dict[str, Scores]:
        """The gallery is what the attacker knows, and the probes are cut from each release."""
        attack, columns, attributes = fitted
        if (set(known) - set(columns)) & side_of(releases[0]):
            raise ContractError(_UNATTACKABLE)
        parts = [self._shuffled_probes(records) for records in releases]
        chunks = (
            (table, attributes.mismatch(chunk) if attributes else None)
            for probes in parts
            for chunk, table in _score(attack, [probe.trace for probe in probes], len(columns))
        )
        probe_people = [probe.people for probes in parts for probe in probes]
        return keep_aided(chunks, probe_people, [(person,) for person in columns], len(parts[0]))

    def _search_release(
        self, attack: Attack, sides: Sequence[Knowledge], released: Sequence[Record]
    ) -> dict[str, Scores]:
        """The gallery is the release. An informed attacker defends its own probes and averages over the replays."""
        rng, pseudonyms = np.random.default_rng(derive_seed(self.seed, "probes")), self._pseudonyms(released)
        replays: list[Record] = []
        asked: list[set[Probe]] = [set() for _ in sides]
        for side, own in zip(sides, asked, strict=True):
            for record in chain.from_iterable(side.views()):
                replays.append(stub(record))
                own.update(product(record.people, cut_probes(record.trace, self.protocol.probe)))
        if side_of(released).intersection(sides[0].clean()).difference(person for person, _ in asked[0]):
            raise ContractError(_UNATTACKABLE)
        known = {person: trace for side in sides for person, trace in side.whole.items()}

        def chunk(side: Knowledge, probes: Sequence[Probe]) -> tuple[Floats, Floats | None]:
            rows, people = {probe: row for row, probe in enumerate(probes)}, {person for person, _ in probes}
            totals, counts = np.zeros((len(rows), len(released))), np.zeros((len(rows), 1))
            for records in side.views():
                cut = [
                    (own, trace)
                    for record in records
                    if not people.isdisjoint(record.people)
                    for number, trace in cut_probes(record.trace, self.protocol.probe).items()
                    if (own := [rows[person, number] for person in record.people if (person, number) in rows])
                ]
                cut = [cut[index] for index in rng.permutation(len(cut))]
                scored = (
                    row for _, table in _score(attack, [trace for _, trace in cut], len(released)) for row in table
                )
                for (own, _), row in zip(cut, scored, strict=True):
                    totals[own] += row[pseudonyms]
                    counts[own] += 1
            if not matcher:
                return totals / counts, None
            return totals / counts, matcher.mismatch_of([person for person, _ in probes], [r.trace for r in released])

        matcher = KnownAttributes(known, replays) if any(trace.attributes for trace in known.values()) else None
        size, ordered = max(1, _SCORES_IN_A_CHUNK // len(released)), [sorted(own) for own in asked]
        chunks = (
            chunk(side, part)
            for side, own in zip(sides, ordered, strict=True)
            for part in batched(own, size, strict=False)
        )
        people = [(person,) for own in ordered for person, _ in own]
        return keep_aided(chunks, people, [record.people for record in released], len(ordered[0]))

    def _pseudonyms(self, released: Sequence[Record]) -> Integers:
        return np.random.default_rng(derive_seed(self.seed, "pseudonyms")).permutation(len(released))

    def _shuffled_probes(self, records: Sequence[Record]) -> list[Record]:
        keep = Spool()
        probes = [Record(t, r.people) for r in records for t in cut_probes(r.trace, self.protocol.probe, keep).values()]
        return shuffled(probes, np.random.default_rng(derive_seed(self.seed, "probes")))


def _strangers(folder: Path, store: Store, peers: Mapping[int, Trace]) -> dict[int, Trace]:
    """People from another dataset, numbered after ours, with as much data as their peers and at the same rate."""
    other = Store(folder)
    seconds = float(np.median([trace.seconds for trace in peers.values()]))

    side = limited(by_person(other.bouts), seconds, other.rate)
    traces = {person: trace_of(other, bouts, frozenset(), one_sitting=True) for person, bouts in side.items()}
    return {
        store.people + p: at_rate(trace, store.rate).replace(channels=store.channels) for p, trace in traces.items()
    }


def _score(attack: Attack, probes: Sequence[Trace], columns: int) -> Iterator[tuple[Sequence[Trace], Floats]]:
    size = max(1, _SCORES_IN_A_CHUNK // columns)
    for first in range(0, len(probes), size):
        chunk = probes[first : first + size]
        table = np.array(attack.score(chunk), dtype=np.float64)
        if table.shape != (len(chunk), columns):
            raise ContractError(
                f"attack '{attack.name}' returned scores of shape {table.shape} for {len(chunk)} probes and "
                f"{columns} people"
            )
        if not np.isfinite(table).all():
            raise ContractError(f"attack '{attack.name}' returned scores that are NaN or infinite")
        yield chunk, table
