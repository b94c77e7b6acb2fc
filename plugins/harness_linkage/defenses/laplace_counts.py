"""Differential privacy for days of counts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from harness import Defense, Guarantee, Sample, Segment, Trace, kit
from harness_linkage.days import DAY, is_intensity
from harness_linkage.defenses.timeline import day_parts


class LaplaceCounts(Defense):
    """Add Laplace noise to counts, with `epsilon` for each day or person and a declared `bound` on a day's total."""

    name = "laplace-counts"
    citation = "Dwork, McSherry, Nissim and Smith 2006, Calibrating Noise to Sensitivity in Private Data Analysis"
    kinds = ("counts", "signal")

    bound: Annotated[
        float,
        Field(
            gt=0,
            description="The most that a day may total over all channels, such as its steps (for mg, mg × minutes); "
            "a day above it is scaled down. Take it from public knowledge, never from the data",
        ),
    ]
    epsilon: Annotated[float, Field(gt=0, description="The privacy budget of one `unit`")] = 1.0
    unit: Annotated[Literal["day", "person"], Field(description="What `epsilon` protects")] = "day"
    days: Annotated[
        int | None, Field(ge=1, description="The most days that a person releases; later ones are left out")
    ] = None

    @classmethod
    def sample(cls) -> Sample:
        from harness_linkage.samples import days_sample

        return days_sample(bound=500_000)

    def check(self) -> None:
        if self.unit == "person" and self.days is None:
            raise ValueError("`unit: person` needs `days`, the most days that one person releases")

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterator[Trace]:
        for trace in map(self._capped, traces):
            values, sensitivity = self.bounded(trace)
            yield trace.replace(values=kit.with_laplace(values, sensitivity[:, None] / self._epsilon_day, rng))

    def guarantee(self, traces: Sequence[Trace]) -> Guarantee:
        if self.unit == "person":
            return Guarantee(self.epsilon, "person", self.epsilon)
        seconds = [
            sorted(sum(segment.length for segment in day) / trace.rate for day in _days(trace))
            for trace in map(self._capped, traces)
        ]
        promise = Guarantee(self.epsilon, "day", self.epsilon * max(map(len, seconds)))
        # A trace has no dates, so two short sessions may lie on one day and spend its budget twice.
        if any(len(own) > 1 and own[0] + own[1] <= DAY for own in seconds):
            return replace(promise, not_covered=(*promise.not_covered, "a second session on the same day"))
        return promise

    def bounded(self, trace: Trace) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The values within the bound and, for each sample, how far in L1 its day moves if replaced by any other.

        A day's values add up to at most the bound, over a sample's minutes if they are amounts a minute. Two such
        days, without negative values, differ by at most twice that; two single values, by at most once. This holds
        for a part-day and for one with a repeated hour alike, since the sum is over whatever samples the day has.
        """
        most = self.bound * (60 * trace.rate if is_intensity(trace) else 1)
        values, sensitivity = np.maximum(trace.values, 0, dtype=np.float64), np.empty(len(trace.values))
        for day in _days(trace):
            parts = [values[segment.start : segment.stop] for segment in day]
            total, single = sum(part.sum() for part in parts), sum(part.size for part in parts) == 1
            for segment, part in zip(day, parts, strict=True):
                if total > most:
                    part *= most / total
                sensitivity[segment.start : segment.stop] = most if single else 2 * most
        return values, sensitivity

    @property
    def _epsilon_day(self) -> float:
        return self.epsilon / (self.days or 1) if self.unit == "person" else self.epsilon

    def _capped(self, trace: Trace) -> Trace:
        if self.days is None:
            return trace
        parts = list(day_parts(trace))
        allowed = sorted({part.key for part in parts})[: self.days]
        kept = [part.segment for part in parts if part.key in allowed]
        return trace if len(kept) == len(parts) else trace.select(kept)


def _days(trace: Trace) -> list[list[Segment]]:
    found: dict[tuple[int, int], list[Segment]] = {}
    for key, _, segment in day_parts(trace):
        found.setdefault(key, []).append(segment)
    return list(found.values())
