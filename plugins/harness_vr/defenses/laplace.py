"""The paper's two mechanisms (section 4.3). Its ε is spent on every value, and so adds up over a person's."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from harness import Defense, Guarantee, Sample, Trace, kit
from harness_vr.maps import HEAT_MAP, PEAK, OnGrid, Room, map_trace, of_peak
from harness_vr.poses import PAPER, PARTS, POSE, columns, positions, spans


class ForEachValue(Defense):
    citation = PAPER
    kinds = (POSE,)

    room: Room
    epsilon: Annotated[float, Field(ge=1e-6, le=1e6, title="ε", description="For each single value")] = 1.0
    delta: Annotated[float, Field(ge=0, lt=1, description="Above 0, it lessens the noise a little")] = 0.0

    def scale(self, sensitivity: float) -> float:
        return kit.laplace_scale(sensitivity, self.epsilon, self.delta)

    def over(self, values: int, *not_covered: str) -> Guarantee:
        """The noise that (ε, δ) allows also gives a slightly larger ε without any δ, which is what adds up."""
        return Guarantee(self.epsilon, "value", values / self.scale(1), self.delta, 0.0, not_covered)


class LaplaceTrajectory(ForEachValue):
    """Release positions alone, clipped to the room, with Laplace noise on every coordinate."""

    name = "laplace-trajectory"
    reimplements = True

    @classmethod
    def sample(cls) -> Sample:
        from harness_vr.samples import ROOM, pose_sample

        return pose_sample(room=ROOM)

    def convert(self, trace: Trace) -> Trace:
        positions(trace)
        kept = [column for part in PARTS for column in columns(trace, part)]
        return trace.replace(values=trace.values[:, kept], channels=[trace.channels[column] for column in kept])

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterator[Trace]:
        walls = np.array([(low, high, self.scale(high - low)) for low, high in self.room], np.float32)
        for trace in map(self.convert, traces):
            low, high, scale = np.tile(walls.T, len(trace.channels) // 3)
            yield trace.replace(values=kit.with_laplace(np.clip(trace.values, low, high), scale, rng))

    def guarantee(self, traces: Sequence[Trace]) -> Guarantee:
        values = max(len(trace.values) for trace in traces) * sum(len(columns(traces[0], part)) for part in PARTS)
        return self.over(values, "lengths", "gaps", "disclosed attributes and times")


class HeatMap(OnGrid, Defense):
    """Release a heat map of each recording, scaled so that its busiest cell is 1."""

    name = "heat-map"
    reimplements = True
    citation = PAPER
    kinds = (POSE,)
    output_kind = HEAT_MAP

    def convert(self, trace: Trace) -> Trace:
        grid = self.grid()
        return map_trace(trace, {number: of_peak(cells) for number, cells in grid.counts(trace)}, grid.units(PEAK))

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterator[Trace]:
        return map(self.convert, traces)


class LaplaceHeatMap(HeatMap, ForEachValue):
    """Release a heat map of each recording, with Laplace noise on every cell."""

    name = "laplace-heat-map"
    reimplements = True

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterator[Trace]:
        scale = self.scale(1)  # a cell lies between 0 and 1
        for trace in map(self.convert, traces):
            yield trace.replace(values=kit.with_laplace(trace.values, scale, rng))

    def guarantee(self, traces: Sequence[Trace]) -> Guarantee:
        recordings = max(len(dict(spans(trace))) for trace in traces)
        return self.over(recordings * self.resolution**2, "the number of recordings", "disclosed attributes")
