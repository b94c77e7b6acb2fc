from collections import Counter

import numpy as np
import pytest

from harness_linkage.attacks.forest import LinkageForest
from harness_linkage.attacks.rhythm import Rhythm
from harness_linkage.datasets.simulated_cohort import SimulatedCohort
from harness_linkage.datasets.simulated_people import draw_person
from linkage.worn_days import whole_days
from support import row, run

# Table 1 of Na et al., with both surveys added up: adults, and children.
SIZES = (4720 + 4765, 2427 + 2539)
AGES = (((40.0, 20.6, 4720), (45.2, 19.9, 4765)), ((12.3, 3.4, 2427), (12.1, 3.4, 2539)))
LEVELS = (203.1, 287.8)  # counts a minute, from Monday to Friday
TABLE_1 = {
    ("sex", "male"): (4546, 2500),
    ("sex", "female"): (4939, 2466),
    ("education", "high school or less"): (5213, 4963),
    ("education", "more than high school"): (4261, 3),
    ("income", "under 25000"): (2942, 1465),
    ("income", "25000 to 55000"): (3624, 1847),
    ("income", "over 55000"): (2919, 1654),
    ("race", "hispanic"): (2310, 1746),
    ("race", "white"): (4659, 1303),
    ("race", "black"): (2129, 1671),
    ("race", "other"): (387, 246),
    ("birthplace", "united states"): (7521, 4464),
    ("birthplace", "elsewhere"): (1961, 502),
}


def cohort(**parameters):
    return list(SimulatedCohort(**parameters).load())


def week(recording):
    """Days by samples, from Monday."""
    return np.roll(recording.trace.values.reshape(7, -1), recording.start.weekday(), axis=0)


@pytest.fixture(scope="module")
def adults_and_children():
    rng = np.random.default_rng(0)
    people = [draw_person(rng)[1] for _ in range(30_000)]
    return [one for one in people if one["age"] >= 18], [one for one in people if one["age"] < 18]


@pytest.mark.parametrize("stratum", [0, 1], ids=["adults", "children"])
def test_attributes_have_the_papers_marginals(adults_and_children, stratum):
    people = adults_and_children[stratum]
    assert len(people) / 30_000 == pytest.approx(SIZES[stratum] / sum(SIZES), abs=0.01)
    found = Counter(pair for one in people for pair in one.items())
    expected = {pair: counts[stratum] / SIZES[stratum] for pair, counts in TABLE_1.items()}
    assert {pair: found[pair] / len(people) for pair in TABLE_1} == pytest.approx(expected, abs=0.015)

    means, deviations, sizes = np.transpose(AGES[stratum])
    mean = np.average(means, weights=sizes)
    deviation = np.sqrt(np.average(deviations**2 + (means - mean) ** 2, weights=sizes))
    ages = [one["age"] for one in people]
    assert (np.mean(ages), np.std(ages)) == pytest.approx((mean, deviation), rel=0.015)


@pytest.mark.parametrize("habits", [0, 1])
def test_weekdays_have_the_papers_mean_counts_however_strong_the_habits(habits):
    people = cohort(people=1200, habits=habits)
    levels = [np.mean([week(p)[:5] for p in people if (p.attributes["age"] < 18) == child]) for child in (False, True)]
    assert levels == pytest.approx(LEVELS, rel=0.1)


def test_a_larger_cohort_contains_the_smaller_and_another_seed_gives_other_people():
    def contents(people):
        return [(one.person, one.start, one.attributes, one.trace.values.tobytes()) for one in people]

    assert contents(cohort(people=9))[:4] == contents(cohort(people=4))
    assert len({one.trace.values.tobytes() for seed in (0, 1) for one in cohort(people=4, cohort_seed=seed)}) == 8


@pytest.mark.parametrize("minutes", [1, 15, 45, 60, 1440])
def test_daily_totals_are_the_same_at_every_sample_width(minutes):
    [usual], [other] = cohort(people=1), cohort(people=1, minutes=minutes)
    assert other.trace.seconds == pytest.approx(7 * 86_400)
    assert week(other).sum(axis=1) * minutes == pytest.approx(week(usual).sum(axis=1) * 20, rel=1e-5)


def test_a_sample_must_divide_a_day():
    with pytest.raises(ValueError, match="must divide"):
        SimulatedCohort(minutes=7).check()


@pytest.mark.parametrize("attack", [LinkageForest(trees=100, candidates=4), Rhythm()], ids=["linkage-rf", "rhythm"])
def test_without_habits_activity_tells_no_more_than_being_an_adult(attack):
    def rank_of_the_true_person(habits):
        weeks = [week(one) for one in cohort(people=230, habits=habits) if one.attributes["age"] >= 18]
        attack.fit([whole_days(one[:3]) for one in weeks], np.arange(len(weeks)))
        scores = attack.score([whole_days(one[3:5]) for one in weeks])
        return np.mean(scores > scores.diagonal()[:, None])

    assert rank_of_the_true_person(0) == pytest.approx(0.5, abs=0.07)  # three standard errors
    assert 0.25 > rank_of_the_true_person(0.6) > 2 * rank_of_the_true_person(1)


def test_without_habits_the_forest_finds_one_person_in_each_attribute_group():
    people, shown = 400, ("age", "sex")
    groups = {tuple(one.attributes[name] for name in shown) for one in cohort(people=people, days=1)}
    results = run(
        dataset={"name": "simulated-cohort", "people": people, "habits": 0},
        protocol={"split": "days", "known_days": ["mon", "tue", "wed"], "released_days": ["thu", "fri"]}
        | {"disclose": list(shown)},
        attacks=[{"name": "linkage-rf", "trees": 30}],
    )
    found = row(results, "rank1", plugin="linkage-rf", knowledge="naive")
    assert found.value == pytest.approx(len(groups) / people, abs=0.05)
    assert "simulated" in found.flags
