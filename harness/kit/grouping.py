"""Groups of similar people, for defenses that give everyone in a group the same."""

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
