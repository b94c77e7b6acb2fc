"""What is kept of an attack's scores: enough for every metric, without the whole table of a large gallery."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

TOP = 100  # scores of each probe that a large assignment chooses from, and the most ties kept
_KEPT = 10

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Scores:
    """Probes with the same contributors form a group. A column is true for a group if they share a person."""

    top: Integers  # (probes, k) columns, best first
    top_scores: Floats
    above: Integers  # columns that score higher than the probe's best true one
    tied: Integers  # columns that score the same as it, itself included
    tied_true: Integers  # how many of those are true; 0 if the probe is of nobody in the gallery
    group: Integers  # of each probe
    owners: Integers  # rows of (group, person)
    truth: Integers  # rows of (group, column)
    column_people: Integers  # the first person in each column; ascending

    def trimmed(self) -> Scores:
        """With fewer of each probe's best scores, but all that tie for the first place."""
        width = max(_KEPT, (self.top_scores == self.top_scores[:, :1]).sum(axis=1).max())
        return replace(self, top=self.top[:, :width].copy(), top_scores=self.top_scores[:, :width].copy())


class ScoreKeeper:
    """Takes consecutive rows of the table of probes by columns."""

    def __init__(self, probe_people: Sequence[tuple[int, ...]], column_people: Sequence[tuple[int, ...]]) -> None:
        self.groups = {people: number for number, people in enumerate(sorted(set(probe_people)))}
        columns_of: dict[int, list[int]] = {}
        for column, people in enumerate(column_people):
            for person in people:
                columns_of.setdefault(person, []).append(column)
        self.true_columns = [
            sorted({column for person in people for column in columns_of.get(person, ())}) for people in self.groups
        ]
        self.group = np.array([self.groups[people] for people in probe_people])
        self.column_people = np.array([people[0] for people in column_people])
        self.parts: list[tuple[NDArray[Any], ...]] = []
        self.done = 0

    def add(self, table: Floats) -> None:
        rows, columns = _pairs(self.true_columns[number] for number in self.group[self.done :][: len(table)]).T
        self.done += len(table)
        best_true = np.full(len(table), -np.inf)
        np.maximum.at(best_true, rows, table[rows, columns])
        above, tied = (np.count_nonzero(mask(table, best_true[:, None]), axis=1) for mask in (np.greater, np.equal))
        tied_true = np.bincount(rows[table[rows, columns] == best_true[rows]], minlength=len(table))
        top = np.argpartition(table, -min(TOP, table.shape[1]), axis=1)[:, -TOP:]
        top = np.take_along_axis(top, np.argsort(-np.take_along_axis(table, top, 1), axis=1, kind="stable"), 1)
        self.parts.append((top, np.take_along_axis(table, top, 1), above, tied, tied_true))

    def scores(self) -> Scores:
        top, top_scores, above, tied, tied_true = map(np.concatenate, zip(*self.parts, strict=True))
        owners, truth = _pairs(self.groups), _pairs(self.true_columns)
        return Scores(top, top_scores, above, tied, tied_true, self.group, owners, truth, self.column_people)


def _pairs(lists: Iterable[Sequence[int]]) -> Integers:
    return np.array([(index, item) for index, items in enumerate(lists) for item in items], np.int64).reshape(-1, 2)
