"""The people whom a protocol sets aside, as a defense learns from them."""

from harness.protocol import Protocol
from harness.split import set_aside, traces_by_person, whole
from harness.store import Store
from harness.trace import Trace


def background_of(store: Store, protocol: Protocol, seed: int) -> tuple[dict[int, Trace], dict[int, list[str | None]]]:
    """Their traces and each recording's label. All of their data, so that every cell and a release meet one defense."""
    side = whole(store, set_aside(store, protocol, seed)[0])
    traces = traces_by_person(store, side, protocol.disclosed)
    return traces, {person: [bout.label for bout in bouts] for person, bouts in side.items()}
