from dataclasses import replace

import numpy as np
import pytest

import harness
from harness import Example, Segment, Trace
from harness_wristprint.activity_cnn import ActivityCnn
from support import row

HERTZ = {"fast": 3.0, "slow": 1.0}
STEPS = 50


def swing(label, seconds, seed=0, rate=20):
    """Both classes have the same amplitude, along an axis of the seed's choosing."""
    rng = np.random.default_rng(seed)
    axis, times = rng.normal(size=3), np.arange(round(seconds * rate)) / rate
    length = 1 + 0.4 * np.sin(2 * np.pi * HERTZ[label] * times) + rng.normal(0, 0.02, len(times))
    return length[:, None] * axis / np.linalg.norm(axis)


def recordings(*parts, rate=20, units="g"):
    edges = np.cumsum([0, *map(len, parts)]).tolist()
    segments = [Segment(edges[n], edges[n + 1], recording=n) for n in range(len(parts))]
    return Trace(np.concatenate(parts), rate, "acceleration", units, segments=segments)


def person(*parts):
    trace = recordings(*parts)
    return Example(trace, trace, ["slow", "fast"], ["absent", "fast", "slow"])


def ordinary(seed, seconds=60):
    return person(swing("slow", seconds, seed), swing("fast", seconds / 2, seed))


def fitted(examples, **parameters):
    task = ActivityCnn(**{"steps": STEPS} | parameters)
    task.fit(examples)
    return task


def accuracy(task, *examples):
    return task.metrics(np.mean([task.tally(example) for example in examples], axis=0))["accuracy"]


@pytest.fixture(scope="module")
def task():
    return fitted([ordinary(seed) for seed in range(3)])


def test_unseen_people_are_classified_in_any_orientation_and_suppression_counts_as_wrong(task):
    assert not task.within_person
    assert task.tally(ordinary(8)) == pytest.approx(np.array([[0, 0, 0, 0], [0, 1, 0, 0], [0, 0, 2, 0]]) / 3)
    assert accuracy(task, ordinary(8), replace(ordinary(9), released=None)) == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("rate", "units", "one_g"), [(20, "g", 1), (32, "m/s2", 9.80665), (100, "mg", 1000), (12.5, "", 64)]
)
def test_labels_are_spans_of_the_traces_own_samples_that_stop_at_breaks(task, rate, units, one_g):
    first = np.concatenate([swing("slow", 40, rate=rate), swing("fast", 40, rate=rate)])
    trace = recordings(first * one_g, swing("fast", 50, rate=rate) * one_g, rate=rate, units=units)
    expected = [(0, 40, "slow"), (40, 80, "fast"), (80, 130, "fast")]
    assert task.label(trace) == [(start * rate, stop * rate, label) for start, stop, label in expected]


def test_segments_shorter_than_a_window_are_labelled_too(task):
    spans = task.label(recordings(swing("fast", 6, rate=100), np.zeros((1, 3)), swing("slow", 21, rate=100), rate=100))
    assert [span[:2] for span in spans] == [(0, 600), (600, 601), (601, 2701)]
    assert (spans[0][2], spans[2][2]) == ("fast", "slow")


def test_the_within_person_split_neither_trains_on_the_last_fifth_nor_tests_on_the_rest():
    def ending(first, last):
        return np.concatenate([swing(first, 80), swing(last, 20)])

    swapped = person(ending("slow", "fast"), ending("fast", "slow"))
    steady = person(ending("slow", "slow"), ending("fast", "fast"))
    one, other = (fitted([example], split="within-person") for example in (swapped, steady))
    assert one.within_person
    assert (accuracy(one, swapped), accuracy(one, steady)) == (0, 1)
    weights = [task.classifier.network.head.weight.tolist() for task in (one, other)]
    assert weights[0] == weights[1]


def test_short_recordings_get_short_windows():
    assert accuracy(fitted([ordinary(seed, seconds=6) for seed in range(3)]), ordinary(8, seconds=6)) == 1


@pytest.mark.parametrize("split", ["unseen-people", "within-person"])
def test_degenerate_releases_are_scored(split):
    tiny = person(np.zeros((1, 3)), np.zeros((2, 3)))
    assert np.isfinite(accuracy(fitted([tiny], split=split, steps=2), tiny))
    assert accuracy(fitted([replace(tiny, released=None)], split=split), tiny) == 0


def test_the_papers_accuracy_is_reached_on_wisdm(real_data):
    real_data("wisdm")
    scenario = {
        "dataset": {"name": "wisdm", "classes": "five"},
        "attacks": ["metadata"],
        "tasks": [{"name": "activity-cnn", "split": "within-person", "steps": 400}],
    }
    assert row(harness.run(scenario, jobs=1), "accuracy").value >= 0.96
