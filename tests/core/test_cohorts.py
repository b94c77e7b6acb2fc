"""Defenses that change the kind of data, or release no individual records."""

import numpy as np
import pytest

from harness import CohortAttack, Defense, Trace
from harness.pictures import cohort_pictures
from harness.protocol import Protocol
from harness.split import split
from support import Planted, row, run, standing, store_of


def plugins():
    class Levels(Defense):
        name = "levels"
        output_kind = "level"
        sign: float = 1

        def convert(self, trace):
            return trace.replace(values=self.sign * trace.values, kind="level")

        def apply(self, traces, rng):
            return map(self.convert, traces)

    class Total(Defense):
        name = "total"
        aggregates = True

        def apply(self, traces, rng):
            yield Trace.merge(traces, values=sum(trace.values for trace in traces))

    class Correlate(CohortAttack):
        name = "correlate"
        crashes: bool = False

        def rehearse(self, candidates, releases, inside):
            self.own = np.array([np.diff(trace.values, axis=0).ravel() for trace in candidates])

        def guess(self, release):
            return (self.own @ np.diff(release[0].values, axis=0).ravel()) * (np.nan if self.crashes else 1)

    return Levels, Total, Correlate


def test_a_naive_attacker_knows_each_defenses_own_conversion():
    results = run(*plugins(), defenses=[{"name": "levels", "sign": [1, -1]}])
    for sign in (1, -1):
        assert row(results, "rank1", knowledge="naive", defense_params={"sign": sign}).value == 1


def test_an_aggregate_is_unranked_and_tested_for_membership():
    results = run(*plugins(), attacks=["mean", "correlate"], defenses=["none", "total"])
    assert (standing(results, "total").rank, standing(results, "total").status) == (None, "not_applicable")
    assert row(results, "auc", kind="summary", setting={"unit": "person"}).value == 1
    assert "No aggregate tested has an ε" in results.verdict
    assert "could not be measured" not in results.verdict


@pytest.mark.parametrize(
    ("attacks", "status"), [([], "not_applicable"), ([{"name": "correlate", "crashes": True}], "failed")]
)
def test_an_aggregate_that_was_not_attacked_has_no_figure(attacks, status):
    [line] = run(*plugins(), attacks=["mean", *attacks], defenses=["total"]).membership[0].lines
    assert (line.status, line.membership) == (status, {})


def test_no_path_of_one_or_two_people_shows_in_a_picture():
    maps = np.zeros((12, 2, 1, 4))
    maps[..., 0], maps[..., 1], maps[:2, :, :, 2], maps[5, ..., 3] = 9, 1, 50, 1000
    assert cohort_pictures(maps).tolist() == [[[15, 5, 0, 0]]] * 2
    assert cohort_pictures(maps[:9]) is None


@pytest.mark.parametrize("sessions", [1, 2])
def test_leaving_one_out_releases_each_recording_once_and_is_one_sitting(sessions):
    store = store_of(Planted(sessions=sessions).load())
    splits = [split(store, Protocol(split="leave-one-out"), seed) for seed in range(2 * sessions)]
    assert sorted(map(id, (b for one in splits for own in one.released.values() for b in own))) == sorted(
        map(id, store.bouts)
    )
    assert {one.name for one in splits} == {"temporal"}
    for one in splits:
        assert len({own[0].label for own in one.released.values()}) == 1
        assert all(len(own) == 2 * sessions - 1 for own in one.known.values())
