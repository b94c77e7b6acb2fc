"""k-same averaging, carried over from faces to windows of a signal."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from harness import Defense, NotApplicable, Trace, kit
from harness_synthesis.blocks import ACCELERATION, Floats, Integers, described, edges

_MATCHED_AT_ONCE = 600  # windows, since an assignment's time grows with the cube


class KSame(Defense):
    """Give groups of k similar people the same windows: each is the mean of one like window from every member."""

    name = "k-same"
    citation = "Newton, Sweeney and Malin 2005, Preserving Privacy by De-identifying Face Images, IEEE TKDE 17(2)"
    reimplements = True
    kinds = (ACCELERATION,)

    k: Annotated[int, Field(ge=2, description="The fewest people in a group")] = 10
    window: Annotated[float, Field(gt=0, description="Seconds in a window")] = 5

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterator[Trace]:
        if len(traces) < self.k:
            raise NotApplicable(f"a group of {self.k} needs that many people, and there are {len(traces)}")
        length = max(8, round(self.window * traces[0].rate))
        starts = [edges(trace, length / trace.rate)[0] for trace in traces]
        tables = [described(trace, own, length) for trace, own in zip(traces, starts, strict=True)]
        low, centre, high = np.quantile(np.concatenate(tables), [0.1, 0.5, 0.9], axis=0)
        tables = [np.arcsinh((table - centre) / (high - low + 1e-6)) for table in tables]
        for group in kit.similar_groups(np.array([table.mean(axis=0) for table in tables]), self.k):
            members = sorted(group, key=lambda member: (len(tables[member]), tables[member].sum()))
            partners = [_partners(tables[member], tables[members[len(members) // 2]]) for member in members]
            windows = (
                _windows(traces[m], starts[m][own], length) for m, (own, _) in zip(members, partners, strict=True)
            )
            means = _aligned_mean(windows)
            for member, (_, mean_of) in zip(members, partners, strict=True):
                yield traces[member].replace(values=_laid(means[mean_of], starts[member], traces[member]))


def _partners(table: NDArray[np.floating], typical: NDArray[np.floating]) -> tuple[Integers, Integers]:
    """A window for each of a typical member's, one to one if it can be; and for each window, whose mean it gets."""
    from scipy.optimize import linear_sum_assignment

    own, mean_of = np.zeros(len(typical), np.int64), np.zeros(len(table), np.int64)
    axis, parts = np.linalg.eigh(typical.T @ typical)[1][:, -1], min(len(table), len(typical) // _MATCHED_AT_ONCE + 1)
    for rows, columns in zip(*(np.array_split(np.argsort(t @ axis), parts) for t in (table, typical)), strict=True):
        apart = kit.squared_distances(table[rows], typical[columns])
        mean_of[rows], own[columns] = columns[apart.argmin(axis=1)], rows[apart.argmin(axis=0)]
        paired, to = linear_sum_assignment(apart)
        own[columns[to]], mean_of[rows[paired]] = rows[paired], columns[to]
    return own, mean_of


def _windows(trace: Trace, starts: Integers, length: int) -> Floats:
    return np.asarray(trace.values[np.minimum(starts[:, None] + np.arange(length), len(trace.values) - 1)], np.float64)


def _aligned_mean(members: Iterator[Floats]) -> Floats:
    """Each window is turned in time until its magnitude fits the sum's, since strides out of step would cancel.

    Wrists that point in different ways would cancel too, so magnitudes are averaged apart from directions.
    """
    total = next(members)
    sizes, count, length = np.linalg.norm(total[..., :3], axis=2), 1, total.shape[1]
    for windows in members:
        own = np.linalg.norm(windows[..., :3], axis=2)
        products = np.fft.irfft(np.fft.rfft(own) * np.fft.rfft(sizes).conj(), length)
        places = (products.argmax(axis=1)[:, None] + np.arange(length)) % length
        total += np.take_along_axis(windows, places[..., None], axis=1)
        sizes, count = sizes + np.take_along_axis(own, places, axis=1), count + 1
    total[..., :3] *= (sizes / (np.linalg.norm(total[..., :3], axis=2) + 1e-12))[..., None]
    return total / count


def _laid(windows: Floats, starts: Integers, like: Trace) -> Floats:
    """A segment's last window repeats or is cut, to fill its place."""
    owners = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(like.values)))
    return np.asarray(windows[owners, (np.arange(len(owners)) - starts[owners]) % windows.shape[1]])
