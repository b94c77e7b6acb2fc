"""The replacing defenses through a whole run and a release."""

import polars as pl
import pytest

import harness
from harness import InputError
from support import row, standing

LIGHT = {"name": "features", "trees": 0, "windows": 20}
STUDIES = {
    "resynthesize": {
        "dataset": {"name": "synthetic", "people": 24, "seconds": 12, "identity": 4},
        "protocol": {"background": 0.25},
        "attacks": [LIGHT, "kept-levels", "kept-sequence", "traits", {"name": "wristprint", "steps": 1}],
        "tasks": ["activity", "posture"],
    },
    "resynthesize-ecg": {
        "dataset": {"name": "simulated-ecg", "people": 24, "seconds": 6, "leads": 2, "rate": 100},
        "protocol": {"background": 0.25},
        "attacks": [
            LIGHT,
            "ecg-matched",
            "ecg-rhythm",
            "ecg-template",
            {"name": "ecg-cnn", "steps": 1, "dense_steps": 1},
            {"name": "ecg-embedding", "steps": 1},
        ],
        "tasks": ["heart-rate", "qrs-voltage"],
    },
    "resynthesize-vr": {
        "dataset": {"name": "vr-household", "people": 18, "rate": 5, "identity": 2},
        "attacks": [
            LIGHT,
            "vr-path",
            {"name": "vr-features", "trees": 5, "windows": 30},
            {"name": "vr-lstm", "steps": 1, "votes": 5},
        ],
        "tasks": ["average-curve"],
    },
}
LOST = {"resynthesize": "posture", "resynthesize-ecg": "qrs-voltage"}


@pytest.mark.parametrize("name", STUDIES)
def test_it_lowers_the_risk_and_is_released_with_what_it_lost(name, tmp_path):
    study = STUDIES[name] | {"defenses": ["none", name], "limits": {"risk": 0.85}}
    study["attacks"] = [*study["attacks"], "metadata", "routine"]
    done = harness.release(study, tmp_path / "out", defense=name, jobs=1)
    sheet = (tmp_path / "out" / "DATASHEET.md").read_text()
    assert pl.read_csv(tmp_path / "out" / "data.csv")["pseudonym"].n_unique() == done.records == 18
    assert done.standing.risk.value < standing(harness.run(study), "none").risk.value - 0.3
    assert "It has no formal guarantee" in sheet
    assert done.standing.lost == ([LOST[name]] if name in LOST else [])
    assert ("no longer good for" in sheet) == ("whom the defense learned from" in sheet) == (name in LOST)


def test_without_background_people_it_is_refused_before_any_work():
    with pytest.raises(InputError, match=r"'resynthesize' fits nothing here.*background: 0\.3"):
        harness.run({"dataset": "synthetic", "attacks": ["metadata"], "defenses": ["resynthesize"]})


def test_on_wisdm_it_keeps_activity_and_intensity(real_data):
    real_data("wisdm")
    changes = {"attacks": ["kept-levels"], "defenses": ["none", "resynthesize"], "tasks": ["activity", "intensity"]}
    results = harness.run(
        "wisdm-defenses", set=changes | {"analyses": {}, "repeats": 1, "protocol.replays": 2}, attacks=["kept-levels"]
    )
    assert row(results, "enmo_r2", defense="resynthesize").value > 0.85
    assert (
        row(results, "macro_f1", defense="resynthesize").value > 0.95 * row(results, "macro_f1", defense="none").value
    )
    assert standing(results, "resynthesize").risk.value < 0.2 < 0.8 < standing(results, "none").risk.value
