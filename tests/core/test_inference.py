"""Attacks whose goal is an attribute."""

import numpy as np
import pytest

from attribute_plugins import Marked, Neighbour
from harness import InputError, Results
from support import row, run, standing


def infer(*plugins, signal=1, **scenario):
    scenario = {"dataset": {"name": "marked", "signal": signal}, "attacks": ["mean", "neighbour"]} | scenario
    return run(Marked, Neighbour, *plugins, **scenario)


def test_planted_attributes_are_inferred_beside_their_baselines_and_get_columns(tmp_path):
    results = infer(protocol={"disclose": ["age", "ward"]}, options={"out": tmp_path})
    age, sex = standing(results, "none").inferred.values()
    assert (age.baseline, sex.baseline) == (15, pytest.approx(40 / 60))
    assert 1 <= age.value < age.high < 1.3  # the nearest other person is a year away, or two if tested alongside
    assert sex.value > 0.95
    assert row(results, "attribute_mae", setting={"attribute": "age"}).chance == 15
    assert row(results, "accuracy", plugin="neighbour", knowledge="naive").value == sex.value
    assert "vs 66.7%" in str(results)
    assert "<th>sex inferred</th>" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert Results.load(tmp_path) == results


def test_recognising_a_person_does_not_pass_for_inferring_their_attributes():
    found = standing(infer(signal=0), "none")
    assert found.risk.value > 0.9
    assert not any(one.beats_baseline for one in found.inferred.values())


def test_the_informed_attacker_counts_and_infer_chooses_the_attributes():
    results = infer(defenses=["shift"], protocol={"infer": ["sex"]}, attacks=["neighbour"])
    [sex] = standing(results, "shift").inferred.values()
    assert (sex.attack, sex.value > 0.95) == ("neighbour (informed)", True)
    assert row(results, "accuracy", knowledge="naive").value == pytest.approx(1 / 3)
    assert standing(results, "shift").risk is None


def test_a_merged_record_is_scored_for_each_of_its_people():
    assert standing(infer(defenses=[{"name": "pool", "size": 3}]), "pool").inferred["age"].people == 60


@pytest.mark.parametrize("guess", [np.nan, "old"])
def test_a_bad_prediction_fails_the_defense_instead_of_looking_private(guess):
    class Broken(Neighbour):
        name = "broken"

        def predict(self, probes):
            return [guess] * len(probes)

    found = standing(infer(Broken, attacks=["mean", "neighbour", "broken"]), "none")
    assert (found.status, found.rank, found.inferred) == ("failed", None, {})


def test_data_without_attributes_is_refused_before_any_work():
    with pytest.raises(InputError, match="no `age` or `sex`"):
        infer(dataset="synthetic")
