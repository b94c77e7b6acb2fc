"""A CSV into the store, beside `pandas.read_csv` alone. Run with --benchmark-only; HARNESS_TABLE_MB sets the size."""

import json
import os
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

MEGABYTES = int(os.environ.get("HARNESS_TABLE_MB", "1000"))
RATE, VISIT, BOUT = 50, 180_000, 30_000  # Hz; rows in an hour, and in ten minutes
LABELS = np.array(["walking", "sitting", "typing", "stairs", "standing", "jogging"])

# Both clocks start before the imports. The peak is Linux's VmHWM, since `ru_maxrss` inherits the parent's.
MEASURED = """
import json, re, sys, time
start = time.perf_counter()
{work}
seconds, cpu = time.perf_counter() - start, time.process_time()
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
print(json.dumps(dict(seconds=seconds, cpu=cpu, peak=peak, rows=len(x), total=float(x.sum(dtype="float64")))))
"""
OURS = """
from pathlib import Path
from harness.store import Store, write_store
from harness_basics.datasets.table import Table
columns = dict(subject="person", session="visit", time="time", signals=["x", "y", "z"], label="activity")
x = Store(write_store(Table(path=Path(sys.argv[1]), **columns).load(), "table")[0]).values[:, 0]
"""
PANDAS = """
import pandas
x = pandas.read_csv(sys.argv[1])["x"].to_numpy()
"""


def write_study(path, megabytes):
    """Two labelled hours of wrist acceleration a person, at Unix times. Returns the number of rows."""
    rng, rows, visit = np.random.default_rng(0), np.arange(VISIT), 0
    with path.open("wb") as file:
        while file.tell() < megabytes * 1e6 or visit < 3:
            x, y, z = rng.normal([0.3, -0.5, 0.8], 0.2, (VISIT, 3)).round(4).T
            ids = {"person": f"p{visit // 2:03}", "visit": visit % 2 + 1}
            times = (1.7e9 + 86_400 * visit + rows / RATE).round(2)
            frame = pl.DataFrame(ids | {"time": times, "x": x, "y": y, "z": z, "activity": LABELS[rows // BOUT]})
            frame.write_csv(file, include_header=not visit)
            visit += 1
    return visit * VISIT


def measure(work, path):
    command = [sys.executable, "-c", MEASURED.format(work=work), path]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak of memory from /proc")
def test_a_table_loads_twice_as_fast_as_pandas_reads_it_in_half_the_memory(benchmark, capsys, tmp_path):
    path, ours, theirs = tmp_path / "study.csv", [], []
    write_study(path, 0)
    measure(OURS, path)  # numba compiles once for each install
    rows = write_study(path, MEGABYTES)
    # The peer runs before each of our rounds, so a change in the machine's load falls on both.
    benchmark.group = f"load {MEGABYTES:,} MB of CSV"
    benchmark.pedantic(
        lambda: ours.append(measure(OURS, path)), setup=lambda: theirs.append(measure(PANDAS, path)), rounds=3
    )
    path.unlink()
    assert ours[0]["rows"] == theirs[0]["rows"] == rows
    assert ours[0]["total"] == pytest.approx(theirs[0]["total"], rel=1e-6)

    own, peer = ({key: min(run[key] for run in runs) for key in ("seconds", "cpu", "peak")} for runs in (ours, theirs))
    ratio, share = peer["seconds"] / own["seconds"], own["peak"] / peer["peak"]
    benchmark.extra_info.update(peer="pandas", peer_seconds=peer["seconds"], ratio=ratio, memory_share=share)
    with capsys.disabled():
        for name, best in {"table": own, "pandas": peer}.items():
            print(f"\n{name}: {best['seconds']:.2f} s, {best['cpu']:.2f} s of CPU, {best['peak']:,.0f} MiB", end="")
        print(f"\n{rows:,} rows: {ratio:.2f} times as fast, in {share:.0%} of the memory")
    if MEGABYTES >= 1000:  # on a small file, imports outweigh the reading
        assert ratio >= 2
        assert share < 0.5
