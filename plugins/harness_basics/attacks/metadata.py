import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from harness import Attack, People, Segment, Trace

_DAY = 86_400
_NEAR = 0.02  # of a description's spread; closer than this is about as good as equal


class Metadata(Attack):
    """Link probes by their lengths, gaps and disclosed clock alone, without looking at a sample."""

    name = "metadata"
    reads_samples = False
    streams = True

    def fit(self, gallery: Sequence[Trace], people: People) -> None:
        # A probe may be a whole record, one session or one recording, so each is a reference.
        references = [
            (person, *_describe(part, trace.rate))
            for trace, person in zip(gallery, people, strict=True)
            for part in _parts(trace)
        ]
        table = np.unique(references, axis=0)
        self.people, self.references = table[:, 0].astype(int), table[:, 1:]
        self.spread = self.references.std(axis=0)

    def score(self, probes: Sequence[Trace]) -> NDArray[np.float64]:
        varies = self.spread > 1e-9
        firsts = np.flatnonzero(np.diff(self.people, prepend=-1))
        rows = []
        for probe in probes:
            apart = np.abs(self.references - _describe(probe.segments, probe.rate))[:, varies] / self.spread[varies]
            # Heavy tails: an exact match in one description outweighs misses in others.
            rows.append(np.maximum.reduceat(-np.log(_NEAR + apart).sum(axis=1), firsts))
        return np.array(rows)


def _parts(trace: Trace) -> list[list[Segment]]:
    groups: dict[tuple[str, int], list[Segment]] = {}
    for segment in trace.segments:
        for group in (("whole", 0), ("session", segment.session), ("recording", segment.recording)):
            groups.setdefault(group, []).append(segment)
    return list(groups.values())


def _describe(segments: Sequence[Segment], rate: float) -> list[float]:
    lengths = [segment.length / rate for segment in segments]
    gaps = [segment.gap for segment in segments[1:] if segment.gap] or [0.0]
    amounts = [
        sum(lengths),
        lengths[0],
        max(lengths),
        len(segments),
        len(segments) / sum(lengths) * (len(segments) > 1),
    ]
    first, last = segments[0], segments[-1]
    turns = [0.0, 0.0] if first.time_of_day is None else [first.time_of_day, (last.time_of_day or 0) + lengths[-1]]
    clock = [wave(2 * math.pi * turn / _DAY) for turn in turns for wave in (math.sin, math.cos)]
    weekdays = {segment.weekday for segment in segments}
    return [
        *map(math.log1p, [*amounts, sum(gaps) / len(gaps), max(gaps)]),
        *clock,
        *(day in weekdays for day in range(7)),
    ]
