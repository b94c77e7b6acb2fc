"""Independent noise on every value."""

import math
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from harness import Defense, Guarantee, Outline, Sample, Segment, Trace, kit


class Gaussian(Defense):
    """Add Gaussian noise to every value."""

    name = "gaussian"

    scale: Annotated[float, Field(gt=0, description="Standard deviation, in the signal's units")]

    @classmethod
    def propose(cls, outline: Outline) -> list[dict[str, Any]]:
        scales = [float(f"{times * outline.spread:.1g}") for times in (1, 4, 16)]
        return [{"scale": scales}] if outline.spread else []

    @classmethod
    def sample(cls) -> Sample:
        return Sample({"scale": 1})

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterator[Trace]:
        for trace in traces:
            yield trace.replace(values=trace.values + self.scale * rng.standard_normal(trace.values.shape, np.float32))


class Laplace(Defense):
    """Add Laplace noise to every value, by `scale`, or by `epsilon` with declared `bounds`."""

    name = "laplace"
    citation = "Dwork, McSherry, Nissim and Smith 2006, Calibrating Noise to Sensitivity in Private Data Analysis"

    scale: Annotated[float | None, Field(gt=0, description="The noise's b, in the signal's units")] = None
    epsilon: Annotated[float | None, Field(gt=0, description="The privacy budget of one `unit`")] = None
    bounds: Annotated[tuple[float, float] | None, Field(description="[low, high], to which values are clipped")] = None
    unit: Annotated[
        Literal["sample", "window", "recording", "person"], Field(description="What `epsilon` protects, all channels")
    ] = "sample"
    seconds: Annotated[
        float | None, Field(gt=0, description="A window's length, or the most that a recording or person releases")
    ] = None

    @classmethod
    def sample(cls) -> Sample:
        return Sample({"epsilon": 1, "bounds": [-4, 4]})

    def check(self) -> None:
        if (self.scale is None) == (self.epsilon is None):
            raise ValueError("give either `scale` or `epsilon`")
        if self.epsilon is not None and self.bounds is None:
            raise ValueError("`epsilon` needs `bounds: [low, high]`, from the sensor's range and never from the data")
        if self.bounds is not None and self.bounds[0] >= self.bounds[1]:
            raise ValueError("`bounds` must be [low, high], with low below high")
        if self.unit != "sample" and (self.seconds is None or self.epsilon is None):
            raise ValueError(f"`unit: {self.unit}` needs `epsilon`, and `seconds` to say how long one {self.unit} is")
        if self.unit == "sample" and self.seconds is not None:
            raise ValueError("`seconds` is for a `unit` of window, recording or person")

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterator[Trace]:
        for trace in map(self._capped, traces):
            values = trace.values if self.bounds is None else np.clip(trace.values, *self.bounds)
            yield trace.replace(
                values=kit.with_laplace(values, self._scale(trace), rng)
                if self.bounds
                else values + self._scale(trace) * kit.laplace_noise(rng, values.shape)
            )

    def guarantee(self, traces: Sequence[Trace]) -> Guarantee | None:
        if self.bounds is None:
            return None
        per_sample = self._sensitivity(traces[0]) / self._scale(traces[0])
        longest = max(len(self._capped(trace).values) for trace in traces)
        return Guarantee(self.epsilon or per_sample, self.unit, per_sample * longest)

    def _scale(self, trace: Trace) -> float:
        if self.epsilon is None:
            return self.scale or 0.0
        return self._sensitivity(trace) * self._samples_in_unit(trace) / self.epsilon

    def _sensitivity(self, trace: Trace) -> float:
        """How far one sample can move, summed over its channels."""
        low, high = self.bounds or (-math.inf, math.inf)
        return (high - low) * len(trace.channels)

    def _samples_in_unit(self, trace: Trace) -> int:
        return max(1, math.ceil(round((self.seconds or 0) * trace.rate, 6)))

    def _capped(self, trace: Trace) -> Trace:
        """The noise is set by the declared length, so what goes beyond it is not released."""
        if self.unit in ("sample", "window"):
            return trace
        kept: list[Segment] = []
        room: dict[int, int] = {}
        for segment in trace.segments:
            unit = segment.recording if self.unit == "recording" else 0
            length = min(segment.length, room.setdefault(unit, self._samples_in_unit(trace)))
            room[unit] -= length
            kept.append(segment._replace(stop=segment.start + length))
        return trace.select(kept)
