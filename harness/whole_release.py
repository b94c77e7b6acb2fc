"""The release of everyone's whole recordings, on which utility and a formal guarantee are measured."""

from dataclasses import asdict

from harness.cell import Cell, Outcome
from harness.defend import Release
from harness.sides import Side
from harness.split import set_aside, traces_by_person, whole
from harness.store import Store
from harness.trace import Trace


def release_whole(cell: Cell, store: Store) -> tuple[Side, dict[int, Trace], Release]:
    everyone, clean = whole_recordings(cell, store)
    return everyone, clean, cell.released(store, clean, "whole")[1]


def whole_recordings(cell: Cell, store: Store) -> tuple[Side, dict[int, Trace]]:
    """Everyone outside the background: their recordings and their clean traces."""
    everyone = whole(store, set_aside(store, cell.protocol, cell.seed)[1])
    return everyone, traces_by_person(store, everyone, cell.protocol.disclosed)


class GuaranteeCell(Cell):
    def compute(self, store: Store) -> Outcome:
        guarantee = release_whole(self, store)[2].guarantee
        return Outcome(facts=asdict(guarantee) if guarantee else {})
