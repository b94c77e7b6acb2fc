import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import kit
from harness_vr.defenses import cohort
from harness_vr.defenses.body import NormalizeBody, OffsetBody
from harness_vr.defenses.cohort import CohortHeatMap
from harness_vr.defenses.laplace import HeatMap, LaplaceHeatMap, LaplaceTrajectory
from harness_vr.defenses.outliers import DropOutliers
from harness_vr.maps import denoised, maps_in, regridded
from harness_vr.poses import positions, slices
from vr.rooms import ROOM, released, standing


def test_each_axis_is_clipped_to_the_room_and_noised_by_its_own_width():
    [trace] = released(LaplaceTrajectory(room=ROOM, epsilon=2), standing((99, 1.5, 3), samples=40_000))
    assert trace.channels[:4] == ("head_x", "head_y", "head_z", "left_x")  # no rotation leaves without noise
    centres = np.median(trace.values, axis=0)
    assert centres[:3] == pytest.approx([8, 1.5, 3], abs=0.08)
    assert np.abs(trace.values - centres).mean(axis=0) == pytest.approx([4, 1.25, 3] * 3, rel=0.03)


def test_an_epsilon_for_each_value_adds_up_over_a_person():
    traces = [standing((1, 1, 1)), standing((1, 1, 1), (2, 1, 2), (3, 1, 3))]
    assert LaplaceTrajectory(room=ROOM, epsilon=2).guarantee(traces).epsilon_person == pytest.approx(2 * 300 * 9)
    promise = LaplaceHeatMap(room=ROOM, epsilon=2, delta=0.1, resolution=10).guarantee(traces)
    assert (promise.epsilon, promise.unit, promise.delta, promise.delta_person) == (2, "value", 0.1, 0)
    assert promise.epsilon_person == pytest.approx((2 - math.log(0.9)) * 3 * 100)


def test_a_map_is_made_of_each_recording_with_its_busiest_cell_at_one():
    [trace] = released(HeatMap(room=ROOM, resolution=4), standing((1, 1.6, 5), (7, 1.6, 1)))
    assert [np.argwhere(cells).tolist() for cells in maps_in(trace)] == [[[3, 0]], [[0, 3]]]
    assert trace.values.max() == 1


def test_an_untracked_hand_is_on_no_map():
    assert not HeatMap(room=ROOM, part="left").convert(standing((1, 1.6, 5))).values.any()


def test_every_cell_gets_noise_of_one_over_epsilon():
    defense, clean = LaplaceHeatMap(room=ROOM, epsilon=4), standing((1, 1.6, 5), (7, 1.6, 1))
    noise = released(defense, clean)[0].values - defense.convert(clean).values
    assert np.abs(noise).mean() == pytest.approx(0.25, rel=0.03)


@given(st.lists(st.tuples(*[st.floats(-50, 50)] * 3), min_size=1, max_size=5), st.integers(1, 50))
def test_anyone_adds_at_most_one_to_the_cohorts_map(spots, samples):
    own = CohortHeatMap(room=ROOM).convert(standing(*spots, samples=samples)).values
    assert own.min() >= 0
    assert own.sum() == pytest.approx(1)


def test_the_cohorts_sum_gets_noise_of_one_over_epsilon_and_shows_no_attribute(monkeypatch):
    seen = []
    monkeypatch.setattr(cohort, "denoised", lambda noisy, scale: seen.append(noisy) or noisy)
    people = [standing((1, 1.6, 1)).replace(attributes={"age": 30})] * 50
    [trace] = released(CohortHeatMap(room=ROOM, epsilon=2, resolution=100), *people)
    assert not trace.attributes
    assert seen[0].max() == pytest.approx(50, abs=4)
    assert np.abs(np.sort(seen[0].ravel())[:-1]).mean() == pytest.approx(0.5, rel=0.04)


def test_denoising_removes_most_of_the_error_from_a_sparse_map():
    rng = np.random.default_rng(0)
    clean = (rng.random((40, 40)) < 0.03) * rng.uniform(3, 20, (40, 40))
    noisy = clean + kit.laplace_noise(rng, clean.shape)
    assert np.square(denoised(noisy, 1) - clean).mean() < 0.3 * np.square(noisy - clean).mean()


@given(st.integers(2, 12), st.integers(2, 12))
def test_another_grid_keeps_the_mass_and_a_flat_map_flat(side, other):
    assert regridded(np.ones((side, side)), other) == pytest.approx(np.full((other, other), (side / other) ** 2))


def test_normalised_people_have_one_height_and_reach_and_lost_hands_stay_lost():
    people = [standing((1, height, 1), hand=(arm, -0.25, 0)) for height, arm in ((1.5, 0.5), (1.9, 0.8))]
    for trace in released(NormalizeBody(), *people):
        assert positions(trace)[0] == pytest.approx([1, 1.65, 1])
        assert positions(trace, "right")[0] == pytest.approx([1.65, 1.4, 1])
        assert not positions(trace, "left").any()


def test_an_offset_lasts_for_a_session():
    [trace] = released(OffsetBody(), standing(*[(1, 1.6, 1)] * 3, sessions=[0, 0, 1]))
    first, second, third = positions(trace)[::100, 1]
    assert first == second != third
    assert 0 < abs(first - 1.6) <= 0.2


def test_an_outlier_becomes_a_gap():
    trace = standing((1, 1.6, 1))
    values = trace.values.copy()
    values[40:42, 0] = 7
    [kept] = released(DropOutliers(), trace.replace(values=values))
    assert [(segment.length, segment.gap) for segment in kept.segments] == [(40, None), (58, 0.2)]


def test_slices_are_views_with_a_step_of_one():
    values = np.arange(60.0).reshape(20, 3)
    assert np.shares_memory(slices(values), values)
    assert slices(values).tolist() == [values[start : start + 10].tolist() for start in range(11)]
