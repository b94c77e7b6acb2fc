from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from harness import Example, NotApplicable, Outline
from harness_linkage import days
from harness_linkage.tasks.daily import NO_DAYS, DailyAmount, Floats

# Usual cut points for moderate activity. Counts differ by device: 760 is the one for daily living on a hip ActiGraph.
_CONVENTIONS = {"steps/min": 100.0, "mg": 100.0, "counts/min": 760.0}
_ACTIVE_SHARE = 0.05  # of all minutes, where the units have no convention
_PEOPLE_TO_LEARN_FROM = 200


class ActiveMinutes(DailyAmount):
    """Relative squared error of each day's minutes at or above a `threshold`; a released bin counts whole or not."""

    name = "active-minutes"

    threshold: Annotated[
        float | None,
        Field(
            description="In the signal's units, a minute. By default 100 steps/min, 100 mg or 760 counts/min, and "
            "in other units the level of other people's busiest 5% of minutes"
        ),
    ] = None

    @classmethod
    def propose(cls, outline: Outline) -> list[dict[str, Any]]:
        return [{}]

    def fit(self, examples: Sequence[Example]) -> None:
        units = days.intensity(examples[0].clean).units
        given = _CONVENTIONS.get(units) if self.threshold is None else self.threshold
        # Values are float32, and one that was written as the threshold must reach it.
        self.level = float(np.float32(self._learnt(examples) if given is None else given))

    def per_minute(self, levels: Floats) -> Floats:
        return (levels >= self.level).astype(np.float64)

    def _learnt(self, examples: Sequence[Example]) -> float:
        """From clean data, so that every defense is held to the same truth."""
        spread_out = examples[:: 1 + len(examples) // _PEOPLE_TO_LEARN_FROM]
        pairs = [self.paired(replace(example, released=None)) for example in spread_out]
        levels = np.concatenate([pair.true[pair.recorded > 0] for pair in pairs])
        if not len(levels):
            raise NotApplicable(NO_DAYS)
        # In sparse data the quantile may be the resting level itself, which every minute reaches.
        above_rest = levels.min(where=levels > levels.min(), initial=levels.max())
        return float(max(np.quantile(levels, 1 - _ACTIVE_SHARE), above_rest))
