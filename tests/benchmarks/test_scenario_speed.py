"""Whole scenarios from a cold cache, beside standalone scripts for the same tables. Run with --benchmark-only."""

import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import harness
from support import cli

# Each scenario's data, and its attacks without the networks.
SCENARIOS = {
    "wisdm-walking": ("wisdm", ["features", "metadata"]),
    "depresjon": ("depresjon", []),
    "chapman": ("ecg-arrhythmia", ["ecg-attributes", "ecg-matched", "ecg-template", "metadata"]),
}
SMALL = {  # through which the kernels compile, as they do once for each install
    "wisdm-walking": ["--set", "protocol.subsample={people: 4}", "--defense", "none"],
    "depresjon": ["--set", "protocol.subsample={people: 26}", "--defense", "pool"],
    "chapman": ["--set", "protocol.subsample={people: 12}", "--defense", "none"],
}


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_scenario_runs_twice_as_fast_as_a_script_that_is_no_more_accurate(benchmark, real_data, tmp_path, name):
    data, attacks = SCENARIOS[name]
    real_data(data)
    run = ["run", name, *(word for attack in attacks for word in ("--attack", attack)), "--out", tmp_path]
    assert cli(*run, *SMALL[name], HARNESS_CACHE=str(tmp_path / "small")).returncode == 0

    script, began = Path(__file__).with_name("standalone") / f"{name.replace('-', '_')}.py", time.perf_counter()
    subprocess.run([sys.executable, script, tmp_path / "theirs.csv"], check=True)
    peer = time.perf_counter() - began
    benchmark.group = f"{name}, cold"
    assert benchmark.pedantic(cli, run, rounds=1).returncode == 0
    began = time.perf_counter()
    cli(*run)
    cached, ratio = time.perf_counter() - began, peer / benchmark.stats["min"]

    ours = [standing.risk.value for standing in harness.Results.load(tmp_path).boards[0].standings]
    theirs = pd.read_csv(tmp_path / "theirs.csv").query("metric == 'risk'").value
    risks = {"mean_risk": sum(ours) / len(ours), "peer_mean_risk": theirs.mean()}
    benchmark.extra_info.update(peer="a standalone script", peer_seconds=peer, ratio=ratio, cached=cached, **risks)
    assert len(theirs) == len(ours)
    assert risks["peer_mean_risk"] <= risks["mean_risk"] + 0.01
    assert ratio >= 2
