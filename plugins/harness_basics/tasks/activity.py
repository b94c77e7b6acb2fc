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
        from sklearn.ensemble import ExtraTreesClassifier

        parts = [part for example in examples for part in kit.labelled_recordings(example, example.released)]
        self.trained = bool(parts)
        if parts:
            traces = [trace for _, _, trace in parts]
            self.length, self.form = window_length(traces), traces[0]
            step = max(1, self.length // 2, sum(len(trace.values) for trace in traces) // _TRAINING_WINDOWS)
            tables = [describe(trace, self.length, step) for trace in traces]
            classes = np.repeat([label for _, label, _ in parts], [len(table) for table in tables])
            self.forest = ExtraTreesClassifier(40, min_samples_leaf=2, random_state=self.seed)
            self.forest.fit(np.concatenate(tables), classes)

    def tally(self, example: Example) -> NDArray[np.float64]:
        return kit.confusion_tally(example, self._classify if self.trained else None)

    def metrics(self, mean: NDArray[np.float64]) -> Mapping[str, float]:
        return kit.confusion_metrics(mean)

    def _classify(self, trace: Trace) -> NDArray[np.int64]:
        table = describe(trace, self.length, max(1, self.length // 2))
        votes = sum(tree.predict_proba(table, check_input=False) for tree in self.forest.estimators_)
        return np.asarray(self.forest.classes_[np.argmax(votes, axis=1)])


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
