from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from harness import Attack, People, Segment, Trace

Floats = NDArray[np.float64]

_HOUR, _HOURS = 3600, 24
_WHOLE_DAY = 20 * _HOUR


class Routine(Attack):
    """Link probes by the signal's level and spread at each hour of the day, averaged over days."""

    name = "routine"
    streams = True

    def fit(self, gallery: Sequence[Trace], people: People) -> None:
        own: list[list[Floats]] = [[] for _ in range(people.max() + 1)]
        for trace, person in zip(gallery, people, strict=True):
            own[person] += _days(trace)
        profiles = np.ma.stack([np.ma.masked_invalid(days).mean(axis=0) for days in own])  # people, hours, measures
        self.usual = profiles.mean(axis=0)
        self.profiles = (profiles - self.usual).filled(0)
        # A measure counts by how much more it differs between people than between one person's days and replays.
        between = profiles.var(axis=0).mean(axis=0).filled(0)
        scatter = np.ma.stack([np.ma.masked_invalid(days).var(axis=0, ddof=1) for days in own])
        within = scatter.mean(axis=(0, 1)).filled(0)
        real = np.maximum(between - within * np.mean([1 / len(days) for days in own]), 0.01 * between)
        self.weights = real / np.maximum(between * (within + 0.1 * between), 1e-300)

    def score(self, probes: Sequence[Trace]) -> Floats:
        rows = []
        for probe in probes:
            profile = np.ma.masked_invalid(_days(probe)).mean(axis=0) - self.usual
            seen = ~np.ma.getmaskarray(profile)
            rows.append(-np.sqrt(((self.profiles - profile.filled(0)) ** 2 * self.weights * seen).sum(axis=(1, 2))))
        return np.array(rows)


def _days(trace: Trace) -> list[Floats]:
    """For each session, a table of hours by each channel's mean and then the spread; NaN for hours without data."""
    sessions: dict[int, list[tuple[float, Segment]]] = {}
    ends: dict[int, float] = {}
    for segment in trace.segments:
        # Without a disclosed clock, time counts from the session's start. For a whole day, that is midnight.
        start = ends.get(segment.session, 0) + (segment.gap or 0) * (segment.session in ends)
        start = start if segment.time_of_day is None else segment.time_of_day
        sessions.setdefault(segment.session, []).append((start, segment))
        ends[segment.session] = start + segment.length / trace.rate
    whole = [session for session, end in ends.items() if end >= _WHOLE_DAY]
    return [_hours(trace, sessions[session]) for session in whole or sessions]


def _hours(trace: Trace, segments: Sequence[tuple[float, Segment]]) -> Floats:
    sums = np.zeros((_HOURS, len(trace.channels) + 2))  # of the channels, their squares, and the samples
    for start, segment in segments:
        hours = np.arange(start // _HOUR, (start + segment.length / trace.rate) // _HOUR + 1)
        edges = np.ceil((np.append(hours, hours[-1] + 1) * _HOUR - start) * trace.rate - 1e-6).clip(0, segment.length)
        for hour, values in zip(
            hours, np.split(trace.values[segment.start : segment.stop], edges[1:-1].astype(int)), strict=True
        ):
            sums[int(hour) % _HOURS] += [
                *values.sum(axis=0, dtype=float),
                np.square(values, dtype=float).sum(),
                len(values),
            ]
    means = sums[:, :-1] / np.where(sums[:, -1:] > 0, sums[:, -1:], np.nan)
    means[:, -1] = np.sqrt(np.maximum(means[:, -1] - np.square(means[:, :-1]).sum(axis=1), 0))
    return np.asarray(means)
