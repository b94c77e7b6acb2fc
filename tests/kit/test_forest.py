import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.ensemble import RandomForestClassifier

from harness import kit


def blobs(classes, rows_each, signal, seed=0):
    """Rows to learn from and their classes, then the same for ten unseen rows a class. Half the features are noise."""
    rng = np.random.default_rng(seed)
    centres = signal * rng.normal(size=(classes, 16)) * (np.arange(16) < 8)
    known, unseen = np.arange(classes).repeat(rows_each), np.arange(classes).repeat(10)
    return np.exp(rng.normal(centres[known])), known, np.exp(rng.normal(centres[unseen])), unseen


def votes(rows, classes, unseen, **options):
    ranks = kit.Ranks(rows)
    return kit.Forests(ranks(rows), classes, **options).votes(ranks(unseen))


def column(*values):
    return np.array(values, np.uint8)[:, None]


@pytest.mark.parametrize(("classes", "rows_each", "signal"), [(100, 3, 2), (30, 20, 1)])
def test_a_forest_is_as_accurate_as_scikit_learns(classes, rows_each, signal):
    rows, known, unseen, truth = blobs(classes, rows_each, signal)
    theirs = RandomForestClassifier(200, random_state=0).fit(rows, known).score(unseen, truth)
    assert 0.3 < theirs < 0.9
    assert np.mean(votes(rows, known, unseen, trees=200).argmax(axis=1) == truth) > theirs - 0.04


def test_noise_is_classified_at_chance():
    rows, known, unseen, truth = blobs(50, 3, signal=0)
    assert np.mean(votes(rows, known, unseen, trees=50).argmax(axis=1) == truth) < 0.045  # chance is 0.02 ± 0.006


def test_a_row_is_in_as_many_trees_as_a_bootstrap_puts_it_in():
    ranks = column(*range(0, 200, 10))
    own = kit.Forests(ranks, np.arange(20), trees=2000).votes(ranks).diagonal() / 2000
    assert own == pytest.approx(np.full(20, 1 - (1 - 1 / 20) ** 20), abs=0.04)


def test_a_cut_lies_halfway_between_two_classes():
    forest = kit.Forests(column(*[10] * 20, *[110] * 20), [0] * 20 + [1] * 20, trees=9)
    assert forest.votes(column(0, 60, 61, 255)).round(2).tolist() == [[9, 0], [9, 0], [0, 9], [0, 9]]


def test_trying_every_feature_always_finds_the_one_that_separates_the_classes():
    rows, classes = np.random.default_rng(0).integers(256, size=(200, 9), dtype=np.uint8), np.arange(200) % 2
    rows[:, 4] = 255 * classes
    thorough, hasty = (kit.Forests(rows[:100], classes[:100], trees=20, candidates=n) for n in (9, 1))
    assert thorough.votes(rows[100:])[:, 1].round(2).tolist() == (20 * classes[100:]).tolist()
    assert hasty.votes(rows[100:])[:, 1].round(2).tolist() != (20 * classes[100:]).tolist()


def test_constant_features_do_not_use_up_the_candidates():
    rows, classes = np.zeros((40, 30), np.uint8), np.arange(40) % 2
    rows[:, 7] = classes
    assert kit.Forests(rows, classes, trees=10, candidates=1).votes(rows[:2]).round(2).tolist() == [[10, 0], [0, 10]]


def test_rows_that_cannot_be_told_apart_share_the_vote():
    forest = kit.Forests(column(*[5] * 40), [0] * 30 + [1] * 10, trees=400)
    assert forest.votes(column(5))[0] / 400 == pytest.approx([0.75, 0.25], abs=0.02)


def test_each_group_learns_from_its_own_rows_only():
    ranks = np.concatenate([column(0, 200).repeat(20, 0), column(7), column(200, 100, 0).repeat(20, 0)])
    forests = kit.Forests(ranks, [0] * 20 + [1] * 20 + [0] + [0] * 20 + [1] * 20 + [2] * 20, [40, 1, 60], trees=5)
    found = [forests.votes(column(0, 200), group).round(2).tolist() for group in range(3)]
    assert found == [[[5, 0], [0, 5]], [[5], [5]], [[0, 0, 5], [5, 0, 0]]]


@given(arrays(np.uint8, st.tuples(st.integers(1, 60), st.integers(1, 5))), st.integers(1, 9), st.integers(1, 7))
def test_every_tree_casts_one_vote_whatever_the_rows(ranks, classes, candidates):
    forest = kit.Forests(ranks, np.arange(len(ranks)) % classes, trees=6, candidates=candidates)
    assert forest.votes(np.vstack([ranks, ~ranks])).sum(axis=1) == pytest.approx(6, abs=1e-3)


def test_votes_depend_on_the_seed_and_not_on_the_number_of_threads(monkeypatch):
    rows, known, unseen, _ = blobs(100, 15, 1)  # several jobs, both to grow and to vote
    found = []
    for threads, seed in ((1, 0), (3, 0), (3, 1)):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        found.append(votes(rows, known, unseen, trees=100, candidates=1, seed=seed))
    assert np.array_equal(found[0], found[1])
    assert not np.array_equal(found[1], found[2])


@given(arrays(np.int32, st.integers(1, 255), elements=st.integers(-(10**6), 10**6)))
def test_ranks_keep_the_order_and_the_ties_of_fewer_than_256_rows(values):
    ranks = kit.Ranks(values[:, None])(values[:, None]).astype(int)
    assert np.array_equal(np.sign(ranks - ranks.T), np.sign(values[:, None] - values))


def test_ranks_are_quantiles_and_a_common_value_takes_the_middle_of_its_run():
    ranks = kit.Ranks(np.column_stack([np.arange(10_000), np.arange(-5000, 5000).clip(0)]))
    found = ranks([[-1e9, -1], [2500, 0], [9000, 2500], [1e9, 1e9]])
    assert found == pytest.approx(np.array([[0, 0], [64, 64], [230, 192], [255, 255]]), abs=1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kit.Ranks([[np.nan]]), "finite"),
        (lambda: kit.Ranks(np.empty((0, 2))), "at least one row"),
        (lambda: kit.Ranks([[1, 2]])([[1]]), "2 columns"),
        (lambda: kit.Forests(np.zeros((2, 1)), [0, 1]), "uint8"),
        (lambda: kit.Forests(column(1, 2), [0]), "a class for each"),
        (lambda: kit.Forests(column(1, 2), [0, 1], [1, 2]), "add up"),
        (lambda: kit.Forests(column(1, 2), [0, 1], [2, 0]), "positive"),
        (lambda: kit.Forests(column(1, 2), [0, 1], [1, 1]), "from 0"),
        (lambda: kit.Forests(column(1, 2), [0, -1]), "from 0"),
        (lambda: kit.Forests(column(1, 2), [0, 1], trees=0), "one tree"),
        (lambda: kit.Forests(column(1, 2), [0, 1]).votes(np.zeros((1, 2), np.uint8)), "1 columns"),
        (lambda: kit.Forests(column(1, 2), [0, 1]).votes(column(1), group=1), "no group 1"),
    ],
)
def test_bad_arguments_are_refused_before_a_kernel_sees_them(call, message):
    with pytest.raises(ValueError, match=message):
        call()
