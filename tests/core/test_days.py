from datetime import datetime, timedelta

import numpy as np
import pytest

from harness import InputError, Recording, Segment, Trace
from harness.days import CONSTANT, INCOMPLETE, UNWORN
from harness.protocol import Protocol
from harness.split import split, trace_of
from support import run, store_of

MONDAY = datetime(2024, 3, 4)


def wear(person, first, days, hour=0, change=None):
    """Hourly values whose whole part is the day's number, counted from MONDAY."""
    hours = np.arange(24 * first + hour, 24 * (first + days))
    values = hours // 24 + np.random.default_rng(ord(person)).uniform(0.1, 0.9, len(hours))
    if change:
        values = change(hours // 24, values)
    return Recording(person, Trace(values[:, None], 1 / 3600), start=MONDAY + timedelta(hours=int(hours[0])))


def days_of(store, sides, person):
    traces = [
        trace_of(store, side[person], sides.disclosed, one_sitting=False) for side in (sides.known, sides.released)
    ]
    return [[int(trace.values[segment.start, 0]) for segment in trace.segments] for trace in traces]


def test_the_default_is_monday_to_wednesday_against_thursday_and_friday_in_that_order_whenever_wear_began():
    store = store_of([wear("a", 0, 7), wear("b", 2, 7), wear("c", 3, 8, hour=9)])
    sides = split(store, Protocol(split="days"), 0)
    assert [days_of(store, sides, person) for person in range(3)] == [
        [[0, 1, 2], [3, 4]],
        [[7, 8, 2], [3, 4]],
        [[7, 8, 9], [10, 4]],
    ]
    assert (sides.name, sides.disclosed, sides.left_out) == ("cross-session", {"time_of_day"}, {})


def test_all_weeks_are_used_unless_limited_and_everyone_releases_as_many():
    store = store_of([wear("a", 0, 21), wear("b", 0, 14)])
    sides = split(store, Protocol(released_days=["fri"], known_days=["mon"]), 0)
    assert days_of(store, sides, 0) == [[0, 7, 14], [4, 11]]
    assert days_of(store, split(store, Protocol(weeks=1), 0), 0) == [[0, 1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"released_days": ["mon", "thu"]}, [[1, 2, 4], [0, 3]]),
        ({"released_days": ["sun", "sat"]}, [[0, 1, 2, 3, 4], [5, 6]]),
        ({"known_days": ["mon", "tue", "wed", "thu", "fri"]}, [[0, 1, 2, 3, 4], [5, 6]]),
        ({"known_days": 2, "released_days": 3}, [[0, 1], [2, 3, 4]]),
        ({"known_days": 2}, [[0, 1], [2, 3, 4, 5, 6]]),
        ({"released_days": 2}, [[0, 1, 2, 3, 4], [5, 6]]),
    ],
)
def test_days_by_name_or_count_and_the_side_that_is_not_given(given, expected):
    store = store_of([wear("a", 0, 7), wear("b", 0, 7)])
    assert days_of(store, split(store, Protocol(**given), 0), 0) == expected


def test_incomplete_and_constant_people_are_on_neither_side_and_a_day_of_zeros_is_missing():
    people = [wear("a", 0, 7), wear("b", 0, 4), wear("c", 0, 7, change=lambda days, values: 0 * values + 3)]
    people.append(wear("d", 0, 14, change=lambda days, values: values * (days != 3)))
    store = store_of(people)
    sides = split(store, Protocol(weeks=1), 0)
    assert sorted(sides.known) == sorted(sides.released) == [0, 3]
    assert (sides.left_out, sides.unscored) == ({INCOMPLETE: 1, CONSTANT: 1, UNWORN: 1}, 0)
    assert days_of(store, sides, 3)[1] == [10, 4]


def test_the_short_day_of_a_daylight_saving_change_is_whole_and_keeps_its_clock():
    def changed(person):
        values = wear(person, 0, 7).trace.values
        segments = Segment(0, 24 * 3 + 2), Segment(24 * 3 + 2, 24 * 7 - 1, gap=3600)
        return Recording(person, Trace(np.delete(values, 74, 0), 1 / 3600, segments=segments), start=MONDAY)

    store = store_of(map(changed, "ab"))
    sides = split(store, Protocol(split="days", disclose=["weekday"]), 0)
    released = trace_of(store, sides.released[0], sides.disclosed, one_sitting=False)
    assert [(s.length, s.time_of_day, s.weekday) for s in released.segments] == [(2, 0, 3), (21, 10_800, 3), (24, 0, 4)]


def test_counted_days_withhold_the_weekday_which_would_continue_from_one_side_to_the_other():
    store = store_of([wear("a", 0, 7), wear("b", 3, 7)])
    assert split(store, Protocol(known_days=3, disclose=["weekday"]), 0).disclosed == {"time_of_day"}


def test_weekdays_need_dates_and_counts_do_not():
    store = store_of(Recording(person, wear(person, 0, 4).trace) for person in "ab")
    assert days_of(store, split(store, Protocol(known_days=3), 0), 0) == [[0, 1, 2], [3]]
    with pytest.raises(InputError, match="no dates"):
        split(store, Protocol(split="days"), 0)


@pytest.mark.parametrize(
    ("protocol", "message"),
    [
        ({"known_days": ["Monday", "TUES"], "released_days": ["Tu"]}, "'tue' is both known and released"),
        ({"known_days": ["mon"], "released_days": 2}, "either as numbers or as weekdays"),
        ({"known_days": 8, "released_days": 2, "weeks": 1}, "8 days on a side do not fit"),
        ({"known_days": ["mnday"]}, "known_days"),
        ({"weeks": 1, "split": "temporal"}, "are for `split: days`"),
        ({"known_days": 2, "released_count": 1}, "in one way"),
        ({"split": "days"}, "lower `day_hours`"),
    ],
)
def test_days_that_make_no_sense_are_refused(protocol, message):
    with pytest.raises(InputError, match=message):
        run(protocol=protocol)


def test_the_default_split_releases_the_last_worn_days_and_not_those_in_a_drawer():
    values = np.concatenate([np.random.default_rng(0).poisson(50, (4 * 24, 1)), np.zeros((4 * 24, 1))])
    store = store_of(Recording(f"p{p}", Trace(values * (p + 1), 1 / 3600), start=datetime(2024, 1, 1)) for p in (0, 1))
    sides = split(store, Protocol(), 0)
    assert [bout.start.day for bout in sides.released[0]] == [3, 4]
    assert sides.left_out == {UNWORN: 8}
