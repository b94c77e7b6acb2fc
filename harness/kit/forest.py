"""Random forests (Breiman 2001) for thousands of classes, or for thousands of small groups at once."""

import math

import numpy as np
from numpy.typing import ArrayLike

from harness.kit.compiling import F32, in_parallel
from harness.kit.forest_ranks import U8
from harness.kit.forest_trees import FIELDS, grow, vote

_ROWS_IN_A_JOB = 1 << 17  # summed over its trees
_VOTERS_IN_A_JOB = 256


class Forests:
    """A forest for each group of rows. `ranks` is a uint8 table, as `Ranks` gives; classes count from 0 in each group.

    `sizes` is the number of rows in each group, in order; by default there is one group. `candidates` features are
    tried at each split; by default the square root of their number.
    """

    def __init__(
        self,
        ranks: U8,
        classes: ArrayLike,
        sizes: ArrayLike | None = None,
        *,
        trees: int = 500,
        candidates: int | None = None,
        seed: int = 0,
    ) -> None:
        labels = np.ascontiguousarray(classes, np.int64)
        self.edges = np.append(0, np.cumsum(len(labels) if sizes is None else sizes, dtype=np.int64))
        if ranks.dtype != np.uint8 or ranks.ndim != 2 or not ranks.size or labels.shape != ranks.shape[:1]:
            raise ValueError("a forest needs a uint8 table of ranks, and a class for each of its rows")
        if self.edges[-1] != len(labels) or np.diff(self.edges).min() < 1:
            raise ValueError(f"the groups' sizes must be positive and add up to the {len(labels)} rows")
        self.classes = np.maximum.reduceat(labels, self.edges[:-1]) + 1
        if labels.min() < 0 or (self.classes > np.diff(self.edges)).any():
            raise ValueError("classes must be numbered from 0 within each group")
        self.trees, self.features = trees, ranks.shape[1]
        tried = math.isqrt(self.features) if candidates is None else candidates
        if trees < 1 or tried < 1:
            raise ValueError("a forest needs at least one tree and one candidate feature")

        columns = np.ascontiguousarray(ranks.T)
        seeds = np.random.default_rng(seed).integers(2**64, size=(len(self.classes), trees), dtype=np.uint64)
        self.slots = np.zeros((trees * len(labels), FIELDS), np.int32)
        in_parallel(
            lambda first, last: grow(columns, labels, self.edges, seeds, tried, first, last, self.slots),
            seeds.size,
            _ROWS_IN_A_JOB * len(self.classes) // len(labels) + 1,
        )

    def __deepcopy__(self, memo: object) -> Forests:
        return self  # it never changes, and may be large

    def votes(self, ranks: U8, group: int = 0) -> F32:
        """Rows by the group's classes: how many trees vote for each."""
        if ranks.dtype != np.uint8 or ranks.shape[1:] != (self.features,):
            raise ValueError(f"this forest needs a uint8 table of ranks with {self.features} columns")
        if not 0 <= group < len(self.classes):
            raise ValueError(f"there is no group {group} among {len(self.classes)}")
        first, last = self.trees * self.edges[group : group + 2]
        trees, rows = self.slots[first:last].reshape(self.trees, -1, FIELDS), np.ascontiguousarray(ranks)
        votes = np.zeros((len(rows), self.classes[group]), np.float32)
        in_parallel(lambda a, b: vote(trees, rows[a:b], votes[a:b]), len(rows), _VOTERS_IN_A_JOB)
        return votes
