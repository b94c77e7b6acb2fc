from collections.abc import Mapping, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from harness import Example, Sample, Task, Trace, kit
from harness_ecg.description import by_recording, describe_rhythm, rhythm_trees
from harness_ecg.preparation import ECG

# Every fold meets the same traces, and cleaning them is most of the work.
_described: WeakKeyDictionary[Trace, dict[int, NDArray[np.float32]]] = WeakKeyDictionary()


class RhythmDiagnosis(Task):
    """Diagnose unseen patients' rhythm from intervals and P waves, by trees that are trained on the others' release."""

    name = "rhythm-diagnosis"
    citation = "Zheng et al. 2020, Optimal Multi-Stage Arrhythmia Classification Approach"
    kinds = (ECG,)
    metric = "macro_f1"
    needs_labels = True

    @classmethod
    def sample(cls) -> Sample:
        from harness_ecg.samples import ecg_sample

        return ecg_sample()

    def fit(self, examples: Sequence[Example]) -> None:
        pairs = [
            (row, example.classes.index(label))
            for example in examples
            for recording, row in _rows(example.released).items()
            if (label := example.labels[recording]) is not None
        ]
        self.model = rhythm_trees(*zip(*pairs, strict=True), seed=self.seed) if pairs else None

    def tally(self, example: Example) -> NDArray[np.float64]:
        """Shares of the person's recordings by true and predicted class. The last column is for those not released."""
        confusion, rows = np.zeros((len(example.classes), len(example.classes) + 1)), _rows(example.released)
        for recording, label, _ in kit.labelled_recordings(example, example.clean):
            guess = self.model.probabilities([rows[recording]]).argmax() if self.model and recording in rows else -1
            confusion[label, guess] += 1
        return confusion / (confusion.sum() or 1)

    def metrics(self, mean: NDArray[np.float64]) -> Mapping[str, float]:
        return kit.confusion_metrics(mean)


class RhythmTransfer(RhythmDiagnosis):
    """Train on other patients' release, and diagnose unseen patients' clean ECGs: does a model carry over to life?"""

    name = "rhythm-transfer"

    def tally(self, example: Example) -> NDArray[np.float64]:
        leads = example.released.channels if example.released else ()
        if not leads or not set(leads) <= set(example.clean.channels):
            return super().tally(replace(example, released=None))
        columns = [example.clean.channels.index(lead) for lead in leads]
        clean = example.clean.replace(values=example.clean.values[:, columns], channels=leads)
        return super().tally(replace(example, released=clean))


def _rows(trace: Trace | None) -> dict[int, NDArray[np.float32]]:
    if trace is None:
        return {}
    if trace not in _described:
        _described[trace] = {recording: describe_rhythm(waves) for recording, waves in by_recording(trace).items()}
    return _described[trace]
