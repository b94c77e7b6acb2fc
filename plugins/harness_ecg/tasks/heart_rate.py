from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness import Example, NotApplicable, Outline, Sample, Task, Trace, kit
from harness_ecg.beats import find_beats
from harness_ecg.preparation import ECG

_PEOPLE_TO_LEARN_FROM = 200
_peaks = kit.remembered(find_beats)  # every fold and every defense meets the same clean recordings


class HeartRate(Task):
    """The error of each recording's mean heart rate: 0 is exact, and 1 is no better than a typical rate."""

    name = "heart-rate"
    kinds = (ECG,)
    metric = "relative_error"
    worst, best = 1.0, 0.0

    @classmethod
    def propose(cls, outline: Outline) -> list[dict[str, Any]]:
        return [{}]

    @classmethod
    def sample(cls) -> Sample:
        from harness_ecg.samples import ecg_sample

        return ecg_sample()

    def fit(self, examples: Sequence[Example]) -> None:
        some = examples[:: len(examples) // _PEOPLE_TO_LEARN_FROM + 1]
        if not (rates := [rate for example in some for rate in _rates(example.clean).values()]):
            raise NotApplicable("no recording has two beats")
        self.typical = float(np.median(rates))

    def tally(self, example: Example) -> tuple[float, float, float]:
        """Where the release shows no rate, an analyst can only guess the typical one."""
        true, seen = _rates(example.clean), _rates(example.released) if example.released else {}
        errors = [(1, abs(seen.get(own, self.typical) - rate), abs(self.typical - rate)) for own, rate in true.items()]
        return tuple(np.mean(errors or [(0, 0, 0)], axis=0))

    def metrics(self, mean: NDArray[np.float64]) -> Mapping[str, float]:
        measured, error, guessed = mean
        if not guessed:
            raise NotApplicable("everyone has the same heart rate")
        return {"relative_error": error / guessed, "mae_bpm": error / measured}


def _rates(trace: Trace) -> dict[int, float]:
    """Beats a minute, by recording."""
    intervals: dict[int, list[int]] = {}
    for segment in trace.segments:
        peaks = _peaks(trace.values[segment.start : segment.stop], trace.rate)
        intervals.setdefault(segment.recording, []).extend(np.diff(peaks))
    return {recording: 60 * trace.rate / float(np.mean(own)) for recording, own in intervals.items() if own}
