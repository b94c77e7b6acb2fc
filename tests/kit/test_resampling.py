import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import Segment, Trace, kit
from harness.kit import resampling
from kit import numpy_peer

EPOCH = 1_712_345_678.123


def test_values_between_rows_lie_on_a_straight_line():
    even = kit.resample([10.0, 10.5, 12.5, 13.2], [[0, 1], [1, 1], [5, -3], [12, -3]], rate=1)
    np.testing.assert_allclose(even.values, [[0, 1], [2, 0], [4, -2], [10, -3]], atol=1e-6)
    assert (even.values.dtype, even.segments, even.start) == (np.float32, (Segment(0, 4),), 10.0)


def test_a_long_step_restarts_the_grid_and_is_reported_as_missing_time():
    even = kit.resample([0, 1, 2, 10.25, 11.25], [0, 1, 2, 7, 8], rate=1)
    assert even.values.ravel().tolist() == [0, 1, 2, 7, 8]
    assert even.segments == (Segment(0, 3), Segment(3, 5, gap=7.25))


def test_three_lost_samples_are_bridged_and_marked_but_four_are_a_gap():
    times = np.array([0, 1, 2, 6, 7, 8, 13, 14, 15])
    even = kit.resample(times, times, rate=1)
    assert even.values.ravel().tolist() == [*range(9), 13, 14, 15]
    assert np.flatnonzero(~even.observed).tolist() == [3, 4, 5]
    assert even.segments == (Segment(0, 9), Segment(9, 12, gap=4.0))


def test_a_step_of_exactly_max_gap_is_bridged_despite_rounding():
    times = EPOCH + np.cumsum([0, *[0.1, 0.1, 0.3] * 20])
    assert len(kit.resample(times, times * 0, rate=10, max_gap=0.3).segments) == 1
    assert len(kit.resample(times, times * 0, rate=10, max_gap=0.29).segments) == 21


def test_upsampling_a_slow_source_makes_no_gaps():
    even = kit.resample([0, 1, 2], [0, 10, 0], rate=10)
    np.testing.assert_allclose(even.values.ravel(), [*range(10), *range(10, -1, -1)], atol=1e-6)
    assert even.observed.all()


@given(
    rate=st.sampled_from([1 / 86400, 1 / 60, 0.3, 1, 20, 25.6, 30, 72, 100, 360, 1000]) | st.floats(1 / 86400, 1000),
    origin=st.sampled_from([0, -3.7, EPOCH, 4.2e9]),
    rows=st.integers(1, 3000),
    from_zero=st.booleans(),
)
def test_rows_on_the_grid_come_back_bit_identical(rate, origin, rows, from_zero):
    times = origin + np.arange(rows) / rate
    values = np.random.default_rng(rows).normal(size=(rows, 2)).astype(np.float32)
    even = kit.resample(times - origin * from_zero, values, rate)
    assert even.values.tobytes() == values.tobytes()
    assert even.segments == (Segment(0, rows),)
    assert even.observed.all()


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 1e300])
def test_a_row_with_one_unusable_value_is_missing(bad):
    even = kit.resample(range(6), [[bad, 0], [1, 1], [2, 2], [99, bad], [4, 4], [5, 5]], rate=1)
    assert even.values.tolist() == [[n, n] for n in range(1, 6)]
    assert (even.start, even.observed.tolist()) == (1, [True, True, False, True, True])


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_row_without_a_time_is_missing(bad):
    assert kit.resample([0, 1, bad, 3], [0, 1, 99, 3], rate=1).values.ravel().tolist() == [0, 1, 2, 3]


def test_an_occasional_repeated_timestamp_is_averaged():
    assert kit.resample([0, 1, 1, 2, 3], [0, 2, 4, 6, 8], rate=1).values.ravel().tolist() == [0, 3, 6, 8]


def test_a_file_with_every_row_doubled_reads_like_the_original():
    times, values = np.arange(9), np.arange(9) ** 2
    np.testing.assert_array_equal(
        kit.resample(times.repeat(2), values.repeat(2), rate=3).values, kit.resample(times, values, rate=3).values
    )


def test_rows_stamped_in_whole_seconds_keep_their_detail():
    values = np.random.default_rng(0).normal(size=(250, 1)).astype(np.float32)
    even = kit.resample(EPOCH + np.repeat([0, 1, 2, 60, 61], 50), values, rate=50)
    np.testing.assert_array_equal(even.values, values)
    assert even.segments == (Segment(0, 150), Segment(150, 250, gap=57.0))


def test_extreme_values_do_not_overflow():
    assert kit.resample([0, 1], [-3e38, 3e38], rate=2).values[1, 0] == 0


@given(seed=st.integers(0, 2**32), rate=st.sampled_from([7.0, 50.0, 128.0]), grain=st.sampled_from([7, 64, 1 << 18]))
def test_jittery_rows_with_gaps_match_numpy_however_the_work_is_divided(seed, rate, grain):
    rng = np.random.default_rng(seed)
    times = EPOCH + np.cumsum(rng.choice([0.02, 0.06, 2.0], 400, p=[0.9, 0.07, 0.03]) * rng.uniform(0.9, 1.1, 400))
    values = rng.normal(size=(400, 3)).astype(np.float32)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(resampling, "GRAIN", grain)
        even = kit.resample(times, values, rate)
    expected, edges, observed = numpy_peer.resample(times, values, rate)
    np.testing.assert_allclose(even.values, expected, atol=1e-5)
    np.testing.assert_array_equal(even.observed, observed)
    assert [segment.stop for segment in even.segments] == edges[1:].tolist()
    elapsed = Trace(even.values, rate, segments=even.segments).seconds + sum(s.gap or 0 for s in even.segments)
    assert -1e-5 < even.start + elapsed - times[-1] < 1 / rate + 1e-5


@pytest.mark.parametrize(
    ("times", "values", "options", "message"),
    [
        ([0, 2, 1], [0, 0, 0], {}, "at row 2"),
        ([0, 2, np.nan, 1], [0, 0, 0, np.nan], {}, "at row 3"),
        ([0, 1], [0, 0, 0], {}, "shape"),
        ([], [], {}, "at least one row"),
        ([0, 1], [np.nan, np.nan], {}, "every row"),
        ([0, 1], [0, 0], {"rate": 0}, "rate"),
        ([0, 1], [0, 0], {"max_gap": np.nan}, "max_gap"),
        ([1.7e18, 1.7e18 + 2e7], [0, 0], {}, "in seconds"),
    ],
)
def test_bad_input_is_refused_with_its_cause(times, values, options, message):
    with pytest.raises(ValueError, match=message):
        kit.resample(times, values, **{"rate": 1, **options})


def test_two_stray_rows_a_day_apart_do_not_become_a_day_of_samples():
    even = kit.resample([0.0, 86_400.0], [[1.0], [2.0]], 20)
    assert even.values.tolist() == [[1.0], [2.0]]
    assert len(even.segments) == 2
