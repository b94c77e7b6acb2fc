"""`linkage-rf` beside a plain scikit-learn loop over attribute groups, on equal cores. Run with --benchmark-only."""

import time
from collections import defaultdict

import numba
import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.utils.parallel import Parallel, delayed

from harness_linkage.attacks.forest import LinkageForest
from harness_linkage.datasets.simulated_cohort import SimulatedCohort
from linkage.worn_days import whole_days

PEOPLE, CHUNK = 14_451, 1024
TREES = 100  # scikit-learn's default; at the attack's 500, the loop takes five times as long
CORES = numba.config.NUMBA_NUM_THREADS
# Of the share of people identified. Finding more is no fault, but far more would mean that the peer is broken.
MOST_BEHIND, MOST_AHEAD = 0.005, 0.03


def sides(people):
    """Monday to Wednesday, and Thursday and Friday, with all six attributes."""
    known, released = [], []
    for one in SimulatedCohort(people=people).load():
        week = np.roll(one.trace.values.reshape(7, -1), one.start.weekday(), axis=0)
        known.append(whole_days(week[:3], attributes=one.attributes))
        released.append(whole_days(week[3:5], attributes=one.attributes))
    return known, released


def with_harness(known, released):
    """Its time includes cross-validation and a score for every pair of people. The peer is spared both."""
    attack = LinkageForest(trees=TREES)
    attack.fit(known, np.arange(len(known)))
    chunks = (released[first : first + CHUNK] for first in range(0, len(released), CHUNK))
    return np.concatenate([attack.score(chunk).argmax(axis=1) for chunk in chunks])


def with_sklearn(known, released):
    """Groups are spread over processes, since threads within such small forests would only slow them."""

    def link(people, gallery, probes):
        forest = RandomForestClassifier(TREES, random_state=0).fit(gallery.reshape(-1, 72), np.repeat(people, 3))
        votes = forest.predict_proba(probes.reshape(-1, 72)).reshape(len(probes), 2, -1)
        return forest.classes_[votes.sum(axis=1).argmax(axis=1)]

    groups = defaultdict(lambda: ([], []))
    for side, traces in enumerate((known, released)):
        for index, trace in enumerate(traces):
            groups[frozenset(trace.attributes.items())][side].append(index)
    guesses = np.empty(len(released), int)
    for people, probes in groups.values():
        guesses[probes] = people[0]  # the answer for a group of one
    shared = [group for group in groups.values() if len(group[0]) > 1]
    gallery, rows = (np.array([trace.values for trace in side]) for side in (known, released))
    answers = Parallel(CORES)(delayed(link)(people, gallery[people], rows[probes]) for people, probes in shared)
    for (_, probes), answer in zip(shared, answers, strict=True):
        guesses[probes] = answer
    return guesses


@pytest.mark.benchmark(group=f"link {PEOPLE:,} people by attributes and activity")
def test_the_forest_linkage_is_twice_as_fast_as_a_scikit_learn_loop_at_equal_accuracy(benchmark, capsys):
    known, released = sides(PEOPLE)
    for pipeline in (with_harness, with_sklearn):  # compiles the kernels, and starts the peer's processes
        pipeline(known[:500], released[:500])

    start = time.perf_counter()
    peer_accuracy = np.mean(with_sklearn(known, released) == np.arange(PEOPLE))
    theirs = time.perf_counter() - start
    accuracy = np.mean(benchmark.pedantic(with_harness, (known, released), rounds=1) == np.arange(PEOPLE))
    ours = benchmark.stats["min"]
    benchmark.extra_info.update(
        peer_seconds=theirs, peer_accuracy=peer_accuracy, accuracy=accuracy, ratio=theirs / ours, cores=CORES
    )
    with capsys.disabled():
        print(
            f"\nlinkage-rf {accuracy:.4f} in {ours:.1f} s, scikit-learn {peer_accuracy:.4f} in {theirs:.1f} s, "
            f"ratio {theirs / ours:.2f}"
        )
    assert -MOST_BEHIND <= accuracy - peer_accuracy <= MOST_AHEAD
    assert theirs / ours >= 2
