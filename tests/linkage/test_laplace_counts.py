import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from harness.kit.noise import diffprivlib_laplace
from harness_linkage import days
from harness_linkage.defenses.aggregate import Aggregate
from harness_linkage.defenses.laplace_counts import LaplaceCounts
from linkage.worn_days import applied, counts, whole_days


@pytest.mark.parametrize(
    ("bins", "channels", "parameters", "scale"),
    [
        (72, 1, {}, 2 * 14_400 / 20 / 4),
        (24, 3, {}, 2 * 14_400 / 60 / 4),
        (1, 1, {}, 14_400 / 1440 / 4),
        (1, 2, {}, 2 * 14_400 / 1440 / 4),
        (72, 1, {"unit": "person", "days": 7}, 7 * 2 * 14_400 / 20 / 4),
    ],
)
def test_the_noise_has_the_scale_worked_out_by_hand(bins, channels, parameters, scale):
    traces = [whole_days(np.zeros((5, bins, channels)))] * (2000 // bins)
    released = applied(LaplaceCounts(epsilon=4, bound=14_400, **parameters), *traces)
    noise = np.ravel([trace.values for trace in released])
    assert np.abs(noise).mean() == pytest.approx(scale, rel=0.04)
    assert stats.kstest(noise, stats.laplace(scale=scale).cdf).pvalue > 0.01


def test_aggregated_days_above_the_bound_match_diffprivlib_at_the_bound():
    [binned] = applied(Aggregate(minutes=60), whole_days(np.full((200, 1440), 500)))
    [released] = applied(LaplaceCounts(epsilon=50, bound=14_400), binned)
    reference = diffprivlib_laplace()(epsilon=50, sensitivity=2 * 14_400 / 60, random_state=0)
    assert stats.ks_2samp(released.values.ravel(), [reference.randomise(10.0) for _ in range(5000)]).pvalue > 0.01


@given(st.data(), st.sampled_from([(60, 24), (60, 25), (60, 3), (720, 2), (1440, 1)]), st.integers(1, 2))
def test_replacing_one_day_moves_only_that_day_and_by_at_most_the_sensitivity(data, layout, channels):
    minutes, samples = layout
    some_day = arrays(float, (samples, channels), elements=st.sampled_from([-1e4, 0, 1, 30, 1e6]))

    def bounded(day):
        repeated = [(day[24:], {"time_of_day": 23 * 3600.0, "gap": 0.0})] if samples > 24 else []
        before = np.full((1440 // minutes, channels), 3)
        trace = counts((np.concatenate([before, day[:24]]), {"time_of_day": 0.0}), *repeated, minutes=minutes)
        return LaplaceCounts(bound=10_000).bounded(trace)

    (one, sensitivity), (other, same) = bounded(data.draw(some_day)), bounded(data.draw(some_day))
    assert np.array_equal(sensitivity, same)
    assert np.array_equal(one[:-samples], other[:-samples])
    assert (np.abs(one - other) / sensitivity[:, None]).sum() <= 1 + 1e-9


def test_two_opposite_days_reach_the_sensitivity_and_a_day_within_the_bound_is_kept():
    values, sensitivity = LaplaceCounts(bound=7200).bounded(whole_days([[99, -5], [0, 99], [4, 6]]))
    assert values[:, 0] == pytest.approx([10, 0, 0, 10, 4, 6])
    assert sensitivity == pytest.approx([20] * 6)


def test_epsilon_adds_up_over_the_days_of_the_person_with_most():
    traces = [whole_days(np.ones((2, 24))), counts(([1] * 72, {"time_of_day": 18 * 3600.0}), minutes=60)]
    promise = LaplaceCounts(epsilon=0.5, bound=1).guarantee(traces)
    assert (promise.epsilon, promise.unit, promise.epsilon_person) == (0.5, "day", 2)
    assert LaplaceCounts(epsilon=0.5, bound=1, days=3).guarantee(traces).epsilon_person == 1.5


def test_sessions_that_may_share_a_day_are_named_as_not_covered():
    def caveats(trace):
        return " ".join(LaplaceCounts(bound=1).guarantee([trace]).not_covered)

    assert "same day" in caveats(counts(([1] * 60, {}), ([1] * 60, {"session": 1})))
    assert "same day" not in caveats(whole_days(np.ones((2, 24))))


def test_a_person_releases_no_more_than_the_declared_days():
    trace = counts(([1] * 100, {"time_of_day": 18 * 3600.0, "weekday": 6}), ([1] * 24, {"session": 1}), minutes=60)
    defense = LaplaceCounts(epsilon=2, bound=1, unit="person", days=3)
    [released] = applied(defense, trace)
    table = days.by_day(released, 24)
    assert (len(released.values), table.keys, table.weekdays) == (6 + 48, [(0, 0), (0, 1), (0, 2)], [6, 0, 1])
    promise = defense.guarantee([trace])
    assert (promise.epsilon, promise.unit, promise.epsilon_person) == (2, "person", 2)


def test_a_budget_for_a_person_needs_a_number_of_days():
    with pytest.raises(ValueError, match="needs `days`"):
        LaplaceCounts(bound=1, unit="person").check()


@pytest.mark.parametrize("minutes", [None, 60, 1440])
def test_the_bound_is_on_a_days_steps_also_where_values_are_each_hours_steps(minutes):
    trace = whole_days([[500] * 24, [2000] * 24], units="steps")
    [trace] = applied(Aggregate(minutes=minutes), trace) if minutes else [trace]
    [released] = applied(LaplaceCounts(epsilon=1e9, bound=30_000), trace)
    assert 1440 * days.by_day(released, 1).levels.ravel() == pytest.approx([12_000, 30_000], rel=1e-4)
