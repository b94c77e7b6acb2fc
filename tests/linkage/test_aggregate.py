import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import Segment, Trace
from harness_linkage import days
from harness_linkage.defenses.aggregate import Aggregate
from linkage.worn_days import applied, counts, whole_days

HOUR = 3600.0


def aggregated(trace, minutes):
    [released] = applied(Aggregate(minutes=minutes), trace)
    return released


@given(st.sampled_from([2, 20, 45, 360, 1440]), st.integers(0, 9))
def test_whole_days_become_the_means_of_their_bins_under_the_same_keys(minutes, seed):
    table = np.random.default_rng(seed).poisson(20, (3, 1440))
    released = aggregated(whole_days(table, attributes={"age": 30}), minutes)
    assert released.values[:, 0] == pytest.approx(table.reshape(-1, minutes).mean(axis=1))
    assert [(s.session, s.recording, s.time_of_day) for s in released.segments] == [(0, 0, 0), (1, 1, 0), (2, 2, 0)]
    assert (released.rate, released.attributes) == (pytest.approx(1 / 60 / minutes), {"age": 30})


def test_bins_follow_the_clock_and_hide_when_wear_began_and_ended():
    released = aggregated(counts((np.arange(50), {"time_of_day": 9 * HOUR + 5 * 60, "weekday": 2})), 20)
    assert released.values[:, 0].tolist() == [7, 24.5, 42]
    assert released.segments == (Segment(0, 3, time_of_day=9 * HOUR, weekday=2),)


def test_a_thinly_filled_bin_is_a_gap():
    trace = counts(([1] * 20 + [999], {"time_of_day": 0.0}), ([3] * 20, {"time_of_day": 2400.0, "gap": 1140.0}))
    released = aggregated(trace, 20)
    assert released.values[:, 0].tolist() == [1, 3]
    assert released.segments[1] == Segment(1, 2, gap=1200, time_of_day=2400)


def test_a_scrap_of_a_day_does_not_pass_for_a_day_but_waking_hours_do():
    trace = counts(([999], {"time_of_day": 86_340.0}), ([2] * 660, {"session": 1, "time_of_day": 8 * HOUR}))
    released = aggregated(trace, 1440)
    assert (released.values.tolist(), released.segments[0].session) == ([[2]], 1)


def test_a_first_day_that_is_left_out_shows_as_a_gap():
    released = aggregated(counts(([9] * 60 + [2] * 1440, {"time_of_day": 23 * HOUR, "weekday": 6})), 1440)
    assert released.segments == (Segment(0, 1, gap=days.DAY, time_of_day=0, weekday=0),)


@pytest.mark.parametrize(("resumes", "gap"), [(3, HOUR), (1, 0.0)])
def test_a_daylight_saving_day_of_two_recordings_is_one_bin(resumes, gap):
    later = {"recording": 1, "time_of_day": resumes * HOUR, "gap": gap}
    trace = counts(([12] * 120, {"time_of_day": 0.0}), ([0] * (24 - resumes) * 60, later))
    assert aggregated(trace, 1440).values[:, 0] == pytest.approx([12 * 2 / (26 - resumes)])


def test_recordings_keep_their_numbers_where_they_fill_bins_of_their_own():
    released = aggregated(counts(([1] * 40, {}), ([5] * 20, {"recording": 1, "gap": 0.0})), 20)
    assert released.segments == (Segment(0, 2), Segment(2, 3, recording=1, gap=0))


@pytest.mark.parametrize("minutes", [20, 1440])
def test_each_short_recording_of_acceleration_yields_its_enmo(minutes):
    values = np.repeat([[0, 0, 1.1], [0, 1.5, 0], [0.5, 0, 0]], [1200, 100, 1200], axis=0)
    segments = [Segment(0, 1200), Segment(1200, 1300, recording=1), Segment(1300, 2500, recording=2)]
    released = aggregated(Trace(values, 20, "acceleration", "g", segments=segments), minutes)
    assert released.values[:, 0] == pytest.approx([100, 500, 0], abs=1e-3)
    assert (released.kind, released.units) == ("counts", "mg")
    assert [(s.session, s.recording, s.gap) for s in released.segments] == [(0, 0, None), (0, 1, None), (0, 2, None)]


def test_a_short_recording_across_an_edge_is_still_one_value():
    assert aggregated(counts(([1, 1, 7], {"time_of_day": 18 * 60.0})), 20).values.tolist() == [[pytest.approx(3)]]


def test_bins_finer_than_the_data_leave_it_as_it_is():
    trace = whole_days([np.arange(24)], kind="signal")
    released = aggregated(trace, 20)
    assert (released.kind, released.rate, released.segments) == ("counts", trace.rate, trace.segments)
    assert np.array_equal(released.values, trace.values)


@pytest.mark.parametrize(("minutes", "bins"), [(7, 206), (500, 3), (1000, 2)])
def test_a_width_that_does_not_divide_a_day_is_narrowed_and_keeps_totals(minutes, bins):
    table = np.random.default_rng(0).poisson(20, (2, 1440))
    released = aggregated(counts((table.ravel(), {"time_of_day": 0.0})), minutes)
    assert released.values.reshape(2, bins).mean(axis=1) == pytest.approx(table.mean(axis=1))
    assert days.by_day(released, 24).keys == [(0, 0), (0, 1)]
