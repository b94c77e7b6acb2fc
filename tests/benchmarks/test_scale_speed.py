"""Time and memory at the papers' sizes, on simulated data. Needs 16 GB of disk. Run with --benchmark-only."""

import json
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

import harness
from harness.cache import clear_cache
from support import command


def measured(scenario, folder):
    """The results, the seconds, and the most memory that the command and all of its workers had together."""
    (folder / "s.yaml").write_text(json.dumps(scenario))
    began, peak = time.perf_counter(), 0
    process = psutil.Popen(
        command("run", "s.yaml", "--out", "out", "--plugin", Path(__file__).with_name("long_wear.py")),
        cwd=folder,
        stdout=subprocess.DEVNULL,
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(one.memory_info().rss for one in (process, *process.children(recursive=True))))
        time.sleep(0.05)
    seconds = time.perf_counter() - began
    clear_cache()
    assert process.returncode == 0
    return harness.Results.load(folder / "out"), seconds, peak / 1e9


def wrists(samples):
    return {"dataset": {"name": "long-wear", "sessions": samples // 50_000_000}, "attacks": ["features"]}


def test_ten_times_the_samples_cost_at_most_twelve_times_the_time_and_twice_the_memory(benchmark, tmp_path):
    measured({"dataset": "synthetic", "attacks": ["features"]}, tmp_path)  # numba compiles once for each install
    _, small_seconds, small_peak = measured(wrists(10**8), tmp_path)
    results, seconds, peak = benchmark.pedantic(measured, (wrists(10**9), tmp_path), rounds=1)
    risk = results.boards[0].standings[0].risk.value
    benchmark.extra_info.update(
        gigabytes=peak, risk=risk, seconds_at_a_tenth=small_seconds, gigabytes_at_a_tenth=small_peak
    )
    assert results.data.hours * 3600 * results.data.rate >= 10**9
    assert risk > 0.9
    assert seconds <= 12 * small_seconds
    assert peak <= min(8, 2 * small_peak)


def test_80_746_patients_are_identified_in_under_8_gb(benchmark, tmp_path):
    scenario = {"dataset": {"name": "simulated-ecg", "people": 80_746}, "attacks": ["ecg-template"]}
    scenario["protocol"] = {"split": "temporal", "released_seconds": 2}
    results, _, peak = benchmark.pedantic(measured, (scenario, tmp_path), rounds=1)
    [standing] = results.boards[0].standings
    benchmark.extra_info.update(gigabytes=peak, risk=standing.risk.value)
    assert (standing.people, standing.risk.value > 0.9) == (80_746, True)
    assert peak < 8
