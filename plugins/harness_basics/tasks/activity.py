from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from harness import Example, Segment, Task, Trace
from harness_basics.signals import describe, window_length

_TRAINING_WINDOWS = 6000


class Activity(Task):
    """Classify unseen people's windows by label, with extra trees trained on the other people's release."""

    name = "activity"
    metric = "macro_f1"
    needs_labels = True

    def fit(self, examples: Sequence[Example]) -> None:
        from sklearn.ensemble import ExtraTreesClassifier

        parts = [part for example in examples for part in _labelled(example, example.released)]
        self.forest = None
        if parts:
            traces = [trace for _, _, trace in parts]
            self.length = window_length(traces)
            step = max(1, self.length // 2, sum(len(trace.values) for trace in traces) // _TRAINING_WINDOWS)
            tables = [describe(trace, self.length, step) for trace in traces]
            classes = np.repeat([label for _, label, _ in parts], [len(table) for table in tables])
            self.forest = ExtraTreesClassifier(40, min_samples_leaf=2, random_state=self.seed)
            self.forest.fit(np.concatenate(tables), classes)

    def tally(self, example: Example) -> NDArray[np.float64]:
        """Shares of the person's time by true and predicted class. The last column is time that was not released."""
        confusion = np.zeros((len(example.classes), len(example.classes) + 1))
        released = {recording: trace for recording, _, trace in _labelled(example, example.released)}
        for recording, label, clean in _labelled(example, example.clean):
            seconds = 0.0
            if self.forest is not None and (trace := released.get(recording)):
                seconds = min(trace.seconds, clean.seconds)
                table = describe(trace, self.length, max(1, self.length // 2))
                votes = sum(tree.predict_proba(table, check_input=False) for tree in self.forest.estimators_)
                np.add.at(confusion[label], self.forest.classes_[np.argmax(votes, axis=1)], seconds / len(table))
            confusion[label, -1] += clean.seconds - seconds
        return confusion / (confusion.sum() or 1)

    def metrics(self, mean: NDArray[np.float64]) -> Mapping[str, float]:
        right, true, predicted = np.diag(mean), mean.sum(axis=1), mean.sum(axis=0)[:-1]
        return {
            "macro_f1": float(np.mean(2 * right[true > 0] / (true + predicted)[true > 0])),
            "accuracy": right.sum() / true.sum(),
            "majority_accuracy": true.max() / true.sum(),
        }


def _labelled(example: Example, trace: Trace | None) -> Iterator[tuple[int, int, Trace]]:
    """Each labelled recording's number, class and samples."""
    recordings: dict[int, list[Segment]] = {}
    for segment in trace.segments if trace else ():
        recordings.setdefault(segment.recording, []).append(segment)
    for recording, segments in recordings.items():
        if trace and (label := example.labels[recording]) is not None:
            yield recording, example.classes.index(label), trace.select(segments)
