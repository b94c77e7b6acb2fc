"""Growing and descending trees whose size does not depend on the number of classes.

A tree is a table with a slot for each row of its group. Growing it reorders the rows that it drew, so that each node is
a span of slots. A split is stored in the first slot of its right half, and slot 0 points to the root. A leaf is just a
span, whose slots name the classes in it.
"""

import numpy as np
from numpy.typing import NDArray

from harness.kit.compiling import F32, I64, kernel, reads, subroutine, writes
from harness.kit.forest_ranks import LEVELS, U8

I32 = NDArray[np.int32]
U64 = NDArray[np.uint64]

FIELDS = 4
# Of a slot: feature * LEVELS + the highest rank that goes left; the slots of the next splits, or 0 for leaves; a class.
# Slot 0 has the root as its LEFT, and the number of slots in use as its RIGHT.
TEST, LEFT, RIGHT, CLASS = range(FIELDS)

# With a few rows a class, Gini gains as much from cutting off one class as from halving the node, and trees grow
# thousands deep. So a split that leaves less than 1 / BALANCE of the rows on one side is a last resort.
BALANCE = 8
_FEW = 24  # rows that insertion sorts faster than counting does


@subroutine
def random_below(state: U64, limit: int) -> int:
    """Knuth's 64-bit congruential generator. Each tree has its own, so threads cannot change it."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return int(np.int64(state[0] >> np.uint64(33)) * limit >> 31)


@subroutine
def _sort(column: U8, rows: I64, keys: I64, spare: I64, tally: I64) -> None:
    """Fill `keys` with row * LEVELS + rank, in order of rank."""
    if len(rows) <= _FEW:
        for done in range(len(rows)):
            rank, place = column[rows[done]], done
            while place and keys[place - 1] & (LEVELS - 1) > rank:
                keys[place] = keys[place - 1]
                place -= 1
            keys[place] = rows[done] * LEVELS + rank
        return
    for level in range(LEVELS):
        tally[level] = 0
    for index in range(len(rows)):
        rank = column[rows[index]]
        spare[index] = rows[index] * LEVELS + rank
        tally[rank] += 1
    place = 0
    for level in range(LEVELS):
        tally[level], place = place, place + tally[level]
    for index in range(len(rows)):
        level = spare[index] & (LEVELS - 1)
        keys[tally[level]] = spare[index]
        tally[level] += 1


@subroutine
def _best_cut(
    keys: I64, classes: I64, weights: I64, totals: I64, left: I64, mass: int, squares: int
) -> tuple[float, int]:
    """The highest purity over the cuts of sorted rows, and its threshold. Lopsided cuts score below zero.

    Gini impurity is least where the sum over both sides of (squared class weights / weight) is greatest. Moving a row
    across changes one term of each side's sum.
    """
    best, threshold, count = -np.inf, 0, len(keys)
    left_mass, left_squares, right_squares = 0, 0, squares
    for index in range(count - 1):
        row, rank, following = keys[index] >> 8, keys[index] & (LEVELS - 1), keys[index + 1] & (LEVELS - 1)
        own, weight = classes[row], weights[row]
        left_squares += weight * (2 * left[own] + weight)
        right_squares -= weight * (2 * (totals[own] - left[own]) - weight)
        left[own] += weight
        left_mass += weight
        if rank != following:
            purity = left_squares / left_mass + right_squares / (mass - left_mass)
            if min(index + 1, count - index - 1) < count // BALANCE:
                purity -= mass + 1
            if purity > best:
                best, threshold = purity, (rank + following) // 2
    for key in keys:
        left[classes[key >> 8]] = 0
    return best, threshold


@kernel(reads("uint8", 2), reads("int64"), reads("int64"), reads("uint64", 2), int, int, int, writes("int32", 2))
def grow(columns: U8, classes: I64, edges: I64, seeds: U64, candidates: int, first: int, last: int, slots: I32) -> None:
    """Grow trees `first` up to `last`, counted through the groups. `seeds` is groups by trees."""
    trees, features = seeds.shape[1], len(columns)
    most = 0
    for group in range(first // trees, (last - 1) // trees + 1):
        most = max(most, edges[group + 1] - edges[group])
    work = np.zeros((6, most), np.int64)
    weights, drawn, keys, spare, totals, left = work[0], work[1], work[2], work[3], work[4], work[5]
    waiting, tally = np.zeros((most + 1, 4), np.int64), np.zeros(LEVELS, np.int64)
    pool, state = np.zeros(features, np.int64), np.zeros(1, np.uint64)

    for number in range(first, last):
        group, tree = divmod(number, trees)
        begin, size = edges[group], edges[group + 1] - edges[group]
        own, nodes = classes[begin:], slots[begin * trees + tree * size :]
        state[0] = seeds[group, tree]
        for feature in range(features):
            pool[feature] = feature
        for _ in range(size):
            weights[random_below(state, size)] += 1
        used = 0
        for row in range(size):
            drawn[used] = row
            used += weights[row] > 0

        nodes[0, RIGHT] = used
        waiting[0, 0], waiting[0, 1], waiting[0, 2], waiting[0, 3] = 0, used, 0, LEFT
        pending = 1
        while pending:
            pending -= 1
            low, high, parent, side = waiting[pending, 0], waiting[pending, 1], waiting[pending, 2], waiting[pending, 3]
            rows, mass, squares = drawn[low:high], 0, 0
            for row in rows:
                squares += weights[row] * (2 * totals[own[row]] + weights[row])
                totals[own[row]] += weights[row]
                mass += weights[row]

            best, chosen, threshold, tried = -np.inf, -1, 0, 0
            for turn in range(features if squares < mass * mass else 0):
                pick = turn + random_below(state, features - turn)
                pool[turn], pool[pick] = pool[pick], pool[turn]
                _sort(columns[pool[turn], begin:], rows, keys, spare, tally)
                purity, cut = _best_cut(keys[: len(rows)], own, weights, totals, left, mass, squares)
                if purity > best:
                    best, chosen, threshold = purity, pool[turn], cut
                tried += purity > -np.inf  # a constant feature, such as a bin at night, is no candidate
                if tried == candidates or (tried and len(rows) == 2):
                    break
            for row in rows:
                totals[own[row]] = 0
            if chosen < 0:
                nodes[parent, side] = 0
                continue

            middle = low
            for index in range(low, high):
                row = drawn[index]
                drawn[index], drawn[middle] = drawn[middle], row
                middle += columns[chosen, begin + row] <= threshold
            nodes[parent, side], nodes[middle, TEST] = middle, chosen * LEVELS + threshold
            for start, stop, branch in ((middle, high, RIGHT), (low, middle, LEFT)):
                waiting[pending, 0], waiting[pending, 1] = start, stop
                waiting[pending, 2], waiting[pending, 3] = middle, branch
                pending += 1

        for index in range(used):
            nodes[index, CLASS] = own[drawn[index]]
            weights[drawn[index]] = 0


@kernel(reads("int32", 3), reads("uint8", 2), writes("float32", 2))
def vote(trees: I32, ranks: U8, votes: F32) -> None:
    """Add each tree's vote for each row. The rows of a mixed leaf share its vote."""
    for tree in range(len(trees)):
        for row in range(len(ranks)):
            low, high, node = 0, trees[tree, 0, RIGHT], trees[tree, 0, LEFT]
            while node:
                test = trees[tree, node, TEST]
                if ranks[row, test >> 8] <= test & (LEVELS - 1):
                    high, node = node, trees[tree, node, LEFT]
                else:
                    low, node = node, trees[tree, node, RIGHT]
            for slot in range(low, high):
                votes[row, trees[tree, slot, CLASS]] += 1 / (high - low)
