from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness import Example, NotApplicable, Outline, Task, Trace, kit


class Distortion(Task):
    """Relative squared error of the released samples: 0 is exact, and 1 is no better than each person's mean."""

    name = "distortion"
    metric = "rse"
    worst, best = 1.0, 0.0

    @classmethod
    def propose(cls, outline: Outline) -> list[dict[str, Any]]:
        """Where nothing is known of what the signal is for."""
        known = outline.kinds & {"acceleration", "ecg", "pose"} or outline.has_days
        return [] if known else [{}]

    def tally(self, example: Example) -> tuple[float, float]:
        clean, released = example.clean, example.released
        mean = np.array([channel.mean(dtype=np.float64) for channel in clean.values.T])
        comparable = released and (released.kind, len(released.channels)) == (clean.kind, len(clean.channels))
        given = _by_place(kit.at_rate(released, clean.rate)) if released and comparable else {}
        error = variation = 0.0
        for place, true in _by_place(clean).items():
            shown = given.get(place, true[:0])[: len(true)]
            # What was not released can only be guessed as the mean.
            error += np.square(true[: len(shown)] - shown, dtype=np.float64).sum()
            error += np.square(true[len(shown) :] - mean).sum()
            variation += sum(np.square(channel - own).sum() for channel, own in zip(true.T, mean, strict=True))
        return error / len(clean.values), variation / len(clean.values)

    def metrics(self, mean: NDArray[np.float64]) -> Mapping[str, float]:
        if not mean[1]:
            raise NotApplicable("the signal does not vary")
        return {"rse": mean[0] / mean[1]}


def _by_place(trace: Trace) -> dict[tuple[int, int], NDArray[np.float32]]:
    """Each segment's values, by its recording and its position in it."""
    counts: dict[int, int] = {}
    places = {}
    for segment in trace.segments:
        counts[segment.recording] = counts.get(segment.recording, 0) + 1
        places[segment.recording, counts[segment.recording]] = trace.values[segment.start : segment.stop]
    return places
