"""Measures of each minute that no label encodes, computed from the release as an analyst would."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from harness import Example, Task, Trace, kit
from harness_synthesis.blocks import ACCELERATION, RHYTHMIC, Blocks, Floats, blocks_of

_MOVING = 0.1  # g of ENMO, below which a rhythm is no gait


class MinuteTask(Task):
    """R² of a measure over the minutes that have one. A minute that was not released earns nothing."""

    kinds = (ACCELERATION,)

    def measure(self, blocks: Blocks) -> Floats:
        raise NotImplementedError

    def counts(self, clean: Blocks) -> Floats:
        """Each minute's weight."""
        return np.asarray(clean.stops - clean.starts, np.float64)

    def tally(self, example: Example) -> Floats:
        clean, places = _minutes(example.clean)
        true, weights = self.measure(clean), self.counts(clean)
        seen: dict[tuple[int, int], float] = {}
        if example.released:
            blocks, own = _minutes(example.released)
            seen = dict(zip(own, self.measure(blocks).tolist(), strict=True))
        return kit.agreement_tally(true, [seen.get(place, np.nan) for place in places], weights)

    def metrics(self, mean: Floats) -> Mapping[str, float]:
        return {self.metric: kit.r_squared(mean, self.name)}


class Cadence(MinuteTask):
    """R² of steps a minute, in the minutes whose clean signal has a steady rhythm."""

    name = "cadence"
    metric = "cadence_r2"

    def measure(self, blocks: Blocks) -> Floats:
        return 60 * blocks.cadence

    def counts(self, clean: Blocks) -> Floats:
        return super().counts(clean) * (clean.rhythm >= RHYTHMIC) * (clean.enmo >= _MOVING)


class Posture(MinuteTask):
    """R² of the third axis's angle to the horizontal in each minute, from which sleep and posture are estimated."""

    name = "posture"
    citation = "van Hees et al. 2015, PLoS ONE 10(11): e0142533"
    metric = "angle_r2"

    def measure(self, blocks: Blocks) -> Floats:
        x, y, z = blocks.direction.T
        return np.asarray(np.degrees(np.arctan2(z, np.hypot(x, y))))


def _minutes(trace: Trace) -> tuple[Blocks, list[tuple[int, int]]]:
    """With each one's recording and its number in that."""
    blocks, before, places = blocks_of(trace, 60), Counter[int](), []
    for segment in blocks.segments.tolist():
        before[recording := trace.segments[segment].recording] += 1
        places.append((recording, before[recording]))
    return blocks, places
