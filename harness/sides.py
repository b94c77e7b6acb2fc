"""Ways to divide people's recordings into what the attacker knows and what is released.

Everyone releases the same amount where the data allows. With fixed shares, the two sides of one person would have
matching lengths, and the split itself would give people away.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from harness.protocol import Protocol
from harness.store import Bout, Span, natural_order
from harness.trace import DAY

Side = dict[int, list[Bout]]  # by person
Visit = list[Bout]  # a session, or one day of a long one

_RELEASED_SHARE = 1 / 3  # of the median recording
_GAP_SHARE = 0.1  # of the released length
_LONGEST_GAP = 3600.0  # seconds, between visits


def by_person(bouts: Sequence[Bout]) -> Side:
    side: Side = defaultdict(list)
    for bout in bouts:
        side[bout.person].append(bout)
    return dict(side)


def typical_seconds(side: Side, rate: float) -> float:
    return float(np.median([sum(bout.length for bout in own) for own in side.values()])) / rate


def sessions_of(bouts: Sequence[Bout]) -> list[Visit]:
    """One person's sessions in order."""
    sessions: dict[str, Visit] = defaultdict(list)
    for bout in bouts:
        sessions[bout.session].append(bout)
    dated = all(bout.clock == "dated" for bout in bouts)
    order = sorted(sessions, key=lambda name: (sessions[name][0].spans[0].time if dated else 0, natural_order(name)))
    return [sessions[name] for name in order]


def visits_of(bouts: Sequence[Bout], rate: float) -> list[Visit]:
    """One person's sessions in order, with any that lasts over a day cut at midnights."""
    return [visit for session in sessions_of(bouts) for visit in _days(session, rate)]


def in_days(bouts: Sequence[Bout], rate: float) -> list[Bout]:
    """The same cuts with nothing left out, so that a defense of whole recordings sees days as it does on a side."""
    if not any(_is_long(session, rate) for session in sessions_of(bouts)):
        return list(bouts)
    visits = [day for own in sessions_of(bouts) for day in (at_midnights(own, rate) if _is_long(own, rate) else [own])]
    return [bout for visit in visits for bout in visit]


def across_visits(visits: dict[int, list[Visit]], count: int | None) -> tuple[Side, Side]:
    """Release each person's last visits, passing over scraps. Someone with a single visit is known only."""
    choices = {person: own if len(_substantial(own)) < 2 else _substantial(own) for person, own in visits.items()}
    counts = [len(own) for own in choices.values() if len(own) > 1] or [2]
    count = count or max(1, min(int(np.median(counts) // 2), least_usual(counts, 2) - 1))
    known, released = {}, {}
    for person, own in choices.items():
        released[person] = [bout for visit in own[1:][-count:] for bout in visit]
        gone = set(released[person])
        known[person] = [bout for visit in visits[person] for bout in visit if bout not in gone]
    return known, released


def across_named_sessions(everyone: Side, protocol: Protocol) -> tuple[Side, Side]:
    def side(own: list[str] | None, other: list[str] | None) -> Side:
        return {
            person: [bout for bout in bouts if (bout.session in own if own else bout.session not in (other or ()))]
            for person, bouts in everyone.items()
        }

    known, released = protocol.known_sessions, protocol.released_sessions
    return side(known, released), side(released, known)


def at_random(everyone: Side, share: float, rng: np.random.Generator) -> tuple[Side, Side]:
    """Release a random share of each person's recordings: at least one, and never all."""
    known, released = {}, {}
    for person, bouts in everyone.items():
        order, count = rng.permutation(len(bouts)), min(max(1, round(share * len(bouts))), len(bouts) - 1)
        known[person], released[person] = ([bouts[index] for index in part] for part in (order[count:], order[:count]))
    return known, released


def leaving_one_out(everyone: Side, turn: int) -> tuple[Side, Side]:
    """Release the recording at the same place in everyone's order. What a known side lacks then tells nothing."""
    known, released = {}, {}
    for person, bouts in everyone.items():
        released[person] = [bouts[turn % len(bouts)]] if len(bouts) > 1 else []
        known[person] = [bout for bout in bouts if bout not in released[person]]
    return known, released


def within_recordings(everyone: Side, protocol: Protocol, rate: float, rng: np.random.Generator) -> tuple[Side, Side]:
    """Release the end of each recording; its start is known. One that is too short to divide is known whole."""
    length = _samples(protocol.released_seconds, rate) or _common_length(everyone)
    gap = _samples(protocol.gap_seconds, rate) or math.ceil(length * _GAP_SHARE)
    most_known = _samples(protocol.known_seconds, rate) or max(b.length for own in everyone.values() for b in own)
    shortest = length + gap + min(most_known, math.ceil(length / 3))
    divisible = {person: [b for b in bouts if b.length >= shortest] for person, bouts in everyone.items()}
    counts = [len(bouts) for bouts in divisible.values() if bouts] or [0]
    count = least_usual(counts, 2) if protocol.shows_count else max(counts)
    known: Side = {}
    released: Side = {}
    for person, bouts in everyone.items():
        # In random order, since the order of one sitting's recordings is the same on both sides.
        order = rng.permutation(len(divisible[person]))
        chosen = [divisible[person][index] for index in (np.sort(order) if protocol.in_order else order)[:count]]
        held_back = dict.fromkeys(chosen, length + gap)
        released[person] = [bout.cut(bout.length - length, bout.length, rate) for bout in chosen]
        known[person] = []
        for before, bout in zip([None, *bouts], bouts, strict=False):
            # Without a clock, a recording may run on from the released end of the one before.
            first = gap if before in held_back and bout.clock == "own" else 0
            known[person].append(bout.cut(first, min(most_known, bout.length - held_back.get(bout, 0)), rate))
    return keep_apart(known, released, gap / rate, rate), released


def keep_apart(known: Side, released: Side, seconds: float, rate: float) -> Side:
    """Trim known recordings where they come within `seconds` of a released one, or the samples would join up."""

    def clock(bout: Bout) -> str | None:
        return None if bout.clock == "dated" else bout.session

    trimmed: Side = {}
    for person, bouts in known.items():
        spans: dict[str | None, list[tuple[float, float]]] = defaultdict(list)
        for bout in released[person]:
            if bout.clock != "own":
                spans[clock(bout)].append((bout.spans[0].time, bout.end(rate)))
        edges = {key: np.array(own).T for key, own in spans.items()}
        trimmed[person] = []
        for bout in bouts:
            first, last = 0, bout.length
            if bout.spans and bout.clock != "own" and clock(bout) in edges:
                starts, ends = edges[clock(bout)]
                since, until = (
                    round((seconds - apart[apart > -1 / rate].min(initial=seconds)) * rate)
                    for apart in (bout.spans[0].time - ends, starts - bout.end(rate))
                )
                first, last = since, last - until
            if (part := bout.cut(first, last, rate)).spans:
                trimmed[person].append(part)
    return trimmed


def gap_between_visits(released: Side, protocol: Protocol, rate: float) -> float:
    lengths = [bout.length for bouts in released.values() for bout in bouts] or [0]
    return protocol.gap_seconds or min(_LONGEST_GAP, _GAP_SHARE * float(np.median(lengths)) / rate)


def _common_length(everyone: Side) -> int:
    """A share of the typical recording, or less if someone who is no outlier could not spare that much."""
    lengths = np.sort([bout.length for bouts in everyone.values() for bout in bouts])
    typical = float(np.median(lengths[np.cumsum(lengths) > 0.1 * lengths.sum()]))  # scraps do not count
    least = least_usual([max(bout.length for bout in bouts) for bouts in everyone.values()], 5)
    return max(1, int(min(typical * _RELEASED_SHARE, least * 0.6)))


def least_usual(amounts: Sequence[int], factor: float) -> int:
    """The least that anyone has, leaving out those far below the median, who would shrink everyone's release."""
    floor = np.median(amounts) / factor
    return min(amount for amount in amounts if amount >= floor)


def _substantial(visits: Sequence[Visit]) -> list[Visit]:
    sizes = [sum(bout.length for bout in visit) for visit in visits]
    floor = np.quantile(sizes, 0.75, method="higher") / 4
    return [visit for visit, size in zip(visits, sizes, strict=True) if size >= floor]


def _samples(seconds: float | None, rate: float) -> int:
    return max(1, round(seconds * rate)) if seconds else 0


def _is_long(session: Visit, rate: float) -> bool:
    return max(bout.end(rate) for bout in session) - min(bout.spans[0].time for bout in session) > DAY + 1 / rate / 2


def _days(session: Visit, rate: float) -> list[Visit]:
    if not _is_long(session, rate):
        return [session]
    ordered = at_midnights(session, rate)
    if len(ordered) > 1:
        before, last = (visit[-1].end(rate) / DAY - (visit[-1].day or 0) for visit in ordered[-2:])
        if before > 0.99 and last < 0.9:
            ordered.pop()  # when wear is continuous, a last part-day's length follows from the first's
    return ordered if len(_substantial(ordered)) > 1 else [session]


def at_midnights(session: Visit, rate: float) -> list[Visit]:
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
            days[day].append(Bout(bout.person, bout.session, bout.label, bout.clock, tuple(own), day))
    return [days[day] for day in sorted(days)]
