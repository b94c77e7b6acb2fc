"""Groups of similar rows: of a least size, for defenses that give a group the same; or of any, as clusters."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def similar_groups(table: ArrayLike, size: int) -> list[NDArray[np.int64]]:
    """Row numbers in as many groups of at least `size` as there is room for, or in one if there are fewer rows.

    Rows are halved along their main axis until the parts are small enough, so the time grows as n log n.
    """
    rows = np.asarray(table, np.float64)

    def divided(members: NDArray[np.int64], groups: int) -> list[NDArray[np.int64]]:
        if groups < 2:
            return [members]
        own = rows[members] - rows[members].mean(axis=0)
        axis = np.linalg.svd(own, full_matrices=False)[2][0]
        places = own @ axis
        # The longer tail comes first, whichever sign the axis has, and so is set apart where groups are odd.
        ordered = members[np.argsort(-places * np.sign((places**3).sum().round(12) or axis.sum() or 1), kind="stable")]
        cut = len(members) * (groups // 2) // groups
        return divided(ordered[:cut], groups // 2) + divided(ordered[cut:], groups - groups // 2)

    return divided(np.arange(len(rows)), len(rows) // size)


def k_means(table: ArrayLike, count: int, seed: int, rounds: int = 10) -> NDArray[np.floating]:
    """The centres of at most `count` clusters: fewer if the rows are not distinct enough. `nearest` assigns rows."""
    rows, rng = np.asarray(table), np.random.default_rng(seed)
    centres, gaps = [rows[rng.integers(len(rows))]], np.full(len(rows), np.inf)
    while len(centres) < count and (gaps := np.minimum(gaps, np.square(rows - centres[-1]).sum(axis=1))).any():
        centres.append(rows[rng.choice(len(rows), p=gaps / gaps.sum())])
    found, clusters = np.array(centres), np.empty(0, np.int64)
    for _ in range(rounds):
        if np.array_equal(clusters, clusters := nearest(rows, found)):
            break
        inside = clusters == np.arange(len(found))[:, None]
        inside = inside[inside.any(axis=1)].astype(rows.dtype)
        found = inside @ rows / inside.sum(axis=1, keepdims=True)
    return found


def squared_distances(rows: NDArray[np.floating], others: NDArray[np.floating]) -> NDArray[np.floating]:
    """Rows by others, from one matrix product. Rounding grows with the rows' distance from zero."""
    apart = rows @ (-2 * others.T)
    apart += np.square(rows).sum(axis=1)[:, None]
    apart += np.square(others).sum(axis=1)
    return np.asarray(apart)


def nearest(table: NDArray[np.floating], centres: NDArray[np.floating]) -> NDArray[np.int64]:
    return np.asarray((np.square(centres).sum(axis=1) - table @ (2 * centres.T)).argmin(axis=1))
