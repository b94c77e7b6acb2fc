import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import Trace
from harness_linkage import days
from linkage.worn_days import counts


@given(st.integers(0, 1439), st.integers(1, 4000), st.sampled_from([1, 7, 24, 72, 1440, 2880]))
def test_bins_of_any_width_keep_the_total_and_the_time_recorded(start, length, bins):
    values = np.random.default_rng(length).poisson(20, length)
    table = days.by_day(counts((values, {"time_of_day": 60.0 * start})), bins)
    minutes = table.coverage.astype(float) * 1440 / bins
    assert len(table.keys) == (start + length - 1) // 1440 + 1
    assert minutes.sum() == pytest.approx(length, rel=1e-5)
    assert np.nansum(table.levels[..., 0] * minutes) == pytest.approx(values.sum(), rel=1e-5)


def test_a_missing_day_has_no_row_and_a_missing_hour_no_level():
    monday = np.full(23, 5), {"time_of_day": 0.0, "weekday": 0}
    wednesday = np.full(24, 7), {"time_of_day": 0.0, "weekday": 2, "gap": 25 * 3600.0}
    table = days.by_day(counts(monday, wednesday, minutes=60), 24)
    assert (table.keys, table.weekdays) == ([(0, 0), (0, 2)], [0, 2])
    np.testing.assert_array_equal(table.levels[..., 0], [[5] * 23 + [np.nan], [7] * 24])


def test_enmo_is_the_magnitude_above_one_g_in_mg():
    trace = Trace(np.array([[0, 0, 1], [0.9, 1.2, 0], [0, 0.5, 0]]), 10, "acceleration", "g")
    assert days.intensity(trace).values[:, 0] == pytest.approx([0, 500, 0], abs=1e-3)
