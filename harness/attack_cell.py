"""One attack on one release, with one kind of knowledge and one seed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from harness.cache import derive_seed
from harness.cell import Cell, Outcome
from harness.defend import Defender, NotApplicable, Record, credited, learns, prepare, require_kind, shuffled, side_of
from harness.errors import ContractError
from harness.plugin import Attack
from harness.probes import cut_probes
from harness.scores import Floats, Scores, keep_scores
from harness.sides import Side
from harness.split import split, trace_of
from harness.store import Store
from harness.trace import Trace

_SCORES_IN_A_CHUNK = 2**24


class AttackCell(Cell):
    @property
    def informed(self) -> bool:
        return self.knowledge == "informed"

    def compute(self, store: Store) -> Outcome:
        sides = split(store, self.protocol, self.seed)

        def traces(side: Side, without: frozenset[int] = frozenset()) -> dict[int, Trace]:
            one_sitting = sides.name == "temporal"
            people = sorted(set(side) - without)
            return {
                person: trace_of(store, side[person], sides.disclosed, one_sitting=one_sitting) for person in people
            }

        outsiders, reverse = sides.absent | sides.validation, self.protocol.gallery == "released"
        known = traces(sides.known, frozenset(set(sides.known) - set(sides.released)) if reverse else outsiders)
        offered = traces(sides.released, outsiders if reverse else frozenset())
        background = traces(sides.background)
        defender = Defender(self.chain, background, self.seed)
        release = defender.release(offered, "release")
        if not side_of(release.records) - outsiders:
            raise NotApplicable("the defense released nobody")

        attack: Attack = self.plugin.build(derive_seed(self.seed, "attack"))
        for record in release.records:
            require_kind(attack, record.trace)
        clean = next(iter(known.values()))
        if not self.informed and not all(_comparable(clean, record.trace) for record in release.records):
            raise NotApplicable("the defense changes the kind of data, so only an informed attacker can compare it")
        if background and learns(type(attack)):
            prepare(attack, [record for records in self._views(defender, background, "study") for record in records])

        scores = (self._search_release if reverse else self._search_known)(attack, defender, known, release.records)
        facts = {
            "suppressed": len(set(offered) - side_of(release.records)),
            "absent": sorted(sides.absent),
            "validation": sorted(sides.validation),
        }
        return Outcome(facts=facts, arrays=vars(scores))

    def _search_known(
        self, attack: Attack, defender: Defender, known: Mapping[int, Trace], released: Sequence[Record]
    ) -> Scores:
        """The gallery is what the attacker knows, and the probes are cut from the release."""
        gallery = [record for records in self._views(defender, known, "replay") for record in records]
        # Someone whom every replay suppressed may still be in the release.
        missing = sorted(set(known) - side_of(gallery))
        gallery += [Record(known[p], (p,)) for p in missing if _comparable(known[p], released[0].trace)]
        if (set(known) - side_of(gallery)) & side_of(released):
            raise ContractError("the defense suppressed released people in every replay, so they cannot be attacked")
        traces, people = credited(gallery)
        columns, numbers = np.unique(people, return_inverse=True)
        attack.fit(traces, numbers)
        probes = self._shuffled_probes(released)
        chunks = _score(attack, [probe.trace for probe in probes], len(columns))
        return keep_scores(chunks, [probe.people for probe in probes], [(person,) for person in columns.tolist()])

    def _search_release(
        self, attack: Attack, defender: Defender, known: Mapping[int, Trace], released: Sequence[Record]
    ) -> Scores:
        """The gallery is the release. An informed attacker defends its own probes and averages over the replays."""
        rng = np.random.default_rng(derive_seed(self.seed, "pseudonyms"))
        pseudonyms = rng.permutation(len(released))
        attack.fit([released[index].trace for index in np.argsort(pseudonyms)], np.arange(len(released)))
        totals: dict[tuple[int, int], Floats] = {}
        counts: dict[tuple[int, int], int] = {}
        for records in self._views(defender, known, "replay"):
            cut = [(r.people, *probe) for r in records for probe in cut_probes(r.trace, self.protocol.probe).items()]
            cut = [cut[index] for index in rng.permutation(len(cut))]
            rows = (row for chunk in _score(attack, [trace for _, _, trace in cut], len(released)) for row in chunk)
            for (people, number, _), row in zip(cut, rows, strict=True):
                for probe in ((person, number) for person in people):
                    totals[probe] = totals.get(probe, 0.0) + row[pseudonyms]
                    counts[probe] = counts.get(probe, 0) + 1
        if side_of(released) - {person for person, _ in totals}:
            raise ContractError("the defense suppressed released people in every replay, so they cannot be attacked")
        table = np.array([total / counts[probe] for probe, total in totals.items()])
        return keep_scores([table], [(person,) for person, _ in totals], [record.people for record in released])

    def _views(self, defender: Defender, side: Mapping[int, Trace], purpose: str) -> Iterator[list[Record]]:
        """The attacker's own data as it uses it: clean, or put through the defense several times."""
        if self.informed:
            return defender.replays(side, self.protocol.replays, purpose)
        return iter([[Record(trace, (person,)) for person, trace in side.items()]])

    def _shuffled_probes(self, records: Sequence[Record]) -> list[Record]:
        probes = [Record(t, r.people) for r in records for t in cut_probes(r.trace, self.protocol.probe).values()]
        return shuffled(probes, np.random.default_rng(derive_seed(self.seed, "probes")))


def _comparable(one: Trace, other: Trace) -> bool:
    return one.kind == other.kind and len(one.channels) == len(other.channels)


def _score(attack: Attack, probes: Sequence[Trace], columns: int) -> Iterator[Floats]:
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
        yield table
