"""When a trace's samples were taken, and the way back from such times to segments."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from harness import Outline, Segment, Trace
from harness_linkage import days

_SLACK = 1e-3  # of a sample


class DayPart(NamedTuple):
    """The samples of one segment that begin on one day."""

    key: tuple[int, int]  # as in `days.Days.keys`
    time: float  # seconds into that day
    segment: Segment


class Run(NamedTuple):
    """Released samples that follow each other without a break."""

    session: int
    stretch: int
    recording: int
    time: float  # seconds from the stretch's first midnight or, with no clock, from its start
    length: int
    weekday: int | None = None


def lasts_a_day(seconds: float) -> bool:
    return Outline(frozenset(), seconds, frozenset()).has_days


def stretches(trace: Trace) -> list[tuple[int, int]]:
    """Each segment's session, and its stretch within it. A new one begins where neither clock nor gap says when."""
    latest: dict[int, int] = {}
    found = []
    for segment in trace.segments:
        unplaced = segment.gap is None and segment.time_of_day is None
        latest[segment.session] = latest[segment.session] + unplaced if segment.session in latest else 0
        found.append((segment.session, latest[segment.session]))
    return found


def day_parts(trace: Trace) -> Iterator[DayPart]:
    for segment, start in zip(trace.segments, days.starts(trace), strict=True):
        day = math.floor((start + _SLACK / trace.rate) / days.DAY)
        time = max(0.0, start - day * days.DAY)
        while (today := max(1, math.ceil((days.DAY - time) * trace.rate - _SLACK))) < segment.length:
            yield DayPart((segment.session, day), time, segment._replace(stop=segment.start + today))
            day, time = day + 1, max(0.0, time + today / trace.rate - days.DAY)
            segment = segment._replace(
                start=segment.start + today,
                gap=0.0,
                time_of_day=None if segment.time_of_day is None else time,
                weekday=None if segment.weekday is None else (segment.weekday + 1) % 7,
            )
        yield DayPart((segment.session, day), time, segment)


def segments_of(runs: Iterable[Run], rate: float, *, clock: bool) -> list[Segment]:
    segments = []
    stretch, row, end = None, 0, 0.0
    for run in runs:
        if (run.session, run.stretch) == stretch:
            gap: float | None = max(0.0, round(run.time - end, 6))
        else:  # a gap at the very start keeps the days' numbers when the first was left out
            gap = run.time if run.stretch == 0 and run.time >= (days.DAY if clock else 1 / rate / 2) else None
        time_of_day = round(run.time, 6) % days.DAY if clock else None
        segments.append(Segment(row, row + run.length, run.session, run.recording, gap, time_of_day, run.weekday))
        stretch, row, end = (run.session, run.stretch), row + run.length, run.time + run.length / rate
    return segments
