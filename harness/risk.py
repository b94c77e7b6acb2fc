"""One defense's risk under one setting: each attack's figures, and the worst case over them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from harness.aids import AIDS
from harness.cell import Outcome
from harness.embedding import cohort_sizes
from harness.metrics.identification import by_person, guesses, hits, hits_among, over_repeats, shuffled_risks, together
from harness.metrics.intervals import estimate, rate_interval
from harness.metrics.open_set import Trial, open_set
from harness.metrics.overlap import overlap
from harness.protocol import Protocol
from harness.results import Estimate, Mark, Status
from harness.scores import Floats, Integers, Scores


@dataclass(frozen=True)
class Measured:
    """One attack or task over all repeats. Each figure comes with its number of people, and chance."""

    status: Status
    note: str = ""
    figures: dict[str, tuple[Estimate, int, float | None]] = field(default_factory=dict)


@dataclass(frozen=True)
class Attacked(Measured):
    rates: Floats = field(default_factory=lambda: np.empty(0))  # rank-1 by person
    people: Integers = field(default_factory=lambda: np.empty(0, np.int64))  # whose they are
    sharing: float = 1
    shuffled: Floats = field(default_factory=lambda: np.empty(0))
    tmr_by_far: list[float] = field(default_factory=list)
    facts: Sequence[dict[str, Any]] = ()
    by_cohort: dict[int, Floats] = field(default_factory=dict)  # rank-1 by person, in smaller galleries
    aided: Mapping[str, Attacked] = field(default_factory=dict)  # the same attack with each of `AIDS` that applies


@dataclass(frozen=True)
class Risk:
    estimate: Estimate
    strongest: str
    attacked: Attacked  # the strongest
    shuffled: Floats  # the same worst case under each permutation of identities
    p_value: float

    @property
    def people(self) -> int:
        return len(self.attacked.rates)

    @property
    def chance(self) -> float:
        return self.attacked.figures["rank1"][2] or 0.0


def first_unfinished(outcomes: Sequence[Outcome]) -> Outcome | None:
    """A figure is over all repeats or none: leaving out the ones that went wrong would bias it."""
    unfinished = [outcome for outcome in outcomes if outcome.status != "ok"]
    return min(unfinished, key=lambda outcome: outcome.status != "failed", default=None)


def measure_attack(outcomes: Sequence[Outcome], protocol: Protocol, population: int) -> Attacked:
    if unfinished := first_unfinished(outcomes):
        return Attacked(unfinished.status, unfinished.note)
    aids = [aid for aid in AIDS if aid and all(f"top{aid}" in outcome.arrays for outcome in outcomes)]
    aided = {aid: _measure(outcomes, aid, protocol, population) for aid in aids}
    return replace(_measure(outcomes, "", protocol, population), aided=aided)


def _measure(outcomes: Sequence[Outcome], aid: str, protocol: Protocol, population: int) -> Attacked:
    trials = [
        Trial(
            Scores(*(outcome.arrays[f"{part.name}{aid}"] for part in fields(Scores))),
            *(outcome.facts[role] for role in ("absent", "validation", "strangers")),
        )
        for outcome in outcomes
    ]

    def per_person(figure: Any, rank: int) -> Floats:
        return over_repeats([by_person(t.scores, t.members, figure(t.scores, rank), population) for t in trials])

    ranked = not aid.endswith("_assignment")  # an assignment has no runner-up and no confidence
    sharing = max(together(trial.members) for trial in trials)
    rates = {rank: per_person(hits, rank) for rank in ((1, 5) if ranked else (1,))}
    chance = {rank: round(float(per_person(guesses, rank).mean()), 10) for rank in rates}
    figures: dict[str, tuple[Estimate, int, float | None]] = {
        f"rank{rank}": (rate_interval(own, sharing), len(own), chance[rank]) for rank, own in rates.items()
    }
    tmr_by_far = []
    if ranked and all(trial.is_open for trial in trials):
        opened = open_set(trials, protocol.target_far, protocol.present_prior, chance[1], population)
        figures |= opened.figures
        tmr_by_far = opened.tmr_by_far
    if ranked and protocol.overlap < 1 and all(len(trial.strangers(trial.absent)) for trial in trials):
        figures |= overlap(trials, chance[1], population)
    one_each = ranked and all(np.bincount(trial.scores.truth[:, 0]).max() == 1 for trial in trials)
    columns = min(len(trial.scores.column_people) for trial in trials)
    by_cohort = {size: per_person(hits_among, size) for size in cohort_sizes(columns) if one_each and size <= columns}
    shuffled = shuffled_risks([(trial.scores, trial.members) for trial in trials], population)
    people, facts = np.unique(np.concatenate([t.members[:, 1] for t in trials])), [one.facts for one in outcomes]
    return Attacked("ok", "", figures, rates[1], people, sharing, shuffled, tmr_by_far, facts, by_cohort)


def with_aids(attacks: Mapping[str, Attacked]) -> dict[str, Attacked]:
    """Each attack alone and with each aid, under its label. The plainest come first, and so win ties."""
    return {
        label + words: attacked.aided[aid] if aid else attacked
        for aid, words in AIDS.items()
        for label, attacked in attacks.items()
        if not aid or aid in attacked.aided
    }


def worst_case(attacks: Mapping[str, Attacked], *, aided: bool = True) -> Risk | None:
    """None if any attack failed, since it might have been the strongest, or if none applies."""
    scored = {label: one for label, one in (with_aids(attacks) if aided else attacks).items() if one.status == "ok"}
    if not scored or any(attacked.status == "failed" for attacked in attacks.values()):
        return None
    strongest = max(scored, key=lambda label: scored[label].figures["rank1"][0].value)
    risk = worst_of([(attacked.rates, attacked.sharing) for attacked in scored.values()])
    by_luck = np.array([attacked.shuffled for attacked in scored.values()]).max(axis=0)
    p_value = (1 + np.count_nonzero(by_luck >= risk.value - 1e-9)) / (1 + len(by_luck))
    return Risk(risk, strongest, scored[strongest], by_luck, float(p_value))


def risk_by_luck(risks: Iterable[Risk]) -> float:
    """The mean of the worst of these, where identities are permuted."""
    return round(float(np.max([risk.shuffled for risk in risks], axis=0).mean()), 10)


def mark_of(x: float | str, risk: Risk | None) -> Mark:
    return Mark(x=x, **dict(risk.estimate), n=risk.people, chance=risk.chance) if risk else Mark(x=x)


def worst_of(attacks: Sequence[tuple[Floats, float]]) -> Estimate:
    """The highest rate, given each attack's rates by person and how many people share a record."""
    distinct = len({rates.round(10).tobytes() for rates, _ in attacks})
    intervals = [rate_interval(rates, sharing, distinct) for rates, sharing in attacks]
    return estimate(*(max(getattr(one, end) for one in intervals) for end in ("value", "low", "high")))
