from typing import Any

from harness import Outline
from harness_linkage.tasks.daily import DailyAmount, Floats


class DailyTotal(DailyAmount):
    """Relative squared error of each person's daily totals: 0 is exact, and 1 is no better than the cohort's mean."""

    name = "daily-total"

    @classmethod
    def propose(cls, outline: Outline) -> list[dict[str, Any]]:
        return [{}]

    def per_minute(self, levels: Floats) -> Floats:
        return levels
