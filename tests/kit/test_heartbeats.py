import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecg import mitdb
from ecg.hearts import heartbeats, steady
from harness import kit


@given(st.integers(35, 190), st.sampled_from([100, 128, 360, 1000]), st.sampled_from([1, 12]), st.floats(-3, 3))
def test_planted_beats_are_found_at_any_pace_rate_and_size(bpm, rate, leads, power):
    true = 0.4 + np.cumsum(np.random.default_rng(bpm).uniform(0.85, 1.15, 40) * 60 / bpm)
    true = true[true < 9.8]
    values = heartbeats(bpm, true, rate=rate, leads=leads, identity=0.5).values * -(10**power)
    assert kit.r_peaks(values, rate) / rate == pytest.approx(true, abs=0.04)


def test_a_probe_of_two_seconds_needs_no_learning_phase():
    assert kit.r_peaks(heartbeats(0, [0.15, 1.2], 2).values, 250) / 250 == pytest.approx([0.15, 1.2], abs=0.03)


def test_a_burst_of_artefact_hides_no_beat_beside_it():
    values = steady(seconds=20).values.copy()
    values[2490:2510] += 20
    found = kit.r_peaks(values, 250) / 250
    assert (np.abs(found[:, None] - np.arange(0.5, 20)).min(axis=0) < 0.03).all()


@pytest.mark.parametrize("length", [1, 5, 2500])
def test_a_flat_line_has_no_beats(length):
    assert len(kit.r_peaks(np.full((length, 2), 0.3), 250)) == 0


def test_one_lead_of_mitdb_is_read_at_least_as_well_as_by_xqrs(real_data):
    records = mitdb.first_leads(real_data("mitdb"))
    assert mitdb.f1(records, [kit.r_peaks(lead[:, None], mitdb.RATE) for lead, _ in records]) >= 0.979
