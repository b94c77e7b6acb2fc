"""The signal as attacks, defenses and tasks see it."""

import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.errors import ContractError

Samples = NDArray[np.float32]
DAY = 86_400.0


class Segment(NamedTuple):
    """An unbroken run of samples, `values[start:stop]`. Sessions and recordings are numbered within one trace."""

    start: int
    stop: int
    session: int = 0
    recording: int = 0
    gap: float | None = None  # seconds missing since the segment before; None where unknown or withheld
    time_of_day: float | None = None  # seconds from local midnight to the first sample, if disclosed
    weekday: int | None = None  # Monday is 0, if disclosed

    @property
    def length(self) -> int:
        return self.stop - self.start


@dataclass(frozen=True, eq=False)
class Trace:
    """Evenly sampled, read-only float32 `values` of shape (samples, channels), without name, path or date."""

    values: Samples
    rate: float
    kind: str = "signal"
    units: str = ""
    channels: tuple[str, ...] = ()
    segments: tuple[Segment, ...] = ()  # they tile `values` in order; by default one covers it all
    attributes: Mapping[str, str | float] = field(default_factory=dict)
    # Which of a defense's input traces this one was made from. The core empties it before an attack sees the trace.
    sources: frozenset[int] = field(default=frozenset(), repr=False)
    _checked: object = field(default=None, repr=False, kw_only=True)  # values that need not be read through again

    def __post_init__(self) -> None:
        values = self.values
        if values is None or values is not self._checked:
            with np.errstate(over="ignore"):
                values = np.ascontiguousarray(self.values, dtype=np.float32).view()
            if values.ndim != 2 or values.size == 0:
                raise ContractError(f"a trace needs values of shape (samples, channels), not {values.shape}")
            if not np.isfinite(values).all():
                raise ContractError("a trace may not hold NaN or infinity; leave missing samples out, as a gap")
        if not 0 < self.rate < math.inf:
            raise ContractError(f"a trace needs a positive rate, not {self.rate}")
        values.flags.writeable = False
        channels = tuple(self.channels) or tuple(str(number) for number in range(values.shape[1]))
        if len(channels) != values.shape[1]:
            raise ContractError(f"a trace with {values.shape[1]} channels was given {len(channels)} channel names")
        segments = tuple(self.segments) or (Segment(0, len(values)),)
        starts, stops, *_ = zip(*segments, strict=True)
        if (0, *stops) != (*starts, len(values)) or not all(map(operator.lt, starts, stops, strict=True)):
            raise ContractError("a trace's segments must cover its samples in order, without overlap or empty ones")
        settled = {"values": values, "rate": float(self.rate), "channels": channels, "segments": segments}
        vars(self).update(settled, _checked=values)

    def __deepcopy__(self, memo: object) -> Trace:
        return self  # it cannot change, and a fitted attack may hold a whole gallery

    @property
    def seconds(self) -> float:
        """The recorded time, not counting gaps."""
        return len(self.values) / self.rate

    def replace(self, **changes: Any) -> Trace:
        """A copy with some fields changed. Segments follow a change of rate."""
        shape: tuple[int, ...] = np.shape(changes["values"]) if "values" in changes else ()
        if len(shape) == 2 and shape[1] != len(self.channels):
            changes.setdefault("channels", ())
        if len(shape) == 2 and shape[0] != len(self.values) and "segments" not in changes:
            changes["segments"] = self._stretched_segments(shape[0], changes.get("rate", self.rate))
        return type(self)(**vars(self) | changes)

    def map_segments(self, change: Callable[[Samples], ArrayLike], **changes: Any) -> Trace:
        """Apply `change` to each segment's values, which it may shorten or lengthen. Emptied segments are dropped."""
        parts = [np.asarray(change(self.values[s.start : s.stop])) for s in self.segments]
        return self._joined(parts, self.segments, **changes)

    def select(self, segments: Iterable[Segment]) -> Trace:
        """A copy of the given segments only. Narrow one first with `segment._replace(start=..., stop=...)`."""
        chosen = list(segments)
        return self._joined([self.values[s.start : s.stop] for s in chosen], chosen)

    @staticmethod
    def merge(traces: Sequence[Trace], **changes: Any) -> Trace:
        """One record made from several people: the first trace with `changes`, credited to them all."""
        return traces[0].replace(sources=frozenset().union(*(trace.sources for trace in traces)), **changes)

    def _joined(self, parts: Sequence[NDArray[Any]], segments: Sequence[Segment], **changes: Any) -> Trace:
        laid, start = [], 0
        for part, segment in zip(parts, segments, strict=True):
            if len(part):
                laid.append(segment._replace(start=start, stop=start + len(part)))
                start += len(part)
        if not laid:
            raise ContractError("a trace needs at least one sample; to suppress a trace, do not yield it")
        return self.replace(values=np.concatenate([part for part in parts if len(part)]), segments=laid, **changes)

    def _stretched_segments(self, length: int, rate: float) -> list[Segment]:
        if len(self.segments) == 1:
            return [self.segments[0]._replace(stop=length)]
        if length > 1 and abs(length - self.seconds * rate) > len(self.segments) * max(1.0, rate / self.rate):
            raise ContractError(
                "the new values last another time than the old ones, so their breaks are unknown; "
                "use trace.map_segments(...) or trace.select(...), or pass segments=..."
            )
        edges = [-(-s.start * length // len(self.values)) for s in self.segments] + [length]
        spans = zip(self.segments, edges, edges[1:], strict=False)
        return [segment._replace(start=start, stop=stop) for segment, start, stop in spans if stop > start]
