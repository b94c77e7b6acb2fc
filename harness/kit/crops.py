"""The trainer's data: windows cut on demand from labelled traces, and a holdout that is separated from them in time."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.trace import Samples, Segment, Trace

Integers = NDArray[np.int64]


class Crops:
    """Every window of `length` samples that lies inside one of the given segments of each trace."""

    def __init__(
        self, traces: Sequence[Trace], labels: ArrayLike, segments: Sequence[Sequence[Segment]], length: int
    ) -> None:
        rows = [
            (label, index, segment.start, segment.length - length + 1)
            for index, (label, own) in enumerate(zip(np.asarray(labels).tolist(), segments, strict=True))
            for segment in own
            if segment.length >= length
        ]
        self.values, self.length = [trace.values for trace in traces], length
        # Windows are numbered class by class, so one search finds the segment of any number.
        self.label, self.trace, self.start, counts = np.array(sorted(rows), np.int64).reshape(-1, 4).T
        self.first = np.concatenate([[0], counts.cumsum()])
        self.classes, rows_at = np.unique(self.label, return_index=True)
        self.edges = self.first[np.append(rows_at, len(rows))]

    def draw(self, size: int, group: int, rng: np.random.Generator) -> tuple[Samples, Integers]:
        """Random windows and their labels, `group` in a row from one class. Classes weigh the same."""
        chosen = np.resize(rng.permutation(len(self.classes)), -(-size // group)).repeat(group)[:size]
        return self._cut(rng.integers(self.edges[chosen], self.edges[chosen + 1]))

    def _cut(self, numbers: Integers) -> tuple[Samples, Integers]:
        rows = self.first.searchsorted(numbers, "right") - 1
        starts = self.start[rows] + numbers - self.first[rows]
        windows = [self.values[t][s : s + self.length] for t, s in zip(self.trace[rows], starts, strict=True)]
        return np.stack(windows), self.label[rows]


def split_in_time(trace: Trace, share: float, length: int) -> tuple[list[Segment], list[Segment]]:
    """The earlier part of each recording, and its last `share`, or one window if that is more.

    A recording that cannot spare a window within its later half is all earlier. Replays of one recording are cut at the
    same time, so none of them shows the network what another holds out.
    """
    recordings = defaultdict(list)
    for segment in trace.segments:
        if segment.length >= length:
            recordings[segment.session, segment.recording].append(segment)
    earlier, later = [], []
    for segments in recordings.values():
        total = sum(segment.length for segment in segments)
        wanted = max(length, round(share * total))
        wanted = wanted if share and wanted <= total / 2 else 0
        for segment in reversed(segments):
            held = min(segment.length, max(wanted, length)) if wanted > 0 else 0
            wanted -= held
            earlier.append(segment._replace(stop=segment.stop - held))
            later.append(segment._replace(start=segment.stop - held))
    return [s for s in earlier if s.length], [s for s in later if s.length]
