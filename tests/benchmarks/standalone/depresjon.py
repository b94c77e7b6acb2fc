"""The table of `depresjon`, by pandas, SciPy and scikit-learn: depresjon.py OUT.csv

It is spared the harness's checks of the data, its rehearsals, and its report.
"""

import os
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.spatial.distance import cdist
from scoring import REPLAYS, attack_rows, folds, task_row, write_table
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer, StandardScaler
from sklearn.svm import LinearSVC

MINUTES, BOUND, POOL = 1440, 720_000, 5
DEFENSES = [("none", 1), *(("aggregate", width) for width in (1, 5, 20, 60, 240, 1440))]
DEFENSES += [("pool", 1), ("laplace", 1), ("laplace", 10)]
SOLVERS = [{"dual": [False], "penalty": ["l2", "l1"], "tol": [0.01]}]
SOLVERS += [{"dual": [True], "loss": ["hinge", "squared_hinge"], "tol": [0.1]}]
SOLVERS += [{"multi_class": ["crammer_singer"], "tol": [0.1]}]
warnings.filterwarnings("ignore")


def read(file):
    """Whole, worn days by minutes, and their weekdays."""
    counts = pd.read_csv(file, usecols=["timestamp", "activity"], parse_dates=["timestamp"], index_col="timestamp")
    counts = counts.activity[~counts.index.duplicated()]
    grid = pd.date_range(counts.index[0].floor("D"), counts.index[-1].ceil("D"), freq="min", inclusive="left")
    days = counts.reindex(grid).to_numpy("f4").reshape(-1, MINUTES)
    usable = (np.isfinite(days).sum(axis=1) >= 1200) & (np.nanstd(days, axis=1) > 0)
    return np.nan_to_num(days[usable]), grid[::MINUTES].weekday.to_numpy()[usable]


def converted(days, defense):
    width = MINUTES if defense[0] == "laplace" else defense[1]
    return days.reshape(*days.shape[:-1], -1, width).mean(axis=-1)


def defend(days, defense, rng):
    """People by days by bins, and which record each person is in."""
    days, records = converted(days, defense), np.arange(len(days))
    if defense[0] == "laplace":
        days = np.minimum(days, BOUND / MINUTES) + rng.laplace(0, BOUND / MINUTES / defense[1], days.shape)
    if defense[0] == "pool":
        records = rng.permutation(len(days)) % (len(days) // POOL)
        days = np.array([days[records == record].mean(axis=0) for record in range(records.max() + 1)])
    return days, records


def soft(days):
    return np.arcsinh(days / 20)


def window_features(days, length, step):
    windows = sliding_window_view(soft(days), length, axis=-1)[..., ::step, :]
    columns = [windows.mean(axis=-1), windows.std(axis=-1), windows.min(axis=-1), windows.max(axis=-1)]
    z = (windows - columns[0][..., None]) / (columns[1][..., None] + 1e-6)
    columns += [(z**3).mean(axis=-1), (z**4).mean(axis=-1), np.abs(np.diff(z, prepend=0)).mean(axis=-1)]
    power = np.log(np.square(np.abs(fft.rfft(z))) + 1e-3)
    columns += [band.mean(axis=-1) for band in np.array_split(power, min(8, power.shape[-1]), axis=-1)]
    return np.stack(columns, axis=-1).reshape(len(days), -1, len(columns))


def day_features(days, calibration):
    own = soft(days)
    curve = own.reshape(*own.shape[:2], min(24, own.shape[2]), -1).mean(axis=3)
    columns = [curve, np.moveaxis(np.quantile(own, np.linspace(0, 1, 21), axis=2), 0, 2)]
    changes = np.abs(np.diff(own, prepend=0))
    columns += [np.stack([own.std(axis=2), (days == 0).mean(axis=2), changes.mean(axis=2)], axis=2)]
    if calibration:  # which small values occur at all
        cells = days.clip(0, 200).astype(int).reshape(-1, days.shape[2])
        columns.append(np.array([np.bincount(day, minlength=201) > 0 for day in cells]).reshape(*days.shape[:2], -1))
    return np.concatenate(columns, axis=2)


def pooled(model, rows, probes, method):
    votes = getattr(model, method)(rows.reshape(-1, rows.shape[-1]))
    return (
        (np.log(votes + 0.005) if method == "predict_proba" else votes).reshape(probes, rows.shape[1], -1).mean(axis=1)
    )


def attacks(gallery, people):
    """Each attack's name, and a function from probes to scores."""
    bins, days = gallery.shape[2], np.tile(np.arange(gallery.shape[1]), len(gallery))
    table, owners, by_day = gallery.reshape(-1, bins), people.repeat(gallery.shape[1]), PredefinedSplit(days)
    common = {"random_state": 0, "n_jobs": -1 if table.size > 1e6 else 1}  # the one large job would leave a core idle
    root = sorted({max(1, int(np.sqrt(bins) * times)) for times in (0.25, 0.5, 1, 2)})
    search = GridSearchCV(RandomForestClassifier(100, **common), {"max_features": root}, cv=by_day, refit=False)
    tried = search.fit(table, owners).best_params_ if len(root) > 1 else {}
    forest = RandomForestClassifier(500, **common, **tried).fit(table, owners)
    yield "linkage-rf", lambda probes: pooled(forest, probes, len(probes), "predict_proba")

    ranks = QuantileTransformer(n_quantiles=100).fit(table.reshape(-1, 1))

    def ranked(levels):
        return (ranks.transform(levels.reshape(-1, 1)).reshape(levels.shape) - 0.5) / np.sqrt(bins / 12)

    some = np.random.default_rng(0).permutation(len(table))[:1200]
    search = GridSearchCV(LinearSVC(C=165 / len(table)), SOLVERS, cv=PredefinedSplit(days[some]), refit=False)
    svm = LinearSVC(C=165 / len(table), **search.fit(ranked(table[some]), owners[some]).best_params_)
    svm.fit(ranked(table), owners)
    yield "linkage-svm", lambda probes: pooled(svm, ranked(probes), len(probes), "decision_function")

    for calibration in (True, False):
        model = make_pipeline(StandardScaler(), LinearDiscriminantAnalysis("lsqr", 0.3))
        model.fit(day_features(gallery, calibration).reshape(len(owners), -1), owners)
        yield (
            f"rhythm {calibration}",
            lambda probes, m=model, c=calibration: pooled(m, day_features(probes, c), len(probes), "decision_function"),
        )

    voters = []
    for length in {min(32, bins), max(1, min(32, bins) // 4)}:
        step = max(1, length // 8, table.size // (people.max() + 1) // 500)
        rows = window_features(gallery, length, step)
        flat, whose = rows.reshape(-1, rows.shape[2]), people.repeat(rows.shape[1])
        some = np.random.default_rng(0).permutation(len(flat))[:10_000]
        trees = ExtraTreesClassifier(50, min_samples_leaf=2, random_state=0).fit(flat[some], whose[some])
        voters += [(length, trees), (length, LinearDiscriminantAnalysis("lsqr", 0.05).fit(flat, whose))]
    yield (
        "features",
        lambda probes: sum(
            pooled(m, window_features(probes, n, max(1, n // 4)), len(probes), "predict_proba") for n, m in voters
        ),
    )

    curves = pd.DataFrame(day_features(gallery, False)[..., :24].mean(axis=1)).groupby(people).mean()
    yield "routine", lambda probes: -cdist(day_features(probes, False)[..., :24].mean(axis=1), curves)
    for name in ("demographics", "metadata"):  # nothing is disclosed, and all lengths are equal
        yield name, lambda probes: np.zeros((len(probes), people.max() + 1))


def attacked(known, released, gallery_of, defenses):
    """A gallery serves every defense for which it is the same."""
    gallery, people = converted(known, gallery_of), np.arange(len(known))
    if gallery_of[0] in ("pool", "laplace"):
        replays = [defend(known, gallery_of, np.random.default_rng(seed)) for seed in range(REPLAYS)]
        gallery, people = np.concatenate([days[records] for days, records in replays]), np.tile(people, REPLAYS)
    rows = []
    for name, score in attacks(gallery, people):
        for defense in defenses:
            probes, records = defend(released, defense, np.random.default_rng(99))
            rows += attack_rows(str(defense), f"{name}, fitted on {gallery_of}", score(probes), records)
    return rows


def utility(everyone, ill, defense):
    rng, rows, tallies = np.random.default_rng(3), [], {"daily-total": [], "active-minutes": [], "daily-curve": []}
    groups = np.array_split(rng.permutation(len(everyone)), len(everyone) // POOL)
    for person, clean in enumerate(everyone):
        together = next(group for group in groups if person in group) if defense[0] == "pool" else [person]
        clean = clean[: min(len(everyone[other]) for other in together)]
        shown = defend(np.array([everyone[other][: len(clean)] for other in together]), defense, rng)[0][0]
        shown = shown.repeat(MINUTES // shown.shape[1], axis=1)
        for task, (true, seen) in {
            "daily-total": (clean, shown),
            "active-minutes": (clean >= 760, shown >= 760),
        }.items():
            true, seen = true.sum(axis=1, dtype=float), seen.sum(axis=1, dtype=float)
            tallies[task].append([true.mean(), np.mean(true**2), np.mean((true - seen) ** 2)])
        tallies["daily-curve"].append([side.reshape(-1, 24, 60).mean(axis=(0, 2)) for side in (clean, shown)])
        parts = shown.reshape(-1, 4, 360).mean(axis=(0, 2))
        rows.append([shown.mean(), shown.std(), (shown <= 0).mean(), shown.mean(axis=1).std(), *parts])
    rows, right = np.array(rows), np.zeros(len(ill))
    for taught, tested in folds(len(ill)):
        model = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced"))
        right[tested] = model.fit(rows[taught], ill[taught]).predict(rows[tested]) == ill[tested]
    hits = np.column_stack([right * ill, ill, right * ~ill, ~ill])
    return [
        *(
            task_row(str(defense), task, tallies[task], lambda m: m[2] / (m[1] - m[0] ** 2))
            for task in list(tallies)[:2]
        ),
        task_row(
            str(defense), "daily-curve", tallies["daily-curve"], lambda m: np.mean((m[0] - m[1]) ** 2) / m[0].var()
        ),
        task_row(str(defense), "condition", hits, lambda m: (m[0] / m[1] + m[2] / m[3]) / 2),
    ]


if __name__ == "__main__":
    files = sorted(Path(os.environ["HARNESS_DATA"], "depresjon").rglob("con*_*.csv"))
    everyone, weekdays = zip(*map(read, files), strict=True)
    weeks = np.array(
        [days[[np.argmax(own == day) for day in range(5)]] for days, own in zip(everyone, weekdays, strict=True)]
    )
    sides, ill = (weeks[:, :3], weeks[:, 3:]), np.array(["condition" in file.name for file in files])
    # Averaging draws nothing, so its informed attacker is the naive one.
    served = {defense: [defense] for defense in DEFENSES[2:]} | {DEFENSES[0]: [*DEFENSES[:2], ("pool", 1)]}
    served["aggregate", 1440] += DEFENSES[-2:]
    jobs = [(attacked, *sides, gallery_of, own) for gallery_of, own in sorted(served.items(), reverse=True)]
    write_table([*jobs, *((utility, everyone, ill, defense) for defense in DEFENSES)])
