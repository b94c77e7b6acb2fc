"""One defense's utility: each task's figures, and the share of the undefended utility that it keeps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from harness.cell import Outcome
from harness.metrics.intervals import bootstrap_interval
from harness.plugin import Task
from harness.results import Estimate
from harness.risk import Measured, first_unfinished
from harness.scores import Floats

_LOST = 0.5  # of the undefended score


@dataclass(frozen=True)
class Used(Measured):
    gain: Floats = field(default_factory=lambda: np.empty(0))  # the main metric from worst (0) to best (1), resampled
    gain_without_groups: Floats = field(default_factory=lambda: np.empty(0))  # each of `groups_of` left out in turn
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
    partial = [outcome.arrays["without_groups"] for outcome in outcomes]
    without = np.mean(partial, axis=0) if len({len(own) for own in partial}) == 1 else np.empty(0)
    return Used(
        "ok",
        figures={
            name: (bootstrap_interval(own, people, task.worst, task.best), people, chances.get(name))
            for name, own in draws.items()
        },
        gain=(draws[task.metric] - task.worst) / (task.best - task.worst),
        gain_without_groups=(without - task.worst) / (task.best - task.worst),
        people=people,
        flags=outcomes[0].facts.get("flags", ()),
        pictures=[
            ["".join(f"{shade:x}" for shade in row) for row in one] for one in outcomes[0].arrays.get("pictures", ())
        ],
    )


def utility_kept(defended: Sequence[Used], undefended: Sequence[Used]) -> Estimate | None:
    """The mean over tasks, each from 0 to 1. A task that the release can no longer serve counts as 0."""
    shares = _shares(defended, undefended, lambda used: used.gain)
    return bootstrap_interval(shares, max(used.people for used in undefended), 0, 1) if len(shares) else None


def is_lost(defended: Used, undefended: Used) -> bool:
    shares = _shares([defended], [undefended], lambda used: used.gain)
    return bool(len(shares) and shares[0] < _LOST)


def utility_without_groups(defended: Sequence[Used], undefended: Sequence[Used]) -> list[float]:
    return [round(float(share), 4) for share in _shares(defended, undefended, lambda used: used.gain_without_groups)]


def _shares(defended: Sequence[Used], undefended: Sequence[Used], gain: Callable[[Used], Floats]) -> Floats:
    pairs = [
        (gain(own) if own.status == "ok" else np.zeros_like(gain(clean)), gain(clean))
        for own, clean in zip(defended, undefended, strict=True)
        if clean.status == "ok" and clean.gain[0] > 0
    ]
    failed = any(used.status == "failed" for used in (*defended, *undefended))
    if failed or len({len(gains) for pair in pairs for gains in pair}) != 1:
        return np.empty(0)
    return np.asarray(np.mean([np.clip(own / np.maximum(clean, 1e-9), 0, 1) for own, clean in pairs], axis=0))
