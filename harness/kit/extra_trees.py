"""Extremely randomised trees (Geurts, Ernst and Wehenkel 2006), whose size does not grow with the number of classes.

Rows stay sorted by class within every node, so a split is judged in one pass over the runs of each class.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.kit.compiling import F32, I64, in_parallel, kernel, reads, subroutine, writes
from harness.kit.forest_trees import I32, U64, random_below

# Of a node: its feature, its left child, which the right one follows, and its threshold. Of a leaf: minus its number of
# classes, and the first of its entries. Fractions lie among the whole numbers, so that one read brings both.
_FEATURE, _NEXT, _THRESHOLD = range(3)
_CLASS, _SHARE = range(2)  # of an entry
# Scratch rows. `_ROW`, `_VALUE` and `_BELOW` are by judged row, and the others by run.
(_ROW, _END, _BELOW), (_VALUE, _WEIGHT, _SIZE) = range(3), range(3)
_JUDGED, _LEAVES_JUDGED = 256, 32  # rows of a large node by which its candidates are compared, and the same in leaves
_ROWS_IN_A_JOB, _ROWS_IN_STEP = 1 << 12, 64

U32 = NDArray[np.uint32]  # as indices, these need no check for a sign


class ExtraTrees:
    """Classes count from 0. `candidates` features are tried at each split; by default the square root of their number.

    With `balanced`, every class weighs the same, however many rows it has.
    """

    def __init__(
        self,
        table: ArrayLike,
        classes: ArrayLike,
        *,
        trees: int = 100,
        least_leaf: int = 1,
        candidates: int | None = None,
        balanced: bool = False,
        seed: int = 0,
    ) -> None:
        rows, labels = _finite(table), np.ascontiguousarray(classes, np.int64)
        if not len(rows) or labels.shape != (len(rows),) or labels.min() < 0:
            raise ValueError("extra trees need rows, and a class number from 0 for each")
        self.features, self.classes = rows.shape[1], int(labels.max()) + 1
        tried = min(self.features, math.isqrt(self.features) if candidates is None else candidates)
        if min(trees, least_leaf, tried) < 1:
            raise ValueError("extra trees need at least one tree, one candidate feature and one row in a leaf")
        weights = (1 / np.bincount(labels).clip(1) if balanced else np.ones(self.classes)).astype(np.float32)
        order, seeds = np.argsort(labels, kind="stable"), np.random.default_rng(seed).integers(2**63, size=trees)
        self.nodes = np.zeros((trees, 2 * (len(rows) // least_leaf) + 1, 3), np.int32)
        self.entries = np.zeros((trees, len(rows), 2), np.int32)

        rows, labels = rows[order], labels[order]

        def grow(tree: int, _: int) -> None:
            state, parts = seeds[tree : tree + 1].astype(np.uint64), (one[tree] for one in self._arrays)
            _grow(rows, labels, weights, np.arange(len(rows)), tried, least_leaf, state, *parts)

        in_parallel(grow, trees, 1)

    def __deepcopy__(self, memo: object) -> ExtraTrees:
        return self  # it never changes, and may be large

    def probabilities(self, table: ArrayLike) -> F32:
        """Rows by classes: the mean over trees of the shares in the row's leaf."""
        rows = _finite(table)
        if rows.shape[1] != self.features:
            raise ValueError(f"these trees need a table with {self.features} columns, not {rows.shape[1]}")
        votes = np.zeros((len(rows), self.classes), np.float32)
        in_parallel(lambda a, b: _vote(rows[a:b], *self._arrays, votes[a:b]), len(rows), _ROWS_IN_A_JOB)
        return votes / np.float32(len(self.nodes))

    @property
    def _arrays(self) -> tuple[I32, F32, I32, F32]:
        return self.nodes, self.nodes.view(np.float32), self.entries, self.entries.view(np.float32)


def _finite(table: ArrayLike) -> F32:
    rows = np.ascontiguousarray(table, np.float32)
    if rows.ndim != 2 or not rows.shape[1] or not np.isfinite(rows).all():
        raise ValueError(f"extra trees need a finite table of rows by features, not one of shape {rows.shape}")
    return rows


@subroutine
def _best_split(
    table: F32, labels: I64, weights: F32, rows: I64, features: I64, least: int, state: U64, work: F32, marks: U32
) -> tuple[int, np.float32]:
    """The feature and threshold with the least Gini impurity among random cuts of these, or -1 if none is allowed."""
    count, runs, total = min(len(rows), work.shape[1]), 0, np.float32(0)
    for place in range(count):
        marks[_ROW, place] = rows[place * len(rows) // count] if count < len(rows) else rows[place]
    for place in range(count):
        marks[_END, runs] = place
        runs += place + 1 == count or labels[marks[_ROW, place + 1]] != labels[marks[_ROW, place]]
    for run in range(runs):
        work[_WEIGHT, run] = weights[labels[marks[_ROW, marks[_END, run]]]]
        work[_SIZE, run] = marks[_END, run] - (marks[_END, run - 1] if run else -1)
        total += work[_WEIGHT, run] * work[_SIZE, run]
    best, chosen, threshold = np.float32(-1), -1, np.float32(0)
    for k in range(len(features)):
        feature = np.uint32(features[k])
        low = high = table[marks[_ROW, 0], feature]
        for place in range(count):
            value = work[_VALUE, place] = table[marks[_ROW, place], feature]
            low, high = min(low, value), max(high, value)
        cut, left = low + (high - low) * np.float32(random_below(state, 1 << 24) / (1 << 24)), 0
        for place in range(count):
            left += work[_VALUE, place] <= cut
            marks[_BELOW, place] = left
        if not least <= left <= count - least:
            continue
        mass = squares = others = before = np.float32(0)
        for run in range(runs):
            below = np.float32(marks[_BELOW, marks[_END, run]])
            own, before = below - before, below
            inside, outside = work[_WEIGHT, run] * own, work[_WEIGHT, run] * (work[_SIZE, run] - own)
            mass, squares, others = mass + inside, squares + inside * inside, others + outside * outside
        purity = squares / mass + others / (total - mass)
        if purity > best:
            best, chosen, threshold = purity, features[k], cut
    return chosen, threshold


@kernel(
    *(reads("float32", 2), reads("int64"), reads("float32"), writes("int64"), int, int, writes("uint64")),
    *(writes("int32", 2), writes("float32", 2), writes("int32", 2), writes("float32", 2)),
)
def _grow(
    table: F32,
    labels: I64,
    weights: F32,
    rows: I64,
    tried: int,
    least: int,
    state: U64,
    nodes: I32,
    thresholds: F32,
    entries: I32,
    shares: F32,
) -> None:
    features, spare, spans = np.arange(table.shape[1]), np.empty_like(rows), np.empty((len(nodes), 3), np.int64)
    work = np.empty((3, max(_JUDGED, _LEAVES_JUDGED * least)), np.float32)
    marks = np.empty(work.shape, np.uint32)
    spans[0, 0], spans[0, 1], spans[0, 2] = 0, 0, len(rows)
    waiting, made, entered = 1, 1, 0
    while waiting:
        waiting -= 1
        node, start, stop = spans[waiting, 0], spans[waiting, 1], spans[waiting, 2]
        own, feature, threshold, drawn = rows[start:stop], -1, np.float32(0), 0
        if len(own) >= 2 * least and labels[own[0]] != labels[own[-1]]:
            while feature < 0 and drawn < len(features):  # constant features allow no cut, so others are drawn
                more = min(drawn + tried, len(features))
                for k in range(drawn, more):
                    other = k + random_below(state, len(features) - k)
                    features[k], features[other] = features[other], features[k]
                feature, threshold = _best_split(
                    table, labels, weights, own, features[drawn:more], least, state, work, marks
                )
                drawn = more
        if feature < 0:
            nodes[node, _NEXT], total = entered, 0.0
            for place in range(len(own)):
                total += weights[labels[own[place]]]
            for place in range(len(own)):
                label = labels[own[place]]
                entries[entered, _CLASS] = label
                shares[entered, _SHARE] += weights[label] / total
                entered += place + 1 == len(own) or labels[own[place + 1]] != label
            nodes[node, _FEATURE] = nodes[node, _NEXT] - entered
            continue
        kept = moved = 0
        for place in range(len(own)):
            row = own[place]
            goes_left = table[row, feature] <= threshold
            own[kept] = spare[moved] = row
            kept, moved = kept + goes_left, moved + 1 - goes_left
        for place in range(moved):
            own[kept + place] = spare[place]
        nodes[node, _FEATURE], nodes[node, _NEXT], thresholds[node, _THRESHOLD] = feature, made, threshold
        spans[waiting, 0], spans[waiting, 1], spans[waiting, 2] = made + 1, start + kept, stop
        spans[waiting + 1, 0], spans[waiting + 1, 1], spans[waiting + 1, 2] = made, start, start + kept
        waiting, made = waiting + 2, made + 2


@kernel(
    *(reads("float32", 2), reads("int32", 3), reads("float32", 3), reads("int32", 3), reads("float32", 3)),
    writes("float32", 2),
)
def _vote(table: F32, nodes: I32, thresholds: F32, entries: I32, shares: F32, votes: F32) -> None:
    """Rows go down a tree a level at a time, so that none waits for the memory that the last one asked for."""
    reached, walking = np.empty(len(table), np.uint32), np.empty(_ROWS_IN_STEP, np.uint32)
    for tree in range(len(nodes)):
        own, cuts = nodes[tree], thresholds[tree]
        for first in range(0, len(table), _ROWS_IN_STEP):
            count = min(_ROWS_IN_STEP, len(table) - first)
            for place in range(count):
                walking[place], reached[first + place] = first + place, 0
            while count and own[0, _FEATURE] >= 0:
                going, count = count, 0
                for place in range(going):
                    row = walking[count] = walking[place]
                    node = reached[row]
                    reached[row] = own[node, _NEXT] + (table[row, own[node, _FEATURE]] > cuts[node, _THRESHOLD])
                    count += own[reached[row], _FEATURE] >= 0
        for row in range(len(table)):
            first = own[reached[row], _NEXT]
            for entry in range(first, first - own[reached[row], _FEATURE]):
                votes[row, entries[tree, entry, _CLASS]] += shares[tree, entry, _SHARE]
