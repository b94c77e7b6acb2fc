"""Hiding a person's height and reach. Neither gives a guarantee, and both leave how they move."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from harness import Defense, Outline, Sample, Trace
from harness_vr.poses import HANDS, POSE, Floats, columns, is_tracked, positions, spans

_NECK = np.array([0, 0.25, 0])  # metres from the point between the shoulders to the eyes
_SHORTEST_REACH = 0.2


class Reshaping(Defense):
    kinds = (POSE,)

    @classmethod
    def sample(cls) -> Sample:
        from harness_vr.samples import pose_sample

        return pose_sample()

    def change(self, height: float, reach: float, rng: np.random.Generator) -> tuple[float, float]:
        """The height of the eyes and the reach that a session is to show instead."""
        raise NotImplementedError

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterator[Trace]:
        for trace in traces:
            positions(trace)
            values = trace.values.copy()
            for _, rows in spans(trace, "session"):
                self._reshape(trace, values[rows], rng)
            yield trace.replace(values=values)

    def _reshape(self, trace: Trace, values: Floats, rng: np.random.Generator) -> None:
        head = columns(trace, "head")
        neck = values[:, head] - _NECK
        hands = [(own, is_tracked(values[:, own])) for hand in HANDS if (own := columns(trace, hand))]
        distances = [np.linalg.norm(values[:, own] - neck, axis=1)[tracked] for own, tracked in hands]
        seen = np.concatenate([[], *distances])
        height = float(np.median(values[:, head[1]]))
        reach = max(float(np.quantile(seen, 0.95)) if len(seen) else 0, _SHORTEST_REACH)
        new_height, new_reach = self.change(height, reach, rng)
        lift = np.array([0, new_height - height, 0])
        values[:, head] += lift
        for own, tracked in hands:
            values[np.ix_(np.flatnonzero(tracked), np.array(own))] = (
                neck + lift + (values[:, own] - neck) * new_reach / reach
            )[tracked]


class NormalizeBody(Reshaping):
    """Give everyone the same height and reach, in each session."""

    name = "normalize-body"

    height: Annotated[float, Field(gt=0, description="Median height of the head, in metres")] = 1.65
    reach: Annotated[float, Field(gt=0, description="From the neck to a hand, at the 95th percentile")] = 0.65

    @classmethod
    def propose(cls, outline: Outline) -> list[dict[str, Any]]:
        return [{}]

    def change(self, height: float, reach: float, rng: np.random.Generator) -> tuple[float, float]:
        return self.height, self.reach


class OffsetBody(Reshaping):
    """Change height and reach by a random amount, drawn once for each session."""

    name = "offset-body"

    height: Annotated[float, Field(ge=0, description="The most that the head moves up or down, in metres")] = 0.2
    reach: Annotated[float, Field(ge=0, lt=1, description="The largest share by which arms grow or shrink")] = 0.2

    @classmethod
    def propose(cls, outline: Outline) -> list[dict[str, Any]]:
        return [{}]

    def change(self, height: float, reach: float, rng: np.random.Generator) -> tuple[float, float]:
        return height + rng.uniform(-self.height, self.height), reach * (1 + rng.uniform(-self.reach, self.reach))
