"""The paper's first step of preparation (section 4.2), to put before a defense in a chain."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from harness import Defense, Sample, Segment, Trace
from harness_vr.poses import POSE, positions, spans, usual


class DropOutliers(Defense):
    """Leave out the samples in which the head is far from its recording's mean, on any axis."""

    name = "drop-outliers"
    kinds = (POSE,)

    deviations: Annotated[float, Field(ge=2, description="Standard deviations")] = 3.0

    @classmethod
    def sample(cls) -> Sample:
        from harness_vr.samples import pose_sample

        return pose_sample()

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterator[Trace]:
        for trace in traces:
            kept = np.concatenate([usual(positions(trace)[rows], self.deviations) for _, rows in spans(trace)])
            yield trace.select(run for segment in trace.segments for run in _runs(segment, kept, trace.rate))


def _runs(segment: Segment, kept: np.ndarray, rate: float) -> Iterator[Segment]:
    end = None
    edges = np.flatnonzero(np.diff(kept[segment.start : segment.stop], prepend=False, append=False))
    for start, stop in edges.reshape(-1, 2).tolist():
        clock = None if segment.time_of_day is None else segment.time_of_day + start / rate
        gap = segment.gap if end is None else (start - end) / rate
        yield segment._replace(start=segment.start + start, stop=segment.start + stop, gap=gap, time_of_day=clock)
        end = stop
