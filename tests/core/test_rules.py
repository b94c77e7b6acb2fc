"""The rules of measurement, on whole runs."""

import json
import os
import time

import numpy as np
import pytest

from harness import Attack, Dataset, Defense, InputError, Recording, Results, Task, Trace
from support import Blind, Coverage, Mean, Planted, row, run, standing


@pytest.mark.parametrize("gallery", ["known", "released"])
def test_risk_is_the_worst_case_and_the_informed_attacker_sees_through_a_shift(gallery):
    results = run(attacks=["blind", "mean"], defenses=["none", "shift"], protocol={"gallery": gallery})
    assert row(results, "rank1", defense="shift", plugin="mean", knowledge="naive").value < 0.3
    shifted = standing(results, "shift")
    assert (shifted.risk.value, shifted.strongest_attack, shifted.flags) == (1, "mean (informed)", [])
    assert shifted.risk.low < 0.8
    assert shifted.chance == pytest.approx(1 / 12)


def test_replays_share_no_noise_with_each_other_or_with_the_release():
    class Tag(Defense):
        name = "tag"

        def apply(self, traces, rng):
            return [trace.replace(values=np.full_like(trace.values, rng.random())) for trace in traces]

    class Counter(Blind):
        name = "counter"

        def fit(self, gallery, people):
            super().fit(gallery, people)
            self.tags = {trace.values[0, 0] for trace in gallery}

        def score(self, probes):
            # Naive, it has the 12 clean traces; informed, 7 replays of each.
            assert len(self.tags) in (12, 12 * 7)
            assert not self.tags & {probe.values[0, 0] for probe in probes}
            return super().score(probes)

    assert run(Tag, Counter, attacks=["counter"], defenses=["tag"], protocol={"replays": 7}).failures == []


@pytest.mark.parametrize("gallery", ["known", "released"])
def test_guessing_from_order_or_giving_equal_scores_is_at_chance(gallery):
    class Order(Blind):
        name = "order"

        def score(self, probes):
            return np.eye(self.people)[np.arange(len(probes)) % self.people]

    results = run(Order, attacks=["order", "blind"], repeats=20, protocol={"gallery": gallery})
    assert row(results, "rank1", plugin="blind", knowledge="naive").value == pytest.approx(1 / 12)
    assert row(results, "rank5", plugin="blind", knowledge="naive").value == pytest.approx(5 / 12)
    assert row(results, "rank1", plugin="order", knowledge="naive").value == pytest.approx(1 / 12, abs=0.05)


def test_data_without_identity_gives_chance_and_the_verdict_says_so():
    results = run(
        dataset={"name": "planted", "offset": 0, "people": 40}, defenses=["none", "shift"], limits={"risk": 0.5}
    )
    for one in results.boards[0].standings:
        assert one.risk.low <= 1 / 40 <= one.risk.high
        assert "inconclusive" in one.flags
    assert "cannot be told from chance" in results.verdict
    assert "does not show that the data is safe" in results.verdict


@pytest.mark.parametrize("shape", ["lengths", "recordings", "sessions"])
def test_the_split_itself_gives_nobody_away(shape):
    class Uneven(Dataset):
        name = "uneven"

        def load(self):
            rng = np.random.default_rng(0)
            for person in range(40):
                for part in range(1 if shape == "lengths" else 6 + person // 6):
                    trace = Trace(rng.normal(size=(400 + 40 * person if shape == "lengths" else 100, 1)), 10)
                    yield Recording(f"{person}", trace, f"{part}" if shape == "sessions" else "")

    class Proportional(Attack):
        name = "proportional"

        def fit(self, gallery, people):
            self.lengths = np.array([len(gallery[list(people).index(p)].values) for p in np.unique(people)])

        def score(self, probes):
            lengths = np.array([len(probe.values) for probe in probes])
            return -abs(lengths[:, None] / lengths.mean() - self.lengths / self.lengths.mean())

    results = run(Uneven, Proportional, dataset="uneven", attacks=["proportional", "metadata"])
    assert (row(results, "risk").value, row(results, "risk").n) == (pytest.approx(1 / 40), 40)


def broken(how):
    class Broken(Mean):
        name = "broken"

        def score(self, probes):
            scores = super().score(probes)
            if probes[0].values.mean() < 20:
                return scores
            match how:
                case "raises":
                    raise RuntimeError("at /home/steward, for secret-3")
                case "dies":
                    os._exit(9)
                case "exits":
                    raise SystemExit(0)
                case "hangs":
                    time.sleep(600)
                case "writes":
                    probes[0].values[0] = 0
            return {"nan": scores * np.nan, "shape": scores[:, 1:], "nothing": None}[how]

    return Broken


@pytest.mark.parametrize(
    ("how", "note"),
    [
        ("raises", "RuntimeError in"),
        ("dies", "process died"),
        ("exits", "SystemExit"),
        ("hangs", "time limit of 5 s"),
        ("writes", "ValueError"),
        ("nan", "NaN"),
        ("shape", "shape (12, 11) for 12 probes and 12 people"),
        ("nothing", "shape ()"),
    ],
)
def test_a_failed_attack_leaves_its_defense_unranked_and_the_rest_measured(how, note):
    limits = {"timeout": 5, "options": {"jobs": 2}} if how == "hangs" else {}
    results = run(broken(how), attacks=["blind", "broken"], defenses=["none", "shift"], **limits)
    failed = standing(results, "shift")
    assert (failed.status, failed.risk, failed.rank, failed.pareto) == ("failed", None, None, False)
    assert (row(results, "risk", defense="shift").status, row(results, "risk", defense="shift").value) == (
        "failed",
        None,
    )
    assert note in row(results, "rank1", defense="shift", plugin="broken", knowledge="informed").note
    assert standing(results, "none").risk.value == 1
    assert "secret" not in results.model_dump_json()


@pytest.mark.parametrize("how", ["nan", "anonymous"])
def test_a_defense_that_breaks_the_contract_is_unranked(how):
    class Bad(Defense):
        name = "bad"

        def apply(self, traces, rng):
            for trace in traces:
                yield trace.replace(values=trace.values * np.nan) if how == "nan" else Trace(trace.values, trace.rate)

    assert standing(run(Bad, defenses=["bad"]), "bad").status == "failed"


@pytest.mark.parametrize("gallery", ["known", "released"])
def test_risk_is_among_those_released_and_the_suppressed_cost_utility(gallery):
    class Half(Defense):
        name = "half"

        def apply(self, traces, rng):
            return traces[::2]

    class Nobody(Defense):
        name = "nobody"

        def apply(self, traces, rng):
            return []

    results = run(
        Half, Nobody, Coverage, defenses=["half", "nobody"], tasks=["coverage"], protocol={"gallery": gallery}
    )
    half = standing(results, "half")
    assert (half.risk.value, half.people, half.suppressed, half.utility.value) == (1, 6, 6, 0.5)
    assert (standing(results, "nobody").status, standing(results, "nobody").rank) == ("not_applicable", None)


@pytest.mark.parametrize("gallery", ["known", "released"])
def test_merging_people_raises_chance_instead_of_hiding_them(gallery):
    class Threes(Defense):
        name = "threes"

        def apply(self, traces, rng):
            return [Trace.merge(traces[first : first + 3]) for first in range(0, len(traces), 3)]

    merged = standing(run(Threes, defenses=["threes"], protocol={"gallery": gallery}), "threes")
    assert (merged.chance, merged.people) == (0.25, 12)
    assert merged.risk.value >= (1 if gallery == "known" else 1 / 3 - 1e-9)


def test_a_change_of_kind_is_not_applicable_to_attacks_that_cannot_take_it():
    class Summary(Defense):
        name = "summary"
        output_kind = "summary"

        def apply(self, traces, rng):
            return [t.replace(values=t.values.mean(axis=0, keepdims=True), kind="summary") for t in traces]

    class Picky(Mean):
        name = "picky"
        kinds = ("signal",)

    results = run(Summary, Picky, attacks=["mean", "picky"], defenses=["summary"])
    assert row(results, "rank1", plugin="picky", knowledge="informed").status == "not_applicable"
    assert (standing(results, "summary").risk.value, results.failures) == (1, [])
    assert standing(run(Summary, Picky, attacks=["picky"], defenses=["summary"]), "summary").rank is None


def test_an_attack_that_fits_nothing_is_refused_before_any_cell(private_cache):
    with pytest.raises(InputError, match="'correlation' fits nothing here"):
        run(attacks=["mean", "correlation"])
    assert not list(private_cache.glob("cells/*"))


def test_utility_is_measured_on_people_whom_the_model_has_not_seen():
    class Memory(Task):
        name = "memory"

        def fit(self, examples):
            self.seen = {example.clean.attributes["age"] for example in examples}

        def tally(self, example):
            return [example.clean.attributes["age"] in self.seen, len(self.seen)]

        def metrics(self, mean):
            return {"accuracy": mean[0], "trained_on": mean[1]}

    results = run(Memory, dataset={"name": "planted", "people": 10}, tasks=["memory"], protocol={"disclose": ["age"]})
    assert (row(results, "accuracy").value, row(results, "trained_on").value, row(results, "accuracy").n) == (0, 8, 10)


def test_background_people_are_given_to_prepare_and_never_scored():
    def ages(traces):
        return {trace.attributes["age"] for trace in traces}

    class Studied(Defense):
        name = "studied"

        def prepare(self, traces, people):
            self.background = ages(traces)
            assert sorted(people) == [0, 1, 2]

        def apply(self, traces, rng):
            assert not self.background & ages(traces) or ages(traces) == self.background
            return traces

    class Student(Mean):
        name = "student"

        def prepare(self, traces, people):
            self.background = ages(traces)

        def score(self, probes):
            assert len(self.background) == 3
            assert not self.background & ages(probes)
            return super().score(probes)

    scenario = {"attacks": ["student"], "defenses": ["studied"]}
    assert row(run(Studied, Student, protocol={"background": 0.25, "disclose": "age"}, **scenario), "risk").n == 9
    assert "`protocol.background` sets nobody aside" in run(Studied, Student, **scenario).failures[0]


def test_leaving_out_attacks_is_flagged_and_the_baseline_still_decides_what_is_inconclusive():
    results = run(
        attacks=["mean", "blind"], defenses=["none", "shift"], options={"attacks": ["blind"], "defenses": ["shift"]}
    )
    assert {one.defense for one in results.rows} == {"shift"}
    assert row(results, "risk").flags == ["partial", "inconclusive"]


def test_a_sweep_reports_each_setting_and_heads_with_the_worst_but_keeps_same_recording_apart():
    protocol = {"split": ["temporal", "same-recording"], "probe": [0.2, "person"]}
    results = run(dataset={"name": "planted", "offset": 0.1, "people": 40}, protocol=protocol)
    short, whole = (row(results, "risk", setting={"split": "temporal", "probe": probe}) for probe in (0.2, "person"))
    assert short.value < whole.value == row(results, "risk", setting={}).value < 1
    assert whole.flags == ["same-session"]
    assert (results.boards[1].standings[0].risk.value, results.boards[1].standings[0].flags) == (1, ["same-recording"])


@pytest.mark.parametrize("gallery", ["known", "released"])
def test_an_open_set_finds_planted_people_and_rejects_strangers(gallery):
    protocol = {"absent": 0.25, "validation": 0.25, "target_far": 0.1, "gallery": gallery}
    results = run(dataset={"name": "planted", "people": 40, "offset": 5}, protocol=protocol, repeats=10)
    assert row(results, "chance").value == 1 / 20
    assert row(results, "tmr", knowledge="naive").value == 1
    assert row(results, "far", knowledge="naive").value == pytest.approx(2 / 11, abs=0.12)  # under two of ten scores
    assert results.curves[0].tmr[-1] == 1


def test_epsilon_names_its_unit_and_adds_up_over_a_person():
    laplace = {"name": "laplace", "epsilon": 2, "bounds": [-9, 9]}
    results = run(defenses=[laplace, ["shift", laplace]], protocol={"labels": ["calm"]})
    alone, second = (row(results, "epsilon", defense=name) for name in ("laplace", "shift+laplace"))
    assert (alone.value, row(results, "epsilon_person", defense="laplace").value) == (2, pytest.approx(2 * 1200))
    assert alone.note.startswith("per sample; delta 0; does not cover lengths")
    assert (second.value, second.note[:10]) == (pytest.approx(2 * 1200), "per person")


def test_a_defense_that_only_dodges_the_strong_attack_is_inconclusive():
    class Relabel(Defense):
        name = "relabel"

        def apply(self, traces, rng):
            return [trace.replace(kind="counts") for trace in traces]

    class Picky(Mean):
        name = "picky"
        kinds = ("signal",)

    results = run(Relabel, Picky, attacks=["picky", "blind"], defenses=["none", "relabel"], limits={"risk": 0.5})
    assert (standing(results, "relabel").flags, standing(results, "relabel").pareto) == (["inconclusive"], False)
    assert "Do not publish" in results.verdict


def test_publishing_someones_samples_under_another_name_protects_nobody():
    class Swap(Defense):
        name = "swap"

        def apply(self, traces, rng):
            return [
                one.replace(values=other.values) for one, other in zip(traces, [*traces[1:], traces[0]], strict=True)
            ]

    assert row(run(Swap, defenses=["swap"]), "risk").value == 1


def test_all_passes_over_an_attack_that_needs_parameters_and_says_so():
    class Needy(Mean):
        name = "needy"
        depth: int

    results = run(Needy, attacks="all")
    assert ("partial" in results.flags, results.failures) == (True, [])
    assert "'needy' was not run" in results.notes[-1]


def test_a_plugin_has_its_seed_in_its_own_init():
    class Early(Blind):
        name = "early"

        def __init__(self):
            self.first = self.seed

        def score(self, probes):
            assert self.first == self.seed != 0
            return super().score(probes)

    assert run(Early, attacks=["early"]).failures == []


def test_published_files_hold_no_identities_or_paths_and_open_again(tmp_path, private_cache):
    class Formula(Planted):
        name = "formula"

    class Sum(Mean):
        name = "=1+1"

    results = run(Formula, Sum, dataset="formula", attacks=["=1+1"], options={"out": tmp_path / "out"})
    for name in ("results.json", "results.csv", "report.html"):
        text = (tmp_path / "out" / name).read_text(encoding="utf-8")
        assert not [word for word in ("secret", str(tmp_path), str(private_cache)) if word in text]
    assert ",'=1+1," in (tmp_path / "out" / "results.csv").read_text(encoding="utf-8")
    assert Results.load(tmp_path / "out") == results
    assert results.to_frame().height == len(results.rows)
    (tmp_path / "new.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match="upgrade"):
        Results.load(tmp_path / "new.json")


def test_a_recommendation_names_the_data_that_was_attacked_and_needs_the_usual_replays():
    scenario = {"defenses": [{"name": "gaussian", "scale": 1e6}], "limits": {"risk": 0.6}}
    assert "30 seconds of calm under one pseudonym" in run(protocol={"labels": "calm"}, **scenario).verdict
    assert "run them all" in run(protocol={"replays": 3}, **scenario).verdict


def test_an_attack_that_always_comes_second_is_inconclusive_but_not_passed_over():
    class Second(Mean):
        name = "second"

        def score(self, probes):
            scores = super().score(probes)
            scores[np.arange(len(probes)), scores.argmin(axis=1)] = 1
            return scores

    results = run(
        Second, attacks=["second"], dataset={"name": "planted", "people": 30}, protocol={"probe": "recording"}
    )
    assert results.flags == ["inconclusive"]
    assert "among five guesses 100% of the time" in results.notes[-1]
