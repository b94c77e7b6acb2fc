import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from harness import kit
from harness.kit.noise import diffprivlib_laplace


@given(st.integers(0, 3000), st.integers(1, 40))
def test_counts_are_numpys(points, side):
    xs, ys = np.random.default_rng(points).uniform([[-2], [0]], [[3], [1]], (2, points)).astype(np.float32)
    expected = np.histogram2d(ys.astype(float), xs.astype(float), side, [(0, 1), (-2, 3)])[0]
    assert np.array_equal(kit.count_cells(xs, ys, [(-2, 3), (0, 1)], side), expected)


def test_a_cell_holds_its_upper_edge_and_the_walls_hold_what_is_beyond():
    counts = kit.count_cells([0, 1, 2, -np.inf, 1e30], [0] * 5, [(0, 2), (0, 2)], 2)
    assert counts.tolist() == [[3, 2], [0, 0]]


def test_many_points_are_all_counted():
    assert kit.count_cells(np.ones(2_500_000), np.ones(2_500_000), [(0, 1), (0, 1)], 1) == 2_500_000


@pytest.mark.parametrize(("xs", "bounds"), [([np.nan], (0, 1)), ([0, 0], (0, 1)), ([0], (1, 1))])
def test_bad_points_and_bounds_are_refused(xs, bounds):
    with pytest.raises(ValueError, match="map"):
        kit.count_cells(xs, [0], [bounds, (0, 1)], 2)


@pytest.mark.parametrize("delta", [0, 0.3])
def test_the_noise_is_distributed_as_diffprivlibs(delta):
    mechanism = diffprivlib_laplace()(epsilon=0.5, delta=delta, sensitivity=3, random_state=0)
    theirs = [mechanism.randomise(0) for _ in range(30_000)]
    ours = kit.laplace_scale(3, 0.5, delta) * kit.laplace_noise(np.random.default_rng(0), (300_000,))
    assert stats.ks_2samp(ours, theirs).pvalue > 0.01 > stats.ks_2samp(1.1 * ours, theirs).pvalue
