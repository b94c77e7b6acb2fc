import importlib
import os
import signal
import subprocess
import sys
import time

import pytest

import harness
from support import NEAREST_MEAN, TABLE, Mean, command, csv_rows, row, run, write_table


@pytest.fixture
def study(tmp_path):
    write_table(tmp_path / "study.csv")
    (tmp_path / "mine.py").write_text(NEAREST_MEAN.read_text())
    (tmp_path / "study.yaml").write_text(
        TABLE
        + "attacks: [metadata, nearest-mean]\ndefenses: [none, {name: laplace, scale: [1, 2]}]\ntasks: [distortion]"
    )
    return tmp_path


def computed(study, **options):
    results = harness.run(study / "study.yaml", plugins=[study / "mine.py"], jobs=1, **options)
    assert results.failures == []
    return results.cells_computed


def test_only_what_depends_on_a_change_is_computed_again(study):
    # Each attack has 1 undefended cell and 2 for each scale; the task has 1 for each defense; ε has 1 a scale.
    assert computed(study) == 5 + 5 + 3 + 2
    assert computed(study) == 0
    assert computed(study, set={"defenses.laplace.scale": [1, 3]}) == 2 + 2 + 1 + 1
    assert computed(study, set={"protocol.replays": 3}) == 2 + 2
    assert computed(study, set={"protocol.target_far": 0.2, "limits.risk": 0.1}) == 0

    stamp = (study / "mine.py").stat()
    (study / "mine.py").write_text(NEAREST_MEAN.read_text().replace("return -np", "return +np"))
    os.utime(study / "mine.py", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert computed(study) == 5

    write_table(study / "study.csv", change=0.001)
    assert computed(study) == 15


def test_an_edit_to_a_file_that_a_plugin_imports_counts_too(study):
    (study / "mine.py").write_text(
        NEAREST_MEAN.read_text().replace(
            "        return -np", "        from sign_of import SIGN\n        return SIGN * np"
        )
    )
    risks = []
    for sign in ("-1", "+1.0"):
        (study / "sign_of.py").write_text(f"SIGN = {sign}")
        results = harness.run(
            study / "study.yaml", plugins=[study / "mine.py"], attacks="nearest-mean", defenses="none"
        )
        risks.append(results.boards[0].standings[0].risk.value)
    assert risks == [1, 0]


def test_a_damaged_cell_or_store_is_computed_again(study, private_cache):
    computed(study)
    cell = next(private_cache.glob("cells/*.npz"))
    cell.write_bytes(cell.read_bytes()[:200])
    next(private_cache.glob("stores/*/values.f32")).write_bytes(b"1234")
    assert computed(study) == 1
    assert (private_cache / "stores").stat().st_mode & 0o077 == 0


def test_order_and_jobs_change_no_figure(monkeypatch, tmp_path):
    def table(order, jobs):
        monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / f"{jobs}"))
        return run(
            dataset={"name": "synthetic", "people": 6, "seconds": 20, "identity": 0.5},
            attacks=["features", "mean"][::order],
            defenses=["none", "rotate", {"name": "laplace", "scale": [0.2, 1][::order]}][::order],
            tasks=["activity", "intensity"][::order],
            protocol={"probe": [5, "recording"][::order], "replays": 3},
            options={"jobs": jobs},
        )

    one, other = table(1, 1), table(-1, 3)
    assert one.failures == []
    assert "simulated" in one.flags
    assert (one.rows, one.boards, one.verdict) == (other.rows, other.boards, other.verdict)


def test_another_seed_draws_other_noise(study):
    runs = [harness.run(study / "study.yaml", set={"attacks": ["metadata"]}, seed=seed) for seed in (0, 1)]
    assert runs[0].boards[0].standings[-1].tasks != runs[1].boards[0].standings[-1].tasks


WAITING = """
import os, pathlib, time
from harness import Task, hookimpl

class Waiting(Task):
    name = "waiting"

    def tally(self, example):
        while pathlib.Path("hold").exists():
            pathlib.Path("pid").write_text(str(os.getpid()))
            time.sleep(0.05)
        return 1

@hookimpl
def harness_tasks():
    return [Waiting]
"""


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (answer := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return answer


@pytest.mark.parametrize(("stop", "status"), [("ctrl-c", 130), ("kill", -9)])
def test_an_interrupted_run_loses_only_unfinished_cells_and_leaves_no_process(study, private_cache, stop, status):
    (study / "waiting.py").write_text(WAITING)
    (study / "hold").touch()
    arguments = command(
        "run", "study.yaml", "--jobs", 1, "--set", "tasks=[waiting]", "--plugin", "mine.py", "--plugin", "waiting.py"
    )
    process = subprocess.Popen(
        arguments,
        cwd=study,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell's background job ignores it
    )
    eventually((study / "pid").exists)
    os.killpg(process.pid, signal.SIGINT) if stop == "ctrl-c" else process.kill()
    # The pipe closes only once the worker, which shares it, has gone as well.
    assert "Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == status

    (study / "hold").unlink()
    subprocess.run(arguments, cwd=study, check=True, capture_output=True)
    results = harness.Results.load(study / "results" / "study")
    assert (results.cells_cached, results.cells_computed) == (10, 5)
    assert {one["status"] for one in csv_rows(study / "results" / "study")} == {"ok"}


def test_listing_and_a_cached_run_import_nothing_heavy(tmp_path):
    (tmp_path / "s.yaml").write_text("dataset: {name: synthetic, people: 3, seconds: 10}\ntasks: [activity]")
    harness.run(tmp_path / "s.yaml", out=tmp_path)
    for arguments in (["list"], ["run", "s.yaml"]):
        traced = [sys.executable, "-X", "importtime", *command(*arguments)[1:]]
        lines = subprocess.run(traced, cwd=tmp_path, check=True, capture_output=True, text=True).stderr.splitlines()
        imported = {line.split("|")[-1].strip() for line in lines}
        assert "numpy" in imported
        assert not imported & {"torch", "numba", "sklearn", "opacus", "diffprivlib", "matplotlib", "polars", "loky"}


def test_a_class_from_a_notebook_follows_the_files_that_it_uses(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)

    class Signed(Mean):
        name = "signed"

        def score(self, probes):
            from notebook_helper import SIGN

            return SIGN * super().score(probes)

    risks = []
    for sign in ("1", "-1.0"):
        (tmp_path / "notebook_helper.py").write_text(f"SIGN = {sign}")
        importlib.invalidate_caches()
        risks.append(row(run(Signed, attacks=["signed"]), "risk").value)
    assert risks == [1, 0]
