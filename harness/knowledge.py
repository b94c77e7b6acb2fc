"""The attacker's own data, as an attack on identity gets it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from harness.cell import Cell
from harness.defend import Defender, Record, comparable, credited, side_of
from harness.kit.spool import Spool
from harness.probes import renumbered
from harness.replays import Remade
from harness.sides import Side
from harness.trace import Trace


@dataclass(frozen=True)
class Knowledge:
    cell: Cell
    defender: Defender
    whole: Mapping[int, Trace]  # what goes through the defense
    side: Side | None = None  # its recordings, if a label may be picked out of them

    def clean(self) -> dict[int, Trace]:
        return {r.people[0]: r.trace for r in self._picked([Record(t, (p,)) for p, t in self.whole.items()])}

    def views(self) -> Iterator[Sequence[Record]]:
        return map(self._picked, self.cell.views(self.defender, self.whole, "replay"))

    def gallery(self, like: Trace, *, streams: bool) -> tuple[Sequence[Trace], list[int], list[Record]]:
        """Traces, their people, and the records that they are from, which may lack their samples."""
        replays = self.cell.replays(self.defender, self.whole, "replay") if self.cell.informed else None
        remade = (
            Remade(replays) if replays and streams and not (replays.fit_on_disk or self.cell.protocol.picked) else None
        )
        records = remade.stubs if remade else [record for view in self.views() for record in view]
        # Someone whom every replay suppressed may still be in the release.
        replayed = side_of(records)
        clean = [Record(t, (p,)) for p, t in self.clean().items() if p not in replayed and comparable(t, like)]
        traces, people = credited(records + clean)
        if remade:
            remade.extra = [record.trace for record in clean]
        return remade or traces, people, records + clean

    def _picked(self, records: Sequence[Record]) -> Sequence[Record]:
        return picked(records, self.side, self.cell.protocol.picked) if self.side else records


def picked(records: Sequence[Record], side: Side, label: str | None) -> Sequence[Record]:
    """Only the recordings that had this label before the defense. In a merged record, any contributor's counts."""
    if label is None:
        return records
    kept, keep = [], Spool()
    for trace, people in records:
        numbers = {number for person in people for number, bout in enumerate(side[person]) if bout.label == label}
        if segments := [segment for segment in trace.segments if segment.recording in numbers]:
            places = {number: place for place, number in enumerate(sorted(numbers))}
            alone = renumbered([s._replace(recording=places[s.recording]) for s in segments])
            kept.append(Record(keep(trace.select(alone)), people))
    return kept
