"""Fewer samples, or fewer values."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from harness import Defense, Outline, Sample, Trace, kit


class Downsample(Defense):
    """Lower the sampling rate, by `factor` or to `rate`; each new sample is the mean over its period."""

    name = "downsample"

    rate: Annotated[float | None, Field(gt=0, description="Samples a second; slower data is left as it is")] = None
    factor: Annotated[float | None, Field(ge=1, description="Divide the rate by this")] = None

    @classmethod
    def propose(cls, outline: Outline) -> list[dict[str, Any]]:
        return [{"rate": [1, 5]}] if outline.rate > 10 and "ecg" not in outline.kinds else []

    @classmethod
    def sample(cls) -> Sample:
        return Sample({"factor": 2})

    def check(self) -> None:
        if (self.rate is None) == (self.factor is None):
            raise ValueError("give either `rate` or `factor`")

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterator[Trace]:
        for trace in traces:
            yield kit.at_rate(trace, min(self.rate or trace.rate / (self.factor or 1), trace.rate))


class Quantize(Defense):
    """Round every value to a multiple of `step`."""

    name = "quantize"

    step: Annotated[float, Field(gt=0, description="In the signal's units")]

    @classmethod
    def sample(cls) -> Sample:
        return Sample({"step": 0.5})

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterator[Trace]:
        for trace in traces:
            # Adding zero turns -0.0 into 0.0, which would otherwise keep the sign of small values.
            yield trace.replace(values=np.round(trace.values / self.step) * self.step + 0.0)
