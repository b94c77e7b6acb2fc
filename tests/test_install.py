"""The package as users get it. Dependencies are borrowed from this environment, so nothing is downloaded."""

import subprocess
import sys
import sysconfig
import venv

import pytest

from support import NEAREST_MEAN, ROOT, cli, csv_rows


def test_an_idea_becomes_a_verified_entry_in_a_clean_environment(tmp_path):
    def call(*arguments):
        return subprocess.run(arguments, cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    for project in (ROOT, NEAREST_MEAN.parent):
        call(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", project)  # by way of the sdist
    venv.create(tmp_path / "env")
    python, harness = tmp_path / "env" / "bin" / "python", tmp_path / "env" / "bin" / "harness"
    call(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", *tmp_path.glob("dist/*.whl"))
    [packages] = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert call(python, "-c", "import harness; print(harness.__file__)").startswith(str(packages))

    call(harness, "new", "attack", "my-idea")
    call(python, "-m", "pip", "install", "--no-build-isolation", "--no-index", "./my-idea")
    assert "keeps its contract" in call(harness, "check", "my-idea")
    assert "1 passed" in call(python, "-m", "pytest", "my-idea")
    # Quicker than the scenario's own attacks and defenses.
    small = "--set", "attacks=[nearest-mean]", "--set", "defenses=[none, rotate]", "--set", "tasks=[intensity]"
    call(harness, "run", "quickstart", "--add", "my-idea", *small)
    assert {"my-idea", "nearest-mean"} < {row["plugin"] for row in csv_rows(tmp_path / "results" / "quickstart")}
    call(harness, "publish", "results/quickstart", "--to", "site")
    [entry] = tmp_path.glob("site/quickstart/entries/my-idea-*.json")
    page = (tmp_path / "site" / "quickstart" / "index.html").read_text()
    assert f'<a href="entries/{entry.name}">harness-plugin-my-idea 0.1.0</a>' in page
    assert "The entry holds" in call(harness, "verify", entry)


@pytest.mark.parametrize("role", ["defense", "task", "dataset"])
def test_every_other_starter_keeps_its_contract(tmp_path, role):
    cli("new", role, role, cwd=tmp_path)
    assert cli("check", role, "--plugin", f"{role}/{role}_plugin.py", cwd=tmp_path).stdout.endswith(
        "keeps its contract.\n"
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["new", "atack", "x"], "Did you mean 'attack'?"),
        (["new", "attack", "../x"], "cannot be a package's name"),
        (["new", "attack", "features"], "installed already"),
        (["new", "attack", "mine"], "exists already"),
        (["check", "mine"], "pip install -e ./mine"),
        (["check", "quickstart", "--set", "attacks=[featurs]"], "Did you mean 'features'?"),
    ],
)
def test_a_mistake_gets_one_message_and_changes_nothing(tmp_path, arguments, message):
    (tmp_path / "mine").mkdir()
    done = cli(*arguments, cwd=tmp_path)
    assert (done.returncode, message in done.stderr, len(list(tmp_path.rglob("*")))) == (2, True, 1)


def test_checking_a_scenario_counts_its_cells_and_runs_none(private_cache):
    # Two attacks on the clean data, and naive and informed on six defenses; two tasks on all seven; three with Laplace.
    assert f"It has {2 + 2 * 2 * 6 + 2 * 7 + 3} cells" in cli("check", "quickstart").stdout
    assert list((private_cache / "cells").iterdir()) == []
