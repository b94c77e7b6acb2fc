"""How well attributes are inferred: each attack's figures, and the worst case over them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from harness.cell import Outcome
from harness.metrics.identification import over_repeats
from harness.metrics.intervals import bootstrap_interval, rate_interval
from harness.resampling import person_weights
from harness.results import Inference
from harness.risk import Measured, first_unfinished


@dataclass(frozen=True)
class Inferred(Measured):
    attributes: dict[str, Inference] = field(default_factory=dict)


def measure_inference(outcomes: Sequence[Outcome], population: int) -> Inferred:
    if unfinished := first_unfinished(outcomes):
        return Inferred(unfinished.status, unfinished.note)
    attributes = {}
    for key in (key for key in outcomes[0].arrays if all(key in outcome.arrays for outcome in outcomes)):
        table = np.full((2, len(outcomes), population), np.nan)
        for repeat, outcome in enumerate(outcomes):
            table[:, repeat, outcome.arrays[key][0].astype(int)] = outcome.arrays[key][1:]
        figures, blind = (over_repeats(list(rows)) for rows in table)
        metric, name = key.split(" ", 1)
        if metric == "accuracy":
            estimate = rate_interval(figures, max(outcome.facts["sharing"] for outcome in outcomes))
        else:
            weights = person_weights(len(figures))
            draws = weights @ figures / weights.sum(axis=1)
            estimate = bootstrap_interval(draws, len(figures), float(max(figures.max(), blind.max())), 0)
        baseline = round(float(blind.mean()), 10)
        attributes[name] = Inference(metric=metric, **dict(estimate), baseline=baseline, people=len(figures))
    return Inferred("ok", attributes=attributes)


def most_revealing(attacks: Sequence[tuple[str, Inferred]]) -> dict[str, Inference]:
    """By attribute, from attacks under their labels. Nothing if one failed, since it might have been the strongest."""
    best: dict[str, Inference] = {}
    for label, inferred in () if any(one.status == "failed" for _, one in attacks) else attacks:
        for name, own in inferred.attributes.items():
            if name not in best or own.sign * own.value > own.sign * best[name].value:
                best[name] = own.model_copy(update={"attack": label})
    return best
