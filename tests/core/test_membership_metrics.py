import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from harness.membership_cell import halves
from harness.metrics.membership import auc_bound, resampled_roc, tpr_bound


@given(st.integers(0, 1000), st.integers(0, 2))
def test_auc_is_scikit_learns_with_people_weighted_equally(seed, digits):
    owners, inside = np.array([0, 0, 0, 1, 3, 3]), halves(6, 8, seed)
    scores = np.random.default_rng(seed).normal(inside).round(digits)
    weights = np.broadcast_to([1 / 3, 1 / 3, 1 / 3, 1, 1 / 2, 1 / 2], inside.shape)
    expected = roc_auc_score(inside.ravel(), scores.ravel(), sample_weight=weights.ravel())
    assert resampled_roc(scores, inside, owners, 4)[0, 0] == pytest.approx(expected)


def test_tpr_at_low_fpr_follows_the_formula_for_shifted_gaussians():
    inside = halves(400, 100, 0)
    roc = resampled_roc(np.random.default_rng(0).normal(2 * inside), inside, np.arange(400) % 20, 20)
    assert roc[:, 0] == pytest.approx([norm.cdf(2**0.5), *norm.sf(norm.isf([0.01, 0.001]) - 2)], abs=0.02)


def test_a_rate_too_low_to_see_is_left_out():
    inside = halves(10, 20, 0)
    assert len(resampled_roc(inside * 1.0, inside, np.arange(10), 10)) == 2


@given(st.floats(0, 5), st.floats(0, 0.3))
def test_the_auc_bound_is_the_area_under_the_tpr_bound(epsilon, delta):
    fprs = np.linspace(0, 1, 4001)
    area = np.trapezoid([tpr_bound(fpr, epsilon, delta) for fpr in fprs], fprs)
    assert auc_bound(epsilon, delta) == pytest.approx(area, abs=1e-3)


def test_the_bounds_by_hand():
    assert tpr_bound(0.01, np.log(3), 0.001) == pytest.approx(0.031)
    assert tpr_bound(0.01, 1e6, 0) == auc_bound(1e6, 0) == 1
