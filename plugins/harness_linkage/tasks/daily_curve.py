from collections.abc import Mapping
from typing import Annotated

import numpy as np
from pydantic import Field

from harness import Example, NotApplicable
from harness_linkage.tasks.daily import MINUTES, NO_DAYS, DailyTask, Floats


class DailyCurve(DailyTask):
    """Relative squared error of the cohort's mean level by time of day: 0 is exact, and 1 is no better than flat."""

    name = "daily-curve"
    metric = "rse"
    worst, best = 1.0, 0.0

    bins: Annotated[int, Field(ge=2, le=MINUTES, description="Points on the curve; 24 is hourly")] = 24

    def tally(self, example: Example) -> Floats:
        """By time of day: whether the person has data and its mean over their days, then the same of their release."""
        pair = self.paired(example, self.bins)
        return np.array([*_curve(pair.true, pair.recorded), *_curve(pair.released, pair.shown)])

    def metrics(self, mean: Floats) -> Mapping[str, float]:
        if not mean[0].any():
            raise NotApplicable(NO_DAYS)
        _, true, shown, released = mean[:, mean[0] > 0] / mean[0, mean[0] > 0]
        if true.var() <= 1e-10 * np.mean(true**2):
            raise NotApplicable("the true curve is flat")
        # People with nothing released at some time of day can only be guessed from a flat line, which earns nothing.
        error = released + (1 - shown) * true.mean() - true
        return {"rse": np.mean(error**2) / true.var(), "relative_error": np.abs(error).mean() / np.abs(true).mean()}


def _curve(levels: Floats, coverage: Floats) -> tuple[Floats, Floats]:
    weight = coverage.sum(axis=0)
    return (weight > 0).astype(np.float64), (levels * coverage).sum(axis=0) / np.where(weight > 0, weight, 1)
