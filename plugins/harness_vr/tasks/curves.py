"""The cohort's average path, aligned by dynamic time warping (the paper's sections 4.2 and 5.3)."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from harness import Example, NotApplicable, Outline, Sample, Task, Trace
from harness_vr.poses import POSE, Floats, means_in_parts, positions, spans, usual


class AverageCurve(Task):
    """Relative squared error of the head's average path: 0 is exact, and 1 is no better than standing still."""

    name = "average-curve"
    metric = "rse"
    worst, best = 1.0, 0.0
    kinds = (POSE,)
    describes_cohort = True

    points: Annotated[int, Field(ge=2, le=5000, description="Along the curve; each recording is cut into so many")] = (
        500
    )

    @classmethod
    def propose(cls, outline: Outline) -> list[dict[str, Any]]:
        return [{}]

    @classmethod
    def sample(cls) -> Sample:
        from harness_vr.samples import pose_sample

        return pose_sample()

    def fit(self, examples: Sequence[Example]) -> None:
        """As in the paper, everything is aligned to the longest recording."""
        longest = max((own for example in examples for _, own in _paths(example.clean)), key=len)
        self.reference = means_in_parts(longest[usual(longest)], self.points)

    def tally(self, example: Example) -> Floats:
        """The clean data decides what is an outlier and how time is warped, so that only the values differ."""
        from dtaidistance import dtw_ndim

        released, curves = dict(_paths(example.released)) if example.released else {}, []
        for number, clean in _paths(example.clean):
            kept = usual(clean)
            shown = released.get(number, self.reference.mean(axis=0, keepdims=True))
            shown_kept = kept[np.arange(len(shown)) * len(clean) // len(shown)]
            pair = [means_in_parts(own, self.points) for own in (clean[kept], shown[shown_kept | ~shown_kept.any()])]
            places, own = np.array(dtw_ndim.warping_path(self.reference, pair[0], use_c=True)).T
            firsts = np.flatnonzero(np.diff(places, prepend=-1))
            curves.append(np.add.reduceat(np.array(pair)[:, own], firsts, axis=1) / np.bincount(places)[:, None])
        return np.asarray(np.mean(curves, axis=0))

    def metrics(self, mean: NDArray[np.float64]) -> Mapping[str, float]:
        before, after = mean
        if not before.var(axis=0).any():
            raise NotApplicable("the head never moves")
        return {"rse": np.square(after - before).mean() / before.var(axis=0).mean()}


def _paths(trace: Trace) -> Iterator[tuple[int, Floats]]:
    return ((number, positions(trace)[rows]) for number, rows in spans(trace))
