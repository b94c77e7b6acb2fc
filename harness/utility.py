"""One defense's utility: each task's figures, and the share of the undefended utility that it keeps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from harness.cell import Outcome
from harness.metrics.intervals import bootstrap_interval
from harness.plugin import Task
from harness.results import Estimate
from harness.risk import Measured, first_unfinished
from harness.scores import Floats


@dataclass(frozen=True)
class Used(Measured):
    gain: Floats = field(default_factory=lambda: np.empty(0))  # the main metric from worst (0) to best (1), resampled
    people: int = 0
    flags: Sequence[str] = ()
    pictures: Sequence[list[str]] = ()  # before and after, as in `Picture.rows`


def measure_task(outcomes: Sequence[Outcome], task: type[Task]) -> Used:
    if unfinished := first_unfinished(outcomes):
        return Used(unfinished.status, unfinished.note)
    people = len({person for outcome in outcomes for person in outcome.facts["people"]})
    draws = dict(zip(outcomes[0].facts["metrics"], np.mean([o.arrays["draws"] for o in outcomes], axis=0), strict=True))
    blind = round(float(draws["majority_accuracy"][0]), 10) if "majority_accuracy" in draws else None
    chances = {"accuracy": blind, "shuffled_accuracy": blind}
    return Used(
        "ok",
        figures={
            name: (bootstrap_interval(own, people, task.worst, task.best), people, chances.get(name))
            for name, own in draws.items()
        },
        gain=(draws[task.metric] - task.worst) / (task.best - task.worst),
        people=people,
        flags=outcomes[0].facts.get("flags", ()),
        pictures=[
            ["".join(f"{shade:x}" for shade in row) for row in one] for one in outcomes[0].arrays.get("pictures", ())
        ],
    )


def utility_kept(defended: Sequence[Used], undefended: Sequence[Used]) -> Estimate | None:
    """The mean over tasks, each from 0 to 1. A task that the release can no longer serve counts as 0."""
    shares = [
        np.clip(own.gain / np.maximum(clean.gain, 1e-9), 0, 1) if own.status == "ok" else np.zeros_like(clean.gain)
        for own, clean in zip(defended, undefended, strict=True)
        if clean.status == "ok" and clean.gain[0] > 0
    ]
    if not shares or any(used.status == "failed" for used in (*defended, *undefended)):
        return None
    return bootstrap_interval(np.mean(shares, axis=0), max(used.people for used in undefended), 0, 1)
