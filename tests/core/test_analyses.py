import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from harness import Dataset, InputError, Recording, Results, Task, Trace
from harness.embedding import distance_shares, entropy_gain
from harness.metrics.identification import hits_among
from harness.metrics.open_set import threshold
from harness.protocol import Protocol
from harness.split import split
from support import Mean, Planted, keep_scores, noise, row, run, store_of


def analysis(results, title):
    [found] = [one for one in results.analyses if one.title.startswith(title)]
    return {name: {mark.x: mark.value for mark in marks} for name, marks in found.series.items()}


def seconds(bouts, label=None):
    return sum(bout.length for bout in bouts if label in (None, bout.label)) / 10


def test_risk_by_label_intensity_and_day_points_to_where_identity_was_planted(tmp_path):
    class Telling(Dataset):
        name = "telling"

        def load(self):
            rng = np.random.default_rng(0)
            for person, visit in itertools.product(range(30), "ab"):
                yield Recording(f"{person}", Trace(rng.normal(0, 0.1, (2000, 3)), 10), visit, "rest")
                yield Recording(f"{person}", Trace(rng.normal(person, 1, (200, 3)), 10), visit, "run")

    analyses = {"labels": True, "intensity": [0, 1], "day": {"rest": 100, "run": 1}}
    results = run(Telling, dataset="telling", analyses=analyses, options={"out": tmp_path})
    by_label, by_day = analysis(results, "Risk by label")["none"], analysis(results, "Risk of a day")["none"]
    assert by_label["rest"] < 0.2 < by_label["run"] == 1
    assert analysis(results, "Risk by intensity")["none"][1] == 1
    assert by_day["rest"] == pytest.approx(1 / 30)
    assert row(results, "risk", setting={"analysis": "labels", "label": "rest"}).value == by_label["rest"]
    assert row(results, "risk", setting={}).value == 1
    assert "the data fills 3.3% of its minutes" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "run → 100%" in str(results)
    assert Results.load(tmp_path) == results


def test_an_intensity_threshold_keeps_exactly_the_lively_blocks():
    loudness = np.repeat([0.1, 2, 2, 0.1, 2], 200)[:, None]
    store = store_of(
        Recording(p, Trace(noise(100, i).values * loudness + 50, 10), v)
        for i, (p, v) in enumerate(itertools.product("ab", "12"))
    )
    [bout] = split(store, Protocol(min_sd=1), 0).known[0]
    assert [tuple(span) for span in bout.spans] == [(200, 600, 20), (800, 1000, 80)]


def test_a_day_keeps_its_proportions_and_a_limit_its_seconds():
    store = store_of(Planted(people=2, sessions=8, offset=1, cohort=0).load())  # 120 s of each label a side
    sides = split(store, Protocol(day={"calm": 40, "busy": 10}, known_limit=70), 0)
    assert (seconds(sides.released[0], "calm"), seconds(sides.released[0], "busy"), sides.day_share) == (120, 30, 0.05)
    assert seconds(sides.known[0]) == 70
    assert min(bout.length for bout in sides.known[0]) >= 200


def test_the_grid_of_lengths_names_the_least_data_that_reaches_the_target():
    analyses = {"known_lengths": [0.1, 60], "probe_lengths": [0.1, 30, 60], "target_risk": 0.9}
    results = run(analyses=analyses)
    grid = analysis(results, "Risk by length")
    assert grid["0.1 s known"][60] < 0.9
    assert grid["60 s known"][0.1] < 0.9 <= grid["60 s known"][30]
    least = row(results, "least_probe_seconds")
    assert (least.setting["known"], least.value) == (60, 30)


@given(arrays(int, 6, elements=st.integers(0, 3)), st.integers(2, 6))
def test_risk_in_a_smaller_cohort_is_the_mean_over_every_choice_of_rivals(scores, size):
    chosen = [scores[[0, *rivals]] for rivals in itertools.combinations(range(1, 6), size - 1)]
    expected = np.mean([(own[0] == own.max()) / np.sum(own == own.max()) for own in chosen])
    kept = keep_scores([scores[None].astype(float)], [(0,)], [(person,) for person in range(6)])
    assert hits_among(kept, size)[0] == pytest.approx(expected)


def test_a_blind_attack_is_at_chance_in_every_cohort():
    by_size = analysis(run(attacks=["blind"], analyses={"cohort_size": True}), "Risk by cohort")["none"]
    assert by_size == pytest.approx({size: 1 / size for size in by_size})
    assert (min(by_size), max(by_size)) == (2, 12)


def test_entropy_gain_is_the_difference_of_two_gaussians_entropies():
    rng = np.random.default_rng(0)
    windows = [rng.normal(centre, [1, 2], (2000, 2)) for centre in rng.normal(0, 1.5, (20, 2))]
    everyone = stats.multivariate_normal(cov=np.cov(np.concatenate(windows).T)).entropy()
    one = stats.multivariate_normal(cov=np.diag([1, 4])).entropy()
    assert entropy_gain(windows, rng)[-1] == pytest.approx((everyone - one) / np.log(2), rel=0.04)


def test_entropy_stays_finite_with_fewer_windows_than_dimensions():
    rng = np.random.default_rng(0)
    assert np.isfinite(entropy_gain([rng.normal(size=(3, 64)) for _ in range(4)], rng)).all()


def test_distances_are_worked_out_as_by_hand():
    # Own distances are all 2. The others are sqrt((100 + 144) / 2) = 11.05 and sqrt((64 + 100) / 2) = 9.06.
    intra, inter = distance_shares([np.array([[0.0], [2.0]]), np.array([[10.0], [12.0]])])
    assert (intra[3], inter[16], inter[19]) == (1, 0.5, 0.5)


def test_an_attacks_embedding_is_analysed_and_beats_shuffled_identities():
    class Embedded(Mean):
        name = "embedded"

        def embed(self, traces):
            return [trace.values.reshape(-1, 30, 3).mean(axis=1) for trace in traces]

    results = run(Embedded, attacks=["embedded", "mean"], analyses={"embedding": True})
    entropy = row(results, "entropy_bits", setting={"analysis": "embedding", "people": 12})
    assert entropy.value > 10 * entropy.chance > 0
    assert sum(analysis(results, "Distances")["embedded: own person"].values()) == pytest.approx(1)


def test_few_validation_people_still_hold_the_false_acceptance_rate_to_its_target():
    cohorts = np.random.default_rng(0).normal(size=(3000, 7))
    rates = stats.norm.sf([threshold(scores, np.ones(7), 0.01, 7) for scores in cohorts])
    assert rates.mean() == pytest.approx(0.01, abs=0.003)


@pytest.mark.parametrize("gallery", ["known", "released"])
@pytest.mark.parametrize(("cohort", "far"), [(1, (0, 0.2)), (0, (0.45, 0.7))])
def test_strangers_are_rejected_unless_they_are_the_same_people(gallery, cohort, far):
    class Faster(Planted):
        name = "faster"

        def load(self):
            for one in super().load():
                yield Recording(one.person, one.trace.map_segments(lambda v: v.repeat(2, axis=0), rate=20))

    class SameRate(Mean):
        name = "same-rate"

        def score(self, probes):
            assert {probe.rate for probe in probes} == {10}
            return super().score(probes)

    size = {"people": 60, "offset": 9}
    results = run(
        Faster,
        SameRate,
        attacks=["same-rate"],
        dataset={"name": "planted", **size},
        strangers={"name": "faster", "cohort": cohort, **size},
        protocol={"absent": 0.2, "validation": 0.35, "gallery": gallery},
    )
    strangers = row(results, "far_strangers", knowledge="naive")
    assert far[0] <= strangers.value <= far[1]
    assert (strangers.n, row(results, "risk").n, results.other_data["strangers"].people) == (60, 27, 60)


def test_strangers_of_another_kind_are_refused():
    with pytest.raises(InputError, match="the strangers have 3 channels of acceleration in 'g'"):
        run(strangers="synthetic", protocol={"absent": 0.2})


def test_a_labeller_learns_from_one_dataset_and_cuts_another_into_labelled_recordings():
    class Unlabelled(Dataset):
        name = "unlabelled"

        def load(self):
            rng = np.random.default_rng(0)
            for person, visit in itertools.product(range(12), "ab"):
                values = np.vstack([rng.normal(0, 1, (300, 3)), rng.normal(3 * person, 2, (300, 3))])
                yield Recording(f"{person}", Trace(values, 10), visit)

    class Loudness(Task):
        name = "loudness"

        def fit(self, examples):
            trace, labels = examples[0].released, examples[0].labels
            self.spreads = {labels[s.recording]: trace.values[s.start : s.stop].std(0).mean() for s in trace.segments}

        def label(self, trace):
            for start in (0, 300):
                spread = trace.values[start : start + 300].std()
                yield start, start + 300, min(self.spreads, key=lambda label: abs(self.spreads[label] - spread))

    labeller = {"task": "loudness", "dataset": "planted"}
    results = run(Unlabelled, Loudness, dataset="unlabelled", labeller=labeller, analyses={"labels": True})
    by_label = analysis(results, "Risk by label")["none"]
    assert by_label["calm"] < 0.4 < by_label["busy"] == 1
    assert "Labels were predicted by 'loudness'" in results.notes[0]
    assert results.data.recordings == 24  # the split without labels is of whole recordings
    with pytest.raises(InputError, match="'activity-cnn' does not take data of the kind 'signal'"):
        run(labeller={"task": "activity-cnn", "dataset": "synthetic"})


def test_one_fit_serves_several_cells_without_one_affecting_the_next(tmp_path):
    log = tmp_path / "fits"

    class Forgetful(Mean):
        name = "forgetful"

        def fit(self, gallery, people):
            super().fit(gallery, people)
            with log.open("a") as file:
                file.write("x")

        def score(self, probes):
            scores, self.centres = super().score(probes), self.centres * 0
            return scores

    results = run(Forgetful, attacks=["forgetful"], defenses=["none", "shift"], protocol={"probe": [30, 60]})
    assert {one.value for one in results.rows if one.metric == "risk"} == {1}
    assert log.read_text() == "xx"  # one naive and one informed, for six cells


def test_a_slow_attack_may_take_fewer_repeats():
    assert run(attacks=["mean", {"name": "blind", "repeats": 2}], repeats=5).cells_computed == 5 + 2


def test_a_task_that_tests_within_people_gets_everyone_and_is_flagged():
    class Paper(Task):
        name = "paper"
        within_person = True

        def fit(self, examples):
            self.people = len(examples)

        def tally(self, example):
            return self.people / 12

    accuracy = row(run(Paper, tasks=["paper"]), "accuracy")
    assert (accuracy.value, accuracy.flags) == (1, ["within-person"])


def test_a_long_probe_against_little_known_data_is_not_what_the_verdict_vouches_for():
    results = run(
        defenses=[{"name": "gaussian", "scale": 1e6}],
        limits={"risk": 0.7},
        protocol={"probe": 10},
        analyses={"known_lengths": [1], "probe_lengths": [3600]},
    )
    assert "about 10 seconds of data" in results.verdict
    assert list(analysis(results, "Risk by length")["1 s known"]) == [60]  # all that there is


@pytest.mark.parametrize("gallery", ["known", "released"])
def test_strangers_change_no_other_figure(gallery):
    class Relative(Mean):
        name = "relative"

        def score(self, probes):
            scores = super().score(probes)
            return scores - scores.mean(axis=0)

    scenario = {"attacks": ["relative"], "defenses": ["shift"], "protocol": {"absent": 0.2, "gallery": gallery}}
    alone = run(Relative, **scenario)
    beside = run(Relative, strangers={"name": "planted", "cohort": 1, "offset": 30}, **scenario)
    for metric in ("rank1", "tmr", "far"):
        assert row(alone, metric, knowledge="informed").value == row(beside, metric, knowledge="informed").value


def test_analyses_that_leave_few_people_neither_stop_the_run_nor_head_the_board():
    class Rare(Planted):
        name = "rare"

        def load(self):
            for one in super().load():
                if one.label == "calm" or one.person[-1] in "2345678":
                    yield one
                if one.person in ("secret-0", "secret-1"):
                    yield Recording(one.person, noise(9, int(one.start.timestamp())), one.session, "odd", one.start)

    analyses = {"labels": True, "intensity": [1000], "day": {"calm": 1, "busy": 1}}
    results = run(Rare, dataset={"name": "rare", "people": 10}, analyses=analyses, protocol={"absent": 0.2})
    assert results.failures == []
    assert sum(note.startswith("Too few people") for note in results.notes) == 2
    assert row(results, "risk", setting={}).n > 2


def test_risk_by_label_covers_only_what_is_released():
    results = run(protocol={"released_labels": ["calm"]}, analyses={"labels": True})
    assert list(analysis(results, "Risk by label")["none"]) == ["calm"]
