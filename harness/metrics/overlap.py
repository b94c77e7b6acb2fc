"""Partial overlap: the attacker names its best match or answers "no match", and either answer can be right."""

from collections.abc import Sequence

import numpy as np

from harness.metrics.identification import by_person, hits, over_repeats, together
from harness.metrics.intervals import rate_interval
from harness.metrics.open_set import Trial, weighted_probes
from harness.results import Estimate
from harness.scores import Floats

FOLDS = 10


def overlap(trials: Sequence[Trial], chance: float, population: int) -> dict[str, tuple[Estimate, int, float | None]]:
    """Each figure with its number of people, and chance."""
    matched, accepted, priors = [], [], []
    for trial in trials:
        named, absent = _named(trial), trial.strangers(trial.absent)
        matched.append(by_person(trial.scores, trial.members, named * hits(trial.scores, 1), population))
        accepted.append(by_person(trial.scores, absent, named, population))
        priors.append(len(set(trial.members[:, 1])) / len({*trial.members[:, 1], *absent[:, 1]}))
    sharing = max(together(trial.members) for trial in trials)
    tmr, far = over_repeats(matched), over_repeats(accepted)
    right = over_repeats(
        [np.where(np.isnan(one), 1 - other, one) for one, other in zip(matched, accepted, strict=True)]
    )
    return {
        "tmr": (rate_interval(tmr, sharing), len(tmr), round(float(far.mean()) * chance, 10)),
        "far": (rate_interval(far, sharing), len(far), None),
        "open_set_risk": (rate_interval(right, sharing), len(right), round(1 - float(np.mean(priors)), 10)),
    }


def best_threshold(scores: Floats, gains: Floats) -> float:
    """The threshold above which naming someone gains most, halfway between two scores."""
    levels, level = np.unique(-scores, return_inverse=True)
    named = int(np.argmax(np.cumsum(np.append(0, np.bincount(level, gains))).round(9)))
    return np.inf if named == 0 else -np.inf if named == len(levels) else -float(levels[named - 1 : named + 1].mean())


def _named(trial: Trial) -> Floats:
    """1 for each probe above its threshold, which is the one that gives other people the most right answers."""
    present, _, present_weights = weighted_probes(trial.scores, trial.members)
    absent, _, absent_weights = weighted_probes(trial.scores, trial.strangers(trial.absent))
    probes = np.concatenate([present, absent])
    gains = np.concatenate([present_weights * hits(trial.scores, 1)[present], -absent_weights])
    folds = np.zeros(trial.scores.group.max() + 1, np.int64)
    for own in (np.unique(trial.scores.group[one]) for one in (present, absent)):
        folds[own] = np.arange(len(own)) % FOLDS
    fold = folds[trial.scores.group]
    thresholds = [best_threshold(trial.best[probes][fold[probes] != f], gains[fold[probes] != f]) for f in range(FOLDS)]
    return np.asarray(trial.best > np.array(thresholds)[fold], dtype=np.float64)
