"""Scoring a task that classifies labelled recordings."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.plugin import Example
from harness.trace import Segment, Trace


def labelled_recordings(example: Example, trace: Trace | None) -> Iterator[tuple[int, int, Trace]]:
    """Each labelled recording's number, class and samples, from the example's clean or released trace."""
    for recording, label, segments in _labelled_segments(example, trace):
        if trace:
            yield recording, label, trace.select(segments)


def _labelled_segments(example: Example, trace: Trace | None) -> Iterator[tuple[int, int, list[Segment]]]:
    recordings: dict[int, list[Segment]] = {}
    for segment in trace.segments if trace else ():
        recordings.setdefault(segment.recording, []).append(segment)
    for recording, segments in recordings.items():
        if (label := example.labels[recording]) is not None:
            yield recording, example.classes.index(label), segments


def confusion_tally(example: Example, classify: Callable[[Trace], ArrayLike] | None) -> NDArray[np.float64]:
    """Shares of the person's time by true and predicted class. The last column is time that was not released.

    `classify` gives a class number for each of any number of equal parts of a released recording; None is no model.
    """
    classes = len(example.classes)
    confusion = np.zeros((classes, classes + 1))
    released = {recording: trace for recording, _, trace in labelled_recordings(example, example.released)}
    for recording, label, segments in _labelled_segments(example, example.clean):
        whole, seconds = sum(segment.length for segment in segments) / example.clean.rate, 0.0
        if classify and (trace := released.get(recording)):
            seconds = min(trace.seconds, whole)
            counts = np.bincount(np.asarray(classify(trace)), minlength=classes)
            confusion[label, :-1] += seconds * counts / counts.sum()
        confusion[label, -1] += whole - seconds
    return confusion / (confusion.sum() or 1)


def confusion_metrics(mean: NDArray[np.float64]) -> dict[str, float]:
    """The figures of an average `confusion_tally`."""
    right, true, predicted = np.diag(mean), mean.sum(axis=1), mean.sum(axis=0)[:-1]
    f1 = 2 * right[true > 0] / (true + predicted)[true > 0]
    return {
        "macro_f1": float(f1.mean()),
        "weighted_f1": float(np.average(f1, weights=true[true > 0])),
        "accuracy": right.sum() / true.sum(),
        "majority_accuracy": true.max() / true.sum(),
    }
