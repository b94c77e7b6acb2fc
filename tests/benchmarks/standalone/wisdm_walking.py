"""The table of `wisdm-walking` without its network, by pandas, SciPy and scikit-learn: wisdm_walking.py OUT.csv

It is spared the harness's checks of the data, its rehearsal, its discriminants on clusters, and its report.
"""

import os
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.spatial.transform import Rotation
from scoring import REPLAYS, attack_rows, folds, macro_f1, task_row, write_table
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import confusion_matrix
from sklearn.preprocessing import StandardScaler

RATE, KNOWN, RELEASED, WINDOWS, TREE_WINDOWS = 20, 2200, 1200, 500, 10_000
ACTIVITIES = "ABCDEFGHIJKLMOPQRS"
DEFENSES = [("none", 0), *(("laplace", b) for b in (0.1, 0.5, 2, 8)), ("gaussian", 0.5)]
DEFENSES += [("downsample", 1), ("downsample", 5), ("quantize", 0.5), ("rotate", 0)]
warnings.filterwarnings("ignore")


def read(file):
    table = pd.read_csv(file, names=["person", "activity", "time", *"xyz"], comment=";").drop_duplicates()
    bouts = {}
    for activity, rows in table.sort_values("time").groupby("activity"):
        times = np.cumsum(np.diff(rows.time, prepend=rows.time.iloc[0]).clip(max=5e8)) / 1e9
        grid = np.arange(0, times[-1], 1 / RATE)
        bouts[activity] = np.column_stack([np.interp(grid, times, rows[axis]) for axis in "xyz"]).astype("f4") / 9.80665
    return bouts


def defend(bouts, defense, rng):
    name, size = defense
    turn = Rotation.random(rng=rng).as_matrix().astype("f4") if name == "rotate" else None
    change = {
        "none": lambda x: x,
        "laplace": lambda x: x + rng.laplace(0, size, x.shape).astype("f4"),
        "gaussian": lambda x: x + size * rng.standard_normal(x.shape, "f4"),
        "downsample": lambda x: x[: len(x) // RATE * RATE].reshape(-1, RATE // size, 3).mean(axis=1),
        "quantize": lambda x: np.round(x / size) * size,
        "rotate": lambda x: x @ turn,
    }[name]
    return [change(bout) for bout in bouts]


def restored(values, defense):
    return np.repeat(values, RATE // defense[1], axis=0) if defense[0] == "downsample" else values


def features(values, length, step, first=0):
    """Moments, autocorrelations and band powers of each axis, the magnitude, and the parts along and across gravity."""
    axes = sliding_window_view(values, length, axis=0)[first::step]
    down = axes.mean(axis=2, keepdims=True)
    along = (axes * down).sum(axis=1, keepdims=True) / (np.linalg.norm(down, axis=1, keepdims=True) + 1e-9)
    square = np.square(axes).sum(axis=1, keepdims=True)
    signals = np.concatenate([axes, np.sqrt(square), along, np.sqrt(np.maximum(square - along**2, 0))], axis=1)
    mean, spread = signals.mean(axis=2), signals.std(axis=2) + 1e-6
    z = (signals - mean[..., None]) / spread[..., None]
    power = np.square(np.abs(fft.rfft(z * np.hanning(length).astype("f4"))))[..., 1:] + 1e-6
    shares, zz = power / power.sum(axis=2, keepdims=True), z * z
    columns = [mean, spread, signals.min(axis=2), signals.max(axis=2), (zz * z).mean(axis=2), (zz * zz).mean(axis=2)]
    columns += [np.abs(np.diff(signals)).mean(axis=2), power.argmax(axis=2), shares @ np.arange(power.shape[2])]
    columns += [(shares * np.log(shares)).sum(axis=2), np.einsum("wct,wct->wc", z, np.roll(z, 1, axis=1)) / length]
    columns += [np.einsum("wct,wct->wc", z[..., lag:], z[..., :-lag]) / length for lag in (1, 2, 4, length // 4)]
    bands = np.add.reduceat(power, np.unique(np.geomspace(1, power.shape[2], 11).astype(int))[:-1] - 1, axis=2)
    return np.hstack([*columns, np.log(bands * spread[..., None] ** 2).reshape(len(z), -1)], dtype="f4")


def fitted(gallery, people, long):
    """Trees and a discriminant for each of two window lengths."""
    rng, models = np.random.default_rng(0), {}
    for length in (long, long // 4):
        step = max(length // 8, len(gallery) * len(gallery[0]) // (people[-1] + 1) // WINDOWS)
        tables = [features(one, length, step, rng.integers(min(step, len(one) - length + 1))) for one in gallery]
        owners, scaler = np.repeat(people, list(map(len, tables))), StandardScaler()
        table, some = scaler.fit_transform(np.concatenate(tables)), rng.permutation(len(owners))[:TREE_WINDOWS]
        trees = ExtraTreesClassifier(50, min_samples_leaf=2, random_state=0).fit(table[some], owners[some])
        models[length] = scaler, trees, LinearDiscriminantAnalysis("lsqr", 0.05).fit(table, owners)
    return models


def scores(models, probes):
    total = 0
    for length, (scaler, trees, linear) in models.items():
        table = scaler.transform(np.concatenate([features(one, length, length // 4) for one in probes]))
        votes = np.log(trees.predict_proba(table) + 0.01) + np.log(linear.predict_proba(table) + 0.001)
        total += votes.reshape(len(probes), -1, votes.shape[1]).mean(axis=1)
    return total


def released(walks, defense):
    rng = np.random.default_rng(1)
    return [defend([walk[-RELEASED:]], defense, rng)[0] for walk in walks]


def naive(walks):
    """One fit serves every defense. All lengths are equal, so an attack on them guesses."""
    models, rows = fitted([walk[:KNOWN] for walk in walks], np.arange(len(walks)), 128), []
    for defense in DEFENSES:
        probes = [restored(probe, defense) for probe in released(walks, defense)]
        rows += attack_rows(str(defense), "features (naive)", scores(models, probes))
        rows += attack_rows(str(defense), "metadata", np.zeros((len(walks), len(walks))))
    return rows


def informed(walks, defense):
    rng, replays = np.random.default_rng(2), 1 if defense[0] in ("downsample", "quantize") else REPLAYS
    gallery = [defend([walk[:KNOWN]], defense, rng)[0] for walk in walks for _ in range(replays)]
    models = fitted(gallery, np.arange(len(walks)).repeat(replays), 32 if defense[0] == "downsample" else 128)
    return attack_rows(str(defense), "features (informed)", scores(models, released(walks, defense)))


def minutes(values):
    enmo = np.maximum(np.linalg.norm(values, axis=1) - 1, 0)
    return enmo[: len(enmo) // (60 * RATE) * 60 * RATE].reshape(-1, 60 * RATE).mean(axis=1)


def utility(people, defense):
    rng, length = np.random.default_rng(3), 32 if defense[0] == "downsample" else 128
    tables, labels, enmo, errors = [], [], [], []
    for own in people:
        shown = defend(own.values(), defense, rng)
        rows = [features(bout, length, length // 2) for bout in shown]
        tables.append(np.concatenate(rows))
        labels.append(np.repeat([ACTIVITIES.index(name) for name in own], list(map(len, rows))))
        shown = [restored(bout, defense) for bout in shown]
        clean = [bout[: len(other)] for bout, other in zip(own.values(), shown, strict=True)]
        true, seen = (np.concatenate(list(map(minutes, side))) for side in (clean, shown))
        enmo.append([true.mean(), np.mean(true**2), np.mean((true - seen) ** 2)])
        errors.append([np.square(np.vstack(clean) - np.vstack(shown)).mean(), np.vstack(clean).var(axis=0).mean()])
    confusions = np.zeros((len(people), len(ACTIVITIES), len(ACTIVITIES)))
    for taught, tested in folds(len(people)):
        table, label = (np.concatenate([side[p] for p in taught]) for side in (tables, labels))
        some = rng.permutation(len(label))[:6000]
        trees = ExtraTreesClassifier(40, min_samples_leaf=2, random_state=0).fit(table[some], label[some])
        for p in tested:
            guesses = trees.predict(tables[p])
            confusions[p] = confusion_matrix(labels[p], guesses, labels=range(len(ACTIVITIES)), normalize="all")
    return [
        task_row(str(defense), "activity", confusions, macro_f1),
        task_row(str(defense), "intensity", enmo, lambda m: 1 - m[2] / (m[1] - m[0] ** 2)),
        task_row(str(defense), "distortion", errors, lambda m: m[0] / m[1]),
    ]


if __name__ == "__main__":
    files = sorted(Path(os.environ["HARNESS_DATA"], "wisdm").rglob("data_*_accel_watch.txt"))
    files = [file for file in files if file.name.split("_")[1] not in ("1629", "1637", "1638", "1639", "1640")]
    people = Parallel(-1)(map(delayed(read), files))
    walks = [own["A"] for own in people]
    jobs = [(naive, walks), *((informed, walks, defense) for defense in DEFENSES[1:])]
    write_table([*jobs, *((utility, people, defense) for defense in DEFENSES)])
