from itertools import accumulate, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import Segment, Trace, kit


def trace_of(*lengths):
    segments = [Segment(*span) for span in pairwise(accumulate(lengths, initial=0))]
    return Trace(np.arange(2 * sum(lengths)).reshape(-1, 2), rate=1, segments=segments)


def test_windows_restart_at_each_segment_and_keep_the_last_full_one():
    assert kit.window_starts(trace_of(8, 3, 7), 4, 2).tolist() == [0, 2, 4, 11, 13]


def test_windows_do_not_overlap_by_default():
    assert kit.windows(trace_of(5), 2).tolist() == [[[0, 1], [2, 3]], [[4, 5], [6, 7]]]


def test_a_trace_shorter_than_a_window_gives_empty_arrays():
    assert kit.window_starts(trace_of(3), 4, observed=[True] * 3).dtype == np.int64
    assert kit.windows(trace_of(3), 4).shape == (0, 4, 2)


def test_a_window_with_exactly_the_minimum_coverage_is_kept():
    observed = np.concatenate([np.arange(100) < 55, np.arange(100) < 54])
    assert kit.window_starts(trace_of(200), 100, observed=observed, min_coverage=0.55).tolist() == [0]


@given(st.lists(st.integers(1, 30), min_size=1, max_size=5), st.integers(1, 12), st.integers(1, 12), st.floats(0, 1))
def test_windows_match_a_plain_loop(lengths, length, step, min_coverage):
    trace = trace_of(*lengths)
    observed = np.random.default_rng(0).random(len(trace.values)) < 0.7
    expected = [
        trace.values[start : start + length].tolist()
        for segment in trace.segments
        for start in range(segment.start, segment.stop, step)
        if start + length <= segment.stop and observed[start : start + length].mean() >= min_coverage
    ]
    assert kit.windows(trace, length, step, observed=observed, min_coverage=min_coverage).tolist() == expected


@pytest.mark.parametrize("options", [{"length": 0}, {"step": 0}, {"min_coverage": 85}, {"observed": [True]}])
def test_bad_options_are_refused_by_name(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        kit.window_starts(trace_of(5), **{"length": 2, **options})
