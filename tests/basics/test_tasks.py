import numpy as np
import pytest
from sklearn.metrics import f1_score, r2_score

from harness import Example, Segment, Trace, kit
from harness_basics.tasks.activity import Activity
from harness_basics.tasks.distortion import Distortion
from harness_basics.tasks.intensity import Intensity


def figures(task, *examples):
    return task.metrics(np.mean([task.tally(example) for example in examples], axis=0))


def minutes(*enmo, one_g=1.0, units="g"):
    upward = (1 + np.repeat(enmo, 60))[:, None] * [0, 0.6, 0.8]
    return Trace(upward * one_g, 1, "acceleration", units)


@pytest.mark.parametrize(("one_g", "units"), [(1, "g"), (9.80665, "m/s2"), (1000, "mg")])
def test_enmo_r2_agrees_with_scikit_learn_in_any_units(one_g, units):
    true, shown = [0.0, 0.2, 0.5, 0.9], [-0.3, 0.3, 0.4, 0.7]
    example = Example(minutes(*true, one_g=one_g, units=units), minutes(*shown, one_g=one_g, units=units), [None], [])
    assert figures(Intensity(), example)["enmo_r2"] == pytest.approx(r2_score(true, [0, 0.3, 0.4, 0.7]), abs=1e-5)


def test_minutes_are_matched_by_time_after_downsampling():
    clean = minutes(0.0, 0.2, 0.5, 0.9)
    assert figures(Intensity(), Example(clean, kit.at_rate(clean, 0.1), [None], []))["enmo_r2"] == pytest.approx(1)


def test_distortion_is_the_squared_error_over_the_variation():
    clean = Trace([[0], [2], [4], [6]], 1)
    example = Example(clean, clean.replace(values=[[1], [2], [4], [4]]), [None], [])
    assert figures(Distortion(), example)["rse"] == (1 + 4) / (9 + 1 + 1 + 9)


@pytest.mark.parametrize("task", [Intensity(), Distortion()])
def test_withholding_half_of_the_people_costs_half(task):
    clean = minutes(0.0, 0.2, 0.5, 0.9)
    halved = figures(task, Example(clean, clean, [None], []), Example(clean, None, [None], []))
    assert halved[task.metric] == pytest.approx(0.5)


def person(seed, loudness=(1, 10), released=True):
    values = np.random.default_rng(seed).normal(size=(2000, 3)) * np.repeat(loudness, [1500, 500])[:, None]
    trace = Trace(values, 10, segments=[Segment(0, 1500), Segment(1500, 2000, recording=1)])
    return Example(trace, trace if released else None, ["calm", "busy"], ["busy", "calm"])


def test_activity_learns_real_differences_only_and_suppression_counts_as_wrong():
    task = Activity()
    task.fit([person(seed) for seed in range(4)])
    perfect = {"macro_f1": 1, "weighted_f1": 1, "accuracy": 1, "majority_accuracy": 0.75}
    assert figures(task, person(8)) == pytest.approx(perfect)
    assert figures(task, person(8), person(9, released=False))["accuracy"] == pytest.approx(0.5)
    for average in ("macro", "weighted"):
        always_calm = f1_score([0, 0, 0, 1], [0, 0, 0, 0], average=average)
        assert figures(task, person(8, loudness=(1, 1)))[f"{average}_f1"] == pytest.approx(always_calm)
