"""Runs on a real Dask scheduler, whose workers are processes of their own on loopback."""

import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest
from distributed import Client, LocalCluster

import harness
from harness import InputError, cluster
from harness.loading import Loading, Step
from harness.process import Bounds
from harness.source import Sources
from harness.spec import Spec
from harness_basics.datasets.synthetic import Synthetic
from support import cli

HELD = """
import os, pathlib, time
from harness import Task, hookimpl

HERE = pathlib.Path(__file__).parent

class Held(Task):
    name = "held"

    def tally(self, example):
        try:
            (HERE / "hold").rename(HERE / f"held-by-{os.getppid()}")
        except FileNotFoundError:
            return float(example.released.values.std() < 0.5)
        time.sleep(600)

@hookimpl
def harness_tasks():
    return [Held]
"""
STUDY = {
    "dataset": {"name": "synthetic", "people": 8, "seconds": 10},
    "attacks": ["metadata", "routine"],
    "defenses": ["none", {"name": "laplace", "scale": [0.1, 2]}],
    "tasks": ["distortion", "held"],
}


@contextmanager
def scheduler(*environments):
    """Its address, with a worker process for each set of environment variables."""
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None, silence_logs=50) as running:
        start = [sys.executable, "-m", "distributed.cli.dask_worker", running.scheduler_address, "--no-dashboard"]
        start += ["--nthreads", "1", "--host", "127.0.0.1"]
        workers = [
            subprocess.Popen([*start, *["--no-nanny"] * (number == 0)], env=os.environ | own, start_new_session=True)
            for number, own in enumerate(environments)
        ]
        try:
            with Client(running, set_as_default=False) as client:
                workers and client.wait_for_workers(len(workers), timeout=60)
            yield running.scheduler_address
        finally:
            for worker in workers:
                worker.poll() is None and os.killpg(worker.pid, signal.SIGKILL)
                worker.wait()


def test_a_worker_that_is_killed_in_a_cell_changes_no_figure(tmp_path, monkeypatch):
    (plugin := tmp_path / "held.py").write_text(HELD)
    local = harness.run(STUDY, plugins=[plugin], jobs=1)
    (tmp_path / "hold").touch()
    with scheduler({}, {}) as address, ThreadPoolExecutor(1) as thread:
        monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / "cold"))  # the workers learn of it from the run
        running, deadline = thread.submit(harness.run, STUDY, plugins=[plugin], cluster=address), time.monotonic() + 90
        while not (held := list(tmp_path.glob("held-by-*"))):
            assert time.monotonic() < deadline
            assert not running.done(), running.result()
            time.sleep(0.05)
        os.kill(int(held[0].name.removeprefix("held-by-")), signal.SIGKILL)
        remote = running.result(90)
    assert (remote.failures, remote.cells_computed) == ([], local.cells_computed)
    assert (remote.to_csv(), remote.boards, remote.data) == (local.to_csv(), local.boards, local.data)


def test_a_worker_with_another_version_of_a_plugin_is_refused(tmp_path):
    (about := tmp_path / "extra-2.0.dist-info").mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: extra\nVersion: 2.0\n")
    (about / "entry_points.txt").write_text("[harness]\nextra = extra\n")
    paths = os.pathsep.join([str(tmp_path), *sys.path])
    with (
        scheduler({"PYTHONPATH": paths}) as address,
        pytest.raises(InputError, match=r"extra is 2\.0 there and missing"),
    ):
        harness.run(STUDY | {"tasks": []}, cluster=address)


def test_the_command_starts_a_local_cluster_and_leaves_no_noise(tmp_path):
    (tmp_path / "s.yaml").write_text("dataset: {name: synthetic, people: 4, seconds: 5}\nattacks: [metadata]")
    done = cli("run", "s.yaml", "--cluster", "local", cwd=tmp_path)
    assert (done.returncode, done.stderr.split()[0]) == (0, "Wrote")
    assert harness.Results.load(tmp_path / "results" / "s").cells_computed == 1


def test_an_address_without_a_scheduler_is_one_message(monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.3)
    with scheduler() as address:
        pass
    for wrong in (address, "nonsense://", ""):
        with pytest.raises(InputError, match="no Dask scheduler answers"):
            harness.run(STUDY | {"tasks": []}, cluster=wrong)


def test_a_local_cluster_listens_on_loopback_alone():
    pool = cluster.ClusterPool("local", 1, [])
    try:
        assert len(pool.workers()) == 1
        listening = {one.laddr.ip for one in psutil.Process().net_connections() if one.status == "LISTEN"}
    finally:
        pool.close()
    assert listening == {"127.0.0.1"}


def test_a_worker_ends_the_processes_of_a_run_that_has_gone_silent(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_BEAT_SECONDS", 0.05)
    monkeypatch.setattr(cluster, "_SILENT_SECONDS", 4)
    waiting = Step(Loading(Spec(Synthetic, {}, Sources().of_class(Synthetic))), "divide")
    (mark := tmp_path / "mark").touch()
    assert pickle.loads(cluster._do((mark, 0), ([], 1), pickle.dumps(waiting), Bounds())) == list(range(12))
    pid, deadline = cluster._processes[mark, 0].process.pid, time.monotonic() + 30
    while psutil.pid_exists(pid):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert (mark, 0) not in cluster._processes
