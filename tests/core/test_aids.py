"""One-to-one assignment, attributes beside any attack, partial overlap and the binomial test."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.stats import binomtest

from attribute_plugins import Coded, Decades, Grouped
from harness.aids import keep_aided
from harness.assignment import assigned
from harness.metrics.binomial import binomial_p
from harness.metrics.identification import hits
from harness.metrics.overlap import best_threshold
from support import keep_scores, row, run, standing


def singles(count):
    return [(person,) for person in range(count)]


def assignment_hits(table):
    table = np.array(table, float)
    kept = keep_aided([(table, None)], singles(len(table)), singles(table.shape[1]), len(table))
    return hits(kept["_assignment"], 1)


@given(st.integers(2, 5), st.integers(0, 2), st.integers(0, 999))
def test_the_assignment_is_the_best_of_all_permutations(probes, distractors, seed):
    table = np.random.default_rng(seed).normal(size=(probes, probes + distractors))
    best = max(itertools.permutations(range(probes + distractors), probes), key=lambda p: table[range(probes), p].sum())
    assert assignment_hits(table).tolist() == [column == person for person, column in enumerate(best)]


def test_ties_in_an_assignment_count_at_their_expected_value():
    assert assignment_hits(np.zeros((5, 8))).tolist() == [1 / 8] * 5
    assert assignment_hits(np.tile(np.arange(4), (4, 1))).tolist() == [1 / 4] * 4  # equal probes
    groups = np.array([0, 1, 1, 2, 2, 2])
    assert assignment_hits(groups[:, None] == groups) == pytest.approx([1, 1 / 2, 1 / 2, 1 / 3, 1 / 3, 1 / 3])


def test_a_large_gallery_is_assigned_from_its_best_scores_as_from_all():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(600, 600)) + 2.5 * np.eye(600)
    exact = linear_sum_assignment(table, maximize=True)[1] == np.arange(600)
    assert hits(assigned(keep_scores([table], singles(600), singles(600)), 600, None), 1).tolist() == exact.tolist()
    groups = rng.integers(200, size=600)
    tied = keep_scores([(groups[:, None] == groups) * 1.0], singles(600), singles(600))
    assert hits(assigned(tied, 600, None), 1) == pytest.approx(1 / np.bincount(groups)[groups])


def test_huge_leads_do_not_drown_the_close_calls_of_a_large_assignment():
    rng = np.random.default_rng(0)
    groups = rng.integers(100, size=600)
    table = rng.normal(size=(600, 600)) + np.eye(600) - 1e9 * (groups[:, None] != groups)
    exact = linear_sum_assignment(table, maximize=True)[1] == np.arange(600)
    found = hits(assigned(keep_scores([table], singles(600), singles(600)), 600, None), 1)
    assert found.mean() == pytest.approx(exact.mean(), abs=0.01)


@pytest.mark.parametrize("gallery", ["known", "released"])
def test_the_worst_case_includes_the_assignment(gallery):
    # Under a shift, the naive attacker's probes all lie nearest to one person, until each name is used once.
    results = run(defenses=["shift"], protocol={"gallery": gallery})
    assert row(results, "rank1", defense="shift", knowledge="naive").value < 0.2
    assert row(results, "rank1_assignment", defense="shift", knowledge="naive").value > 0.9
    faint = run(dataset={"name": "planted", "people": 60, "offset": 0.2}, protocol={"gallery": gallery})
    best = row(faint, "rank1_assignment", knowledge="naive").value
    assert row(faint, "risk").value == best > row(faint, "rank1", knowledge="naive").value
    assert standing(faint, "none").strongest_attack == "mean (naive) with assignment"


def test_there_is_no_assignment_where_people_have_several_probes():
    assert {one.metric for one in run(protocol={"probe": 10}).rows if one.kind == "attack"} == {"rank1", "rank5"}


@pytest.mark.parametrize("gallery", ["known", "released"])
def test_any_attack_is_combined_with_attributes_and_the_baseline_runs_unasked(gallery):
    results = run(Grouped, dataset="grouped", attacks=["blind"], protocol={"disclose": ["band"], "gallery": gallery})
    by_hand = pytest.approx(4 / 12)  # each group adds one expected hit
    assert row(results, "rank1", plugin="blind", knowledge="naive").value == pytest.approx(1 / 12)
    assert row(results, "rank1_attributes", plugin="blind", knowledge="naive").value == by_hand
    assert row(results, "rank1", plugin="demographics", knowledge="naive").value == by_hand
    assert row(results, "risk").value == by_hand
    assert [row(results, name).value for name in ("groups", "smallest_group")] == [4, 1]
    assert row(results, "unique_share").value == pytest.approx(1 / 12)
    [sizes] = next(one for one in results.analyses if one.title == "Demographic groups").series.values()
    assert [mark.value for mark in sizes] == pytest.approx([1 / 12, 2 / 12, 3 / 12, 6 / 12, 0, 0])
    assert any("did not see age" in note for note in results.notes)


@pytest.mark.parametrize("gallery", ["known", "released"])
def test_generalised_and_recoded_attributes_still_narrow_the_search(gallery):
    protocol = {"disclose": ["age"], "gallery": gallery}
    results = run(Decades, Coded, attacks=["blind"], defenses=["decades", "coded"], protocol=protocol)

    def rate(defense, knowledge):
        return row(results, "rank1_attributes", plugin="blind", defense=defense, knowledge=knowledge).value

    assert rate("decades", "naive") == rate("decades", "informed") == pytest.approx(2 / 12)
    assert (rate("coded", "naive"), rate("coded", "informed")) == (pytest.approx(1 / 12), 1)


@pytest.mark.parametrize("gallery", ["known", "released"])
def test_partial_overlap_has_the_papers_shares_and_counts_a_right_no_match(gallery):
    dataset, protocol = {"name": "planted", "people": 50, "offset": 30}, {"overlap": 0.6, "gallery": gallery}
    results = run(dataset=dataset, attacks=["mean", "blind"], protocol=protocol)
    sharp, blind = (row(results, "open_set_risk", plugin=name, knowledge="naive") for name in ("mean", "blind"))
    assert (sharp.value, sharp.n, sharp.chance) == (1, 40, 0.25)
    assert blind.value == 0.25  # it does best by never naming anyone
    assert (row(results, "risk").n, row(results, "chance").value) == (30, 1 / 40)


def test_the_best_threshold_by_hand():
    assert best_threshold(np.array([5.0, 4, 3, 2, 1]), np.array([1, -1, 2, -1, 0])) == 2.5
    assert best_threshold(np.array([2.0, 2]), np.array([0.5, -1])) == np.inf


@given(st.integers(1, 300), st.floats(0, 1), st.sampled_from([1e-4, 1 / 55, 0.2, 0.5]))
def test_the_binomial_test_agrees_with_scipy(people, share, chance):
    count = round(share * people)
    assert binomial_p(count, people, chance) == pytest.approx(binomtest(count, people, chance).pvalue, 1e-6, 1e-290)


def test_bonferroni_counts_each_distinct_test():
    results = run(attacks=["mean", "blind"], analyses={"binomial": True})
    # 12 of 12 at 1 in 12; two attacks, each alone and with assignment.
    assert row(results, "binomial_p", plugin="mean", knowledge="naive").value == pytest.approx(4 / 12**12, 1e-5, 0)
    assert row(results, "binomial_p", plugin="blind", knowledge="naive").value == 1


def test_a_sweep_of_a_defense_is_plotted_along_its_parameter():
    results = run(attacks=["mean", "blind"], defenses=[{"name": "gaussian", "scale": [1000, 0.1, 30]}])
    [analysis] = results.analyses
    assert list(analysis.series) == ["worst case", "blind", "mean"]
    by_scale = {one.defense_params["scale"]: one.risk.value for one in results.boards[0].standings}
    assert [(mark.x, mark.value) for mark in analysis.series["worst case"]] == sorted(by_scale.items())
