"""Fewer samples, or fewer values."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from harness import Defense, Trace


class Downsample(Defense):
    """Lower the sampling rate, by `factor` or to `rate`; each new sample is the mean over its period."""

    name = "downsample"

    rate: Annotated[float | None, Field(gt=0, description="Samples a second; slower data is left as it is")] = None
    factor: Annotated[float | None, Field(ge=1, description="Divide the rate by this")] = None

    def check(self) -> None:
        if (self.rate is None) == (self.factor is None):
            raise ValueError("give either `rate` or `factor`")

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterator[Trace]:
        for trace in traces:
            rate = min(self.rate or trace.rate / (self.factor or 1), trace.rate)
            yield trace.map_segments(partial(_period_means, period=trace.rate / rate), rate=rate)


def _period_means(values: NDArray[np.float32], period: float) -> NDArray[np.float64]:
    """Means over `period` samples, which need not be whole. The last may be over less, so no segment is lost."""
    edges = np.append(np.arange(0, len(values) - 1e-6, period), len(values))
    whole = np.minimum(edges.astype(np.int64), len(values) - 1)
    area = np.cumsum(values, axis=0, dtype=np.float64)[whole] + (edges - whole - 1)[:, None] * values[whole]
    return np.asarray(np.diff(area, axis=0) / np.diff(edges)[:, None])


class Quantize(Defense):
    """Round every value to a multiple of `step`."""

    name = "quantize"

    step: Annotated[float, Field(gt=0, description="In the signal's units")]

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterator[Trace]:
        for trace in traces:
            # Adding zero turns -0.0 into 0.0, which would otherwise keep the sign of small values.
            yield trace.replace(values=np.round(trace.values / self.step) * self.step + 0.0)
