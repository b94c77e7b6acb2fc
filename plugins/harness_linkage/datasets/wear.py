"""From one person's counts to a recording of the days on which they wore the device."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from harness import Segment, Trace
from harness_linkage.days import DAY

Counts = NDArray[np.float64]


@dataclass(frozen=True)
class Wear:
    """A device in a drawer goes on writing rows. Kept, such days would pass for days of rest."""

    period: int  # seconds that a count covers
    units: str
    channel: str
    moving_minutes: Callable[[Counts], float]  # in one day's counts
    least_minutes: float  # in a whole day of wear
    tally: Counter[str] = field(default_factory=Counter)

    def worn(self, times: NDArray[np.int64], counts: Counts) -> tuple[Trace, datetime] | None:
        """The trace and its start, from counts at increasing wall-clock seconds. None if no day was worn."""
        if len(counts) > 1 and np.ptp(counts) == 0:
            self.tally["People left out because their data never varies"] += 1
            return None
        days = np.split(counts, np.flatnonzero(np.diff(times // DAY)) + 1)
        is_worn = [self.moving_minutes(day) >= self.least_minutes * len(day) * self.period / DAY for day in days]
        unworn = is_worn.count(False)
        self.tally[f"Days dropped as not worn (under {self.least_minutes:g} minutes of movement a day)"] += unworn
        if not any(is_worn):
            self.tally["People left out for lack of a day of wear"] += 1
            return None
        kept = np.repeat(is_worn, [len(day) for day in days])
        times, levels = times[kept], counts[kept, None] * 60 / self.period
        trace = Trace(levels.astype(np.float32), 1 / self.period, "counts", self.units, (self.channel,))
        return trace.replace(segments=self._segments(times)), datetime(1970, 1, 1) + timedelta(seconds=int(times[0]))

    def notes(self) -> Iterator[str]:
        return (f"{what}: {count:,}." for what, count in sorted(self.tally.items()) if count)

    def _segments(self, times: NDArray[np.int64]) -> list[Segment]:
        """Gaps are measured on the wall clock, so the hour that spring skips is one, and later times stay right."""
        missing = np.diff(times) - self.period
        breaks = np.flatnonzero(missing)
        edges = [0, *(breaks + 1).tolist(), len(times)]
        gaps = [None, *missing[breaks].astype(float).tolist()]
        return [Segment(start, stop, gap=gap) for start, stop, gap in zip(edges, edges[1:], gaps, strict=False)]
