from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.signal import periodogram

from harness import NotApplicable, Segment
from harness.fingerprint import Origins
from harness_synthesis.defenses.crowds import with_shares
from harness_synthesis.defenses.resynthesize import Resynthesize
from synthesis.wrists import RATE, cohort, enmo, prepared, released, swinging


@pytest.mark.parametrize("labels", [("rest", "walk"), (None, None), ("one", "one"), (None, "walk")])
def test_at_its_most_faithful_it_keeps_each_minutes_intensity_and_cadence_and_no_sample(labels):
    people = cohort(12)
    made = released(prepared(Resynthesize(crowd=1), labels), people)
    for number, (before, after) in enumerate(zip(people, made, strict=True)):
        walk = after.values[60 * RATE :]
        assert after.segments == before.segments
        assert enmo(walk) == pytest.approx(0.1 + 0.01 * number, rel=0.02)
        hertz, power = periodogram(np.linalg.norm(walk, axis=1), RATE)
        assert hertz[power.argmax()] == pytest.approx(1.6 + 0.03 * number, abs=0.2)
    origins = Origins([trace.values for trace in people + cohort(8, first=100)])
    assert [origins.of(trace.values) for trace in made] == [[]] * 12


def test_a_crowd_shares_its_mean_intensity():
    levels = [enmo(trace.values[60 * RATE :]) for trace in released(prepared(Resynthesize(crowd=4)), cohort(12))]
    assert levels == pytest.approx(np.repeat([0.115, 0.155, 0.195], 4), rel=0.02)


def test_people_whose_summaries_agree_get_the_same_signal():
    defense, turned = prepared(Resynthesize()), np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0]], np.float32)
    people = cohort(10)
    for one, other in zip(released(defense, people), released(defense, people[::-1]), strict=True):
        assert np.allclose(one.values, other.values, atol=1e-3)
    worn_otherwise = [people[0].replace(values=people[0].values @ turned), *people[1:]]
    assert np.allclose(released(defense, worn_otherwise)[0].values, released(defense, people)[0].values, atol=1e-3)


def test_blocks_join_without_a_jump_though_each_has_its_own_posture():
    still = swinging(*[(0.002, 1.5)] * 20, joined=True)
    [made] = released(prepared(Resynthesize(crowd=1)), [still])
    postures = made.values.reshape(20, -1, 3).mean(axis=1)
    assert np.abs(np.diff(made.values, axis=0)).max() < np.abs(np.diff(postures, axis=0)).max() / 4


@given(st.lists(st.integers(1, 1500), min_size=1, max_size=5))
def test_segments_of_any_length_keep_their_place(lengths):
    stops, whole = np.cumsum(lengths).tolist(), swinging((0.2, 2), seconds=400)
    trace = whole.select(Segment(stop - length, stop) for stop, length in zip(stops, lengths, strict=True))
    assert released(usual(), [trace])[0].segments == trace.segments


@cache
def usual():
    return prepared(Resynthesize())


def test_other_channels_never_pass_through():
    wide = [trace.replace(values=np.hstack([trace.values] * 2)) for trace in cohort(2)]
    with pytest.raises(NotApplicable, match="would pass through"):
        released(usual(), wide)


@given(st.lists(st.integers(0, 12), min_size=2, max_size=5).filter(sum), st.integers(0, 99))
def test_classes_get_exactly_their_shares_and_nearly_the_best_assignment(quotas, seed):
    slots = np.repeat(np.arange(len(quotas)), quotas)
    likelihoods = np.random.default_rng(seed).normal(size=(len(slots), len(quotas)))
    classes = with_shares(likelihoods, np.array(quotas) / len(slots))
    assert np.bincount(classes, minlength=len(quotas)).tolist() == quotas
    best = likelihoods[:, slots][linear_sum_assignment(likelihoods[:, slots], maximize=True)].mean()
    assert likelihoods[np.arange(len(slots)), classes].mean() > best - 0.25


def test_acceleration_without_gravity_is_refused():
    with pytest.raises(NotApplicable, match="includes gravity"):
        released(usual(), [trace.replace(values=trace.values - trace.values.mean(axis=0)) for trace in cohort(2)])


def test_a_label_that_one_donor_has_gets_no_model_of_its_own():
    defense = Resynthesize()
    defense.prepare_labelled(cohort(8), np.arange(8), [("rest", "walk")] * 7 + [("rest", "limp")])
    assert len(defense.model.styles) == 2
