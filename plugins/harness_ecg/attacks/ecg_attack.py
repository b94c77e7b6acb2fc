"""What the ECG attacks share."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from harness import Attack, NotApplicable, People, Trace
from harness_ecg.preparation import BEATS, ECG, FILTERS, Stage

Stages = Annotated[tuple[Stage, ...], Field(description="The stages of cleaning to run")]

_TRACES, _LEAST_REPLAYS = 5000, 3


class EcgAttack(Attack):
    kinds = (ECG, BEATS)
    streams = True

    stages: Stages = FILTERS


def some_replays(traces: Sequence[Trace], people: People) -> tuple[list[Trace], People]:
    """All of them for a small gallery. A large one shows what a defense does in fewer, and each must be cleaned."""
    most, seen = max(_LEAST_REPLAYS, _TRACES // (int(people.max()) + 1)), Counter[int]()
    kept = []
    for index, person in enumerate(people.tolist()):
        seen[person] += 1
        if seen[person] <= most:
            kept.append(index)
    return [traces[index] for index in kept], np.asarray(people[kept])


def require_leads(traces: Sequence[Trace], leads: Sequence[str]) -> None:
    if any(len(trace.channels) != len(leads) for trace in traces):
        raise NotApplicable(f"it learned from {len(leads)} leads, and was given another number")
