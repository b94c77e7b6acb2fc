"""Making data that is too large smaller while it loads: by converting it, or by taking a part."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np

from harness.errors import InputError
from harness.kit.reshaping import at_rate
from harness.plugin import Defense, Recording
from harness.trace import DAY


def reduced(recording: Recording, defense: Defense) -> Recording | None:
    """What a defense without randomness makes of one recording, which sees its clock as it would on a side."""
    trace, start = recording.trace, recording.start
    midnight = start.replace(hour=0, minute=0, second=0, microsecond=0) if isinstance(start, datetime) else None
    began = (start - midnight).total_seconds() if isinstance(start, datetime) and midnight else 0.0
    if midnight:
        time, timed = began, []
        for number, segment in enumerate(trace.segments):
            time += (segment.gap or 0) if number else 0
            timed.append(segment._replace(time_of_day=time % DAY))
            time += segment.length / trace.rate
        trace = trace.replace(segments=timed)
    rng = np.random.default_rng(0)
    state = rng.bit_generator.state
    made = list(defense.apply([trace], rng))
    if rng.bit_generator.state != state or len(made) > 1:
        raise InputError(f"`reduce` takes a defense that draws no randomness, which '{defense.name}' does.")
    if not made:
        return None
    if midnight and (clock := made[0].segments[0].time_of_day) is not None:
        start = midnight + timedelta(seconds=clock, days=clock < began - DAY / 2)
    untimed = [segment._replace(time_of_day=None, weekday=None) for segment in made[0].segments]
    return replace(recording, trace=made[0].replace(segments=untimed), start=start)


def subsampled(items: Iterable[Recording | str], most: Mapping[str, float]) -> Iterator[Recording | str]:
    """The first `people`, each one's first `seconds`, and no higher a `rate`."""
    taken = Counter[str]()
    for item in items:
        if isinstance(item, str):
            yield item
        elif item.person in taken or len(taken) < most.get("people", np.inf):
            trace = at_rate(item.trace, min(item.trace.rate, most.get("rate", np.inf)))
            room = int(min(len(trace.values), most.get("seconds", np.inf) * trace.rate - taken[item.person]))
            if room > 0:
                taken[item.person] += room
                kept = (s._replace(stop=min(s.stop, room)) for s in trace.segments if s.start < room)
                yield replace(item, trace=trace.select(kept))
