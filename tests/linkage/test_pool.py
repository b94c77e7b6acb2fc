import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import support
from harness import NotApplicable, Segment, Trace
from harness_linkage import days
from harness_linkage.defenses.pool import Pool
from linkage.worn_days import applied, counts, whole_days

HOUR = 3600.0


def hours(*pieces, **fields):
    return counts(*pieces, minutes=60, **fields)


@given(st.integers(2, 6), st.integers(0, 14))
def test_everyone_is_in_one_record_of_at_least_size_that_is_their_mean(size, more):
    people = size + more
    records = applied(Pool(size=size), *(whole_days([np.arange(24) + n], attributes={"n": n}) for n in range(people)))
    assert sorted(n for record in records for n in record.sources) == list(range(people))
    assert len(records) == people // size
    for record in records:
        assert len(record.sources) >= size
        assert record.values[:, 0] == pytest.approx(np.arange(24) + np.mean(list(record.sources)))
        assert record.attributes == {}


def test_groups_are_random():
    traces = [whole_days([[n] * 24]) for n in range(12)]
    groups = [{record.sources for record in applied(Pool(size=3), *traces, seed=seed)} for seed in (0, 1)]
    assert groups[0] != groups[1]


def test_days_line_up_by_number_and_clock_whoever_comes_first():
    one = hours((np.arange(24), {"time_of_day": 0.0, "weekday": 1}), ([5] * 24, {"session": 1, "time_of_day": 0.0}))
    other = hours(([100] * 14, {"session": 2, "time_of_day": 10 * HOUR, "weekday": 4}))
    for seed in range(4):
        [record] = applied(Pool(size=2), one, other, seed=seed)
        assert record.values[:, 0].tolist() == [(hour + 100) / 2 for hour in range(10, 24)]
        assert record.segments == (Segment(0, 14, time_of_day=10 * HOUR),)


def test_a_members_gap_is_hidden_where_enough_others_remain():
    broken = hours(([9] * 5, {"time_of_day": 0.0}), ([9] * 18, {"time_of_day": 6 * HOUR, "gap": HOUR}))
    [record] = applied(Pool(size=2), broken, whole_days([[0] * 24]), whole_days([[6] * 24]))
    assert record.values[:, 0].tolist() == [5] * 5 + [3] + [5] * 18
    assert len(record.segments) == 1


def test_a_repeated_hour_is_not_a_second_person():
    repeating = hours(([9] * 2, {"time_of_day": 0.0}), ([9] * 23, {"time_of_day": HOUR, "gap": 0.0}))
    [record] = applied(Pool(size=2), repeating, hours(([1] * 12, {"time_of_day": 12 * HOUR})))
    assert record.values[:, 0].tolist() == [5] * 12


def test_a_session_of_several_days_keeps_its_keys():
    [record] = applied(Pool(size=2), *[hours((np.arange(60), {"time_of_day": 12 * HOUR}))] * 2)
    assert days.by_day(record, 24).keys == [(0, 0), (0, 1), (0, 2)]
    assert record.values[:, 0].tolist() == list(range(60))


def test_people_with_no_time_in_common_release_nothing():
    assert not applied(Pool(size=2), *(hours(([1] * 12, {"time_of_day": hour * HOUR})) for hour in (0, 12)))


def test_short_recordings_line_up_from_their_start_in_little_memory():
    def ecg(level, clock):
        late = Segment(500, 1000, recording=1, gap=8 * HOUR, time_of_day=clock + 1 + 8 * HOUR)
        return Trace(np.full((1000, 12), level), 500, "ecg", segments=[Segment(0, 500, time_of_day=clock), late])

    tracemalloc.start()
    [record] = applied(Pool(size=2), ecg(1, 9 * HOUR), ecg(3, 14 * HOUR))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (record.kind, np.unique(record.values).tolist()) == ("ecg", [2])
    assert record.segments == (Segment(0, 500), Segment(500, 1000, recording=1, gap=8 * HOUR))
    assert peak < 5e6


def test_recordings_at_unknown_times_line_up_by_their_order():
    one, other = counts(([0] * 3, {}), ([10], {"recording": 1})), counts(([2], {}), ([20] * 2, {"recording": 1}))
    [record] = applied(Pool(size=2), one, other)
    assert record.values[:, 0].tolist() == [1, 15]
    assert record.segments == (Segment(0, 1), Segment(1, 2, recording=1))


def test_too_few_people_are_refused():
    with pytest.raises(NotApplicable, match="pool of 5"):
        applied(Pool(), whole_days([[1] * 24]))


def test_the_core_credits_a_record_to_all_its_members():
    results = support.run(Pool, defenses=[{"name": "pool", "size": 3}])
    assert support.row(results, "chance", defense="pool", kind="summary").value == pytest.approx(3 / 12)
