"""Dividing people's whole days into known and released ones, by weekday or by count."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from harness.errors import InputError
from harness.protocol import WEEKDAYS, Protocol
from harness.sides import Side, Visit, at_midnights, least_usual, sessions_of
from harness.store import Bout, Store

INCOMPLETE = "People excluded for lack of the whole days that the protocol asks for"
CONSTANT = "People excluded because their data never varies"
UNWORN = "Days or sessions taken as missing because their data never varies"

_GLANCE = 1000  # samples, in which nearly all real data varies

Days = dict[int, list[Visit]]  # by person


def across_days(everyone: Side, protocol: Protocol, store: Store) -> tuple[Side, Side, Counter[str]]:
    """The known side, the released side, and counts of what was left out. Whoever lacks the days is on neither."""
    if protocol.weekdays and any(bout.clock != "dated" for own in everyone.values() for bout in own):
        raise InputError("the data has no dates, so its weekdays are unknown; give `known_days` as a number.")
    values = np.asarray(store.values)
    left_out: Counter[str] = Counter()
    days: Days = {}
    for person, bouts in everyone.items():
        if _is_constant(bouts, values):
            left_out[CONSTANT] += 1
            continue
        whole = [day for day in _days(bouts, store.rate) if _hours(day, store.rate) >= protocol.day_hours]
        days[person] = [day for day in whole if not _is_constant(day, values)]
        left_out[UNWORN] += len(whole) - len(days[person])
    known, released = _by_weekday(days, protocol) if protocol.weekdays else _by_count(days, protocol)
    left_out[INCOMPLETE] = len(days) - len(released)
    return _joined(known), _joined(released), +left_out


def worn(visits: Days, store: Store) -> tuple[Days, Counter[str]]:
    """Without the visits whose data never varies. A device is left in a drawer last, just where a release is taken."""
    values = np.asarray(store.values)
    kept = {person: [v for v in own if not _is_constant(v, values)] or own for person, own in visits.items()}
    return kept, +Counter({UNWORN: sum(len(own) - len(kept[person]) for person, own in visits.items())})


def _by_weekday(days: Days, protocol: Protocol) -> tuple[Days, Days]:
    known_names, released_names = protocol.weekdays or ((), ())
    named: dict[int, dict[str, list[Visit]]] = {person: defaultdict(list) for person in days}
    for person, own in days.items():
        for day in own:
            named[person][WEEKDAYS[(day[0].day or 0) % 7]].append(day)
    fewest = [min(len(own[name]) for name in released_names) for own in named.values()]
    weeks = protocol.weeks or least_usual([count for count in fewest if count] or [1], 2)

    def side(own: dict[str, list[Visit]], names: Sequence[str], most: int | None) -> list[Visit]:
        # Monday first whenever the wear began, or the order on both sides would show the day on which it did.
        turns = [(turn, WEEKDAYS.index(name), day) for name in names for turn, day in enumerate(own[name][:most])]
        return [day for _, _, day in sorted(turns, key=lambda turn: turn[:2])]

    complete = {
        person: own
        for (person, own), count in zip(named.items(), fewest, strict=True)
        if count >= weeks and min(len(own[name]) for name in known_names) >= (protocol.weeks or 1)
    }
    return (
        {person: side(own, known_names, protocol.weeks) for person, own in complete.items()},
        {person: side(own, released_names, weeks) for person, own in complete.items()},
    )


def _by_count(days: Days, protocol: Protocol) -> tuple[Days, Days]:
    known, released = (
        count if isinstance(count, int) else 0 for count in (protocol.known_days, protocol.released_days)
    )
    spare = least_usual([len(own) - known - released for own in days.values() if len(own) > known + released] or [1], 2)
    known, released = known or spare, released or spare
    complete = {person: own for person, own in days.items() if len(own) >= known + released}
    return (
        {person: own[:known] for person, own in complete.items()},
        {person: own[known : known + released] for person, own in complete.items()},
    )


def _days(bouts: Sequence[Bout], rate: float) -> list[Visit]:
    """With dates, a day is one of the calendar, whatever sessions it holds."""
    if all(bout.clock == "dated" for bout in bouts):
        ordered = sorted(bouts, key=lambda bout: bout.spans[0].time)
        return at_midnights([replace(bout, session="") if bout.session else bout for bout in ordered], rate)
    return [day for session in sessions_of(bouts) for day in at_midnights(session, rate)]


def _hours(day: Visit, rate: float) -> float:
    return sum(bout.length for bout in day) / rate / 3600 + 1e-6


def _is_constant(bouts: Sequence[Bout], values: np.ndarray) -> bool:
    """A lone sample, such as a daily total, is constant if it is zero."""
    parts = [values[start:stop] for bout in bouts for start, stop, _ in bout.spans]
    first = parts[0][0] if len(parts) > 1 or len(parts[0]) > 1 else 0
    return not any((part != first).any() for part in (parts[0][:_GLANCE], *parts))


def _joined(days: Days) -> Side:
    return {person: [bout for day in own for bout in day] for person, own in days.items()}
