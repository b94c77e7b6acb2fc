import numpy as np
import pytest

from harness import InputError, MembershipAttack, Results
from harness.membership_cell import halves, play
from harness.report import render_page
from model_plugins import Mood, line, run_models
from support import row, standing

ON_MEMBERSHIP = ["blind", "loss-threshold", "likelihood-ratio", "shadow-regression"]


def test_a_planted_effect_is_learned_and_neither_shuffled_labels_nor_an_idle_trainer_beat_the_baseline():
    results = run_models(defenses=["none", "idle", "shift"], repeats=2)
    clean, idle = line(results, "none"), line(results, "idle")
    assert clean.figures["accuracy"].value > 0.9 > 0.8 > clean.figures["shuffled_accuracy"].value
    assert (clean.figures["collapsed"].value, idle.figures["collapsed"].value) == (0, 1)
    assert idle.by_seed == [0.75, 0.75]  # nine of twelve windows are calm
    assert idle.figures["macro_f1"].value == pytest.approx((2 * 9 / (9 + 12) + 0) / 2)
    assert row(results, "accuracy", defense="idle", setting={}).chance == 0.75
    assert row(results, "accuracy", defense="idle", setting={"seed": 1}).value == 0.75
    assert row(results, "risk", defense="idle").status == "not_applicable"
    assert (idle.membership, idle.note) == ({}, "no attack on membership ran")
    # A defense of data trains the same model on its release, and stays on the board of identity.
    assert standing(results, "shift").baselines == {"mood accuracy": 0.75}
    assert [one.defense for one in results.membership[0].lines] == ["none", "idle"]


def test_a_model_that_memorises_noise_gives_its_members_away_and_one_that_ignores_the_data_does_not(tmp_path):
    results = run_models(
        dataset={"name": "moods", "effect": 0},
        tasks=[{"name": "mood", "width": 40, "epochs": 40, "shadows": 16}],
        attacks=ON_MEMBERSHIP,
        defenses=["none", "idle"],
    )
    for unit in ("window", "person"):
        setting = {"model": results.membership[0].published, "unit": unit}
        for attack in ("loss-threshold", "likelihood-ratio"):
            assert row(results, "auc", plugin=attack, defense="none", setting=setting).low > 0.55
            assert row(results, "auc", plugin=attack, defense="idle", setting=setting).value == pytest.approx(0.5)
        assert line(results, "idle").membership[unit].tpr.value == pytest.approx(0.01)
    assert "who was in its" in results.verdict
    results.save(tmp_path)
    assert Results.load(tmp_path) == results
    assert "secret" not in "".join(file.read_text() for file in tmp_path.iterdir())


def test_the_shadows_do_not_tell_who_is_in_the_target():
    inside = halves(9, 12, seed=0)
    counted = play(lambda target, others: inside[others].sum(axis=0), inside, "counting")
    assert (counted == 5).all()


def test_a_recipe_is_chosen_without_the_tested_person_and_an_interrupted_cell_resumes_by_fold(tmp_path):
    (tmp_path / "crash_at").write_text("30")
    scenario = {"tasks": ["choosy"], "defenses": [{"name": "diary", "file": str(tmp_path / "diary")}]}
    assert line(run_models(**scenario), "diary").status == "failed"
    results = run_models(**scenario)
    assert line(results, "none").figures["accuracy"].value > 0.9
    trainings = [set(entry.split()[1:]) for entry in (tmp_path / "diary").read_text().splitlines()]
    # A fold is three inner folds of two recipes, and then its own model. The crash cost two trainings.
    del trainings[28:30]
    assert len(trainings) == 8 * 7
    folds = [trainings[first : first + 7] for first in range(0, 56, 7)]
    assert all(inner < fold[-1] for fold in folds for inner in fold[:-1])
    assert sorted(min(set("01234567") - fold[-1]) for fold in folds) == list("01234567")


def test_a_false_guarantee_is_refuted_and_never_shown():
    results = run_models(attacks=["blind", "canary-audit"], defenses=[{"name": "boastful", "unit": "person"}])
    found = line(results, "boastful")
    assert (found.status, found.privacy) == ("failed", None)
    assert found.audit > 4
    assert "more than the defense states" in results.failures[0]
    assert not [one for one in results.rows if one.metric == "epsilon"]


def test_scaling_by_a_persons_statistics_leaves_only_the_persons_epsilon():
    results = run_models(
        tasks=[{"name": "mood", "scaling": ["auto", "person"], "control": False}],
        defenses=[{"name": "dp-sgd", "epsilon": 1, "unit": "window"}],
    )
    sound, tied = (line(results, "dp-sgd", board) for board in (0, 1))
    assert (sound.privacy.unit, sound.privacy.epsilon) == ("window", pytest.approx(1, abs=0.01))
    assert (tied.privacy.unit, tied.privacy.epsilon) == ("person", sound.privacy.epsilon_person)
    assert sound.privacy.epsilon_person > 12  # twelve windows
    assert {"own-scaling", "no-window-guarantee"} <= set(tied.flags) - set(sound.flags)
    assert row(results, "epsilon", setting={}).value == tied.privacy.epsilon


def test_a_huge_epsilon_a_batch_beyond_the_data_and_a_class_missing_from_a_fold_give_results():
    results = run_models(
        dataset={"name": "moods", "tense_people": 1},
        tasks=[{"name": "mood", "batch": 5000}],
        attacks=["blind", "loss-threshold"],
        defenses=[{"name": "dp-sgd", "epsilon": [1, 100], "unit": ["window", "person"]}],
    )
    assert results.failures == []
    assert line(results, "none").figures["f1_tense"].value == 0  # its only person is never in training when tested
    assert line(results, "dp-sgd", epsilon=100, unit="person").privacy.epsilon == pytest.approx(100, rel=0.01)
    assert line(results, "dp-sgd", epsilon=1, unit="person").membership["person"].auc_bound == pytest.approx(
        0.731, abs=0.002
    )
    page = render_page(results)
    assert "Utility by ε: mood" in page
    assert "Attack success by ε: mood" in page


def test_a_failed_attack_leaves_no_figure_of_risk():
    class Speechless(MembershipAttack):
        name = "speechless"

        def guess(self, margins, shadows):
            return np.full(shadows.inside.shape[1], np.nan)

    results = run_models(Speechless, attacks=["blind", "loss-threshold", "speechless"])
    assert (line(results, "none").status, line(results, "none").membership) == ("failed", {})
    assert "finite score" in results.failures[0]


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ({"tasks": [], "defenses": ["dp-sgd"]}, "no task of the scenario trains one"),
        ({"tasks": [], "attacks": ["loss-threshold"]}, "no task of the scenario trains one"),
        ({"defenses": [["shift", "dp-sgd"]]}, "cannot be in a chain"),
        ({"defenses": [{"name": "dp-sgd", "epsilon": 0}]}, "'epsilon'"),
    ],
)
def test_what_cannot_work_is_refused_before_any_training(scenario, message):
    with pytest.raises(InputError, match=message):
        run_models(**scenario)


def test_a_persons_own_scaling_gives_each_input_zero_mean_and_unit_spread():
    scaled = Mood().personalise(np.array([[1, 5], [3, 5]], np.float32))
    np.testing.assert_allclose(scaled, [[-1, 0], [1, 0]], atol=2e-3)


def test_attacks_alone_refute_a_false_guarantee_and_few_shadows_are_partial():
    task = {"name": "mood", "width": 40, "epochs": 40, "shadows": 16}
    results = run_models(
        dataset={"name": "moods", "effect": 0},
        tasks=[task],
        attacks=["blind", "likelihood-ratio"],
        defenses=[{"name": "boastful", "claim": 0.01}],
    )
    assert (line(results, "boastful").status, line(results, "boastful").privacy) == ("failed", None)
    assert "partial" in line(results, "none").flags
    assert "repeatable" not in line(results, "none").flags  # it starts from random weights
