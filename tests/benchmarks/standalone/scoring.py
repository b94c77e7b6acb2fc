"""What the standalone scripts share: from tables of scores to the rows of a leaderboard, on every core."""

import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.optimize import linear_sum_assignment
from scipy.stats import binomtest
from sklearn.model_selection import KFold

REPLAYS, PERMUTATIONS, DRAWS = 20, 1999, 500


def folds(people):
    return KFold(5, shuffle=True, random_state=0).split(np.arange(people))


def macro_f1(confusion):
    present = confusion.sum(axis=1) > 0
    return np.mean(2 * np.diag(confusion)[present] / (confusion.sum(axis=0) + confusion.sum(axis=1))[present])


def task_row(defense, task, tallies, metric):
    """A metric of the mean over people, with a bootstrap interval."""
    tallies = np.asarray(tallies, float)
    weights = np.random.default_rng(0).dirichlet(np.ones(len(tallies)), DRAWS)
    low, high = np.quantile([metric(mean) for mean in np.tensordot(weights, tallies, 1)], [0.025, 0.975])
    return {"defense": defense, "plugin": task, "value": metric(tallies.mean(axis=0)), "low": low, "high": high}


def attack_rows(defense, attack, scores, probes_of=None):
    """Rank-1, rank-5 and assignment. Probe i is of person i, or of those for whom `probes_of` holds i."""
    people = scores.shape[1]
    probes_of = np.arange(people) if probes_of is None else probes_of
    scores = scores + 1e-9 * np.random.default_rng(0).random(scores.shape)  # ties fall at random
    order = np.argsort(-scores, axis=1)[:, :5]
    guesses = {"rank1": order[:, :1], "rank5": order}
    if len(scores) == people:
        guesses["rank1_assignment"] = linear_sum_assignment(scores, maximize=True)[1][:, None]
    shuffles = np.random.default_rng(0).permuted(np.tile(probes_of, (PERMUTATIONS, 1)), axis=1)
    rows, probes = [], np.arange(len(scores))
    for metric, own in guesses.items():
        hits = int((probes_of[own] == probes[:, None]).any(axis=1).sum())
        low, high = binomtest(hits, len(scores)).proportion_ci(method="wilson")
        luck = (shuffles[:, own[:, 0]] == probes).mean(axis=1) if metric != "rank5" else None
        figures = {"value": hits / len(scores), "low": low, "high": high, "luck": luck}
        rows.append({"defense": defense, "plugin": attack, "metric": metric} | figures)
    return rows


def write_table(jobs):
    """Runs (function, arguments...) jobs that return rows, and writes those with each defense's worst case."""
    table = pd.DataFrame([row for rows in Parallel(-1)(delayed(job[0])(*job[1:]) for job in jobs) for row in rows])
    summaries = [
        {"defense": defense, "metric": metric, "value": value}
        for defense, own in table.dropna(subset="luck").groupby("defense")
        for metric, value in (("risk", own.value.max()), ("risk_by_luck", np.max(list(own.luck), axis=0).mean()))
    ]
    pd.concat([table.drop(columns="luck"), pd.DataFrame(summaries)]).to_csv(sys.argv[1], index=False)
