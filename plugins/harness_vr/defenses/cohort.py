"""One map of everyone, to which each person adds a total of 1."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from harness import Defense, Guarantee, Trace, kit
from harness_vr.maps import (
    HEAT_MAP,
    SHARE,
    OnGrid,
    Resolution,
    denoised,
    map_trace,
    of_total,
)
from harness_vr.poses import POSE


class CohortHeatMap(OnGrid, Defense):
    """Release one heat map of the whole cohort, with an ε for each whole person."""

    name = "cohort-heat-map"
    kinds = (POSE,)
    output_kind = HEAT_MAP
    aggregates = True

    epsilon: Annotated[float, Field(ge=1e-6, le=1e6, title="ε", description="For adding or removing a person")] = 1.0
    resolution: Resolution = 20

    def convert(self, trace: Trace) -> Trace:
        grid = self.grid()
        own = of_total(np.sum([of_total(cells) for _, cells in grid.counts(trace)], axis=0))
        return map_trace(trace, {0: own}, grid.units(SHARE))

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterator[Trace]:
        maps, scale = [self.convert(trace) for trace in traces], kit.laplace_scale(1, self.epsilon)
        total = np.sum([one.values for one in maps], axis=0, dtype=np.float64)
        noisy = kit.with_laplace(total, scale, rng)
        # From here on, nothing sees the data or even the number of people.
        yield Trace.merge(maps, values=of_total(denoised(noisy, scale)), attributes={})

    def guarantee(self, traces: Sequence[Trace]) -> Guarantee:
        return Guarantee(self.epsilon, "person", self.epsilon, not_covered=("other releases of the same people",))
