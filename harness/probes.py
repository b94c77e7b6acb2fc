"""Cutting records into the probes that an attack is asked about."""

from collections import defaultdict
from collections.abc import Sequence

from harness.kit.spool import Spool
from harness.trace import Segment, Trace


def cut_probes(trace: Trace, probe: str | float, keep: Spool | None = None) -> dict[int, Trace]:
    """A trace's probes, under numbers that match between replays. A trace under the set length is one probe."""
    if probe == "person":
        return {0: trace}
    parts: dict[int, list[Segment]] = defaultdict(list)
    if isinstance(probe, str):
        for segment in trace.segments:
            parts[segment.recording].append(segment)
    else:
        length = min(max(1, round(probe * trace.rate)), len(trace.values))
        usable = len(trace.values) - len(trace.values) % length
        for segment in trace.segments:
            start = segment.start
            while start < min(segment.stop, usable):
                stop = min(segment.stop, start - start % length + length)
                parts[start // length].append(_narrowed(segment, start, stop, trace.rate))
                start = stop
    keep = keep or Spool()
    return {number: keep(trace.select(renumbered(segments))) for number, segments in parts.items()}


def _narrowed(segment: Segment, start: int, stop: int, rate: float) -> Segment:
    if segment.time_of_day is not None:
        segment = segment._replace(time_of_day=segment.time_of_day + (start - segment.start) / rate)
    return segment._replace(start=start, stop=stop)


def renumbered(segments: Sequence[Segment]) -> list[Segment]:
    """Without what would tell where in its record the probe lay."""
    first = segments[0]
    moved = [s._replace(session=s.session - first.session, recording=s.recording - first.recording) for s in segments]
    return [moved[0]._replace(gap=None), *moved[1:]]
