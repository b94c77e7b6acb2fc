"""The paper's activity recogniser (section 6.5), as a measure of utility and as a labeller."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from harness import Example, Sample, Segment, Task, Trace, kit
from harness_wristprint.segmenting import filling, typical_length

_RATE = 20.0  # at most: that of the paper's training data
_TRAINING_SHARE = 0.8


class ActivityCnn(Task):
    """Classify 20-second windows by label, with WristPrint's CNN on the magnitude of acceleration."""

    name = "activity-cnn"
    reimplements = True
    citation = "Saleheen et al. 2021, WristPrint, ACM CCS, section 6.5"
    kinds = ("acceleration",)
    needs_labels = True

    split: Annotated[
        Literal["unseen-people", "within-person"],
        Field(description="Test on other people, or as in the paper on a fifth of the training people's own data"),
    ] = "unseen-people"
    window: Annotated[float, Field(gt=0, description="Seconds in a window; fewer where recordings are shorter")] = 20
    steps: Annotated[int, Field(ge=1, description="Training batches of 64 windows")] = 1200

    @classmethod
    def sample(cls) -> Sample:
        return Sample({"steps": 20})

    @property
    def within_person(self) -> bool:
        return self.split == "within-person"

    def fit(self, examples: Sequence[Example]) -> None:
        from harness_wristprint.activity_network import Classifier

        parts = [part for example in examples for part in kit.labelled_recordings(example, example.released)]
        self.classifier: Classifier | None = None
        if self.within_person:
            parts = [(number, label, early) for number, label, whole in parts if (early := _side(whole, test=False))]
        if not parts:
            return
        self.classes, self.rate = examples[0].classes, min(_RATE, parts[0][2].rate)
        traces = [_magnitude(trace, self.rate) for _, _, trace in parts]
        fitting = typical_length(traces)
        if self.within_person:  # the test parts must fill a window too
            fitting = round(fitting * (1 - _TRAINING_SHARE) / _TRAINING_SHARE)
        self.length = max(1, min(round(self.window * self.rate), fitting))
        traces = [filling(trace, self.length) for trace in traces]
        self.classifier = Classifier(traces, [label for _, label, _ in parts], self.length, self.steps, self.seed)

    def tally(self, example: Example) -> NDArray[np.float64]:
        if self.within_person:
            released = example.released and _side(example.released, test=True)
            example = replace(example, clean=_side(example.clean, test=True) or example.clean, released=released)
        return kit.confusion_tally(example, self._classify if self.classifier else None)

    def metrics(self, mean: NDArray[np.float64]) -> Mapping[str, float]:
        return kit.confusion_metrics(mean)

    def label(self, trace: Trace) -> list[tuple[int, int, str]]:
        classes, spans = self._classify(trace), []
        for segment in trace.segments:
            changes = np.flatnonzero(np.diff(classes[segment.start : segment.stop])) + segment.start + 1
            edges = [segment.start, *changes.tolist(), segment.stop]
            spans += [(start, stop, self.classes[classes[start]]) for start, stop in pairwise(edges)]
        return spans

    def _classify(self, trace: Trace) -> NDArray[np.int64]:
        """A class for each sample. A segment is cut into equal blocks, each judged by the window around it."""
        if self.classifier is None:
            raise ValueError("activity-cnn had no labelled recording to learn from")
        magnitude = _magnitude(trace, self.rate)
        windows, sizes = [], []
        for own, resampled in zip(trace.segments, magnitude.segments, strict=True):
            values = filling(magnitude.select([resampled]), self.length).values
            edges = np.linspace(0, 1, -(-len(values) // self.length) + 1)
            centres = (edges[:-1] + edges[1:]) / 2 * len(values)
            starts = np.rint(centres - self.length / 2).astype(np.int64).clip(0, len(values) - self.length)
            windows.append(values[starts[:, None] + np.arange(self.length)])
            sizes.append(np.diff(np.rint(edges * own.length).astype(np.int64)))
        return self.classifier(np.concatenate(windows)).repeat(np.concatenate(sizes))


def _magnitude(trace: Trace, rate: float) -> Trace:
    """In g and less gravity. It is the same however the sensor is turned."""
    even = kit.at_rate(trace, rate)
    length = np.linalg.norm(even.values[:, :3].astype(np.float64), axis=1, keepdims=True)
    return even.replace(values=length / kit.one_g(trace) - 1)


def _side(trace: Trace, *, test: bool) -> Trace | None:
    """The first four fifths of each recording, or the last fifth. Cutting before windowing keeps the two apart."""
    totals: Counter[int] = Counter()
    for segment in trace.segments:
        totals[segment.recording] += segment.length
    left = {recording: int(total * _TRAINING_SHARE) for recording, total in totals.items()}
    parts: list[Segment] = []
    for segment in trace.segments:
        cut = segment.start + min(left[segment.recording], segment.length)
        left[segment.recording] -= cut - segment.start
        parts.append(segment._replace(start=cut) if test else segment._replace(stop=cut))
    return trace.select(parts) if any(part.length for part in parts) else None
