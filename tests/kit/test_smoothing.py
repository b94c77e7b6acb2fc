import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.restoration import denoise_nl_means
from statsmodels.nonparametric.smoothers_lowess import lowess

from harness import kit


def spiky(length, seed=0):
    rng = np.random.default_rng(seed)
    wander = np.sin(np.arange(length) / 40)[:, None] + rng.normal(0, 0.1, (length, 2))
    return (wander + 5 * (rng.random((length, 2)) < 0.03)).astype(np.float32)


@given(st.integers(200, 600), st.integers(30, 200), st.sampled_from([1, 7]), st.integers(0, 3))
def test_lowess_agrees_with_statsmodels(length, span, step, iterations):
    values = spiky(length, span)
    times, share = np.arange(length, dtype=float), (span + 0.5) / length
    expected = [lowess(own, times, min(share, 1), iterations, step, return_sorted=False) for own in values.T]
    # statsmodels places its last knot but one differently, so the end is left out.
    found = kit.lowess(values, span, step=step, iterations=iterations)
    assert found[: -2 * step] == pytest.approx(np.transpose(expected)[: -2 * step], abs=1e-4 if step == 1 else 0.02)


@pytest.mark.parametrize("length", [1, 2, 3, 50])
def test_lowess_keeps_a_line_and_a_flat_lead_of_any_length(length):
    values = np.column_stack([np.arange(length) / 4, np.zeros(length)])
    assert kit.lowess(values, 20, step=5) == pytest.approx(values, abs=1e-5)


@given(st.integers(2, 60), st.integers(1, 6), st.integers(0, 70), st.floats(0.05, 2))
def test_nonlocal_means_is_its_definition(length, half, search, bandwidth):
    values = spiky(length)[:, 0].astype(float)
    patches = np.lib.stride_tricks.sliding_window_view(np.pad(values, half, "reflect"), 2 * half + 1)
    taper = np.exp(-2 * np.linspace(-1, 1, 2 * half + 1) ** 2)
    weights = np.exp(-np.average((patches[:, None] - patches) ** 2, 2, taper) / (2 * bandwidth**2))
    weights *= np.abs(np.arange(length)[:, None] - np.arange(length)) <= search
    found = kit.nonlocal_means(values[:, None], half, search, bandwidth)[:, 0]
    assert found == pytest.approx(weights @ values / weights.sum(axis=1), abs=2e-4)


def test_nonlocal_means_agrees_with_scikit_image_across_its_blocks():
    values = spiky(2200)[:, :1]
    expected = denoise_nl_means(values, 21, 8, 0.15 * np.sqrt(2), fast_mode=False).ravel()
    assert kit.nonlocal_means(values, 10, 8, 0.15)[:, 0] == pytest.approx(expected, abs=0.02)
    assert np.abs(expected - values[:, 0]).max() > 0.2


def test_a_lead_without_noise_stays_as_it_is():
    assert (kit.nonlocal_means(spiky(50), 3, 5, [0, 1])[:, 0] == spiky(50)[:, 0]).all()


@pytest.mark.parametrize("values", [np.zeros(5), np.zeros((0, 1)), np.full((5, 1), np.nan)])
def test_bad_values_are_refused(values):
    with pytest.raises(ValueError, match="finite values of shape"):
        kit.lowess(values, 3)
