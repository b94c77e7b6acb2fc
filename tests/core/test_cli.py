import json

import pytest

import harness
from support import NEAREST_MEAN, TABLE, cli, csv_rows, write_table


@pytest.fixture
def study(tmp_path):
    write_table(tmp_path / "study.csv")
    (tmp_path / "study.yaml").write_text(TABLE + "attacks: [metadata]\ndefenses: [none, {name: laplace, scale: 1e-5}]")
    return tmp_path


def test_a_plugin_file_is_added_to_the_board_and_python_gives_the_same_results(study):
    done = cli("run", "study.yaml", "--plugin", NEAREST_MEAN, "--add", "nearest-mean", "--out", "out", cwd=study)
    assert done.returncode == 0, done.stderr
    assert "nearest-mean (naive)" in done.stdout
    assert "the right person 100% of the time for 6 people" in done.stdout
    rows = csv_rows(study / "out")
    assert list(rows[0])[:14] == (
        [
            "defense",
            "defense_params",
            "kind",
            "plugin",
            "plugin_params",
            "knowledge",
            "setting",
            "metric",
            "value",
            "low",
            "high",
            "n",
            "status",
            "flags",
        ]
    )
    risks = {
        row["defense"]: (json.loads(row["defense_params"]), row["value"]) for row in rows if row["metric"] == "risk"
    }
    assert risks == {"none": ({}, "1.0"), "laplace": ({"scale": 0.00001}, "1.0")}
    results = harness.run(study / "study.yaml", plugins=[NEAREST_MEAN], add=["nearest-mean"])
    assert results.to_csv() == (study / "out" / "results.csv").read_text()
    assert "nearest-mean" in results._repr_html_()


def test_a_failed_cell_gives_status_1_with_the_rest_written(study):
    (study / "crash.py").write_text(NEAREST_MEAN.read_text().replace("return -np", "raise KeyError('boom'); -np"))
    done = cli("run", "study.yaml", "--plugin", "crash.py", "--add", "nearest-mean", cwd=study)
    assert done.returncode == 1
    assert "KeyError in crash.py, line 16: 'boom'" in done.stderr
    statuses = {(row["plugin"], row["status"]) for row in csv_rows(study / "results" / "study")}
    assert statuses == {("", "failed"), ("nearest-mean", "failed"), ("metadata", "ok")}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere.yaml"], "nowhere.yaml: no such scenario"),
        (["quickstrt"], "Did you mean 'quickstart'?"),
        (["study.yaml", "--set", "dataset.path=gone.csv"], "gone.csv"),
        (["study.yaml", "--set", "dataset.path=empty.csv"], "empty.csv"),
        (["study.yaml", "--set", "dataset.path=one.csv"], "only one person"),
        (["study.yaml", "--set", "dataset.subject=whom"], "Did you mean 'who'?"),
        (["study.yaml", "--set", "seed"], "KEY=VALUE"),
        (["study.yaml", "--set", "repeats=many"], "should be a valid integer"),
        (["study.yaml", "--attack", "feature"], "--attack feature: unknown attack"),
        (["study.yaml", "--add", "quantize"], "needs a value for 'step'"),
        (["study.yaml", "--plugin", "gone.py"], "gone.py: no such plugin file"),
        (["study.yaml", "--out", "study.csv"], "cannot write the results there"),
        (["study.yaml", "--jobs", "0"], "at least 1"),
    ],
)
def test_bad_input_gives_one_message_and_status_2(study, arguments, message):
    write_table(study / "empty.csv", people=0)
    write_table(study / "one.csv", people=1)
    done = cli("run", *arguments, cwd=study)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert message in done.stderr
    assert not (study / "results").exists()


def test_a_plugin_that_fails_to_import_stops_only_scenarios_that_need_it(study):
    (study / "heavy.py").write_text("import a_library_that_nobody_has")
    unaffected = cli("run", "study.yaml", "--plugin", "heavy.py", cwd=study)
    assert unaffected.returncode == 0
    assert "Warning: The plugin heavy.py failed to load: ModuleNotFoundError" in unaffected.stderr
    needed = cli("run", "study.yaml", "--plugin", "heavy.py", "--add", "heavy", cwd=study)
    assert needed.returncode == 2
    assert "It may be in a plugin that failed to load: heavy.py" in needed.stderr
    everything = harness.run(
        study / "study.yaml", plugins=[study / "heavy.py"], set={"attacks": "all"}, defenses="none"
    )
    assert "partial" in everything.flags


def test_two_plugins_with_one_name_are_an_error_that_names_both(study):
    (study / "twin.py").write_text(NEAREST_MEAN.read_text().replace("nearest-mean", "features"))
    done = cli("list", "--plugin", "twin.py", cwd=study)
    assert done.returncode == 2
    assert "Features from wearable-reid-harness (harness_basics) and NearestMean from twin.py" in done.stderr


def test_the_list_shows_every_plugin_with_its_parameters_and_the_scenarios():
    done = cli("list", "--plugin", NEAREST_MEAN)
    for text in ("Link each probe to the person whose mean signal is closest.", "step (required)", "wisdm-walking"):
        assert text in done.stdout


def test_two_plugin_files_never_share_a_helper_by_its_name(tmp_path):
    for folder in ("a", "b"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "helper.py").write_text(f"NAME = '{folder}'")
        source = NEAREST_MEAN.read_text().replace('"nearest-mean"', "helper.NAME")
        (tmp_path / folder / "plugin.py").write_text(f"import helper\n{source}")
    assert (
        "already called 'helper'"
        in cli("list", "--plugin", "a/plugin.py", "--plugin", "b/plugin.py", cwd=tmp_path).stderr
    )
