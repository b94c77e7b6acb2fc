import numpy as np
import pytest

from ecg.hearts import heartbeats, steady
from harness import Example, NotApplicable, Trace, kit
from harness_basics.defenses.noise import Gaussian
from harness_ecg.beats import find_beats
from harness_ecg.defenses.low_pass import LowPass
from harness_ecg.defenses.normalize import NormalizeAmplitude, NormalizeRate
from harness_ecg.defenses.remove_leads import RemoveLeads
from harness_ecg.tasks.heart_rate import HeartRate
from harness_ecg.tasks.rhythm_diagnosis import RhythmDiagnosis


def applied(defense, trace):
    [released] = defense.apply([trace], np.random.default_rng(0))
    return released


@pytest.mark.parametrize(("hz", "gain"), [(2, 1), (8, 1 / (1 + 0.8**8)), (10, 0.5), (17, 0)])
def test_the_low_pass_has_butterworths_response_and_a_lower_rate(hz, gain):
    released = applied(LowPass(hz=10), Trace(np.sin(2 * np.pi * hz * np.arange(10_000) / 1000)[:, None], 1000))
    assert released.rate == 25
    assert released.values[25:-25].std() * np.sqrt(2) == pytest.approx(gain, abs=0.005)


@pytest.mark.parametrize(("settings", "kept"), [({}, [1]), ({"keep": ["iii", "I"]}, [0, 2]), ({"drop": ["I"]}, [1, 2])])
def test_leads_are_removed_by_name(settings, kept):
    assert (applied(RemoveLeads(**settings), steady()).values == steady().values[:, kept]).all()


def test_removing_a_lead_that_is_not_there_is_no_defense():
    with pytest.raises(NotApplicable, match="no lead V1"):
        applied(RemoveLeads(drop=["v1"]), steady())


def test_normalised_amplitude_shows_neither_gain_nor_offset_and_a_flat_lead_stays_flat():
    values = steady().values * [1, 1, 0]
    one, other = (
        applied(NormalizeAmplitude(), steady().replace(values=own)) for own in (values, values * [3, 0.2, 1] + 5)
    )
    assert one.values == pytest.approx(other.values, abs=1e-4)
    assert np.quantile(np.abs(one.values), 0.995, axis=0) == pytest.approx([1, 1, 0], abs=1e-4)


def test_normalised_rate_spaces_irregular_beats_evenly():
    released = applied(NormalizeRate(bpm=75), heartbeats(0, [0.4, 1, 2.1, 2.8, 4, 4.6], 5))
    assert np.diff(kit.r_peaks(released.values, 250)) / 250 == pytest.approx([0.8] * 5, abs=0.02)


def figures(task, examples, tested=None):
    task.fit(examples)
    return task.metrics(np.mean([task.tally(example) for example in tested or examples], axis=0))


def test_heart_rate_errors_are_as_worked_by_hand():
    pairs = [(50, 50), (60, 75), (100, None)]
    examples = [Example(steady(bpm=true), seen and steady(bpm=seen), [None], []) for true, seen in pairs]
    # The typical rate is 60: errors of 0, 15 and 40, against 10, 0 and 40 for guessing it.
    assert figures(HeartRate(), examples) == pytest.approx({"relative_error": 55 / 50, "mae_bpm": 55 / 3}, rel=0.01)


@pytest.mark.parametrize("spoil", [LowPass(hz=10), Gaussian(scale=0.4)])
def test_beats_are_still_found_in_a_blurred_or_noisy_release(spoil):
    releases = [applied(spoil, steady(person, rate=500)) for person in range(10)]
    assert [len(find_beats(trace.values, trace.rate)) for trace in releases] == [10] * 10


def test_rhythms_of_unseen_people_are_diagnosed_until_all_beat_at_one_pace():
    paces = {"slow": (1.2, 0.02), "fast": (0.5, 0.02), "irregular": (0.8, 0.3)}
    examples = []
    for person in range(60):
        label = list(paces)[person % 3]
        peaks = np.cumsum(paces[label][0] * (1 + paces[label][1] * np.random.default_rng(person).uniform(-1, 1, 25)))
        trace = heartbeats(person, peaks[peaks < 9.8])
        examples.append(Example(trace, trace, [label], list(paces)))
    assert figures(RhythmDiagnosis(), examples[:30], examples[30:])["macro_f1"] == 1
    paced = [Example(e.clean, steady(person), e.labels, e.classes) for person, e in enumerate(examples)]
    assert figures(RhythmDiagnosis(), paced[:30], paced[30:])["macro_f1"] < 0.6
    withheld = [Example(e.clean, None, e.labels, e.classes) for e in examples[30:]]
    assert figures(RhythmDiagnosis(), examples[:30], withheld)["accuracy"] == 0
