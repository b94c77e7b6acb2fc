"""Means over bins of time."""

import math
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from harness import Defense, Outline, Trace
from harness_linkage import days
from harness_linkage.defenses.timeline import Run, lasts_a_day, segments_of, stretches

_MINUTES = days.DAY // 60
_SLACK = 1e-6  # of a bin


class Aggregate(Defense):
    """Release the mean over each bin of time, counted from local midnight; raw acceleration becomes ENMO in mg."""

    name = "aggregate"
    citation = "Na et al. 2018, JAMA Network Open 1(8): e186040"
    kinds = days.KINDS
    output_kind = "counts"

    minutes: Annotated[
        float,
        Field(
            ge=0.01,
            le=_MINUTES,
            title="bin width in minutes",
            description="A bin's width; one that does not divide a day is narrowed until it does",
        ),
    ] = 20

    @classmethod
    def reduction(cls, outline: Outline) -> dict[str, Any] | None:
        return {"minutes": 1} if outline.has_days and outline.rate > 1 / 59 else None

    @classmethod
    def propose(cls, outline: Outline) -> list[dict[str, Any]]:
        widths = [minutes for minutes in (1, 60, 1440) if 60 * minutes * outline.rate > 1.01]
        return [{"minutes": widths}] if widths and outline.has_days else []

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterator[Trace]:
        # Narrowed rather than widened, so that the risk is never that of coarser bins than were asked for.
        bins = math.ceil(_MINUTES / self.minutes - _SLACK)
        for trace in map(days.intensity, traces):
            if trace.rate * days.DAY <= bins * (1 + _SLACK):
                yield trace if trace.kind == "counts" else trace.replace(kind="counts")
            else:
                yield _binned(trace, bins)


def _binned(trace: Trace, bins: int) -> Trace:
    """Only whole bins go out, so lengths, gaps and clock times say nothing finer than a bin."""
    places = stretches(trace)
    if any(stretch for _, stretch in places):  # recordings at unknown times share no bin
        numbered = list(dict.fromkeys(places))
        segments = [s._replace(session=numbered.index(at)) for s, at in zip(trace.segments, places, strict=True)]
        trace, place_of = trace.replace(segments=segments), dict(enumerate(numbered))
    else:
        place_of = {place[0]: place for place in places}
    table, width = days.by_day(trace, bins), days.DAY / bins
    levels, kept = _well_filled(table)
    beginnings: dict[int, list[tuple[int, int]]] = {}
    for segment, time in zip(trace.segments, days.starts(trace), strict=True):
        beginnings.setdefault(segment.session, []).append((math.floor(time / width + _SLACK), segment.recording))

    runs = []
    for row, first, last in _spans(kept):
        number, day = table.keys[row]
        for recording, start, stop in _by_recording(beginnings[number], day * bins + first, day * bins + last):
            runs.append(Run(*place_of[number], recording, start * width, stop - start, table.weekdays[row]))
    segments = segments_of(runs, 1 / width, clock=trace.segments[0].time_of_day is not None)
    return trace.replace(values=levels[kept], rate=1 / width, kind="counts", segments=segments)


def _well_filled(table: days.Days) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """The levels, and which to release. A thinly filled bin would show a few moments as if they were an average."""
    levels, coverage = table.levels, table.coverage
    kept = coverage >= coverage.max() / 2 - _SLACK
    filled = coverage.sum(axis=1)
    if not lasts_a_day(float(filled.max()) * days.DAY / coverage.shape[1]):
        # Here a short recording is no scrap of a day's wear. All of it goes into one value, in its fullest bin.
        for row in np.flatnonzero((filled <= 1 + _SLACK) | ~kept.any(axis=1)):
            fullest, used = coverage[row].argmax(), np.flatnonzero(coverage[row])
            levels[row, fullest] = coverage[row, used] @ levels[row, used] / filled[row]
            kept[row] = False
            kept[row, fullest] = True
    return levels, kept


def _spans(kept: NDArray[np.bool_]) -> list[tuple[int, int, int]]:
    """The row, start and stop of each run of true values."""
    padded = np.zeros((len(kept), kept.shape[1] + 2), np.bool_)
    padded[:, 1:-1] = kept
    rows, edges = (axis.tolist() for axis in np.nonzero(padded[:, 1:] != padded[:, :-1]))
    return list(zip(rows[::2], edges[::2], edges[1::2], strict=True))


def _by_recording(beginnings: list[tuple[int, int]], start: int, stop: int) -> Iterator[tuple[int, int, int]]:
    """Cut a run of bins where the recording changes. A shared bin goes to the last that begins in it."""
    current = beginnings[0][1]
    for begins, recording in beginnings[1:]:
        if begins >= stop:
            break
        if begins > start and recording != current:
            yield current, start, begins
            start = begins
        current = recording
    yield current, start, stop
