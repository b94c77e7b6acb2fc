"""Counting points in the cells of a square map."""

from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from harness.kit.compiling import F32, F64, in_parallel, kernel, reads, writes

_BLOCK = 512
_GRAIN = 1 << 20


def count_cells(across: ArrayLike, up: ArrayLike, bounds: ArrayLike, side: int) -> F64:
    """Counts of shape (side, side), a row for each step `up`. `bounds` is (low, high) of `across`, and then of `up`.

    A cell holds its upper edge. Points on the lowest edge or beyond the bounds count in the nearest cell.
    """
    xs, ys = (np.ascontiguousarray(axis, np.float32) for axis in (across, up))
    (left, right), (bottom, top) = np.asarray(bounds, np.float64).tolist()
    if xs.ndim != 1 or xs.shape != ys.shape:
        raise ValueError(f"a map needs two coordinates for each point, not shapes {xs.shape} and {ys.shape}")
    if not (0 < right - left < np.inf and 0 < top - bottom < np.inf and 1 <= side <= 10_000):
        raise ValueError(f"a map needs rising bounds and 1 to 10,000 cells a side, not {bounds!r} and {side}")
    grain = max(_GRAIN, 16 * side * side)  # so that the parts' counts stay smaller than the points

    def count(first: int, last: int) -> np.ndarray:
        counts = np.zeros(side * side + 1, np.uint32)
        _count(xs[first:last], ys[first:last], left, right - left, bottom, top - bottom, side, counts)
        return counts

    parts = in_parallel(count, len(xs), grain) if len(xs) > grain else [count(0, len(xs))]
    total = reduce(np.add, parts[1:], parts[0].astype(np.float64))
    if total[-1]:
        raise ValueError("a point on a map may not be NaN")
    return total[:-1].reshape(side, side)


@kernel(reads("float32"), reads("float32"), float, float, float, float, int, writes("uint32"))
def _count(
    across: F32, up: F32, left: float, width: float, bottom: float, height: float, side: int, counts: np.ndarray
) -> None:
    cells, last, wide, high = np.empty(_BLOCK, np.int32), float(side), side / width, side / height
    for first in range(0, len(across), _BLOCK):
        xs, ys = across[first : first + _BLOCK], up[first : first + _BLOCK]
        for point in range(len(xs)):  # apart from the counting, so that it runs on vectors
            column, row = np.ceil((xs[point] - left) * wide), np.ceil((ys[point] - bottom) * high)
            cell = (min(max(row, 1.0), last) - 1) * last + min(max(column, 1.0), last) - 1
            cells[point] = np.int32(cell if (column == column) & (row == row) else last * last)
        for point in range(len(xs)):
            counts[np.uint32(cells[point])] += 1
