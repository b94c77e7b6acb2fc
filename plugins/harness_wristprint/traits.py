"""Linking across days on which people do different things.

A new activity moves everyone's signal further than people lie apart, so a classifier names whoever was most like that
activity. What can survive is a person's standing among the others: the most restless at a desk may be so on a bicycle.
"""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from harness import Attack, People, Trace
from harness_wristprint.cues import CUES, Cue, Floats, motion_of

_COHORT = 10  # probes that suffice to rank one another
_ROUNDS = 50  # of sharing the people out


class Traits(Attack):
    """Compare people's ranks within their own side in tremor, posture and other cues that outlast an activity."""

    name = "traits"
    kinds = ("acceleration",)

    cues: Annotated[list[Cue] | None, Field(min_length=1, description="Those to compare; by default all")] = None

    def fit(self, gallery: Sequence[Trace], people: People) -> None:
        self.known = {cue: _by_person(table, people) for cue, table in self._describe(gallery).items()}

    def score(self, probes: Sequence[Trace]) -> Floats:
        # A few probes say little about their side, so they are placed among the gallery instead.
        trust = min(1.0, (len(probes) - 1) / (_COHORT - 1))
        scores = []
        for cue, table in self._describe(probes).items():
            known = self.known[cue]
            shared = np.isfinite(known).any(axis=0) & np.isfinite(table).any(axis=0)
            known, table = known[:, shared], table[:, shared]
            standing = trust * normal_scores(table, table) + (1 - trust) * normal_scores(table, known)
            scores.append(evidence(standing, normal_scores(known, known), CUES[cue][1]))
        return shared_out(np.sum(scores, axis=0))

    def _describe(self, traces: Sequence[Trace]) -> dict[Cue, Floats]:
        cues = [cue for cue in CUES if cue in (self.cues or CUES)]
        rows = [[CUES[cue][0](motion) for cue in cues] for motion in map(motion_of, traces)]
        return {cue: np.array(table) for cue, table in zip(cues, zip(*rows, strict=True), strict=True)}


def normal_scores(table: Floats, cohort: Floats) -> Floats:
    """Each value's rank in the cohort's column, as a standard normal deviate. Ties share a rank, and NaN is 0."""
    from scipy.special import ndtri

    scores = np.zeros(table.shape)
    for column, (values, others) in enumerate(zip(table.T, cohort.T, strict=True)):
        others = np.sort(others[np.isfinite(others)])
        ranks = (others.searchsorted(values, "left") + others.searchsorted(values, "right")) / 2
        scores[:, column] = ndtri(ranks.clip(0.5, len(others) - 0.5) / len(others))
    return np.where(np.isfinite(table), scores, 0)


def evidence(probes: Floats, known: Floats, rho: float) -> Floats:
    """The log likelihood ratio of one person against two, if each column correlates by `rho` between the sides."""
    squares = (probes**2).sum(axis=1)[:, None] + (known**2).sum(axis=1)
    ratio = (rho * np.einsum("pf,kf->pk", probes, known) - rho**2 / 2 * squares) / (1 - rho**2)
    return np.asarray(ratio / _redundancy(known))


def shared_out(scores: Floats) -> Floats:
    """Lower the people whom more probes claim than their share, by Sinkhorn's iteration. One probe changes nothing."""
    from scipy.special import logsumexp

    probes, people = scores.shape
    share, price = -(-probes // people), np.zeros(people)
    for _ in range(_ROUNDS):
        beliefs = scores - price - logsumexp(scores - price, axis=1, keepdims=True)
        price = np.maximum(0, price + logsumexp(beliefs, axis=0) - np.log(share))
    return np.asarray(scores - price)


def _redundancy(scores: Floats) -> float:
    """How many columns say the same thing: the sum of a column's squared correlations, less those due to chance."""
    varied = scores[:, scores.std(axis=0) > 0]
    if not varied.size:
        return 1.0
    people, columns = varied.shape
    varied = (varied - varied.mean(axis=0)) / varied.std(axis=0)
    correlations = np.einsum("pa,pb->ab", varied, varied) / people
    return max(1.0, float((correlations**2).sum()) / columns - (columns - 1) / people)


def _by_person(table: Floats, people: People) -> Floats:
    """The mean of each person's traces, over those that show the value."""
    sums, counts = np.zeros((2, people.max() + 1, table.shape[1]))
    np.add.at(sums, people, np.nan_to_num(table))
    np.add.at(counts, people, np.isfinite(table))
    return np.asarray(sums / np.where(counts, counts, np.nan))
