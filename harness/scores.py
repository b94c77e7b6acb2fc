"""What is kept of an attack's scores: enough for every metric, without the whole table of a large gallery."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

TOP = 100  # scores kept for each probe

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


def keep_scores(
    chunks: Iterable[Floats], probe_people: Sequence[tuple[int, ...]], column_people: Sequence[tuple[int, ...]]
) -> Scores:
    """`chunks` are consecutive rows of the table of probes by columns."""
    groups = {people: number for number, people in enumerate(sorted(set(probe_people)))}
    columns_of: dict[int, list[int]] = {}
    for column, people in enumerate(column_people):
        for person in people:
            columns_of.setdefault(person, []).append(column)
    true_columns = [sorted({column for person in people for column in columns_of.get(person, ())}) for people in groups]
    group = np.array([groups[people] for people in probe_people])

    parts, done = [], 0
    for table in chunks:
        is_true = np.zeros(table.shape, bool)
        for row, number in enumerate(group[done : done + len(table)]):
            is_true[row, true_columns[number]] = True
        done += len(table)
        best_true = np.where(is_true, table, -np.inf).max(axis=1, keepdims=True)
        tied = table == best_true
        top = np.argpartition(-table, min(TOP, table.shape[1]) - 1, axis=1)[:, :TOP]
        top = np.take_along_axis(top, np.argsort(-np.take_along_axis(table, top, 1), axis=1, kind="stable"), 1)
        counts = [mask.sum(axis=1) for mask in (table > best_true, tied, tied & is_true)]
        parts.append((top, np.take_along_axis(table, top, 1), *counts))
    top, top_scores, above, tied, tied_true = map(np.concatenate, zip(*parts, strict=True))
    return Scores(
        top=top,
        top_scores=top_scores,
        above=above,
        tied=tied,
        tied_true=tied_true,
        group=group,
        owners=_pairs(groups),
        truth=_pairs(true_columns),
        column_people=np.array([people[0] for people in column_people]),
    )


def _pairs(lists: Iterable[Sequence[int]]) -> Integers:
    return np.array([(index, item) for index, items in enumerate(lists) for item in items], np.int64).reshape(-1, 2)
