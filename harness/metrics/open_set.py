"""The open set: the attacker names its best match only where that score is above a threshold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harness.metrics.identification import by_person, hits, members, over_repeats, together
from harness.metrics.intervals import bootstrap_interval, estimate, rate_interval
from harness.resampling import person_weights
from harness.results import Estimate
from harness.scores import Floats, Integers, Scores

FAR_GRID = np.array([0, 0.001, 0.002, 0.005, *np.arange(1, 101) / 100])


@dataclass(frozen=True)
class Trial:
    """One repeat, with the people outside its gallery."""

    scores: Scores
    absent: Sequence[int]
    validation: Sequence[int]
    other_dataset: Sequence[int] = ()

    @property
    def members(self) -> Integers:
        return members(self.scores, [*self.absent, *self.validation, *self.other_dataset])

    @property
    def best(self) -> Floats:
        return self.scores.top_scores[:, 0]

    def strangers(self, people: Sequence[int]) -> Integers:
        """The rows of `scores.owners` for those people's probes that hold nobody from the gallery."""
        owners = self.scores.owners
        return owners[np.isin(owners[:, 1], people) & ~np.isin(owners[:, 0], self.scores.truth[:, 0])]

    @property
    def is_open(self) -> bool:
        return bool(len(self.strangers(self.absent)) and len(self.strangers(self.validation)))


@dataclass(frozen=True)
class OpenSet:
    figures: dict[str, tuple[Estimate, int, float | None]]  # with the number of people, and chance
    tmr_by_far: list[float]  # at FAR_GRID


def open_set(trials: Sequence[Trial], target_far: float, prior: float, chance: float, population: int) -> OpenSet:
    matched, accepted, accepted_others, curves = [], [], [], []
    for trial in trials:
        curves.append(_resampled(trial, target_far, population))
        named = trial.best > curves[-1][0, 0]
        matched.append(by_person(trial.scores, trial.members, named * hits(trial.scores, 1), population))
        accepted.append(by_person(trial.scores, trial.strangers(trial.absent), named.astype(float), population))
        accepted_others.append(
            by_person(trial.scores, trial.strangers(trial.other_dataset), named.astype(float), population)
        )
    mean, sharing = np.mean(curves, axis=0), max(together(trial.members) for trial in trials)
    tmr, far = _rate(over_repeats(matched), mean[:, 1], sharing), _rate(over_repeats(accepted), mean[:, 2], sharing)
    present, absent = len(over_repeats(matched)), len(over_repeats(accepted))
    everyone = len(over_repeats(matched + accepted))
    risk = prior * tmr.value + (1 - prior) * (1 - far.value)
    below = math.hypot(prior * (tmr.value - tmr.low), (1 - prior) * (far.high - far.value))
    above = math.hypot(prior * (tmr.high - tmr.value), (1 - prior) * (far.value - far.low))
    figures = {
        "tmr": (tmr, present, far.value * chance),
        "far": (far, absent, None),
        "open_set_risk": (estimate(risk, risk - below, risk + above), everyone, 1 - prior),  # always saying "absent"
        "eer": (bootstrap_interval(mean[:, 3], min(present, absent), 1, 0), everyone, 1 / (1 + chance)),
        "auc": (bootstrap_interval(mean[:, 4], min(present, absent), 0, 1), everyone, chance / 2),
    }
    if any(len(trial.strangers(trial.other_dataset)) for trial in trials):
        others = over_repeats(accepted_others)
        figures["far_strangers"] = rate_interval(others, sharing), len(others), None
    return OpenSet(figures, mean[0, 5:].round(10).tolist())


def threshold(scores: Floats, weights: Floats, target_far: float, people: int) -> float:
    """The lowest score that at most `target_far` of the validation people's probes exceed.

    Too few people cannot show so rare a score, and a normal prediction bound reaches beyond them.
    """
    from scipy.special import stdtrit

    order = np.argsort(-scores, kind="stable")
    too_many = np.cumsum(weights[order]) / weights.sum() > target_far + 1e-12
    seen = float(scores[order][np.argmax(too_many)])
    if people < 3 or target_far * people >= 1:
        return seen
    mean = np.average(scores, weights=weights)
    variance = np.average((scores - mean) ** 2, weights=weights) * (people + 1) / (people - 1)
    return max(seen, float(mean + stdtrit(people - 1, 1 - target_far) * math.sqrt(variance)))


def _resampled(trial: Trial, target_far: float, population: int) -> Floats:
    """A row for each resampling of people: the threshold, TMR, FAR, equal error rate, area, and TMR at FAR_GRID."""
    levels, level = np.unique(-trial.best, return_inverse=True)
    roles = (trial.members, trial.strangers(trial.absent), trial.strangers(trial.validation))
    groups = [weighted_probes(trial.scores, owners) for owners in roles]
    present, absent, validation = (probes for probes, _, _ in groups)
    right = hits(trial.scores, 1)[present]

    def rising(probes: Integers, weights: Floats, credit: Floats | float) -> Floats:
        return np.cumsum(np.bincount(level[probes] + 1, weights * credit / weights.sum(), len(levels) + 1))

    rows = []
    for draw in person_weights(population):
        weights = [own * draw[people] for _, people, own in groups]
        tmr, far = rising(present, weights[0], right), rising(absent, weights[1], 1.0)
        lowest = threshold(trial.best[validation], weights[2], target_far, len(set(groups[2][1])))
        passed = np.searchsorted(levels, -lowest)
        eer = np.interp(1, far + tmr, far)  # where FAR = 1 - TMR
        rows.append(
            [lowest, tmr[passed], far[passed], eer, np.trapezoid(tmr, far), *np.interp(FAR_GRID + 1e-12, far, tmr)]
        )
    return np.array(rows)


def _rate(rates: Floats, draws: Floats, sharing: float) -> Estimate:
    """Wide enough both for the few people tested and for the few who set the threshold."""
    fixed = rate_interval(rates, sharing)
    low, high = fixed.value + np.quantile(draws[1:], [0.025, 0.975]) - draws[0]
    return estimate(fixed.value, max(0, min(fixed.low, low)), min(1, max(fixed.high, high)))


def weighted_probes(scores: Scores, owners: Integers) -> tuple[Integers, Integers, Floats]:
    """Every (probe, person) of these owners, with weights that sum to one for each person."""
    order = np.argsort(scores.group, kind="stable")
    of_group = np.split(order, np.cumsum(np.bincount(scores.group))[:-1])
    probes = np.concatenate([of_group[group] for group in owners[:, 0]])
    people = np.repeat(owners[:, 1], [len(of_group[group]) for group in owners[:, 0]])
    return probes, people, 1 / np.bincount(people)[people]
