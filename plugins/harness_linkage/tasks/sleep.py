from typing import Any

import numpy as np

from harness import Outline
from harness_linkage.tasks.daily import MINUTES, DailyAmount, Floats

_STILL = 0.15  # of the day's mean level


class Sleep(DailyAmount):
    """Relative squared error of each day's minutes of sleep, taken as those in an hour of very little movement."""

    name = "sleep"

    @classmethod
    def propose(cls, outline: Outline) -> list[dict[str, Any]]:
        return [{}]

    def per_minute(self, levels: Floats) -> Floats:
        from scipy.ndimage import uniform_filter1d

        hourly = uniform_filter1d(levels, max(1, 60 * levels.shape[1] // MINUTES), axis=1, mode="wrap")
        return np.asarray(hourly < _STILL * levels.mean(axis=1, keepdims=True), np.float64)
