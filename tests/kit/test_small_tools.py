import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal
from sklearn.metrics import r2_score

from harness import kit
from harness.kit import memo


@given(st.integers(1, 300), st.integers(1, 13), st.booleans(), st.sampled_from([(3, 50, "low"), (1, 0.5, "high")]))
def test_filtering_both_ways_agrees_with_scipy(length, channels, mirror, design):
    values = np.random.default_rng(length).normal(3, 1, (length, channels)).astype(np.float32)
    sections, ends = signal.butter(*design, output="sos", fs=500), "even" if mirror else "odd"
    expected = signal.sosfiltfilt(sections, values, axis=0, padtype=ends, padlen=min(15, length - 1))
    assert np.allclose(kit.both_ways(sections, values, mirror=mirror), expected, atol=1e-4)


@given(st.integers(1, 40))
def test_medians_of_rows_agree_with_numpy(length):
    table = np.random.default_rng(length).normal(size=(3, length)).astype(np.float32)
    assert np.allclose(kit.row_medians(table), np.median(table, axis=1))


@given(st.integers(1, 60), st.integers(1, 12))
def test_groups_hold_everyone_once_and_none_is_too_small(people, size):
    groups = kit.similar_groups(np.random.default_rng(people).normal(size=(people, 3)), size)
    assert sorted(np.concatenate(groups)) == list(range(people))
    assert (len(groups), min(map(len, groups)) >= min(size, people)) == (max(1, people // size), True)


def test_groups_and_clusters_find_planted_ones():
    planted = np.tile([0, 1, 2], 10)
    table = 10.0 * planted[:, None] + np.random.default_rng(0).normal(size=(30, 2))
    assert [len(set(planted[group])) for group in kit.similar_groups(table, 10)] == [1, 1, 1]
    assert len(set(zip(kit.nearest(table, kit.k_means(table, 3, 0)), planted, strict=True))) == 3
    assert len(kit.k_means(np.ones((5, 2)), 3, 0)) == 1


def test_agreement_is_scikit_learns_r_squared():
    true, seen, weights = np.random.default_rng(0).random((3, 20))
    found = kit.r_squared(kit.agreement_tally(true, seen, weights), "level")
    assert found == pytest.approx(r2_score(true, seen, sample_weight=weights))


def test_a_remembered_function_runs_once_for_each_content_and_forgets_the_oldest(monkeypatch):
    calls = []

    @kit.remembered
    def scaled(values, by):
        calls.append(by)
        return values * by

    monkeypatch.setattr(memo, "_ROOM", 10_000)  # two results
    ones = np.ones((1000, 1), np.float32)
    results = [scaled(values, by) for values, by in [(ones, 2), (ones.copy(), 2), (-ones, 2), (ones, 3), (ones, 2)]]
    assert ([own[0, 0] for own in results], calls) == ([2, 2, -2, 3, 2], [2, 2, 3, 2])
    assert not results[0].flags.writeable


@given(st.integers(1, 3000), st.integers(1, 13), st.sampled_from([25, 100, 128, 360, 500]), st.sampled_from([25, 500]))
def test_band_limited_resampling_agrees_with_scipy(length, channels, rate, wanted):
    values = np.random.default_rng(length).normal(3, 1, (length, channels)).astype(np.float32)
    expected = signal.resample_poly(values, wanted, rate, padtype="edge")
    np.testing.assert_allclose(kit.band_limited(values, rate, wanted), expected, atol=1e-4)


def test_squared_distances_are_those_of_pythagoras():
    found = kit.squared_distances(np.array([[0.0, 0], [3, 4]]), np.array([[3.0, 4], [-2, 16], [0, 1]]))
    assert found.tolist() == [[25, 260, 1], [0, 169, 18]]


def test_band_limited_resampling_takes_a_very_low_rate():
    assert kit.band_limited(np.ones((5000, 1)), 500, 0.2) == pytest.approx(np.ones((2, 1)), abs=1e-3)
