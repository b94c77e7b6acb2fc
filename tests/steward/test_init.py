import numpy as np
import polars as pl
import pytest
import yaml

import harness
from harness import InputError
from harness.steward import draft
from support import cli


@pytest.fixture
def study(tmp_path, monkeypatch):
    """Six people with three days of a wrist's samples every 10 s, and their details."""
    monkeypatch.chdir(tmp_path)
    rng, times = (
        np.random.default_rng(0),
        np.datetime64("2024-05-06") + np.arange(3 * 8640) * np.timedelta64(10_000, "ms"),
    )
    (tmp_path / "data").mkdir()
    for person in range(6):
        axes = dict(zip("xyz", rng.normal([0, 0, 1], 0.05 + 0.02 * person, (len(times), 3)).T.round(3), strict=True))
        pl.DataFrame({"time": times} | axes).write_csv(tmp_path / "data" / f"P{person}.csv")
    rows = [f"P{p};Secret Person{p};{30 + p};{'fm'[p % 2]};1990-01-0{p + 1};x{p}@example.org" for p in range(6)]
    (tmp_path / "people.csv").write_text("\n".join(["Participant;Nachname;age;sex;Geburtsdatum;contact", *rows]))
    return tmp_path


def test_a_folder_and_a_table_become_a_scenario_that_is_valid_and_holds_no_identifier(study):
    done = cli("init", "data", "--attributes", "people.csv", cwd=study)
    assert "6 people, 6 sessions, 432 hours" in done.stdout
    assert "left out: Nachname, Geburtsdatum, contact" in done.stdout
    text = (study / "study.yaml").read_text()
    scenario = yaml.safe_load(text)
    assert scenario["protocol"]["disclose"] == ["age", "sex", "time_of_day"]
    assert {"daily-total", "active-minutes", "sleep"} <= set(scenario["tasks"])
    assert (scenario["dataset"]["path"], scenario["dataset"]["non_wear"]) == ("data/{subject}.csv", True)
    assert not any(word in text for word in ("Secret", "example.org", "bounds:", "epsilon"))
    assert "The scenario is valid" in cli("check", "study.yaml", cwd=study).stdout
    assert cli("init", "data", cwd=study).returncode == 2
    assert (study / "study.yaml").read_text() == text


@pytest.mark.parametrize(("most", "sections"), [(100_000, {"reduce"}), (10_000, {"reduce", "subsample"})])
def test_too_much_data_is_reduced_and_then_subsampled(study, monkeypatch, most, sections):
    monkeypatch.setattr(draft, "_MOST_VALUES", most)
    assert "understates the risk" in " ".join(harness.init("data").findings)
    assert set(yaml.safe_load((study / "study.yaml").read_text())["protocol"]) == {"split", "disclose", *sections}
    changes = {"analyses": None, "tasks": [], "protocol.split": "temporal"}
    results = harness.run("study.yaml", attacks=["metadata"], defenses=["none"], set=changes, jobs=1)
    assert (results.data.units, "subsample" in results.flags) == ("mg", "subsample" in sections)


@pytest.mark.parametrize(
    ("path", "message"), [("gone", "no such file"), ("notes.pdf", "notes.pdf"), ("data/P0.csv", "P0.csv")]
)
def test_what_cannot_be_read_gives_a_message_and_no_file(study, path, message):
    (study / "notes.pdf").write_bytes(b"%PDF\xff\x00")
    with pytest.raises(InputError, match=message):
        harness.init(path)
    assert not (study / "study.yaml").exists()
