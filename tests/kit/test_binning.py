import math
from collections import defaultdict
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import Segment, Trace, kit


def counting(*segments, rate=1):
    return Trace(np.arange(1, segments[-1].stop + 1)[:, None], rate, segments=segments)


def test_a_bin_holds_the_mean_sum_and_share_of_its_samples():
    bins = kit.time_bins(counting(Segment(0, 10), rate=2), seconds=2)
    assert bins.mean.tolist() == [[2.5], [6.5], [9.5]]
    assert bins.total.tolist() == [[10], [26], [19]]
    assert (bins.samples.tolist(), bins.coverage.tolist(), bins.start.tolist()) == ([4, 4, 2], [1, 1, 0.5], [0, 2, 4])


def test_time_passes_in_a_gap_and_empty_bins_are_left_out():
    bins = kit.time_bins(counting(Segment(0, 4), Segment(4, 8, gap=8.0)), seconds=4, min_coverage=0)
    assert (bins.mean.tolist(), bins.start.tolist()) == ([[2.5], [6.5]], [0, 12])
    assert bins.segments == (Segment(0, 1), Segment(1, 2, gap=8.0))


def test_one_bin_joins_both_sides_of_a_short_gap():
    bins = kit.time_bins(counting(Segment(0, 2), Segment(2, 3, gap=1.0)), seconds=4)
    assert (bins.mean.tolist(), bins.coverage.tolist()) == ([[2]], [0.75])


@pytest.mark.parametrize("second", [Segment(2, 6), Segment(2, 6, recording=1, gap=0.0)])
def test_bins_restart_after_an_unknown_gap_or_at_a_new_recording(second):
    bins = kit.time_bins(counting(Segment(0, 2), second), seconds=4)
    assert (bins.mean.tolist(), bins.start.tolist(), bins.stretch.tolist()) == ([[1.5], [4.5]], [0, 0], [0, 1])
    assert bins.recording.tolist() == [0, second.recording]
    assert [segment.gap for segment in bins.segments] == [None, None]


def test_bins_align_to_the_time_of_day_and_run_past_midnight():
    sunday = Segment(0, 3, time_of_day=86_400 - 180, weekday=6)
    bins = kit.time_bins(counting(sunday, Segment(3, 5, gap=120.0, time_of_day=120, weekday=0), rate=1 / 60), 120)
    assert bins.total.tolist() == [[1], [5], [9]]
    assert bins.segments == (
        Segment(0, 2, time_of_day=86_400 - 240, weekday=6),
        Segment(2, 3, gap=120.0, time_of_day=120, weekday=0),
    )


def test_bins_follow_local_time_when_the_clocks_change():
    trace = counting(Segment(0, 60, time_of_day=3600), Segment(60, 120, gap=0.0, time_of_day=3 * 3600), rate=1 / 60)
    assert kit.time_bins(trace, 3600).start.tolist() == [3600, 3 * 3600]


def test_bridged_samples_do_not_count():
    bins = kit.time_bins(counting(Segment(0, 8)), 4, observed=[1, 0, 0, 0, 1, 1, 0, 1])
    assert (bins.mean.tolist(), bins.start.tolist()) == ([[np.float32(19 / 3)]], [4])


def test_too_little_data_gives_no_bins():
    bins = kit.time_bins(counting(Segment(0, 5)), 60)
    assert (bins.mean.shape, bins.segments) == ((0, 1), ())


@given(
    runs=st.lists(st.tuples(st.integers(0, 50), st.integers(1, 90)), min_size=1, max_size=5),
    rate=st.sampled_from([Fraction(1, 60), Fraction(3, 10), Fraction(30), Fraction(128, 5)]),
    width=st.fractions(1, 40, max_denominator=4),
)
def test_bins_match_exact_arithmetic_and_make_a_valid_trace(runs, rate, width):
    segments, expected, tick, stop = [], defaultdict(list), 0, 0
    for lost, length in runs:
        tick += lost if segments else 0
        segments.append(Segment(stop, stop + length, gap=float(lost / rate) if segments else None))
        for sample in range(length):
            expected[math.floor((tick + sample) / width)].append(stop + sample + 1)
        tick, stop = tick + length, stop + length
    trace, seconds = counting(*segments, rate=float(rate)), float(width / rate)
    bins = kit.time_bins(trace, seconds, min_coverage=0)
    assert bins.total.ravel().tolist() == [sum(values) for values in expected.values()]
    np.testing.assert_allclose(bins.start, np.array(list(expected)) * seconds)
    binned = trace.replace(values=bins.mean, rate=1 / seconds, segments=bins.segments)
    np.testing.assert_array_equal(kit.time_bins(binned, seconds).start, bins.start)


@pytest.mark.parametrize(("seconds", "message"), [(0, "positive"), (math.inf, "positive"), (0.5, "one sample")])
def test_an_impossible_bin_is_refused(seconds, message):
    with pytest.raises(ValueError, match=message):
        kit.time_bins(counting(Segment(0, 5)), seconds)
