import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import roc_auc_score, top_k_accuracy_score

from harness.cell import Outcome
from harness.metrics.identification import hits
from harness.metrics.intervals import bootstrap_interval, rate_interval
from harness.protocol import Protocol
from harness.resampling import person_weights
from harness.risk import measure_attack, worst_case
from harness.scores import TOP
from support import keep_scores


def kept(table, owners=None, columns=None):
    table = np.array(table, float)
    owners = [(person,) for person in range(len(table))] if owners is None else owners
    return keep_scores(np.array_split(table, 2), owners, columns or [(person,) for person in range(table.shape[1])])


def measured(*repeats, absent=(), validation=(), **protocol):
    outcomes = [
        Outcome(facts={"absent": absent, "validation": validation, "strangers": []}, arrays=vars(one))
        for one in repeats
    ]
    population = 1 + max(max(one.owners[:, 1].max(), one.column_people.max()) for one in repeats)
    return measure_attack(outcomes, Protocol(**protocol), population)


def value(attacked, metric):
    return attacked.figures[metric][0].value


def test_ranks_agree_with_scikit_learn_on_a_gallery_too_large_to_keep_whole():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(300, 300)) + 2 * np.eye(300)
    assert kept(table).top_scores.tolist() == (-np.sort(-table))[:, :TOP].tolist()
    for rank in (1, 5):
        assert value(measured(kept(table)), f"rank{rank}") == pytest.approx(
            top_k_accuracy_score(range(300), table, k=rank)
        )


@given(arrays(int, 5, elements=st.integers(0, 2)), st.sets(st.integers(0, 4), min_size=1), st.integers(1, 6))
def test_ties_count_as_the_mean_over_every_way_to_break_them(row, true, rank):
    orders = [sorted(order, key=lambda column: -row[column]) for order in itertools.permutations(range(5))]
    expected = np.mean([bool(true & set(order[:rank])) for order in orders])
    assert hits(kept([row, row], [tuple(sorted(true))] * 2), rank)[0] == pytest.approx(expected)


def test_people_weigh_equally_however_many_probes_they_have():
    attacked = measured(kept([[1, 0]] * 10, [(0,)] * 9 + [(1,)]))
    assert (value(attacked, "rank1"), attacked.figures["rank1"][1]) == (0.5, 2)


def test_naming_any_contributor_of_a_merged_record_is_a_hit_and_chance_grows():
    attacked = measured(kept([[0, 1, 0, 0], [1, 0, 0, 0]], [(0, 1), (2, 3)]))
    assert (value(attacked, "rank1"), attacked.figures["rank1"][2]) == (0.5, 0.5)


def test_repeats_do_not_count_as_more_people():
    table = np.eye(10)[[0, 1, 2, 3, 4, 0, 0, 0, 0, 0]]
    once, often = (worst_case({"a": measured(*[kept(table)] * repeats)}) for repeats in (1, 5))
    assert (often.estimate, often.p_value) == (once.estimate, once.p_value)


def test_one_yes_or_no_a_person_gives_the_textbook_agresti_coull_interval():
    # 7 of 10: the centre is (7 + 1.92) / 13.84 = 0.6445, and the half-width 1.96 * sqrt(0.6445 * 0.3555 / 13.84).
    interval = rate_interval(np.array([1.0] * 7 + [0.0] * 3))
    assert (interval.low, interval.high) == pytest.approx((0.3923, 0.8967), abs=1e-4)


@given(arrays(float, st.integers(1, 30), elements=st.sampled_from([0, 0.1, 0.5, 1])))
def test_an_interval_holds_its_value_and_never_has_zero_width(rates):
    for interval in (rate_interval(rates), bootstrap_interval(mean_draws(rates), len(rates), 0, 1)):
        assert 0 <= interval.low <= interval.value <= interval.high <= 1
        assert interval.high - interval.low > 0.001


def mean_draws(values):
    weights = person_weights(len(values))
    return weights @ values / weights.sum(axis=1)


@pytest.mark.parametrize("people", [10, 46])
@pytest.mark.parametrize(("truth", "probes"), [(0.1, 1), (0.5, 1), (0.9, 1), (0.1, 14), (0.5, 14), (0.9, 14)])
def test_rate_intervals_cover_the_truth_about_95_percent_of_the_time(people, truth, probes):
    rng = np.random.default_rng(0)
    cohorts = rng.binomial(probes, rng.beta(4 * truth, 4 * (1 - truth), (2000, people))) / probes
    intervals = [rate_interval(cohort) for cohort in cohorts]
    # Ten yes-or-no answers are so coarse that the textbook interval itself covers 93.0% at a rate of 0.1.
    assert 0.92 <= np.mean([interval.low <= truth <= interval.high for interval in intervals]) <= 0.997


@pytest.mark.parametrize(("people", "share"), [(10, 0.1), (20, 0.1), (46, 0.05)])
def test_the_upper_end_allows_for_a_few_people_who_are_always_recognised(people, share):
    rng = np.random.default_rng(0)
    cohorts = np.maximum(rng.binomial(20, 0.05, (1000, people)) / 20, rng.random((1000, people)) < share)
    assert np.mean([rate_interval(cohort).high >= share + (1 - share) * 0.05 for cohort in cohorts]) >= 0.95


def test_many_probes_of_few_people_do_not_make_a_high_rate_certain():
    # If 6% of people could never be recognised, 46 would include none of them one time in 17.
    assert rate_interval(np.array([0.98] + [1.0] * 45)).low < 0.94


def test_people_who_share_a_record_count_as_one_in_the_interval():
    groups = [tuple(range(first, first + 5)) for first in range(0, 50, 5)]
    merged = measured(kept(np.eye(50)[[0, 5, 10, 15, 20, 25, 30, 0, 0, 0]], groups))
    interval = worst_case({"a": merged}).estimate
    assert (interval.low, interval.high) == pytest.approx((0.3923, 0.8967), abs=1e-4)  # as for 7 of 10


@pytest.mark.parametrize("people", [10, 46])
def test_bootstrap_intervals_cover_the_truth_about_95_percent_of_the_time(people):
    cohorts = np.random.default_rng(0).beta(6, 2, (1000, people))
    intervals = [bootstrap_interval(mean_draws(cohort), people, 0, 1) for cohort in cohorts]
    assert 0.92 <= np.mean([interval.low <= 0.75 <= interval.high for interval in intervals]) <= 0.98


def test_the_worst_of_many_guessing_attacks_is_explained_by_luck():
    rng = np.random.default_rng(0)
    risks = [worst_case({f"{n}": measured(kept(rng.normal(size=(20, 20)))) for n in range(6)}) for _ in range(100)]
    observed = np.mean([risk.estimate.value for risk in risks])
    assert observed > 2 / 20
    assert np.mean([risk.shuffled.mean() for risk in risks]) == pytest.approx(observed, abs=0.012)
    assert np.mean([risk.p_value <= 0.05 for risk in risks]) <= 0.08
    assert np.mean([risk.estimate.low <= 1 / 20 <= risk.estimate.high for risk in risks]) >= 0.93


def test_the_p_value_matches_counting_permutations():
    # One of the 24 orders of four people is entirely right, and on average one person is.
    risk = worst_case({"a": measured(kept(np.eye(4)))})
    assert (risk.p_value, risk.shuffled.mean()) == pytest.approx((1 / 24, 1 / 4), abs=0.012)


def test_luck_is_among_the_gallery_when_others_are_left_out():
    people = [(1,), (4,), (5,), (9,)]
    assert worst_case({"a": measured(kept(np.eye(4), people, people))}).p_value == pytest.approx(1 / 24, abs=0.012)


def open_table(best, named):
    table = np.full((len(best), 4), -99.0)
    table[np.arange(len(best)), named] = best
    return kept(table)


def test_the_open_set_threshold_comes_from_validation_people_alone():
    # Gallery 0-3, of whom 3 is misnamed; absent 4-7; validation 8-11. One of four may pass, so the threshold is 5.
    scores = open_table([9, 6, 4, 8, 7, 5.5, 2, 1, 6.5, 5, 3, 0], [0, 1, 2, 0] + [0] * 8)
    attacked = measured(scores, absent=[4, 5, 6, 7], validation=[8, 9, 10, 11], target_far=0.25, present_prior=0.2)
    assert [value(attacked, metric) for metric in ("rank1", "tmr", "far")] == [0.75, 0.5, 0.5]
    assert value(attacked, "open_set_risk") == 0.2 * 0.5 + 0.8 * 0.5
    # The ROC climbs to 1/4 at FAR 0, to 2/4 at 1/4 and to 3/4 at 2/4.
    assert value(attacked, "auc") == 0.25 * 0.25 + 0.25 * 0.5 + 0.5 * 0.75
    assert value(attacked, "eer") == 0.5
    assert attacked.figures["open_set_risk"][2] == 0.8


def test_the_area_under_the_roc_agrees_with_scikit_learn_when_everyone_is_named_rightly():
    best = np.random.default_rng(0).integers(0, 6, 30) + 2.0 * (np.arange(30) < 4)
    attacked = measured(
        open_table(best, [0, 1, 2, 3] + [0] * 26), absent=list(range(4, 24)), validation=list(range(24, 30))
    )
    assert value(attacked, "auc") == pytest.approx(roc_auc_score(np.arange(24) < 4, best[:24]))


def test_an_interval_keeps_a_width_when_only_rare_resamplings_differ():
    assert bootstrap_interval(np.array([0] * 499 + [0.1]), 20, 0, 1).high == pytest.approx(1 - 0.025 ** (1 / 20))
