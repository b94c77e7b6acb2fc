import csv
import os
import resource
import stat
import subprocess

import numpy as np
import polars as pl
import pytest
from scipy import stats

import harness
from harness import Defense, Guarantee, InputError, kit
from harness.kit.noise import SecureGenerator
from steward.cohort import Cohort
from support import ROOT, Mean, command, standing

SECRET = "secret-"


ATTACKS = [{"name": "features", "trees": 0, "windows": 20}, "metadata", "routine"]
NOISE = {"name": "laplace", "epsilon": 0.1, "bounds": [-4, 4]}
STUDY = {"dataset": "cohort", "attacks": ATTACKS, "defenses": ["none", NOISE], "limits": {"risk": 0.4}}


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    """One for all of these tests, which measure the same study."""
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path_factory.getbasetemp() / "releases"))


def release(folder, *plugins, options=None, **changes):
    return harness.release(STUDY | changes, folder, plugins=[Cohort, *plugins], jobs=1, **options or {})


def table(folder, name="data"):
    return pl.read_csv(folder / f"{name}.csv", schema_overrides={"pseudonym": pl.String})


def test_two_releases_share_no_noise_and_no_pseudonyms_and_hold_only_what_was_attacked(tmp_path):
    release(tmp_path / "a"), release(tmp_path / "b", options={"format": "parquet"})
    first, second = table(tmp_path / "a"), pl.read_parquet(tmp_path / "b" / "data.parquet")
    assert not set(first["pseudonym"]) & set(second["pseudonym"])
    assert len(set(first["x"].cast(pl.Float32)) & set(second["x"])) < 5  # as many as meet by chance
    assert first.columns == ["pseudonym", "session", "recording", "seconds", "x", "'=y", "seconds_"]
    assert first.height == 30 * 2 * 40  # one of each person's two sessions
    assert {file.name for file in (tmp_path / "a").iterdir()} == {"data.csv", "DATASHEET.md"}
    assert stats.kstest(first["x"], stats.laplace(scale=8 * 3 / 0.1).cdf).pvalue > 1e-6
    sheet = (tmp_path / "a" / "DATASHEET.md").read_text()
    assert "ε = 0.100 per sample" in sheet
    assert SECRET not in sheet + (tmp_path / "a" / "data.csv").read_text()


def test_attacking_a_real_release_with_its_key_gives_a_risk_inside_the_reported_interval(tmp_path):
    noise, key = {"name": "gaussian", "scale": 6}, tmp_path / "key.csv"
    done = release(tmp_path / "out", defenses=[noise], limits={"risk": 0.9}, options={"key": key})
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    people = dict(list(csv.reader(key.read_text().splitlines()))[1:])
    assert list(people.values()) != sorted(people.values(), key=lambda name: int(name.removeprefix(SECRET)))
    known = {}
    for one in (one for one in Cohort().load() if one.session == "v0"):
        known.setdefault(one.person, []).append(one.trace.values.mean(axis=0))
    centres = np.array([np.mean(own, axis=0) for own in known.values()])
    means = table(tmp_path / "out").group_by("pseudonym").agg(pl.col("x", "'=y", "seconds_").mean())
    named = [list(known)[np.linalg.norm(centres - row, axis=1).argmin()] == people[who] for who, *row in means.rows()]
    # The noise is new in every run, so the interval gets the margin of two people.
    assert done.standing.risk.low - 2 / 30 <= np.mean(named) <= done.standing.risk.high + 2 / 30


def test_more_than_was_tested_takes_an_option_and_is_listed(tmp_path):
    release(tmp_path / "out", options={"include": ["site", "label"], "all_data": True})
    assert (table(tmp_path / "out").height, set(table(tmp_path / "out")["label"])) == (30 * 4 * 40, {"calm", "busy"})
    assert set(table(tmp_path / "out", "attributes")["site"]) == {"'=1+1"}
    untested = (tmp_path / "out" / "DATASHEET.md").read_text().partition("without being tested")[2].partition("##")[0]
    assert all(word in untested for word in ("site", "label", "All of each"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"limits": {}}, "Add `limits"),
        ({"limits": {"risk": 0.05}}, "above your limit of 5.0%"),
        ({"tasks": ["distortion"]}, "safe enough but keeps 0%"),
        ({"attacks": ATTACKS[:2]}, "left out: routine"),
        ({"protocol": {"probe": "recording"}}, "Use `probe: person`"),
        ({"protocol": {"known_limit": 4}}, "less than there is to know"),
        (
            {"protocol": {"disclose": ["family"]}, "limits": {"risk": 1}, "defenses": ["none"]},
            "text that few people share",
        ),
        ({"protocol": {"replays": 2}}, "partial"),
        ({"protocol": {"subsample": {"people": 8}}, "defenses": ["none"]}, "subsample"),
        ({"dataset": {"name": "cohort", "offset": 0}, "defenses": ["none"]}, "inconclusive"),
        ({"options": {"defense": "none"}}, "The lowest, under none"),
        ({"options": {"defense": "rotate"}}, "was not measured"),
        ({"options": {"include": ["sight"]}}, "Did you mean 'site'"),
    ],
)
def test_a_refusal_says_what_would_help_and_leaves_nothing(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        release(tmp_path / "out", **changes)
    assert list(tmp_path.iterdir()) == []


def test_a_failed_cell_and_an_epsilon_from_floating_point_noise_are_refused(tmp_path):
    class Unsafe(Defense):
        name = "unsafe"

        def apply(self, traces, rng):
            return [trace.replace(values=rng.laplace(trace.values, 500)) for trace in traces]

        def guarantee(self, traces):
            return Guarantee(1, "sample", 80)

    class Broken(Defense):
        name = "broken"

    with pytest.raises(InputError, match="noise that can leak"):
        release(tmp_path / "out", Unsafe, defenses=[{"chain": ["unsafe", NOISE | {"epsilon": 100}]}])
    with pytest.raises(InputError, match="a cell failed"):
        release(tmp_path / "out", Broken, defenses=[NOISE, "broken"])


def test_nothing_is_overwritten_and_the_key_stays_outside(tmp_path):
    (tmp_path / "mine.csv").write_text("mine")
    for out, key, message in (
        (tmp_path, None, "exists already"),
        (tmp_path / "out", tmp_path / "mine.csv", "exists already"),
        (tmp_path / "out", tmp_path / "out" / "key.csv", "outside"),
        (tmp_path / "mine.csv" / "out", None, "cannot write"),
    ):
        with pytest.raises(InputError, match=message):
            release(out, options={"key": key})
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_a_full_disk_gives_one_message_and_leaves_no_partial_folder(tmp_path):
    (work := tmp_path / "work").mkdir()
    (work / "s.yaml").write_text(str(STUDY))
    arguments = command(
        "release", work / "s.yaml", "--plugin", ROOT / "tests" / "steward" / "cohort.py", "--jobs", 1, "--out"
    )
    environment = os.environ | {"PYTHONPATH": str(ROOT / "tests")}
    subprocess.run([*arguments, work / "first"], check=True, env=environment)
    done = subprocess.run(
        [*arguments, tmp_path / "out", "--key", tmp_path / "key"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
        capture_output=True,
        text=True,
        check=False,
        env=environment,
    )
    assert (done.returncode, done.stderr.count("\n"), list(tmp_path.iterdir())) == (2, 1, [work])


def test_the_safe_sampler_has_the_measured_distribution_on_every_axis():
    scales, values = np.array([0.5, 20]), np.full((4000, 2), 3, np.float32)
    safe, seeded = (kit.with_laplace(values, scales, rng) for rng in (SecureGenerator(), np.random.default_rng(0)))
    assert all(stats.ks_2samp(safe[:, axis], seeded[:, axis]).pvalue > 1e-6 for axis in (0, 1))
    assert stats.ks_2samp(safe[:, 0], 3 + 2 * (seeded[:, 0] - 3)).pvalue < 1e-6


def test_the_first_page_has_each_attacker_and_the_exposed_are_listed_apart(tmp_path):
    scenario = STUDY | {"analyses": {"attackers": True, "probe_lengths": [2]}, "attacks": [*ATTACKS[1:], "mean"]}
    results = harness.run(scenario, plugins=[Cohort, Mean], jobs=1, out=tmp_path / "out", exposed=tmp_path / "who.csv")
    clean, defended = results.summary.attackers.values()
    assert results.summary.recommended == standing(results, "laplace").label
    assert [mark.value is not None and mark.value > 0.8 for mark in clean] == [False, True, True, True]
    assert defended[2].value < 0.2
    page = (tmp_path / "out" / "report.html").read_text()
    assert page.index(" of 30 people</b>") < page.index("no proof of anonymity") < page.index("<h2>Leaderboard")
    assert (SECRET in page, (tmp_path / "who.csv").read_text().count(SECRET)) == (False, 30)
    assert stat.S_IMODE((tmp_path / "who.csv").stat().st_mode) == 0o600


def test_a_cohorts_map_is_released_at_the_smallest_useful_epsilon(tmp_path):
    room = {"room": [[0, 8], [0, 2.5], [0, 6]], "resolution": 4}
    changes = {
        "dataset": {"name": "vr-household", "people": 20, "rate": 5},
        "attacks": [
            *ATTACKS,
            "vr-path",
            {"name": "vr-features", "trees": 5, "windows": 20},
            {"name": "vr-lstm", "steps": 1, "votes": 1},
            "map-matcher",
            "heat-map-cnn",
        ],
        "defenses": [{"name": "cohort-heat-map", "epsilon": [0.01, 5, 8], **room}],
        "tasks": [{"name": "average-map", **room}],
    }
    done = release(tmp_path / "out", options={"defense": "cohort-heat-map"}, **changes)
    assert (done.records, done.guarantee.epsilon_person) == (1, 5)
    assert table(tmp_path / "out").select("0", "1", "2", "3").to_numpy().sum() == pytest.approx(1)
    assert "AUC of" in (tmp_path / "out" / "DATASHEET.md").read_text()
