import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from harness import kit
from kit import numpy_peer


def named(values, rate=1.0):
    length, channels = np.shape(values)
    (row,) = kit.window_features(values, [0], length, rate)
    return dict(zip(kit.feature_names(channels, length), row.tolist(), strict=True))


def motion(samples, channels=3, seed=0):
    rng = np.random.default_rng(seed)
    waves = np.sin(np.arange(samples)[:, None] * rng.uniform(0.2, 1, channels)) * 0.3
    return (waves + rng.normal(rng.uniform(0.4, 1, channels), 0.3, (samples, channels))).astype(np.float32)


def test_a_small_window_has_its_worked_out_statistics():
    found = named([[0, 4], [0, 4], [0, 4], [4, 0]])
    expected = {"mean": 1, "std": 3**0.5, "min": 0, "max": 4, "skew": 2 / 3**0.5, "kurtosis": -2 / 3}
    expected |= {"mean_abs_diff": 4 / 3, "autocorr1": -1 / 12, "autocorr2": -2 / 12, "corr0_ch1": -1}
    assert {name: found[f"ch0.{name}"] for name in expected} == pytest.approx(expected, abs=1e-6)
    assert (found["magnitude.mean"], found["magnitude.std"]) == (4, 0)


def test_moments_and_principal_axes_match_scipy():
    values = motion(100).astype(float)
    found = named(values)
    assert found["ch1.skew"] == pytest.approx(stats.skew(values[:, 1]), abs=1e-5)
    assert found["magnitude.kurtosis"] == pytest.approx(stats.kurtosis(np.linalg.norm(values, axis=1)), abs=1e-5)
    variances = np.linalg.eigvalsh(np.cov(values.T, bias=True))[::-1]
    assert [found[f"principal.std{axis}"] ** 2 for axis in range(3)] == pytest.approx(variances, rel=1e-4)


def test_a_tone_has_its_frequency_and_power_and_less_entropy_than_noise():
    found = named(2 * np.sin(2 * np.pi * 5 * np.arange(256) / 32)[:, None], rate=32)
    assert (found["ch0.peak_hz"], found["ch0.centroid_hz"]) == (5, pytest.approx(5, abs=0.01))
    assert sum(np.exp(found[f"ch0.band{band}"]) for band in range(16)) == pytest.approx(2, rel=0.01)
    assert found["ch0.entropy"] < 0.2 < 0.85 < named(np.random.default_rng(0).normal(size=(256, 1)))["ch0.entropy"]


def test_motion_splits_into_the_parts_along_and_across_gravity():
    found = named([[3, 0, 9], [-3, 0, 11], [0, 1, 8], [0, -1, 12]])
    assert [found[f"along.{name}"] for name in ("mean", "min", "max")] == pytest.approx([10, 8, 12])
    assert [found[f"across.{name}"] for name in ("mean", "min", "max")] == pytest.approx([2, 1, 3])


def test_lagged_correlations_show_which_channel_leads():
    noise = np.random.default_rng(0).normal(size=514)
    found = named(np.column_stack([noise[2:], noise[:-2]]))
    assert found["ch0.corr2_ch1"] > 0.98
    assert abs(found["ch1.corr2_ch0"]) < 0.15


@pytest.mark.parametrize("channels", [1, 2, 3, 6, 14])
@pytest.mark.parametrize("length", [1, 2, 3, 5, 32, 100, 128, 513])
def test_features_match_numpy_in_double_precision(channels, length):
    values, starts = motion(length + 210, channels), np.arange(0, 210, 3)
    names = np.array(kit.feature_names(channels, length))
    actual = kit.window_features(values, starts, length, 20.0)
    expected = numpy_peer.window_features(values.astype(float), starts, length, 20.0)
    # Of two or three samples, what lies across their mean is constant up to rounding, and so has no shape to compare.
    defined = np.array([length > 3 or "across" not in name or name == "across.mean" for name in names])
    numpy_peer.assert_same_features(actual[:, defined], expected[:, defined], names[defined])


def test_a_very_long_window_stays_accurate():
    values, length = motion(200_000), 180_000
    actual = kit.window_features(values, [0, 20_000], length, 100)
    expected = numpy_peer.window_features(values.astype(float), np.array([0, 20_000]), length, 100)
    numpy_peer.assert_same_features(actual, expected, kit.feature_names(3, length), tolerance=3e-3)


@given(st.integers(0, 2**32), st.sampled_from([2, 3, 3, 6]), st.sampled_from([16, 50, 128]))
def test_exactly_the_orientation_free_columns_survive_a_rotation(seed, channels, length):
    values, starts = motion(12 * length, channels, seed), np.arange(12) * length
    rotation = stats.ortho_group.rvs(channels, random_state=np.random.default_rng(seed))
    before, after = (kit.window_features(v, starts, length, 20) for v in (values, values @ rotation))
    free, names = kit.orientation_free(channels, length), np.array(kit.feature_names(channels, length))
    numpy_peer.assert_same_features(after[:, free], before[:, free], names[free])
    unchanged = names[~free & (before == after).all(axis=0)]
    assert all(name.endswith("peak_hz") for name in unchanged)  # a small turn leaves a peak in its bin


@given(
    arrays(
        np.float32,
        st.tuples(st.integers(1, 20), st.integers(1, 4)),
        elements=st.floats(allow_nan=False, allow_infinity=False, width=32)
        | st.sampled_from([0, 2.0**127, -(2.0**127)]),
    )
)
def test_features_are_finite_for_any_finite_window(values):
    assert np.isfinite(list(named(values).values())).all()


@pytest.mark.parametrize("level", [0, 0.1, -3e38])
def test_a_constant_window_has_no_spread_or_shape(level):
    found = named(np.full((50, 3), level))
    levels = ("mean", "min", "max")
    assert {value for name, value in found.items() if ".band" not in name and not name.endswith(levels)} == {0}
    assert found["total.band0"] == pytest.approx(np.log(1e-20))


@pytest.mark.parametrize("scale", [2.0**-100, 2.0**100])
def test_a_signal_keeps_its_shape_in_any_units(scale):
    plain, scaled = named(motion(64)), named(motion(64) * scale)
    for name in ("ch0.kurtosis", "magnitude.entropy", "along.autocorr4", "ch0.corr0_ch1"):
        assert scaled[name] == pytest.approx(plain[name], rel=1e-5)
    assert scaled["principal.std2"] / scale == pytest.approx(plain["principal.std2"], rel=1e-5)


def test_a_window_has_the_same_bits_alone_as_among_others():
    values, starts = motion(2000), np.arange(1800)
    together = kit.window_features(values, starts, 100, 20)
    for part in (slice(0, 1), slice(700, 703), slice(1790, None), slice(None, None, -7)):
        assert kit.window_features(values, starts[part], 100, 20).tobytes() == together[part].tobytes()


def test_no_windows_give_an_empty_table():
    assert kit.window_features(motion(5), [], 32, 20).shape == (0, len(kit.feature_names(3, 32)))


@pytest.mark.parametrize("channels", [1, 3, 12, 200])
def test_names_are_unique_and_correlations_are_bounded_in_number(channels):
    names = kit.feature_names(channels, 128)
    assert len(set(names)) == len(names)
    assert sum(".corr" in name for name in names) <= 66


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"starts": [7]}, "outside"),
        ({"starts": [-1]}, "outside"),
        ({"starts": [0.5]}, "sample numbers"),
        ({"length": 0}, "at least one"),
        ({"rate": 0}, "rate"),
        ({"values": np.zeros(10)}, "shape"),
        ({"values": [[0], [np.nan], [0], [0]]}, "NaN"),
        ({"values": [[0], [np.inf], [0], [0]]}, "infinity"),
    ],
)
def test_bad_input_is_refused_with_its_cause(change, message):
    with pytest.raises(ValueError, match=message):
        kit.window_features(**{"values": motion(10), "starts": [0], "length": 4, "rate": 1, **change})
