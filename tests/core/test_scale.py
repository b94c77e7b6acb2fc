"""Limits on cells, data that is larger than memory, and a cache that several runs share."""

import os
import subprocess
import time

import numpy as np
import psutil
import pytest

import harness
from harness import ContractError, InputError, replays, split
from harness.defend import Defender
from harness.kit import spool
from harness.load import load
from harness.plan import Selection, make_plan
from harness.registry import discover
from harness.scenario import Reader
from harness.spec import Chain
from harness.workers import LocalPool, Workers
from scale_plugins import InOne, InParts
from support import Mean, Planted, Shift, cli, command, csv_rows, noise, run, standing


def test_a_cell_whose_process_dies_once_is_tried_again(tmp_path):
    class Unlucky(Mean):
        name = "unlucky"

        def fit(self, gallery, people):
            if not (tmp_path / "died").exists():
                (tmp_path / "died").touch()
                os._exit(9)
            super().fit(gallery, people)

    results = run(Unlucky, attacks=["unlucky"])
    assert (results.failures, standing(results, "none").risk.value, (tmp_path / "died").exists()) == ([], 1, True)


def test_a_cell_past_the_memory_limit_fails_alone():
    class Greedy(Mean):
        name = "greedy"

        def score(self, probes):
            if probes[0].values.mean() > 20:
                self.hoard = np.ones(700_000_000, np.uint8)
                time.sleep(30)
            return super().score(probes)

    results = run(Greedy, attacks=["greedy"], defenses=["none", "shift"], memory=0.6)
    assert results.failures == ["greedy on shift: it grew past the memory limit of 0.6 GB"]
    assert (standing(results, "none").risk.value, standing(results, "shift").risk) == (1, None)


def test_spooled_traces_are_equal_and_read_only_and_leave_no_file(monkeypatch, private_cache):
    monkeypatch.setattr(spool, "IN_MEMORY", 2000)
    monkeypatch.setattr(spool, "_FILE", 5000)
    keep, traces = spool.Spool(), [noise(seconds, seconds) for seconds in (10, 20, 5, 100, 1, 30)]
    kept = list(map(keep, traces))
    del keep
    for before, after in zip(traces, kept, strict=True):
        assert np.array_equal(before.values, after.values)
        assert not after.values.flags.writeable
        assert not np.shares_memory(before.values, after.values)
    assert list((private_cache / "spools").iterdir()) == []


def test_reading_a_large_file_leaves_little_of_it_in_memory(tmp_path):
    with (tmp_path / "large").open("w+b") as file:
        file.truncate(1 << 30)
        before, values = psutil.Process().memory_info().rss, spool.mapped(file)
    assert not values[::1024].any()
    time.sleep(0.5)
    assert psutil.Process().memory_info().rss - before < 200e6


def test_data_on_disk_and_replays_that_are_made_again_give_the_same_scores(monkeypatch):
    study = {"dataset": {"name": "synthetic", "people": 5, "seconds": 20}, "protocol": {"replays": 3}}
    study |= {"attacks": [{"name": "features", "trees": 4}, "routine"], "defenses": ["rotate"]}
    reader = Reader.open(study, discover())
    with Workers(LocalPool(1, [])) as workers:
        loaded = load(reader.read(), reader, workers)
    cells = make_plan(reader.read(), Selection(), reader, loaded).cells

    def scores():
        monkeypatch.setattr(replays, "_latest", {})
        monkeypatch.setattr("harness.cell._releases", {})
        return [cell.compute(loaded.store).arrays["top_scores"] for cell in cells]

    usual, asked = scores(), []
    monkeypatch.setattr(spool, "IN_MEMORY", 0)
    monkeypatch.setattr(split, "IN_MEMORY", 0)
    monkeypatch.setattr(replays, "MOST_HELD", 0)
    monkeypatch.setattr(replays, "stub", lambda record, stub=replays.stub: asked.append(1) or stub(record))
    assert all(map(np.array_equal, usual, scores(), strict=True))
    assert len(asked) == 2 * 3 * 5


def test_loading_in_parts_gives_the_store_and_notes_of_loading_in_one(monkeypatch, tmp_path):
    whole = run(InOne, dataset="in-one")
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path))
    divided = run(InParts, dataset="in-parts", options={"jobs": 2})
    assert (divided.data.digest, divided.rows, divided.notes) == (whole.data.digest, whole.rows, whole.notes)
    assert divided.notes[0] == "Parts read: 12."
    with pytest.raises(InputError, match="recordings differ in rate"):
        run(InParts, dataset={"name": "in-parts", "odd_rate": 5})
    assert [folder.name for folder in (tmp_path / "stores").iterdir()] == [whole.data.digest]


STUDY = "dataset: {name: synthetic, people: 6, seconds: 10}\nattacks: [routine]\ndefenses: [none, rotate]"


def test_two_runs_share_a_cache_that_the_command_shows_and_clears(tmp_path, private_cache):
    (tmp_path / "s.yaml").write_text(STUDY)
    runs = [subprocess.Popen(command("run", "s.yaml", "--jobs", 1, "--out", out), cwd=tmp_path) for out in "ab"]
    assert [one.wait() for one in runs] == [0, 0]
    assert csv_rows(tmp_path / "a") == csv_rows(tmp_path / "b")
    assert {folder.stat().st_mode & 0o777 for folder in private_cache.iterdir()} == {0o700}

    size = sum(file.stat().st_size for file in private_cache.rglob("*") if file.is_file())
    assert cli("cache").stdout.startswith(f"{private_cache} holds {size / 1e6:.1f} MB.")
    for own in ("thesis.txt", "plots/mine.svg"):
        (private_cache / own).write_text("not the harness's")
    assert cli("cache", "--clear").returncode == 0
    assert sorted(file.name for file in private_cache.rglob("*") if file.is_file()) == ["mine.svg", "thesis.txt"]


def test_every_file_of_the_cache_may_be_damaged_in_place(tmp_path, private_cache):
    (tmp_path / "s.yaml").write_text(STUDY + "\ntasks: [distortion]")
    first = harness.run(tmp_path / "s.yaml", out=tmp_path / "a", jobs=1)
    for file in [*private_cache.glob("cells/*"), *private_cache.glob("plots/*"), *private_cache.glob("*/*/values.f32")]:
        content = file.read_bytes()
        file.write_bytes(content[:200] + b"\x7f" * (len(content) // 2) + content[200 + len(content) // 2 :])
    (private_cache / "cells").chmod(0o755)
    second = harness.run(tmp_path / "s.yaml", out=tmp_path / "b", jobs=1)
    assert (second.rows, second.cells_cached) == (first.rows, 0)
    images = [
        [word for word in (tmp_path / out / "report.html").read_text().split('"') if "base64" in word] for out in "ab"
    ]
    assert images[0] == images[1] != []
    assert (private_cache / "cells").stat().st_mode & 0o777 == 0o700


def test_a_search_of_the_release_gives_the_same_in_chunks(monkeypatch):
    study = {"dataset": "planted", "attacks": ["mean"], "defenses": [{"name": "gaussian", "scale": 9}]}
    reader = Reader.open(study | {"protocol": {"gallery": "released", "disclose": ["age"]}}, discover([Planted, Mean]))
    with Workers(LocalPool(1, [])) as workers:
        loaded = load(reader.read(), reader, workers)
    cell = make_plan(reader.read(), Selection(), reader, loaded).cells[0]
    whole = cell.compute(loaded.store).arrays
    monkeypatch.setattr("harness.attack_cell._SCORES_IN_A_CHUNK", 5 * 12)
    in_chunks = cell.compute(loaded.store).arrays
    assert "top_attributes_assignment" in whole
    assert all(np.allclose(whole[name], in_chunks[name], equal_nan=True) for name in whole)


def test_a_replay_that_comes_out_otherwise_the_second_time_fails():
    defender = Defender(Chain([]), {}, 0)
    defender.steps.append(Shift())
    remade = replays.Remade(replays.Replays(defender, {0: noise(5)}, 1, "replay"))
    defender.steps[0].by = 1
    with pytest.raises(ContractError, match="another output"):
        remade[0]


def test_workers_and_their_threads_keep_to_a_quota_of_cores(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # loky counts it as it does a container's
    assert [process.environment["OMP_NUM_THREADS"] for process in LocalPool(None, []).workers()] == ["1"]
