from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from harness import Defense, NotApplicable, Outline, Trace, kit
from harness_ecg.preparation import BEATS


class LowPass(Defense):
    """Keep the frequencies below `hz`, by a Butterworth filter run both ways, and resample to 2.5 times that."""

    name = "low-pass"

    hz: Annotated[float, Field(gt=0, title="cut-off in Hz", description="The frequency that is halved")] = 15
    order: Annotated[int, Field(ge=1, le=12, description="Of the filter in each direction")] = 4

    @classmethod
    def propose(cls, outline: Outline) -> list[dict[str, Any]]:
        return [{"hz": 10}] if "ecg" in outline.kinds else []

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterator[Trace]:
        from scipy.signal import butter

        if traces[0].kind == BEATS:
            raise NotApplicable("beats that were stretched to one length have no frequencies")
        design = cache(partial(butter, self.order, self.hz, output="sos"))
        for trace in traces:
            if 2 * self.hz >= trace.rate:
                yield trace
                continue
            # At the old rate the filter could be undone, since it only weakens what it removes.
            rate = min(trace.rate, 2.5 * self.hz)
            sections = design(fs=trace.rate)
            filtered = trace.map_segments(partial(kit.both_ways, sections, padding=round(trace.rate / self.hz)))
            yield filtered.map_segments(partial(kit.band_limited, rate=trace.rate, wanted=rate), rate=rate)
