"""The people whom a protocol sets aside, as a defense learns from them."""

from harness.protocol import Protocol
from harness.sides import in_days
from harness.split import set_aside, trace_of
from harness.store import Store
from harness.trace import Trace


def background_of(store: Store, protocol: Protocol, seed: int) -> tuple[dict[int, Trace], dict[int, list[str | None]]]:
    """Their traces and each recording's label. All of their data, so that every cell and a release meet one defense."""
    side = {person: in_days(bouts, store.rate) for person, bouts in set_aside(store, protocol, seed)[0].items()}
    traces = {person: trace_of(store, bouts, protocol.disclosed, one_sitting=False) for person, bouts in side.items()}
    return traces, {person: [bout.label for bout in bouts] for person, bouts in side.items()}
