"""What a vendor reads from the cohort's average map. All releases are judged on one grid, so coarseness costs too."""

from collections.abc import Mapping
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from harness import Example, NotApplicable, Task, Trace
from harness_vr.maps import (
    HEAT_MAP,
    PEAK,
    SHARE,
    OnGrid,
    Resolution,
    maps_in,
    of_peak,
    of_total,
    regridded,
)
from harness_vr.poses import POSE, Floats

Tally = NDArray[np.float64]


class MapTask(OnGrid, Task):
    kinds = (POSE, HEAT_MAP)

    def tally(self, example: Example) -> Floats:
        """The person's average map from the clean data, and from the release, on the release's scale."""
        released, weights = example.released, None
        if released and released.kind == HEAT_MAP:
            after = regridded(maps_in(released).mean(axis=0, dtype=np.float64), self.resolution)
            if released.units == self.grid().units(PEAK):
                weights = [
                    float(of_peak(cells).sum()) for _, cells in self.grid(len(released.channels)).counts(example.clean)
                ]
            elif released.units != self.grid().units(SHARE):
                raise NotApplicable("its `room`, `part` or `plane` is not that of the released maps")
        else:
            after = self._average(released) if released else np.zeros((self.resolution,) * 2)
        return np.array([self._average(example.clean, weights), after])

    def _average(self, trace: Trace, weights: list[float] | None = None) -> Floats:
        shares = np.array([of_total(cells) for _, cells in self.grid().counts(trace)])
        return np.asarray((shares * np.reshape(weights or 1, (-1, 1, 1))).mean(axis=0))


class AverageMap(MapTask):
    """Relative squared error of the cohort's average heat map: 0 is exact, and 1 is no better than a flat one."""

    name = "average-map"
    metric = "rse"
    worst, best = 1.0, 0.0

    def metrics(self, mean: Tally) -> Mapping[str, float]:
        before, after = mean
        if not before.var():
            raise NotApplicable("the clean map is flat")
        return {"rse": np.square(after - before).mean() / before.var()}

    def picture(self, tally: Tally) -> Tally:
        return tally


class BusiestCells(MapTask):
    """The share of the cohort's busiest cells that are also the release's busiest."""

    name = "busiest-cells"
    metric = "overlap"

    resolution: Resolution = 20
    cells: Annotated[int, Field(ge=1, description="How many count as the busiest")] = 10

    def check(self) -> None:
        if self.cells >= self.resolution**2:
            raise ValueError("`cells` must be fewer than the map has")

    def metrics(self, mean: Tally) -> Mapping[str, float]:
        before, after = map(self._among_busiest, mean)
        return {"overlap": float(before @ after / (before @ before))}

    def _among_busiest(self, cells: Floats) -> Floats:
        """Ties share the last places."""
        cells = cells.ravel()
        last = np.sort(cells)[-self.cells]
        tied = np.isclose(cells, last, 1e-6, 0)
        above = (cells > last) & ~tied
        return np.asarray(above + tied * (self.cells - above.sum()) / tied.sum())
