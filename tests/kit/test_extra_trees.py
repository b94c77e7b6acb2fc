import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits
from sklearn.ensemble import ExtraTreesClassifier

from harness import kit


def blobs(classes, each, signal):
    rng = np.random.default_rng(0)
    labels = np.tile(np.arange(classes), each)
    return signal * rng.normal(size=(classes, 40))[labels] + rng.normal(size=(len(labels), 40)), labels


@pytest.mark.parametrize("data", [lambda: load_digits(return_X_y=True), lambda: blobs(40, 80, 0.5)])
def test_they_are_as_accurate_as_scikit_learns(data):
    table, labels = data()
    half = len(labels) // 2
    ours = kit.ExtraTrees(table[:half], labels[:half], least_leaf=2).probabilities(table[half:]).argmax(axis=1)
    theirs = ExtraTreesClassifier(min_samples_leaf=2, random_state=0).fit(table[:half], labels[:half])
    assert np.mean(ours == labels[half:]) == pytest.approx(theirs.score(table[half:], labels[half:]), abs=0.03)


@given(st.integers(1, 600), st.integers(1, 9), st.integers(1, 5), st.integers(0, 99))
def test_whole_trees_remember_every_row_even_among_constant_features(rows, constant, classes, seed):
    rng = np.random.default_rng(seed)
    table, labels = np.c_[np.ones((rows, constant)), rng.permutation(rows)], rng.integers(classes, size=rows)
    shares = kit.ExtraTrees(table, labels, trees=2, seed=seed).probabilities(table)
    assert np.allclose(shares, np.eye(labels.max() + 1)[labels], atol=1e-4)


@pytest.mark.parametrize(("balanced", "expected"), [(False, [0.75, 0, 0.25]), (True, [0.5, 0, 0.5])])
def test_rows_that_cannot_be_told_apart_share_a_leaf(balanced, expected):
    trees = kit.ExtraTrees(np.zeros((4, 2)), [0, 0, 0, 2], balanced=balanced)
    assert trees.probabilities([[5, -5]])[0] == pytest.approx(expected, abs=1e-5)


def test_bad_tables_are_refused():
    with pytest.raises(ValueError, match="finite"):
        kit.ExtraTrees([[np.nan]], [0])
    with pytest.raises(ValueError, match="2 columns"):
        kit.ExtraTrees([[0, 1]], [0]).probabilities([[0]])


def test_large_leaves_still_split():
    labels = np.arange(4000) // 2000
    trees = kit.ExtraTrees(labels[:, None], labels, least_leaf=300, trees=3)
    assert trees.probabilities([[0], [1]]) == pytest.approx(np.eye(2), abs=1e-3)
