import numpy as np
import pytest

import harness
from harness import Trace
from harness_stress.signals import CHANNELS, KIND, held
from harness_stress.tasks.linear import StressLinear
from harness_stress.tasks.networks import PaperTransformer
from harness_stress.tasks.spectra import spectra_of, upsampled
from harness_stress.tasks.transformer import StressTransformer
from model_plugins import line
from support import row


def wave(hertz, rate):
    return np.sin(2 * np.pi * hertz * np.arange(60 * rate) / rate)


def window(beats=72):
    acc = held(np.column_stack([0.2 * wave(3, 32), 0 * wave(1, 32), 1 + 0 * wave(1, 32)]), "ACC")
    eda, temp = held(2 + 0.1 * wave(0.2, 4), "EDA"), held(np.full(240, 34.5), "TEMP")
    return Trace(np.column_stack([acc, 50 * wave(beats / 60, 64), eda, temp]), 64, KIND, channels=CHANNELS)


def test_each_tone_lands_in_the_papers_bin_with_half_its_amplitude():
    spectra = spectra_of(window())
    assert spectra.shape == (6, 210)
    assert [spectra[0, 3 * 7], spectra[3, 36], spectra[4, 6]] == pytest.approx([0.1, 25, 0.05], rel=0.02)
    assert [spectra[2, 0], spectra[4, 0], spectra[5, 0]] == pytest.approx([1, 2, 34.5], rel=0.01)


def test_upsampling_follows_a_drift_without_ringing():
    np.testing.assert_allclose(upsampled(np.arange(240.0), 3840), np.arange(3840) / 16, atol=1e-9)


@pytest.mark.parametrize("beats", [60, 80, 120])
def test_the_signs_are_those_planted(beats):
    _, rate, regularity, level, movement, temperature = StressLinear().encode(window(beats))
    assert 80 * np.exp(0.15 * rate) == pytest.approx(beats, rel=0.02)
    assert 0.1 + 0.025 * regularity == pytest.approx(1 / 6, rel=0.02)
    assert [np.exp(level), 0.015 * np.exp(movement), temperature] == pytest.approx(
        [2.01, 0.2 / 2**0.5 + 0.002, 1], rel=0.01
    )


@pytest.mark.parametrize("task", [StressLinear, StressTransformer])
def test_a_band_that_records_nothing_still_encodes(task):
    assert np.isfinite(task().encode(window().replace(values=np.zeros((3840, 6))))).all()


def test_the_papers_model_has_the_weights_of_its_table():
    block = 2 * 2 * 210 + 3 * (210 * 1024 + 1024) + (1024 * 210 + 210) + (210 * 4 + 4) + (4 * 210 + 210)
    assert sum(p.numel() for p in PaperTransformer(6, 210, 2).parameters()) == 8 * block + 7 * 128 + 129 * 2


def test_wesad_meets_its_marks_with_the_recommended_model(real_data):
    real_data("wesad")
    private = [{"name": "dp-sgd", "epsilon": 1, "unit": ["window", "person"]}]
    changes = {"repeats": 1, "tasks": [{"name": "stress-linear", "shadows": 32}], "defenses": ["none", *private]}
    results = harness.run("wesad", set=changes, attacks=["features", "shadow-regression"])
    clean, window_level, person_level = results.membership[0].lines
    assert results.failures == []
    assert ["repeatable" in one.flags for one in (clean, window_level, person_level)] == [True, False, False]
    assert row(results, "risk", defense="none").value > 0.9
    assert clean.figures["majority_accuracy"].value == pytest.approx(0.70, abs=0.005)
    for one, least in ((clean, 0.95), (window_level, 0.88), (person_level, 0.86)):
        assert one.figures["accuracy"].value > least > 0.75 > one.figures["shuffled_accuracy"].value
    assert line(results, "none").membership["person"].auc.value > 0.65 > person_level.membership["person"].auc.value
