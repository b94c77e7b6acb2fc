from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness import Example, NotApplicable, Outline, Task, Trace, kit

_MINUTE = 60


class Intensity(Task):
    """R² of ENMO per minute, computed from the release as an analyst would; needs no labels."""

    name = "intensity"
    citation = "van Hees et al. 2013, PLoS ONE 8(4): e61691"
    metric = "enmo_r2"
    kinds = ("acceleration", "signal", "counts")

    @classmethod
    def propose(cls, outline: Outline) -> list[dict[str, Any]]:
        return [{}] if "acceleration" in outline.kinds and not outline.has_days else []

    @classmethod
    def suits(cls, outline: Outline) -> bool:
        return outline.kinds != {"counts"}

    def tally(self, example: Example) -> NDArray[np.float64]:
        if example.clean.kind == "signal" and len(example.clean.channels) < 3:
            raise NotApplicable("ENMO needs acceleration")
        if any(one and one.kind == "counts" and one.units != "mg" for one in (example.clean, example.released)):
            raise NotApplicable("ENMO needs acceleration, or counts in mg")
        one_g = 1 if example.clean.kind == "counts" else kit.one_g(example.clean)
        true = _minutes(example.clean, one_g)
        seen = _minutes(example.released, one_g) if example.released else {}
        enmo, weights = np.array(list(true.values())).T
        return kit.agreement_tally(enmo, [seen.get(minute, (np.nan,))[0] for minute in true], weights)

    def metrics(self, mean: NDArray[np.float64]) -> Mapping[str, float]:
        return {"enmo_r2": kit.r_squared(mean, "ENMO")}


def _minutes(trace: Trace, one_g: float) -> dict[tuple[int, float], tuple[float, float]]:
    """The mean of max(|a| - 1 g, 0), and the share of the minute that was recorded, by recording and time."""
    trace = kit.at_rate(trace, max(trace.rate, 1 / _MINUTE))
    in_g = (
        trace.values[:, 0] / 1000 if trace.kind == "counts" else np.maximum(kit.magnitude(trace.values) / one_g - 1, 0)
    )
    enmo = trace.replace(values=in_g[:, None])
    bins = kit.time_bins(enmo, _MINUTE, min_coverage=0)
    minutes = zip(bins.recording.tolist(), bins.start.tolist(), strict=True)
    return dict(zip(minutes, zip(bins.mean[:, 0].tolist(), bins.coverage.tolist(), strict=True), strict=True))
