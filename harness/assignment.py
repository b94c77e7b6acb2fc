"""The one-to-one assignment of probes to people with the highest sum of scores."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from harness.scores import TOP, Floats, Integers, Scores

MOST_DENSE = 2**24  # scores; a larger table is assigned from each probe's best ones
_STEPS = 2**24  # in which the sparse solver sees scores, since it may never end on fractions
_STEPS_IN_A_CLOSE_CALL = 64


def assigned(scores: Scores, probes: int, table: Floats | None) -> Scores:
    """Scores whose first rank is the assignment of the first `probes`; no other rank means anything.

    Probes with equal scores could be swapped, as could such people, so a hit counts at its mean over those swaps.
    """
    rows, columns, row_kinds, column_kinds = _from_best(scores, probes) if table is None else _from_table(table)
    row_sizes, column_sizes = np.bincount(row_kinds), np.bincount(column_kinds)
    pairs = Counter(zip(row_kinds[rows].tolist(), column_kinds[columns].tolist(), strict=True))
    of_kind = np.split(np.argsort(column_kinds, kind="stable"), np.cumsum(column_sizes)[:-1])
    candidates: dict[int, list[int]] = defaultdict(list)
    for row_kind, column_kind in pairs:
        candidates[row_kind] += of_kind[column_kind][:TOP].tolist()

    top = np.zeros((len(scores.group), min(TOP, max(map(len, candidates.values()), default=1))), np.int64)
    top_scores = np.full(top.shape, np.nan)
    tied, tied_true = np.ones_like(scores.tied), np.zeros_like(scores.tied)
    true_columns = dict(scores.truth.tolist())
    for row, (row_kind, group) in enumerate(zip(row_kinds.tolist(), scores.group.tolist(), strict=False)):
        own = candidates[row_kind][:TOP]
        top[row, : len(own)], top_scores[row, : len(own)] = own, 1
        if group in true_columns:
            true_kind = int(column_kinds[true_columns[group]])
            tied[row], tied_true[row] = row_sizes[row_kind] * column_sizes[true_kind], pairs[row_kind, true_kind]
    return replace(scores, top=top, top_scores=top_scores, above=np.zeros_like(tied), tied=tied, tied_true=tied_true)


def _from_table(table: Floats) -> tuple[Integers, Integers, Integers, Integers]:
    """The assigned rows and columns, then a number for each row and for each column that is equal for equal ones."""
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(table, maximize=True)
    # Where every probe gets someone, a shift of its scores changes nothing.
    shifted = table - table.max(axis=1, keepdims=True) if len(rows) == len(table) else table
    return rows, columns, _kinds(row.tobytes() for row in shifted + 0.0), _kinds(c.tobytes() for c in table.T + 0.0)


def _from_best(scores: Scores, probes: int) -> tuple[Integers, Integers, Integers, Integers]:
    """The same from each probe's best scores. A probe may stay unassigned, for the last score that it kept."""
    from scipy.sparse import csr_array, eye_array, hstack
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    steps = _gains(scores.top_scores[:probes])
    # Those who tie with the last score drop out together, so that equal people stay equal.
    rows, places = np.nonzero(steps)
    people = len(scores.column_people)
    graph = csr_array((steps[rows, places] + 1, (rows, scores.top[rows, places])), shape=(probes, people))
    rows, columns = min_weight_full_bipartite_matching(hstack([graph, eye_array(probes)], "csr"), maximize=True)

    def kinds(lines: csr_array) -> Integers:
        lines.sort_indices()
        spans = zip(lines.indptr, lines.indptr[1:], strict=False)
        return _kinds(lines.indices[a:b].tobytes() + lines.data[a:b].tobytes() for a, b in spans)

    return rows[columns < people], columns[columns < people], kinds(graph), kinds(graph.T.tocsr())


def _gains(top_scores: Floats) -> Floats:
    """Each score's lead over its probe's last, in whole steps.

    A few huge leads, such as those of the people who fit the attributes, are cut short, or close calls would all tie.
    """
    behind = top_scores[:, :1] - top_scores
    closest = behind.min(axis=1, where=behind > 0, initial=np.inf)
    if np.isinf(closest).all():
        return behind
    step = min(behind.max() / _STEPS, np.quantile(closest[np.isfinite(closest)], 0.1) / _STEPS_IN_A_CLOSE_CALL)
    lost = np.ceil((behind / step).clip(max=_STEPS))
    return np.asarray(lost[:, -1:] - lost)


def _kinds(contents: Iterable[bytes]) -> Integers:
    numbers: dict[bytes, int] = {}
    return np.array([numbers.setdefault(hashlib.sha256(content).digest(), len(numbers)) for content in contents])
