"""The release of everyone's whole recordings, on which utility and a formal guarantee are measured."""

from dataclasses import asdict

from harness.cell import Cell, Outcome
from harness.defend import Defender, Release
from harness.sides import Side, in_days
from harness.split import set_aside, trace_of
from harness.store import Store
from harness.trace import Trace


def release_whole(cell: Cell, store: Store) -> tuple[Side, dict[int, Trace], Release]:
    everyone, clean, defender = whole_recordings(cell, store)
    return everyone, clean, defender.release(clean, "whole")


def whole_recordings(cell: Cell, store: Store) -> tuple[Side, dict[int, Trace], Defender]:
    """Everyone outside the background: their recordings and their clean traces, with the prepared defense."""
    everyone = {p: in_days(bouts, store.rate) for p, bouts in set_aside(store, cell.protocol, cell.seed)[1].items()}
    clean = {p: trace_of(store, bouts, cell.protocol.disclosed, one_sitting=False) for p, bouts in everyone.items()}
    return everyone, clean, cell.defender(store)


class GuaranteeCell(Cell):
    def compute(self, store: Store) -> Outcome:
        guarantee = release_whole(self, store)[2].guarantee
        return Outcome(facts=asdict(guarantee) if guarantee else {})
