"""The manual's examples run, and its reference is complete."""

import re

import pytest

import harness
from harness.analysis_options import Analyses
from harness.parameters import parameters_of
from harness.protocol import Protocol
from harness.registry import Hooks, discover
from harness.results import FLAGS, Row
from harness.scenario import Reader
from support import NEAREST_MEAN, ROOT, cli, csv_rows, row, write_table

PAGES = {page.name: page.read_text(encoding="utf-8") for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"))}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


def test_the_guides_first_example_is_the_example_package():
    assert blocks("plugins.md", "python")[0] == NEAREST_MEAN.read_text()


def run_guide(page, tmp_path):
    files = [tmp_path / f"example{number}.py" for number in range(len(blocks(page, "python")))]
    for file, source in zip(files, blocks(page, "python"), strict=True):
        file.write_text(source)
    [scenario] = blocks(page, "yaml")
    (tmp_path / "guide.yaml").write_text(scenario)
    results = harness.run(tmp_path / "guide.yaml", plugins=files)
    assert results.failures == []
    used = {one["name"] for one in results.plugins} | {results.data.name}
    assert set(discover(files).classes) - set(discover().classes) <= used
    return results


def test_every_plugin_for_models_runs_in_its_scenario(tmp_path):
    plain, *others = run_guide("models.md", tmp_path).membership[0].lines
    assert plain.figures["accuracy"].value > 3 * plain.figures["majority_accuracy"].value
    assert plain.membership["person"].auc.value > 0.6
    assert [line.privacy is None for line in others] == [True, False]


def test_every_plugin_in_the_guide_runs_in_its_scenario(tmp_path):
    results = run_guide("plugins.md", tmp_path)
    assert row(results, "risk", defense="none").value > 0.9 > 0.4 > row(results, "risk", defense="centre").value
    assert row(results, "chance", defense="pairs").value == 2 / 20
    assert row(results, "spread_kept", defense="centre").value == pytest.approx(1)


def test_the_readmes_scenario_runs_on_a_table(tmp_path):
    write_table(tmp_path / "study.csv")
    rows = (tmp_path / "study.csv").read_text().replace("who,visit,t", "participant,visit,seconds")
    (tmp_path / "study.csv").write_text(rows)
    (tmp_path / "study.yaml").write_text(blocks("README.md", "yaml")[0])
    assert cli("run", "study.yaml", cwd=tmp_path).returncode == 0
    assert {one["defense"] for one in csv_rows(tmp_path / "results" / "study")} == {"none", "laplace", "rotate"}


def test_the_python_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(blocks("results.md", "python")[0], {})
    assert "Without a defense" in capsys.readouterr().out


@pytest.mark.parametrize("number", range(len(blocks("kit.md", "python"))))
def test_the_kits_examples_run_and_their_assertions_hold(number):
    exec(blocks("kit.md", "python")[number], {})


def test_the_reference_scenario_is_valid(tmp_path):
    (tmp_path / "s.yaml").write_text(blocks("scenarios.md", "yaml")[0])
    assert len(Reader.open(tmp_path / "s.yaml", discover()).read().defenses) == 4


def test_the_analyses_examples_are_valid_and_the_first_runs(tmp_path):
    for text in blocks("analyses.md", "yaml")[::-1]:
        (tmp_path / "s.yaml").write_text(text)
        assert Reader.open(tmp_path / "s.yaml", discover()).read().analyses.labels
    results = harness.run(tmp_path / "s.yaml", attacks=["routine"])
    assert (results.failures, len(results.analyses)) == ([], 5)


def test_every_hook_plugin_parameter_flag_and_column_is_documented():
    classes = discover().classes
    words = {*classes, *FLAGS, *Row.model_fields, *(name for name in vars(Hooks) if name.startswith("harness_"))}
    words |= {name for cls in (Analyses, Protocol, *classes.values()) for name in parameters_of(cls)}
    assert {word for word in words if f"`{word}`" not in "".join(PAGES.values())} == set()


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    folder = ROOT if page == "README.md" else ROOT / "docs"
    assert [link for link in re.findall(r"\]\((?!http|#)([^)#]+)", PAGES[page]) if not (folder / link).exists()] == []
