import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from harness import NotApplicable, Segment, Trace
from harness.kit.noise import diffprivlib_laplace
from harness_basics.defenses.coarsen import Downsample, Quantize
from harness_basics.defenses.noise import Gaussian, Laplace
from harness_basics.defenses.rotate import Rotate
from support import noise

ZEROS = Trace(np.zeros((10_000, 3)), 10)


def applied(defense, *traces):
    return list(defense.apply(traces, np.random.default_rng(0)))


@pytest.mark.parametrize(("defense", "law"), [(Laplace(scale=0.5), stats.laplace), (Gaussian(scale=0.5), stats.norm)])
def test_noise_follows_its_law_and_is_fresh_for_everyone(defense, law):
    one, other = applied(defense, ZEROS, ZEROS)
    assert stats.kstest(one.values.ravel(), law(scale=0.5).cdf).pvalue > 0.01
    assert abs(np.corrcoef(one.values.ravel(), other.values.ravel())[0, 1]) < 0.02


def test_noise_by_epsilon_matches_diffprivlib_after_clipping():
    [released] = applied(Laplace(epsilon=4, bounds=(-1, 1)), ZEROS.replace(values=ZEROS.values + 100))
    reference = diffprivlib_laplace()(epsilon=4, sensitivity=3 * 2, random_state=0)
    assert stats.ks_2samp(released.values.ravel(), [reference.randomise(1.0) for _ in range(5000)]).pvalue > 0.01


@pytest.mark.parametrize(
    ("unit", "samples", "epsilon_person"), [("window", 300, 6), ("recording", 100 + 50, 3), ("person", 100, 2)]
)
def test_a_larger_unit_sets_noise_by_its_declared_length_and_releases_no_more(unit, samples, epsilon_person):
    trace = Trace(np.zeros((300, 3)), 10, segments=[Segment(0, 60), Segment(60, 250), Segment(250, 300, recording=1)])
    defense = Laplace(epsilon=2, bounds=(-1, 1), unit=unit, seconds=10)
    released = np.array([one.values for one in applied(defense, *[trace] * 50)])
    assert released.shape[1] == samples
    assert np.abs(released).mean() == pytest.approx(6 * 100 / 2, rel=0.03)
    assert defense.guarantee([trace]).epsilon_person == pytest.approx(epsilon_person)


def test_noise_without_bounds_claims_no_epsilon():
    assert Laplace(scale=1).guarantee([ZEROS]) is None


def test_downsampling_averages_within_segments_and_never_across_a_break():
    trace = Trace(np.arange(9)[:, None], 10, segments=[Segment(0, 5), Segment(5, 9, gap=3)])
    [halved] = applied(Downsample(factor=2), trace)
    assert (halved.rate, halved.values.ravel().tolist()) == (5, [0.5, 2.5, 4, 5.5, 7.5])
    assert halved.segments == (Segment(0, 3), Segment(3, 5, gap=3))
    # 2.5 samples a period: (0 + 1 + 2/2) / 2.5, then (2/2 + 3 + 4) / 2.5.
    assert applied(Downsample(rate=4), trace)[0].values[:2, 0] == pytest.approx([0.8, 3.2])
    assert applied(Downsample(rate=50), trace)[0].rate == 10


def test_quantizing_rounds_and_keeps_no_sign_on_zero():
    [released] = applied(Quantize(step=0.5), Trace([[-0.1], [0.3], [-1.3]], 1))
    assert released.values.ravel().tolist() == [0, 0.5, -1.5]
    assert not np.signbit(released.values[0, 0])


@given(st.integers(0, 1000))
def test_rotation_keeps_lengths_angles_and_handedness(seed):
    trace = noise(1, seed)
    [turned] = Rotate().apply([trace], np.random.default_rng(seed))
    assert turned.values @ turned.values.T == pytest.approx(trace.values @ trace.values.T, abs=1e-4)
    assert np.linalg.det(turned.values[:3]) == pytest.approx(np.linalg.det(trace.values[:3]), abs=1e-4)


def test_rotations_are_uniform_and_last_as_long_as_asked():
    up = Trace([[0, 0, 1]] * 2, 1, segments=[Segment(0, 1), Segment(1, 2, recording=1)])
    turned = np.array([one.values for one in applied(Rotate(), *[up] * 1000)])
    assert stats.kstest(turned[:, 0, 2], stats.uniform(-1, 2).cdf).pvalue > 0.01  # Archimedes' hat-box theorem
    assert (turned[:, 0] == turned[:, 1]).all()
    assert not np.allclose(*applied(Rotate(per="recording"), up)[0].values)
    with pytest.raises(NotApplicable, match="threes"):
        applied(Rotate(), Trace([[1, 2]], 1))
