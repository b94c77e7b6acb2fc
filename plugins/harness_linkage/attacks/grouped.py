"""The procedure of Na et al.: a classifier of people for each combination of disclosed attributes.

The paper asks only for the best match within a probe's group. Here everyone gets a score: people are ranked by how well
their attributes fit, then by the group's classifier where there is one, and then by the likeness of their average day.
"""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from harness import Attack, Outline, People, Trace, kit
from harness_linkage import days
from harness_linkage.attacks.grouped_rows import Integers, Layout, Levels
from harness_linkage.attacks.grouped_training import Classifiers, Floats, Training, on_grid

_MISMATCH = 1e6  # the weight of attributes, which no evidence from activity outweighs
_LIKENESS = 10.0  # turns a cosine into something like a log-likelihood
_TIE_BREAK = 1e-4
_ANCHOR = 32.0  # ranks; a constant column, without which a cosine of daily totals would be only a sign
_PROBES_AT_ONCE = 256


class GroupedLinkage(Attack):
    citation = "Na et al. 2018, JAMA Network Open 1(8): e186040"
    kinds = days.KINDS

    minutes: Annotated[
        float | None,
        Field(
            ge=1,
            le=1440,
            description="Minutes in a bin, unless the data is coarser; by default 20, or less for short recordings",
        ),
    ] = None

    @classmethod
    def suits(cls, outline: Outline) -> bool:
        return "counts" in outline.kinds or outline.has_days

    def train(self, training: Training) -> Classifiers:
        """Classifiers for the groups, each of which has two people or more."""
        raise NotImplementedError

    def features(self, levels: Levels) -> NDArray[Any]:
        return self.ranks(levels)

    def fit(self, gallery: Sequence[Trace], people: People) -> None:
        self.matcher = kit.AttributeMatcher([trace.attributes for trace in gallery], people)
        # A defense may give someone other attributes in each replay, and so put them in several groups.
        groups: dict[object, dict[int, list[Trace]]] = {}
        for index in np.argsort(people, kind="stable"):
            group = groups.setdefault(kit.combination(gallery[index].attributes), {})
            group.setdefault(int(people[index]), []).append(gallery[index])
        shared = {key: group for key, group in groups.items() if len(group) > 1}
        self.numbers = {key: number for number, key in enumerate(shared)}
        self.members = [np.array(list(group)) for group in shared.values()]

        ordered = [*shared.values(), *(group for group in groups.values() if len(group) == 1)]
        self.layout = Layout(gallery, self.minutes)
        levels, owners, day_numbers = self.layout.gallery_rows([own for group in ordered for own in group.values()])
        places = [(number, *member) for number, group in enumerate(ordered) for member in enumerate(group)]
        group_numbers, classes, persons = np.array(places)[owners].T

        self.ranks = kit.Ranks(levels)
        ranks = self.ranks(levels)
        self.centre = ranks.mean(axis=0)
        self.profiles = self._profiles(ranks[np.argsort(persons, kind="stable")], np.bincount(persons))
        if shared:
            training = Training(self.features(levels), group_numbers, classes, day_numbers)
            self.classifiers = self.train(training.select(group_numbers < len(shared)))

    def score(self, probes: Sequence[Trace]) -> Floats:
        levels, counts = self.layout.probe_rows(probes)
        scores = self._profiles(self.ranks(levels), counts) @ self.profiles.T
        scores *= _LIKENESS

        by_group: dict[int, list[int]] = {}
        for index, probe in enumerate(probes):
            if (group := self.numbers.get(kit.combination(probe.attributes))) is not None:
                by_group.setdefault(group, []).append(index)
        rows = np.split(self.features(levels), np.cumsum(counts)[:-1])
        for group, indices in by_group.items():
            for first in range(0, len(indices), _PROBES_AT_ONCE):
                some = indices[first : first + _PROBES_AT_ONCE]
                evidence = self.classifiers.evidence(np.concatenate([rows[index] for index in some]), group)
                cells = np.ix_(np.array(some), self.members[group])
                scores[cells] = _within_group(_sums(evidence, counts[some]), scores[cells])

        mismatch = self.matcher.mismatch([probe.attributes for probe in probes])
        mismatch *= _MISMATCH
        scores -= mismatch
        return scores

    def _profiles(self, ranks: NDArray[np.uint8], counts: Integers) -> Floats:
        """The average day of each run of rows, less the cohort's, as a unit vector."""
        means = _sums(ranks, counts) / counts[:, None] - self.centre
        anchored = np.column_stack([means, np.full(len(means), _ANCHOR)])
        return on_grid(anchored / np.linalg.norm(anchored, axis=1, keepdims=True))


def _sums(rows: NDArray[Any], counts: Integers) -> Floats:
    starts = np.cumsum(counts) - counts
    sums = rows[starts].astype(np.float64)
    for day in range(1, counts.max()):  # several times quicker than reduceat on wide rows
        longer = counts > day
        sums[longer] += rows[starts[longer] + day]
    return np.asarray(sums)


def _within_group(evidence: Floats, likeness: Floats) -> Floats:
    """Log-probabilities, shifted by the best match's likeness, so that confidence compares with a lone person's."""
    evidence += _TIE_BREAK * likeness
    best = evidence.argmax(axis=1, keepdims=True)
    evidence -= np.take_along_axis(evidence, best, axis=1)
    doubt = np.log(np.exp(evidence).sum(axis=1, keepdims=True))
    return np.asarray(evidence + (np.take_along_axis(likeness, best, axis=1) - doubt))
