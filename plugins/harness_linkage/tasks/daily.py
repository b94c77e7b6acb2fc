"""What the tasks share: a person's whole, worn days beside what was released of them."""

import math
from collections.abc import Mapping
from typing import Annotated, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from harness import Example, NotApplicable, Outline, Sample, Task, Trace
from harness_linkage import days

Floats = NDArray[np.float64]

MINUTES = days.DAY // 60
_WHOLE = 0.9  # of a person's fullest day, which admits daylight saving and devices that are worn only while awake
_LEAST_HOURS = 10
NO_DAYS = f"nobody has a day with at least {_LEAST_HOURS} hours of data that is not constant"


class Paired(NamedTuple):
    """Tables of usable days by bins. A level is 0 where its bin has no data."""

    true: Floats
    recorded: Floats  # the share of each bin that the clean trace has
    released: Floats
    shown: Floats  # the share that both traces have


class DailyTask(Task):
    kinds = days.KINDS

    channel: Annotated[str | None, Field(description="The channel to measure; by default the first")] = None

    @classmethod
    def sample(cls) -> Sample:
        from harness_linkage.samples import days_sample

        return days_sample()

    @classmethod
    def suits(cls, outline: Outline) -> bool:
        return outline.has_days

    def paired(self, example: Example, bins: int | None = None) -> Paired:
        """By default in minutes, or in the clean samples' periods where those are longer."""
        clean = days.intensity(example.clean)
        channel = self.channel or clean.channels[0]
        if channel not in clean.channels:
            raise NotApplicable(f"`channel` names '{channel}', which the data does not have")
        finest = min(MINUTES, math.ceil(clean.rate * days.DAY - 1e-6))
        keys, levels, recorded = _table(clean, channel, finest)
        usable = np.flatnonzero(_whole_and_worn(levels, recorded))
        if bins not in (None, finest):
            keys, levels, recorded = _table(clean, channel, bins or finest)
        true, recorded = levels[usable], recorded[usable]
        released, shown = np.zeros_like(true), np.zeros_like(true)
        given = example.released and days.intensity(example.released)
        if given and len(usable) and channel in given.channels:
            given_keys, levels, coverage = _table(given, channel, true.shape[1])
            rows = {key: row for row, key in enumerate(given_keys)}
            for day, key in enumerate(keys[index] for index in usable):
                if key in rows:
                    released[day], shown[day] = levels[rows[key]], coverage[rows[key]]
        return Paired(true, recorded, released, np.minimum(shown, recorded))


class DailyAmount(DailyTask):
    """The error of something that adds up over each day."""

    metric: ClassVar[str] = "rse"
    worst, best = 1.0, 0.0

    def per_minute(self, levels: Floats) -> Floats:
        """What a minute at each level adds."""
        raise NotImplementedError

    def tally(self, example: Example) -> Floats:
        """Moments over the person's days, from which `metrics` can fill in the cohort's mean."""
        pair = self.paired(example)
        if not len(pair.true):
            return np.zeros(8)
        width = MINUTES / pair.true.shape[1]
        true = (self.per_minute(pair.true) * pair.recorded).sum(axis=1) * width
        error = (self.per_minute(pair.released) * pair.shown).sum(axis=1) * width - true
        lost = 1 - pair.shown.sum(axis=1) / pair.recorded.sum(axis=1)
        moments = [np.ones_like(true), true, true**2, np.abs(true), error**2, error * lost, lost**2, np.abs(error)]
        return np.asarray(np.mean(moments, axis=1))

    def metrics(self, mean: Floats) -> Mapping[str, float]:
        if not mean[0]:
            raise NotApplicable(NO_DAYS)
        _, average, square, size, error, error_by_lost, lost_square, absolute = mean / mean[0]
        variance = square - average**2
        if variance <= 1e-10 * square:
            raise NotApplicable("the true figure is the same on every day")
        # The share of a day that was not released can only be guessed from the cohort's mean, which earns nothing.
        error += 2 * average * error_by_lost + average**2 * lost_square
        return {"rse": max(error, 0) / variance, "relative_error": absolute / size}


def _table(trace: Trace, channel: str, bins: int) -> tuple[list[tuple[int, int]], Floats, Floats]:
    table = days.by_day(trace, bins)
    levels = np.where(table.coverage > 0, table.levels[:, :, trace.channels.index(channel)], 0)
    return table.keys, levels.astype(np.float64), table.coverage.astype(np.float64)


def _whole_and_worn(levels: Floats, coverage: Floats) -> NDArray[np.bool_]:
    filled = coverage.mean(axis=1)
    whole = filled >= max(_WHOLE * filled.max(), _LEAST_HOURS / 24) - 1e-6
    if levels.shape[1] == 1:  # one value a day cannot vary, and only zero shows that nothing was worn
        return np.asarray(whole & (levels[:, 0] != 0))
    highest = levels.max(axis=1, where=coverage > 0, initial=-np.inf)
    return np.asarray(whole & (highest > levels.min(axis=1, where=coverage > 0, initial=np.inf)))
