"""Features as one-byte ranks, which trees can sort by counting."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.kit.compiling import F32, kernel, reads, writes

U8 = NDArray[np.uint8]
LEVELS = 256


class Ranks:
    """Each column's quantiles in some rows. Calling it places other rows among them, from 0 to 255."""

    def __init__(self, rows: ArrayLike) -> None:
        table = _table(rows)
        if not table.size:
            raise ValueError("ranks need at least one row and one column")
        # Halfway between neighbours, so that every gap between values has an edge while there are under 256 rows.
        above = np.arange(1, LEVELS) * len(table) // LEVELS
        ordered = np.sort(table, axis=0)
        self.edges = np.ascontiguousarray((ordered[np.maximum(above - 1, 0)] / 2 + ordered[above] / 2).T, np.float32)

    def __call__(self, rows: ArrayLike) -> U8:
        table = _table(rows)
        if table.shape[1] != len(self.edges):
            raise ValueError(f"rows need {len(self.edges)} columns, not {table.shape[1]}")
        ranks = np.empty(table.shape, np.uint8)
        _place(table, self.edges, ranks)
        return ranks


def _table(rows: ArrayLike) -> F32:
    table = np.ascontiguousarray(rows, np.float32)
    if table.ndim != 2 or not np.isfinite(table).all():
        raise ValueError("rows must be a table of finite numbers")
    return table


@kernel(reads("float32", 2), reads("float32", 2), writes("uint8", 2))
def _place(table: F32, edges: F32, ranks: U8) -> None:
    for row in range(table.shape[0]):
        for column in range(table.shape[1]):
            below, through, step = 0, 0, LEVELS // 2
            while step:
                below += step * (edges[column, below + step - 1] < table[row, column])
                through += step * (edges[column, through + step - 1] <= table[row, column])
                step //= 2
            ranks[row, column] = (below + through) // 2  # a common value, such as zero, takes the middle of its run
