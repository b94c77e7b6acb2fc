"""Group averages in place of people's own records."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from harness import Defense, NotApplicable, Outline, Trace
from harness_linkage import days
from harness_linkage.defenses.timeline import Run, day_parts, lasts_a_day, segments_of, stretches

_SLACK = 1e-3  # of a sample


class _Piece(NamedTuple):
    """Some of one member's samples, and where they fall in the pooled record."""

    row: tuple[int, int]  # a day's key, or a session and its stretch
    position: int  # in samples from the row's start
    member: int
    recording: int
    values: NDArray[np.float32]


class Pool(Defense):
    """Average random groups of people into one record each, day by day and by time of day, without attributes."""

    name = "pool"
    citation = "Na et al. 2018, JAMA Network Open 1(8): e186040"

    size: Annotated[int, Field(ge=2, description="The fewest people in a record, and in each of its values")] = 5

    @classmethod
    def propose(cls, outline: Outline) -> list[dict[str, Any]]:
        return [{"size": 5}] if outline.has_days else []

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterator[Trace]:
        if len(traces) < self.size:
            raise NotApplicable(f"a pool of {self.size} needs that many people, and there are {len(traces)}")
        if len({(trace.rate, trace.channels) for trace in traces}) > 1:
            raise NotApplicable("people with different rates or channels cannot be averaged")
        by_days = lasts_a_day(median(map(_longest_session, traces)))
        for group in np.array_split(rng.permutation(len(traces)), len(traces) // self.size):
            members = [traces[index] for index in group]
            if record := self._average(members, by_days=by_days):
                yield record

    def _average(self, members: Sequence[Trace], *, by_days: bool) -> Trace | None:
        rate = members[0].rate
        parts, runs = [], []
        for block in _blocks(_by_day_number(members) if by_days else _by_session(members)):
            (session, within), origin = block[0].row, block[0].position
            sums, people, recordings = _summed(block)
            # Recording -1 marks the times with too few people, so that one pass finds both kinds of break.
            recordings[people < self.size] = -1
            edges = [0, *(np.flatnonzero(recordings[1:] != recordings[:-1]) + 1).tolist(), len(people)]
            stretch, midnight = (0, within * days.DAY) if by_days else (within, 0)
            for start, stop in pairwise(edges):
                if (recording := int(recordings[start])) >= 0:
                    parts.append(sums[start:stop] / people[start:stop, None])
                    runs.append(Run(session, stretch, recording, midnight + (origin + start) / rate, stop - start))
        if not runs:
            return None
        clock = by_days and all(member.segments[0].time_of_day is not None for member in members)
        segments = segments_of(runs, rate, clock=clock)
        return Trace.merge(members, values=np.concatenate(parts), segments=segments, attributes={})


def _longest_session(trace: Trace) -> float:
    lengths: Counter[int] = Counter()
    for segment in trace.segments:
        lengths[segment.session] += segment.length
    return max(lengths.values()) / trace.rate


def _by_day_number(members: Sequence[Trace]) -> Iterator[_Piece]:
    """Everyone's n-th day shares a row, under the earliest key that any of them has for it."""
    parts = [list(day_parts(member)) for member in members]
    keys = [sorted({part.key for part in own}) for own in parts]
    rows = [min(own[number] for own in keys if number < len(own)) for number in range(max(map(len, keys)))]
    for number, member in enumerate(members):
        row_of = dict(zip(keys[number], rows, strict=False))
        for key, time, segment in parts[number]:
            position = math.floor(time * member.rate + _SLACK)
            yield _Piece(row_of[key], position, number, segment.recording, member.values[segment.start : segment.stop])


def _by_session(members: Sequence[Trace]) -> Iterator[_Piece]:
    """Time counts from a session's start. Recordings at unknown times line up by their order in it."""
    for number, member in enumerate(members):
        origins: dict[tuple[int, int], float] = {}
        for segment, row, time in zip(member.segments, stretches(member), days.starts(member), strict=True):
            position = round((time - origins.setdefault(row, time)) * member.rate)
            yield _Piece(row, position, number, segment.recording, member.values[segment.start : segment.stop])


def _blocks(pieces: Iterator[_Piece]) -> list[list[_Piece]]:
    """Pieces that overlap or touch, in order of time. No memory is spent on the time between blocks."""
    blocks: list[list[_Piece]] = []
    end = 0
    for piece in sorted(pieces, key=lambda piece: (piece.row, piece.position)):
        if not blocks or piece.row != blocks[-1][0].row or piece.position > end:
            blocks.append([])
            end = piece.position
        blocks[-1].append(piece)
        end = max(end, piece.position + len(piece.values))
    return blocks


def _summed(block: Sequence[_Piece]) -> tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.int64]]:
    """At each time: the sum, the number of people in it, and the lowest of their recording numbers."""
    origin = block[0].position
    length = max(piece.position + len(piece.values) for piece in block) - origin
    sums, people = np.zeros((length, block[0].values.shape[1])), np.zeros(length, np.int64)
    recordings = np.full(length, max(piece.recording for piece in block), np.int64)
    reached: dict[int, int] = {}
    for piece in block:
        start, stop = piece.position - origin, piece.position - origin + len(piece.values)
        # An hour that the clock repeats counts once, or one person would pass for two.
        fresh = slice(max(start, reached.get(piece.member, 0)), stop)
        sums[fresh] += piece.values[fresh.start - start :]
        people[fresh] += 1
        np.minimum(recordings[fresh], piece.recording, out=recordings[fresh])
        reached[piece.member] = max(fresh.start, stop)
    return sums, people, recordings
