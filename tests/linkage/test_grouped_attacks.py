"""`linkage-rf` and `linkage-svm`, and what `rhythm` must do just as they do."""

from functools import partial

import numba
import numpy as np
import pytest
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from harness import NotApplicable, Segment, Trace
from harness_linkage.attacks import grouped_rows
from harness_linkage.attacks.forest import LinkageForest
from harness_linkage.attacks.grouped_training import Training, cross_validated
from harness_linkage.attacks.rhythm import Rhythm
from harness_linkage.attacks.svm import BLOCK, MODELS, LinkageSvm
from linkage.worn_days import counts, whole_days

HOUR = 3600.0
GROUPED = {"linkage-rf": partial(LinkageForest, trees=60), "linkage-svm": LinkageSvm}
EVERY = GROUPED | {"rhythm": Rhythm}
grouped = pytest.mark.parametrize("attack", GROUPED.values(), ids=GROUPED)
every = pytest.mark.parametrize("attack", EVERY.values(), ids=EVERY)


def tables(people=20, signal=1.5, bins=72, days=5):
    """People by days by bins: skewed counts around a daily curve of each person's own."""
    rng = np.random.default_rng(0)
    curves = rng.normal(size=(people, 1, 24))[..., np.arange(bins) * 24 // bins]
    return 100 * np.exp(signal * curves + rng.normal(size=(people, days, bins)))


def sides(table, attributes=None):
    own = list(zip(table, attributes or [{}] * len(table), strict=True))
    return ([whole_days(days[part], attributes=shown) for days, shown in own] for part in (slice(3), slice(3, None)))


def scored(attack, gallery, probes, people=None):
    attack.fit(gallery, np.arange(len(gallery)) if people is None else people)
    scores = attack.score(probes)
    assert np.isfinite(scores).all()
    return scores


def found(*arguments):
    scores = scored(*arguments)
    return np.mean(scores.argmax(axis=1) == np.arange(len(scores)))


def found_by_level(attack, gallery, probes):
    """Of people in order of level. A hyperplane against the rest can cut off only the lowest and the highest."""
    best = scored(attack, gallery, probes).argmax(axis=1)
    if isinstance(attack, LinkageSvm):
        return best[0] == 0 and best[-1] == len(best) - 1
    return np.mean(best == np.arange(len(best))) >= 0.5


def bands(letters):
    return [{"band": letter} for letter in letters]


@every
def test_planted_people_are_found(attack):
    assert found(attack(), *sides(tables())) == 1


@every
def test_noise_is_linked_at_chance(attack):
    scores = scored(attack(), *sides(tables(80, signal=0, bins=24)))
    assert np.mean(scores > scores.diagonal()[:, None]) == pytest.approx(0.5, abs=0.1)  # three standard errors


@grouped
def test_people_are_found_in_interleaved_groups_of_any_size_and_from_a_shuffled_gallery(attack):
    gallery, probes = sides(tables(12), bands("dcdbdcadbdcd"))
    people = np.random.default_rng(0).permutation(12)
    assert found(attack(), [gallery[person] for person in people], probes, people) == 1


@grouped
@pytest.mark.parametrize("letters", ["abcd", "abbb"], ids=["everyone alone", "one alone"])
def test_a_person_alone_in_a_group_is_found_whatever_their_activity(attack, letters):
    gallery, probes = sides(tables(4), bands(letters))
    assert scored(attack(), gallery, [probes[1].replace(attributes={"band": "a"})]).argmax() == 0


@grouped
def test_an_unseen_combination_goes_to_the_nearest_group_and_there_by_activity(attack):
    gallery, probes = sides(tables(9), [{"age": age} for age in [20] * 3 + [40] * 3 + [60] * 3])
    scores = scored(attack(), gallery, [probes[person].replace(attributes={"age": 43}) for person in (3, 4, 5, 0)])
    assert scores[:3].argmax(axis=1).tolist() == [3, 4, 5]
    assert np.sort(np.argsort(-scores[3]).reshape(3, 3)).tolist() == [[3, 4, 5], [6, 7, 8], [0, 1, 2]]


@grouped
@pytest.mark.parametrize("released", [{}, {"age": "20..29"}], ids=["suppressed", "generalised"])
def test_activity_still_links_probes_whose_attributes_are_hidden(attack, released):
    gallery, probes = sides(tables(10), [{"age": 20 + person // 2} for person in range(10)])
    assert found(attack(), gallery, [probe.replace(attributes=released) for probe in probes]) == 1


@grouped
def test_replays_may_put_a_person_in_several_groups(attack):
    (first, _), (second, probes) = sides(tables(6), bands("aaabbb")), sides(tables(6), bands("abcabd"))
    assert found(attack(), first + second, probes, np.tile(np.arange(6), 2)) == 1


@every
def test_scoring_in_chunks_changes_nothing(attack):
    gallery, probes = sides(tables(12, signal=0.3), bands("dcdbdcadbdcd"))
    probes[3], probes[4] = probes[3].select(probes[3].segments[:1]), probes[4].replace(attributes={"band": "z"})
    whole = scored(fitted := attack(), gallery, probes)
    chunks = np.vstack([fitted.score(chunk) for chunk in (probes[:1], probes[1:5], probes[5:])])
    np.testing.assert_allclose(chunks, whole, rtol=0, atol=1e-9 if attack is Rhythm else 0)


@pytest.mark.parametrize("attack", [partial(LinkageForest, candidates=2), LinkageSvm], ids=GROUPED)
def test_the_number_of_threads_changes_nothing(attack, monkeypatch):
    gallery, probes = sides(tables(300, signal=0.3, bins=12), bands("a" * 140 + "bcde" * 40))
    scores = []
    for threads in (1, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        with threadpool_limits(threads):
            scores.append(scored(attack(), gallery, probes))
    assert np.array_equal(*scores)


@every
@pytest.mark.parametrize("minutes", [1, 20, 240, 1440])
@pytest.mark.parametrize("gallery_too", [False, True], ids=["naive", "informed"])
def test_levels_link_people_in_bins_from_a_minute_to_a_day(attack, minutes, gallery_too):
    table = tables(6, signal=0, bins=1440) * 2.0 ** np.arange(6)[:, None, None]
    (fine, _), (coarse, probes) = sides(table), sides(table.reshape(6, 5, -1, minutes).mean(axis=3))
    assert found_by_level(attack(), coarse if gallery_too else fine, probes)


@grouped
def test_minutes_sets_the_finest_habit_that_is_seen(attack):
    table = np.random.default_rng(0).random((10, 5, 1440))
    for person in range(10):
        table[person, :, person::20] += 50  # their own minute of every 20
    assert found(attack(minutes=1), *sides(table)) == 1
    assert found(attack(), *sides(table)) <= 0.4


@every
def test_hours_missing_at_night_do_not_pass_for_habits(attack):
    def worn(days):
        firsts = enumerate(rng.integers(0, 7, len(days)))
        pieces = [(days[day, hour : hour + 18], {"session": day, "time_of_day": hour * HOUR}) for day, hour in firsts]
        return counts(*pieces, minutes=60)

    table, rng = tables(60, bins=24), np.random.default_rng(0)
    table[..., :6] = table[..., 18:] = 0
    whole = found(attack(), *sides(table))
    assert found(attack(), [worn(one[:3]) for one in table], [worn(one[3:]) for one in table]) > whole - 0.1 > 0.5


def test_a_hole_is_filled_from_the_persons_other_days_and_the_cohorts_median_day():
    layout = grouped_rows.Layout([whole_days([[1, 10, 100, 1000]] * 2), whole_days([[5, 5, 5, 5]])], None)
    layout.gallery_rows([[whole_days([[0] * 4])]])
    probe = counts(
        ([20, 30], {"time_of_day": 6 * HOUR}), ([40, 50], {"session": 1, "time_of_day": 12 * HOUR}), minutes=360
    )
    assert layout.probe_rows([probe])[0].tolist() == [[1, 20, 30, (50 + 1000) / 2], [1, (20 + 10) / 2, 40, 50]]


@every
def test_one_known_day_is_enough(attack):
    table = tables()
    assert found(attack(), [whole_days(one[:1]) for one in table], [whole_days(one[1:]) for one in table]) >= 0.8


@every
def test_a_constant_release_ties_everyone(attack):
    assert np.ptp(scored(attack(), *sides(np.zeros((5, 5, 24)))), axis=0).max() == 0


@every
@pytest.mark.parametrize("clock", [False, True], ids=["no clock", "at different hours"])
def test_a_few_minutes_of_raw_acceleration_are_linked_by_intensity(attack, clock):
    rng = np.random.default_rng(0)

    def walk(person, hour):
        values = rng.normal([0, 0, 1], 0.03 * 2**person, (1800, 3))
        segment = Segment(0, 1800, time_of_day=hour * HOUR if clock else None)
        return Trace(values, 10, "acceleration", "g", segments=[segment])

    gallery, probes = ([walk(person, (first + 5 * person) % 24) for person in range(6)] for first in (1, 9))
    assert found_by_level(attack(), gallery, probes)


@every
def test_replays_of_noise_help_an_attacker(attack):
    rng = np.random.default_rng(1)

    def noisy(traces):
        return [one.replace(values=np.log(one.values) + rng.laplace(0, 2, one.values.shape)) for one in traces]

    gallery, probes = sides(tables(40, bins=24))
    probes = noisy(probes)
    once = found(attack(), noisy(gallery), probes)
    assert found(attack(), noisy(gallery * 8), probes, np.tile(np.arange(40), 8)) > once + 0.1


@grouped
def test_identical_replays_count_once(attack):
    gallery, probes = sides(tables(8, signal=0.3))
    replayed = scored(attack(), gallery * 3, probes, np.tile(np.arange(8), 3))
    assert np.array_equal(replayed, scored(attack(), gallery, probes))


def test_replays_beyond_the_limit_on_rows_are_averaged_and_not_dropped(monkeypatch):
    monkeypatch.setattr(grouped_rows, "_ROWS", 4)
    replays = [whole_days([[level] * 4, [level + 100] * 4]) for level in (1, 2, 5, 10)]
    levels, _, days = grouped_rows.Layout(replays, None).gallery_rows([replays])
    assert sorted(zip(days, levels[:, 0], strict=True)) == [(0, 3), (0, 6), (1, 103), (1, 106)]


@grouped
def test_probes_with_other_channels_are_not_applicable(attack):
    gallery, probes = sides(tables(3))
    with pytest.raises(NotApplicable, match="1 channels"):
        scored(attack(), gallery, [probes[0].replace(values=probes[0].values.repeat(2, axis=1))])


class NearestRow:
    """Looks at one column."""

    def __init__(self, training, column):
        self.groups, self.column = list(training.by_group()), column

    def evidence(self, rows, group):
        own = self.groups[group]
        gaps = np.abs(rows[:, None, self.column] - own.rows[:, self.column])
        return -np.column_stack([gaps[:, own.classes == one].min(axis=1) for one in np.unique(own.classes)])


def four_groups(days):
    """Column 0 is noise, which is perfect only on rows that were trained on. Column 1 is the person, blurred."""
    groups, classes, day = np.indices((4, 10, days)).reshape(3, -1)
    rng = np.random.default_rng(0)
    return Training(np.column_stack([rng.random(len(day)), rng.normal(classes, 0.5)]), groups, classes, day)


@pytest.mark.parametrize("settings", [[0, 1], [1, 0]])
@pytest.mark.parametrize("rows", [24, 1000])
def test_cross_validation_chooses_what_holds_on_unseen_days(settings, rows):
    assert cross_validated(settings, NearestRow, four_groups(3), rows, np.random.default_rng(0)) == 1


def test_cross_validation_keeps_the_first_setting_when_no_day_can_be_held_out():
    assert cross_validated([0, 1], NearestRow, four_groups(1), 1000, np.random.default_rng(0)) == 0


def test_the_forest_tries_more_features_when_few_of_them_tell():
    table = tables(40, signal=0)
    table[:, :, :2] = np.random.default_rng(1).random((40, 1, 2))
    gallery, probes = sides(table)
    tuned = LinkageForest(trees=100)
    assert found(tuned, gallery, probes) > found(LinkageForest(trees=100, candidates=2), gallery, probes)
    assert tuned.chosen == 16  # twice the root of 72


def test_the_svm_passes_over_a_type_that_does_badly_on_held_out_days(monkeypatch):
    monkeypatch.setitem(MODELS, "l2-primal", {"penalty": "l1", "dual": False, "tol": 1e9})  # stops before it learns
    gallery, probes = sides(tables())
    assert found(tuned := LinkageSvm(), gallery, probes) == 1
    assert tuned.chosen != "l2-primal"


@pytest.mark.parametrize("model", MODELS)
def test_every_liblinear_type_finds_people_in_pairs_and_in_larger_groups(model):
    assert found(LinkageSvm(model=model), *sides(tables(12), bands("aabbbbbbbbbb"))) > 0.9


def test_the_five_liblinear_types_differ():
    gallery, probes = sides(tables(12, signal=0.3))
    assert len({scored(LinkageSvm(model=model), gallery, probes).tobytes() for model in MODELS}) == 5


def test_scaling_makes_the_svm_far_stronger_on_skewed_counts():
    gallery, probes = sides(tables(40, signal=0.5) ** 2)
    assert found(LinkageSvm(), gallery, probes) > found(LinkageSvm(scale=False), gallery, probes) + 0.3


def test_an_svm_learned_in_blocks_is_as_accurate_as_one_over_everyone():
    people = 2 * BLOCK + 10
    table = tables(people, signal=0.7, bins=24)
    rows = np.log(table / 100) / np.sqrt(24)
    svm = LinearSVC().fit(rows[:, :3].reshape(-1, 24), np.arange(people).repeat(3))
    theirs = np.mean(svm.predict(rows[:, 3:].mean(axis=1)) == np.arange(people))
    assert 0.2 < theirs < 0.9
    assert found(LinkageSvm(model="l2-primal"), *sides(table)) > theirs - 0.06
