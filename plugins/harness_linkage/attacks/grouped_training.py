"""What the paper's classifiers learn from, and how one of their settings is chosen by cross-validation."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from harness_linkage.attacks.grouped_rows import Integers

Floats = NDArray[np.float64]

_FOLDS = 3


class Classifiers(Protocol):
    def evidence(self, rows: NDArray[Any], group: int) -> NDArray[np.floating]:
        """Rows by the group's people, on a scale like that of log-likelihoods, so that days add up."""


class Training(NamedTuple):
    """Rows in order of group, and then of person."""

    rows: NDArray[Any]
    groups: Integers  # from 0
    classes: Integers  # people, from 0 in each group
    days: Integers  # from 0 for each person

    def select(self, chosen: NDArray[np.bool_] | slice) -> Training:
        return Training(*(column[chosen] for column in self))

    def by_group(self) -> Iterator[Training]:
        starts = np.flatnonzero(np.diff(self.groups, prepend=-1)).tolist()
        return (self.select(slice(a, b)) for a, b in zip(starts, [*starts[1:], None], strict=True))


def cross_validated[Setting](
    settings: Sequence[Setting],
    train: Callable[[Training, Setting], Classifiers],
    training: Training,
    rows: int,
    rng: np.random.Generator,
) -> Setting:
    """The setting that ranks held-out days best, over all groups together; the first, if nothing tells them apart.

    A group of two people has too few days to choose for itself. About `rows` rows take part.
    """
    if len(settings) == 1:
        return settings[0]
    sample = _subsample(training, rows, rng)
    people = np.cumsum(np.diff(sample.groups, prepend=-1) | np.diff(sample.classes, prepend=-1) != 0) - 1
    has_other_days = np.bincount(people, sample.days)[people] > 0
    merits = np.zeros(len(settings))
    for fold in range(_FOLDS):
        held = has_other_days & (sample.days % _FOLDS == fold)
        for number, setting in enumerate(settings if held.any() else ()):
            classifiers = train(sample.select(~held), setting)
            merits[number] += sum(_reciprocal_ranks(classifiers, group) for group in sample.select(held).by_group())
    return settings[int(merits.argmax())]


def _reciprocal_ranks(classifiers: Classifiers, group: Training) -> float:
    """Steadier than the number of hits, which is small in a large group."""
    evidence = classifiers.evidence(group.rows, int(group.groups[0]))
    own = np.take_along_axis(evidence, group.classes[:, None], axis=1)
    return float((2 / ((evidence > own).sum(axis=1) + (evidence >= own).sum(axis=1) + 1)).sum())


def _subsample(training: Training, rows: int, rng: np.random.Generator) -> Training:
    """Random groups, of which the last may be cut to some of its people."""
    groups, parts = list(training.by_group()), []
    for number, index in enumerate(rng.permutation(len(groups))):
        group, people = groups[index], groups[index].classes[-1] + 1
        some = rng.permutation(people)[: max(2, people * rows // len(group.rows))]
        group = group.select(np.isin(group.classes, some))
        classes = np.unique(group.classes, return_inverse=True)[1]
        parts.append(group._replace(groups=np.full(len(classes), number), classes=classes))
        rows -= len(classes)
        if rows <= 0 or len(some) < people:
            break
    return Training(*map(np.concatenate, zip(*parts, strict=True)))


def on_grid(values: NDArray[np.floating]) -> Floats:
    """Rounded so that products and their sums (below 8,192) are exact, whatever order BLAS adds them in."""
    return np.asarray(np.rint(values.astype(np.float64) * 2**20) / 2**20)
