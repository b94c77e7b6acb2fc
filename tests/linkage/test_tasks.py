import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, confusion_matrix

import support
from harness import Example, NotApplicable, Trace
from harness_linkage.datasets.depresjon import Depresjon
from harness_linkage.defenses.aggregate import Aggregate
from harness_linkage.defenses.pool import Pool
from harness_linkage.tasks.active_minutes import ActiveMinutes
from harness_linkage.tasks.attribute_detail import AttributeDetail
from harness_linkage.tasks.condition import Condition
from harness_linkage.tasks.daily_curve import DailyCurve
from harness_linkage.tasks.daily_total import DailyTotal
from linkage.worn_days import applied, counts, whole_days

ERRORS = [DailyTotal, ActiveMinutes, DailyCurve]
RHYTHM = 50 - 45 * np.cos(np.arange(1440) / 1440 * 2 * np.pi)


def cohort(people=10, seed=0, **fields):
    rng = np.random.default_rng(seed)
    return [whole_days(rng.exponential(RHYTHM * rng.uniform(0.5, 2), (2, 1440)), **fields) for _ in range(people)]


def figures(task, clean, released):
    examples = [Example(one, other, [None] * 9, []) for one, other in zip(clean, released, strict=True)]
    task.fit(examples)
    return task.metrics(np.mean([task.tally(example) for example in examples], axis=0))


@pytest.mark.parametrize("task", ERRORS)
def test_the_clean_data_is_exact_and_no_release_scores_the_worst(task):
    clean = cohort()
    assert figures(task(), clean, clean) == pytest.approx({"rse": 0, "relative_error": 0}, abs=1e-9)
    assert figures(task(), clean, [None] * 10)["rse"] == pytest.approx(task.worst)


@pytest.mark.parametrize("task", ERRORS)
def test_data_without_a_whole_worn_day_is_refused(task):
    clean = [whole_days(np.zeros((2, 24))), counts((np.arange(590), {"time_of_day": 0.0}))]
    with pytest.raises(NotApplicable, match="10 hours"):
        figures(task(), clean, clean)


def test_daily_totals_are_scored_as_worked_by_hand():
    clean = [whole_days([[0, 2]]), whole_days([[2, 4], [7, 7]])]  # in units of 720: totals 2 and 6, and an unworn day
    released = [whole_days([[1, 2]]), counts(([2], {"time_of_day": 0.0}), minutes=720)]
    # The first is 1 too high. The second lacks half a day, guessed as half the mean of 4, so it is 2 too low.
    expected = {"rse": (1 + 4) / (4 + 4), "relative_error": (1 + 4) / (2 + 6)}
    assert figures(DailyTotal(), clean, released) == pytest.approx(expected)


def test_one_bin_a_day_keeps_totals_and_loses_the_curve():
    spring = counts((np.arange(120), {"time_of_day": 0.0}), (RHYTHM[180:], {"time_of_day": 10_800.0, "gap": 3600.0}))
    clean = [*cohort(), spring]
    released = applied(Aggregate(minutes=1440), *clean)
    assert figures(DailyTotal(), clean, released)["rse"] == pytest.approx(0, abs=1e-6)
    assert figures(DailyCurve(), clean, released)["rse"] == pytest.approx(1, abs=0.01)


def test_pooling_keeps_the_curve_and_loses_totals():
    clean = cohort(40)
    records = {person: record for record in applied(Pool(), *clean) for person in record.sources}
    released = [records[person] for person in range(40)]
    assert figures(DailyCurve(), clean, released)["rse"] == pytest.approx(0, abs=1e-6)
    assert figures(DailyTotal(), clean, released)["rse"] > 0.6


def test_raw_acceleration_is_compared_with_released_enmo():
    clean = [
        Trace(np.repeat([[0, 0, 1.2], [0, 0, 1]], [active * 6, (1440 - active) * 6], axis=0), 0.1, "acceleration", "g")
        for active in (20, 60)
    ]
    for task in (DailyTotal(), ActiveMinutes()):
        assert figures(task, clean, applied(Aggregate(), *clean))["rse"] == pytest.approx(0, abs=1e-6)


def test_a_released_bin_is_active_whole_or_not_at_all():
    clean = [whole_days([[100] * active + [0] * (1440 - active)]) for active in (30, 60)]
    released = applied(Aggregate(minutes=20), *clean)  # 20 and 60 active minutes
    assert figures(ActiveMinutes(), clean, released) == pytest.approx({"rse": 100 / 450, "relative_error": 10 / 90})
    assert figures(ActiveMinutes(threshold=50), clean, released)["relative_error"] == pytest.approx(10 / 90)


@pytest.mark.parametrize(("day", "level"), [(np.arange(1440), 0.95 * 1439), ([0] * 1438 + [7, 9], 7)])
def test_unknown_units_take_their_threshold_from_other_people(day, level):
    task = ActiveMinutes()
    task.fit([Example(whole_days([day], units=""), None, [None], [])])
    assert task.level == pytest.approx(level)


def test_one_channel_of_several_is_measured():
    clean = [whole_days([[[n, 0], [2 * n, n]]], channels=("pulse", "steps")) for n in (1, 2)]
    released = [trace.replace(values=trace.values * [0, 1]) for trace in clean]
    assert figures(DailyTotal(), clean, released)["relative_error"] == 1
    assert figures(DailyTotal(channel="steps"), clean, released)["relative_error"] == 0
    with pytest.raises(NotApplicable, match="'step'"):
        figures(DailyTotal(channel="step"), clean, released)


def classified(release, classes="ab", people=80):
    rng = np.random.default_rng(0)
    examples = []
    for person in range(people):
        label = person % len(classes)
        clean = whole_days(rng.exponential(10 + 20 * label, (3, 72)))
        examples.append(Example(clean, release(clean, rng), [classes[label]] * 3, list(classes)))
    task = Condition()
    task.fit(examples[: people // 4])
    return task.metrics(np.mean([task.tally(example) for example in examples[people // 4 :]], axis=0))


@pytest.mark.parametrize("minutes", [20, 1440])
def test_a_planted_condition_is_found_at_any_bin_width(minutes):
    assert classified(lambda clean, _: applied(Aggregate(minutes=minutes), clean)[0])["balanced_accuracy"] > 0.95


@pytest.mark.parametrize("classes", ["ab", "abc"])
def test_a_useless_release_classifies_at_one_half_for_any_number_of_classes(classes):
    def balanced(release, people=60):
        return classified(release, classes, people)["balanced_accuracy"]

    assert balanced(lambda clean, _: None) == pytest.approx(Condition.worst)
    assert balanced(lambda clean, _: clean.replace(values=0 * clean.values)) == pytest.approx(Condition.worst)
    noise = balanced(lambda clean, rng: clean.replace(values=rng.normal(size=clean.values.shape)), 300)
    assert noise == pytest.approx(Condition.worst, abs=0.08)


def test_balanced_accuracy_matches_scikit_learn():
    true, predicted = [0] * 7 + [1] * 3, [0, 0, 0, 0, 0, 0, 1, 1, 0, 0]
    found = Condition().metrics(np.pad(confusion_matrix(true, predicted) / 10, [(0, 0), (0, 1)]))
    assert found["balanced_accuracy"] == pytest.approx(balanced_accuracy_score(true, predicted))
    assert (found["accuracy"], found["majority_accuracy"]) == pytest.approx((0.7, 0.7))


def test_people_with_several_labels_are_refused():
    [trace] = cohort(1)
    with pytest.raises(NotApplicable, match="one label a person"):
        Condition().fit([Example(trace, trace, ["walk", "sit"], ["sit", "walk"])])


def test_depresjon_keeps_its_totals_and_its_patients_in_hourly_bins(real_data):
    real_data("depresjon")
    results = support.run(
        *(Depresjon, Aggregate, DailyTotal, Condition),
        dataset="depresjon",
        protocol={"split": "cross-session", "disclose": ["time_of_day"]},
        defenses=[{"name": "aggregate", "minutes": 60}],
        tasks=["daily-total", "condition"],
    )
    assert support.row(results, "rse", defense="aggregate").value < 0.001
    assert support.row(results, "balanced_accuracy", defense="aggregate").value > 0.6


@pytest.mark.parametrize(("shown", "bits"), [({"age": 20}, 2), ({"age": "20..21"}, 1), ({"age": 22}, 0), ({}, 0)])
def test_an_attribute_keeps_the_bits_that_narrow_four_people_down(shown, bits):
    own, *others = (Trace(np.ones((1, 1)), 1, attributes={"age": age}) for age in (20, 21, 22, 23))
    task = AttributeDetail()
    task.fit([Example(other, other, [], []) for other in others])
    assert task.tally(Example(own, own.replace(attributes=shown), [], [])) == (bits, 2)


def test_days_of_waking_hours_are_whole_for_someone_who_has_no_longer_ones():
    trace = counts(
        *((np.arange(hours), {"session": hours, "time_of_day": 25_200.0}) for hours in (17, 16, 11)), minutes=60
    )
    assert len(DailyTotal().paired(Example(trace, trace, [], [])).true) == 2


def test_enmo_by_the_minute_keeps_all_of_the_intensity_task():
    settings = {"defenses": [{"name": "aggregate", "minutes": 1}], "tasks": ["intensity"], "attacks": ["metadata"]}
    results = support.run(
        dataset={"name": "synthetic", "people": 4, "seconds": 200}, protocol={"disclose": ["time_of_day"]}, **settings
    )
    assert support.row(results, "enmo_r2").value > 0.9
