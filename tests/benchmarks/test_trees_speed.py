"""The kit's extra trees beside scikit-learn's, on equal cores. Run with --benchmark-only."""

import time

import numba
import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier

from harness import kit


@pytest.mark.parametrize(("rows", "classes"), [(1000, 5), (10_000, 46), (100_000, 20)])
def test_extra_trees_grow_and_vote_twice_as_fast(benchmark, rows, classes):
    rng = np.random.default_rng(0)
    labels = rng.integers(classes, size=2 * rows)
    table = (0.3 * rng.normal(size=(classes, 150))[labels] + rng.normal(size=(2 * rows, 150))).astype(np.float32)

    def ours():
        return kit.ExtraTrees(table[:rows], labels[:rows], trees=50, least_leaf=2).probabilities(table[rows:])

    found, began = benchmark.pedantic(ours, rounds=2, warmup_rounds=1), time.perf_counter()
    peer = ExtraTreesClassifier(50, min_samples_leaf=2, n_jobs=numba.config.NUMBA_NUM_THREADS, random_state=0)
    peer_accuracy = peer.fit(table[:rows], labels[:rows]).score(table[rows:], labels[rows:])
    ratio, accuracy = (time.perf_counter() - began) / benchmark.stats["min"], np.mean(found.argmax(1) == labels[rows:])
    benchmark.extra_info.update(ratio=ratio, accuracy=accuracy, peer_accuracy=peer_accuracy)
    assert accuracy > peer_accuracy - 0.03
    assert ratio >= 2
