from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness import Example, Outline, Task, Trace, kit
from harness_basics.signals import describe, window_length

_TRAINING_WINDOWS = 6000


class Activity(Task):
    """Classify unseen people's windows by label, with extra trees trained on the other people's release."""

    name = "activity"
    metric = "macro_f1"
    needs_labels = True

    @classmethod
    def propose(cls, outline: Outline) -> list[dict[str, Any]]:
        return [{}] if outline.has_labels and outline.rate >= 5 and "ecg" not in outline.kinds else []

    def fit(self, examples: Sequence[Example]) -> None:
        released = [(example.released, example.labels) for example in examples if example.released]
        samples = sum(s.length for trace, labels in released for s in trace.segments if labels[s.recording] is not None)
        self.trained, tables, classes = bool(samples), [], []
        if not self.trained:
            return
        self.length, self.form = window_length([trace for trace, _ in released]), released[0][0]
        for example in examples:
            for _, label, trace in kit.labelled_recordings(example, example.released):
                tables.append(describe(trace, self.length, max(1, self.length // 2, samples // _TRAINING_WINDOWS)))
                classes += [label] * len(tables[-1])
        self.forest = kit.ExtraTrees(np.concatenate(tables), classes, trees=40, least_leaf=2, seed=self.seed)

    def tally(self, example: Example) -> NDArray[np.float64]:
        return kit.confusion_tally(example, self._classify if self.trained else None)

    def metrics(self, mean: NDArray[np.float64]) -> Mapping[str, float]:
        return kit.confusion_metrics(mean)

    def _classify(self, trace: Trace) -> NDArray[np.int64]:
        table = describe(trace, self.length, max(1, self.length // 2))
        return np.asarray(self.forest.probabilities(table).argmax(axis=1))


class ActivityTransfer(Activity):
    """Train on other people's release, and classify unseen people's clean data: does a model carry over to life?"""

    name = "activity-transfer"

    @classmethod
    def propose(cls, outline: Outline) -> list[dict[str, Any]]:
        return []

    def tally(self, example: Example) -> NDArray[np.float64]:
        clean = example.clean
        fits = self.trained and (clean.kind, clean.channels) == (self.form.kind, self.form.channels)
        return super().tally(replace(example, released=kit.at_rate(clean, self.form.rate) if fits else None))
