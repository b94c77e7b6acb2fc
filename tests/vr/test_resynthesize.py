import numpy as np
import pytest

from harness_vr.defenses.resynthesize import ResynthesizeVr
from vr.rooms import released, standing


def test_two_bodies_on_one_path_become_the_same():
    tall, short = standing((1, 1.9, 2), (3, 1.9, 4), hand=(0.3, -0.2, 0.5)), standing((1, 1.4, 2), (3, 1.4, 4))
    one, other = released(ResynthesizeVr(blur=0), tall, short)
    assert np.array_equal(one.values, other.values)
    assert one.values[[0, -1], :3] == pytest.approx(np.array([[1, 1.65, 2], [3, 1.65, 4]]))


def test_durations_become_the_median_unless_they_are_kept():
    people = [standing((1, 1.7, 2), samples=samples) for samples in (50, 80, 200)]
    assert [len(trace.values) for trace in released(ResynthesizeVr(), *people)] == [80] * 3
    assert [len(trace.values) for trace in released(ResynthesizeVr(keep_duration=True), *people)] == [50, 80, 200]


def test_blur_moves_places_by_that_much_and_leaves_the_cohorts_mean():
    made = released(ResynthesizeVr(blur=0.5, points=10), *[standing((1, 1.7, 2), samples=10)] * 1000)
    places = np.array([trace.values[:, [0, 2]] for trace in made])
    assert places.std(axis=0).mean() == pytest.approx(0.5, rel=0.05)
    assert places.mean(axis=(0, 1)) == pytest.approx([1, 2], abs=0.05)
    assert places.mean(axis=1).std(axis=0).min() > 0.33  # averaging a path leaves the shift of the whole
