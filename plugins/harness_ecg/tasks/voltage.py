from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from harness import Example, Sample, Task, Trace, kit
from harness_ecg.description import by_recording
from harness_ecg.preparation import ECG
from harness_ecg.waves import QRS, TIMES


class QrsVoltage(Task):
    """R² of the QRS complex's height in its tallest lead, which criteria for hypertrophy read."""

    name = "qrs-voltage"
    kinds = (ECG,)
    metric = "voltage_r2"

    @classmethod
    def sample(cls) -> Sample:
        from harness_ecg.samples import ecg_sample

        return ecg_sample()

    def tally(self, example: Example) -> NDArray[np.float64]:
        true, seen = _heights(example.clean), _heights(example.released) if example.released else {}
        return kit.agreement_tally(list(true.values()), [seen.get(own, np.nan) for own in true], np.ones(len(true)))

    def metrics(self, mean: NDArray[np.float64]) -> Mapping[str, float]:
        return {self.metric: kit.r_squared(mean, "voltage")}


def _heights(trace: Trace) -> dict[int, float]:
    return {
        recording: float(np.ptp(waves.average[np.abs(TIMES) <= QRS], axis=0).max())
        for recording, waves in by_recording(trace).items()
    }
