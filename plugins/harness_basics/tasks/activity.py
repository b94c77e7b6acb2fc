from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from harness import Example, Outline, Task, Trace, kit
from harness_basics.signals import Table, describe, window_length

_TRAINING_WINDOWS = 6000
_described = WeakKeyDictionary[Trace, dict[tuple[object, ...], list[tuple[int, Table]]]]()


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
        # A power of two, so that the folds agree on it, and each person is described once.
        step = max(1, self.length // 2, 2 ** round(np.log2(samples / _TRAINING_WINDOWS)))
        for example in examples:
            for label, table in _tables(example, self.length, step):
                tables.append(table)
                classes += [label] * len(table)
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


def _tables(example: Example, length: int, step: int) -> list[tuple[int, Table]]:
    """The class and the windows of each labelled recording that was released."""
    known, key = (
        _described.setdefault(example.released, {}) if example.released else {},
        (length, step, *example.labels),
    )
    if key not in known:
        parts = kit.labelled_recordings(example, example.released)
        known[key] = [(label, describe(trace, length, step)) for _, label, trace in parts]
    return known[key]
