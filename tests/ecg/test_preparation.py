import numpy as np
import pytest
from scipy.signal import sosfreqz

from ecg.hearts import steady
from harness_ecg import preparation
from harness_ecg.beats import quantiles
from harness_ecg.leads import lead_name
from harness_ecg.waves import TIMES, Waves, sessions


def test_the_papers_filter_is_of_order_three_and_meets_its_edges():
    sections = preparation.paper_filter(500)
    passed, stopped = 20 * np.log10(np.abs(sosfreqz(sections, [50, 60], fs=500)[1]))
    assert (np.count_nonzero(sections[:, 4:]), passed) == (3, pytest.approx(-1, abs=1e-3))
    assert stopped <= -2.5


@pytest.mark.parametrize("rate", [100, 500])
def test_cleaning_removes_wander_and_noise_and_keeps_the_beats(rate):
    clean = steady(rate=rate, noise=0).values
    dirty = steady(rate=rate, noise=0.03).values + np.sin(np.arange(10 * rate) / rate, dtype=np.float32)[:, None]
    errors = [(preparation.cleaned(dirty, rate, preparation.STAGES[:n]) - clean).std() for n in (0, 2, 3)]
    assert errors[0] > 0.5 > 0.06 > errors[1] > errors[2]


def test_the_noise_level_is_sigma_despite_the_beats():
    assert preparation.noise_level(steady(rate=500, noise=0.05).values) == pytest.approx([0.05] * 3, rel=0.08)


def test_beats_run_from_peak_to_peak_in_300_samples():
    beats = preparation.between_peaks(np.arange(1000, dtype=np.float32)[:, None], np.array([10, 110, 708]))
    assert beats[..., 0] == pytest.approx(np.array([np.linspace(10, 110, 300), np.linspace(110, 708, 300)]), abs=1e-3)


def test_the_average_beat_is_the_same_at_any_rate_and_has_its_r_wave_in_the_middle():
    slow, fast = (sessions(steady(rate=rate, identity=0), ())[0] for rate in (128, 500))
    assert (len(fast.beats), fast.interval) == (10, pytest.approx(1, abs=0.005))
    assert abs(TIMES[fast.average[:, 0].argmax()]) < 0.01
    assert slow.average == pytest.approx(fast.average, abs=0.05)


@pytest.mark.parametrize(
    ("written", "name"),
    [("AVR", "aVR"), ("v1", "V1"), ("MLII", "II"), ("ECG I", "I"), ("Lead_III", "III"), ("DII", "II"), ("cm5", "CM5")],
)
def test_leads_are_known_under_their_usual_spellings(written, name):
    assert lead_name(written) == name


def test_the_two_filters_take_out_wander_and_keep_the_beats():
    clean = steady(rate=500, noise=0).values
    dirty = clean + np.sin(np.arange(5000) / 500, dtype=np.float32)[:, None]
    assert (preparation.cleaned(dirty, 500, preparation.FILTERS) - clean).std() < 0.06


def test_the_average_beat_has_the_noise_of_a_mean_and_no_trace_of_an_odd_beat():
    beats = np.random.default_rng(0).normal(size=(10, len(TIMES), 12)).astype(np.float32)
    beats[0] += 50
    assert Waves(beats, np.empty(0)).average.std() == pytest.approx(1 / 3, rel=0.08)  # a median's would be 0.41


def test_the_average_beat_is_of_the_beats_that_reach_each_time():
    beats = np.array([[1, 1, np.nan], [np.nan, 3, np.nan]], np.float32)[..., None]
    assert Waves(beats, np.empty(0)).average.ravel() == pytest.approx([1, 2, 0])


@pytest.mark.parametrize("length", [1, 2, 57])
def test_quantiles_are_numpys(length):
    values, shares = np.random.default_rng(length).normal(size=(3, length)), [0, 0.7, 0.995, 1]
    np.testing.assert_allclose(quantiles(values, shares), np.quantile(values, shares, axis=1))
