"""The three ways to divide people's recordings into what the attacker knows and what is released.

Everyone releases the same amount where the data allows. With fixed shares, the two sides of one person would have
matching lengths, and the split itself would give people away.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from harness.protocol import Protocol
from harness.store import Bout, Span, natural_order
from harness.trace import DAY

Side = dict[int, list[Bout]]  # by person
Visit = list[Bout]  # a session, or one day of a long one

_RELEASED_SHARE = 1 / 3  # of the median recording
_GAP_SHARE = 0.1  # of the released length


def by_person(bouts: Sequence[Bout]) -> Side:
    side: Side = defaultdict(list)
    for bout in bouts:
        side[bout.person].append(bout)
    return dict(side)


def visits_of(bouts: Sequence[Bout], rate: float) -> list[Visit]:
    """One person's sessions in order, with any that lasts over a day cut at midnights."""
    sessions: dict[str, Visit] = defaultdict(list)
    for bout in bouts:
        sessions[bout.session].append(bout)
    dated = all(bout.clock == "dated" for bout in bouts)
    order = sorted(sessions, key=lambda name: (sessions[name][0].spans[0].time if dated else 0, natural_order(name)))
    return [visit for name in order for visit in _days(sessions[name], rate)]


def across_visits(visits: dict[int, list[Visit]], count: int | None) -> tuple[Side, Side]:
    """Release each person's last visits. Someone with a single visit is known only."""
    counts = [len(own) for own in visits.values() if len(own) > 1] or [2]
    typical = float(np.median(counts))
    count = count or max(1, min(int(typical // 2), min(n for n in counts if n >= typical / 2) - 1))
    known, released = {}, {}
    for person, own in visits.items():
        first_released = max(1, len(own) - count)
        known[person] = [bout for visit in own[:first_released] for bout in visit]
        released[person] = [bout for visit in own[first_released:] for bout in visit]
    return known, released


def across_named_sessions(everyone: Side, protocol: Protocol) -> tuple[Side, Side]:
    def side(own: list[str] | None, other: list[str] | None) -> Side:
        return {
            person: [bout for bout in bouts if (bout.session in own if own else bout.session not in (other or ()))]
            for person, bouts in everyone.items()
        }

    known, released = protocol.known_sessions, protocol.released_sessions
    return side(known, released), side(released, known)


def within_recordings(everyone: Side, protocol: Protocol, rate: float, rng: np.random.Generator) -> tuple[Side, Side]:
    """Release the end of each recording; its start is known. One that is too short to divide is known whole."""
    length = _samples(protocol.released_seconds, rate) or _common_length(everyone)
    gap = _samples(protocol.gap_seconds, rate) or math.ceil(length * _GAP_SHARE)
    most_known = _samples(protocol.known_seconds, rate) or max(b.length for own in everyone.values() for b in own)
    shortest = length + gap + min(most_known, math.ceil(length / 2))
    divisible = {person: [b for b in bouts if b.length >= shortest] for person, bouts in everyone.items()}
    # Under one pseudonym the number of recordings shows too. The few who have less than most release what they have.
    counts = [len(bouts) for bouts in divisible.values() if bouts] or [0]
    count = np.quantile(counts, 0.1, method="higher") if protocol.probe == "person" else max(counts)
    known, released = {}, {}
    for person, bouts in everyone.items():
        # In random order, since the order of one sitting's recordings is the same on both sides.
        chosen = [divisible[person][index] for index in rng.permutation(len(divisible[person]))[: int(count)]]
        held_back = {bout.spans[0].start: length + gap for bout in chosen}
        released[person] = [bout.cut(bout.length - length, bout.length, rate) for bout in chosen]
        known[person] = [b.cut(0, min(most_known, b.length - held_back.get(b.spans[0].start, 0)), rate) for b in bouts]
    return known, released


def _common_length(everyone: Side) -> int:
    """A share of the median recording, or less if someone who is no outlier could not spare that much."""
    longest = [max(bout.length for bout in bouts) for bouts in everyone.values()]
    least = min(length for length in longest if length >= np.median(longest) / 5)
    typical = float(np.median([bout.length for bouts in everyone.values() for bout in bouts]))
    return max(1, int(min(typical * _RELEASED_SHARE, least * 0.6)))


def _samples(seconds: float | None, rate: float) -> int:
    return max(1, round(seconds * rate)) if seconds else 0


def _days(session: Visit, rate: float) -> list[Visit]:
    end = max(bout.end(rate) for bout in session)
    if end - min(bout.spans[0].time for bout in session) <= DAY + 1 / rate / 2:
        return [session]
    days: dict[int, Visit] = defaultdict(list)
    for bout in session:
        spans: dict[int, list[Span]] = defaultdict(list)
        for start, stop, time in bout.spans:
            while start < stop:
                day = math.floor((time + 1e-6) / DAY)
                length = min(stop - start, max(1, math.ceil(((day + 1) * DAY - time) * rate - 1e-3)))
                spans[day].append(Span(start, start + length, time))
                start, time = start + length, time + length / rate
        for day, own in spans.items():
            days[day].append(replace(bout, spans=tuple(own), day=day))
    ordered = [days[day] for day in sorted(days)]
    to_midnight = [(visit[-1].day or 0) * DAY + DAY - visit[-1].end(rate) < 0.01 * DAY for visit in ordered[-2:]]
    # When wear is continuous, a last part-day's length follows from the first's, so it is left out.
    return ordered[:-1] if len(ordered) > 2 and to_midnight == [True, False] else ordered
