"""Small cohorts and plugins that the core's tests share. Worker processes import this module too."""

import csv
import os
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

import harness
from harness import Attack, Dataset, Defense, Recording, Task, Trace
from harness.scores import ScoreKeeper
from harness.store import Store, write_store

ROOT = Path(__file__).parents[1]


class Planted(Dataset):
    """White noise around a mean of each person's own; at `offset` 0 nobody differs."""

    name = "planted"

    people: int = 12
    sessions: int = 2
    offset: float = 1.0
    cohort: int = 0

    def files(self):
        return []

    def load(self):
        rng = np.random.default_rng(self.cohort)
        for person in range(self.people):
            centre = self.offset * rng.normal(size=3)
            for session in range(self.sessions):
                for number, label in enumerate(("calm", "busy")):
                    trace = Trace(rng.normal(centre, 1 + number, (300, 3)), 10)
                    start = datetime(2024, 3, 4, 9) + timedelta(days=7 * session, minutes=person + 5 * number)
                    yield Recording(f"secret-{person}", trace, f"v{session}", label, start, {"age": 20 + person})


class Mean(Attack):
    name = "mean"

    def fit(self, gallery, people):
        means = np.array([trace.values.mean(axis=0) for trace in gallery])
        self.centres = np.array([means[people == p].mean(axis=0) for p in np.unique(people)])

    def score(self, probes):
        return -np.linalg.norm(np.array([t.values.mean(axis=0) for t in probes])[:, None] - self.centres, axis=2)


class Blind(Attack):
    """Gives everyone the same score."""

    name = "blind"

    def fit(self, gallery, people):
        self.people = people.max() + 1

    def score(self, probes):
        return np.zeros((len(probes), self.people))


class Shift(Defense):
    """Adds the same to everyone, which fools only a naive attacker."""

    name = "shift"

    by: float = 50.0

    def apply(self, traces, rng):
        return [trace.replace(values=trace.values + self.by) for trace in traces]


class Coverage(Task):
    name = "coverage"
    metric = "share"

    def tally(self, example):
        return example.released is not None


def run(*plugins, options=None, **scenario):
    scenario = {"dataset": "planted", "attacks": ["mean"]} | scenario
    return harness.run(scenario, plugins=[Planted, Mean, Blind, Shift, *plugins], **{"jobs": 1} | (options or {}))


def row(results, metric, **columns):
    [found] = [r for r in results.rows if r.metric == metric and all(getattr(r, k) == v for k, v in columns.items())]
    return found


def standing(results, defense):
    [found] = [one for one in results.boards[0].standings if one.defense == defense]
    return found


def keep_scores(chunks, probe_people, column_people):
    keeper = ScoreKeeper(probe_people, column_people)
    for chunk in chunks:
        keeper.add(chunk)
    return keeper.scores()


def store_of(recordings):
    return Store(write_store(recordings, "test")[0])


def noise(seconds, seed=0, rate=10, **fields):
    return Trace(np.random.default_rng(seed).normal(size=(round(seconds * rate), 3)), rate, **fields)


def command(*arguments):
    return [sys.executable, "-m", "harness", *map(str, arguments)]


def cli(*arguments, cwd=None, **environment):
    environment = os.environ | {"COLUMNS": "200"} | environment
    return subprocess.run(command(*arguments), cwd=cwd, env=environment, capture_output=True, text=True, check=False)


def csv_rows(folder):
    with (folder / "results.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write_table(path, people=6, change=0.0):
    """Two visits a person, each with a mean of their own. `change` is added to the very last value."""
    rng = np.random.default_rng(0)
    rows = [
        [f"secret-{person}", visit, sample / 10, *rng.normal(3 * person, 1, 3).round(4)]
        for person in range(people)
        for visit in (1, 2)
        for sample in range(100)
    ]
    if rows:
        rows[-1][-1] += change
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([["who", "visit", "t", "x", "y", "z"], *rows])


TABLE = "dataset: {name: table, path: study.csv, subject: who, session: visit, time: t, signals: [x, y, z]}\n"
NEAREST_MEAN = ROOT / "docs" / "example-plugin" / "nearest_mean.py"
