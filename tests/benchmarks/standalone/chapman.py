"""The table of `chapman` without its network, by SciPy and scikit-learn: chapman.py OUT.csv

It cleans with one band-pass filter. It is spared the paper's LOWESS and non-local means, the harness's checks of the
data, its simulated visits, its subgroups, and its report.
"""

import os
import re
import warnings
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import linalg, ndimage, signal
from scoring import REPLAYS, attack_rows, folds, macro_f1, task_row, write_table
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

RATE, KNOWN, RELEASED, CLEANED_REPLAYS = 500, 3900, 1000, 5
DEFENSES = [("none", 0), ("low-pass", 10), ("lead II", 0), ("normalize", 70), ("lead II", 0.1), ("lead II", 0.5)]
RHYTHMS = [{"164889003", "164890007"}, {"427084000", "426761007", "713422000", "233896004", "233897008"}]
RHYTHMS += [{"426177001"}, {"426783006", "427393009"}]
BAND = signal.butter(2, [0.7, 45], "bandpass", output="sos", fs=RATE)
OFFSETS = np.r_[-140:-35:7, -35:35:2, 35:235:9]
warnings.filterwarnings("ignore")


def read(folder):
    records, facts = [], []
    for header in sorted(folder.rglob("*.hea")):
        text = header.read_text()
        if text.partition("\n")[0].split()[-1] == "5000":
            records.append(
                np.fromfile(header.with_suffix(".mat"), "<i2", offset=24).reshape(-1, 12).astype("f4") / 1000
            )
            said = dict(re.findall(r"#(\w+): (.*)", text))
            rhythm = next((n for n, codes in enumerate(RHYTHMS) if codes & set(said["Dx"].split(","))), 3)
            facts.append([float(said["Age"]), said["Sex"] == "Male", rhythm])
    facts = np.array(facts)
    return np.array(records), np.where(np.isnan(facts), np.nanmean(facts, axis=0), facts)


def peaks_of(values):
    slopes = np.diff(ndimage.uniform_filter1d(values, 10, axis=0), axis=0)
    energy = ndimage.uniform_filter1d(np.einsum("ij,ij->i", slopes, slopes), 40)
    found = signal.find_peaks(energy, 0.3 * np.quantile(energy, 0.98), distance=RATE // 4)[0]
    around = (found[:, None] + np.arange(-35, 36)).clip(0, len(slopes) - 1)
    weights = np.square(slopes[around]).sum(axis=2) + 1e-20
    return np.round((around * weights).sum(axis=1) / weights.sum(axis=1)).astype(int)


def normalized(values):
    values = values - np.median(values, axis=0)
    values /= np.quantile(np.abs(values), 0.995, axis=0) + 1e-9
    if len(peaks := peaks_of(values)) < 2:
        return values
    steps = np.diff(peaks)
    beats = np.r_[-peaks[0] / steps[0], : len(peaks), len(steps) + (len(values) - 1 - peaks[-1]) / steps[-1]]
    places = np.interp(np.arange(beats[0], beats[-1], 70 / 60 / RATE), beats, [0, *peaks, len(values) - 1])
    return values[places.round().astype(int)]


def defend(records, defense, rng):
    name, size = defense
    if name == "low-pass":
        sections = signal.butter(4, size, output="sos", fs=RATE)
        return [signal.sosfiltfilt(sections, one, axis=0).astype("f4") for one in records]
    if name == "lead II":
        return list(records[..., 1:2] + (size * rng.standard_normal((*records.shape[:2], 1), "f4") if size else 0))
    return list(map(normalized, records)) if name == "normalize" else list(records)


def described(values):
    """Its beats and their median, and its intervals."""
    values = signal.sosfiltfilt(BAND, values, axis=0).astype("f4")
    peaks = peaks_of(values)
    whole = peaks[(peaks >= 140) & (peaks < len(values) - 235)]
    beats = values[((whole if len(whole) else np.r_[peaks, 140][:1])[:, None] + OFFSETS).clip(0, len(values) - 1)]
    return beats, np.median(beats, axis=0), np.diff(peaks) / RATE if len(peaks) > 1 else np.array([0.85])


def shapes(beats):
    sizes = np.sqrt(np.square(beats).mean(axis=-2, keepdims=True)) + 0.015
    return np.concatenate([np.arcsinh(3 * beats / sizes**0.7), np.log(sizes)], axis=-2).reshape(len(beats), -1)


def medians(found):
    return shapes(np.array([median for _, median, _ in found]))


def template(found, people):
    """Regularised LDA. scikit-learn's would hold a covariance for each person."""
    centres = medians(found).reshape(-1, people, medians(found[:1]).shape[1]).mean(axis=0)
    departures = np.concatenate([shapes(one[0]) - centres[n % people] for n, one in enumerate(found)])
    within = np.cov(departures.T)
    ratios, axes = linalg.eigh(np.cov(centres.T), within + 0.15 * np.trace(within) / len(within) * np.eye(len(within)))
    axes, origin = axes * np.sqrt(ratios.clip(0) / (ratios + 3)), centres.mean(axis=0)
    return lambda probes: normalize((medians(probes) - origin) @ axes) @ normalize((centres - origin) @ axes).T


def matched(found):
    """Each person's beat is slid along the probe, and its best fit in each second adds up."""

    def at_100_hz(values):
        return signal.detrend(signal.resample_poly(values, 1, 5, padtype="edge"), axis=0).astype("f4")

    grid = np.array([np.interp(np.arange(-100, 210, 5), OFFSETS, unit) for unit in np.eye(len(OFFSETS))], "f4")
    beats = np.array([(median.T @ grid).ravel() for _, median, _ in found])

    def score(probe):
        windows = sliding_window_view(np.pad(at_100_hz(probe), [(30, 31), (0, 0)]), grid.shape[1], axis=0)
        evidence = windows.reshape(len(windows), -1) @ beats.T - np.square(beats).sum(axis=1) / 2
        return sum(part.max(axis=0) for part in np.array_split(evidence, max(1, len(evidence) // 100)))

    return lambda probes: np.array([score(probe) for probe in probes])


def attribute_rows(defense, knowledge, found, probes, facts):
    def table(own):
        return np.column_stack([medians(own), [(np.median(gaps), gaps.std()) for *_, gaps in own]])

    known, asked, guesses = table(found), table(probes), np.zeros((len(facts), 2))
    owners = np.arange(len(known)) % len(facts)
    for taught, tested in folds(len(facts)):
        own = np.isin(owners, taught)
        kernel = Nystroem(gamma=0.25 / known.shape[1], n_components=min(1000, own.sum()), random_state=0)
        model = make_pipeline(StandardScaler(), kernel, Ridge(0.3)).fit(known[own], facts[owners[own], :2])
        guesses[tested] = model.predict(asked[tested])
    errors = {"age": np.abs(guesses[:, 0] - facts[:, 0]), "sex": (guesses[:, 1] > 0.5) == facts[:, 1]}
    return [task_row(str(defense), f"{name} ({knowledge})", own, float) for name, own in errors.items()]


def attacked(records, facts, gallery_of, defenses):
    """A gallery serves every defense for which it is the same."""
    rng, known = np.random.default_rng(0), records[:, :KNOWN]
    if gallery_of[0] == "lead II" and gallery_of[1]:
        replays = [defend(known, gallery_of, rng) for _ in range(REPLAYS)]
        found = [described(one) for replay in replays[:CLEANED_REPLAYS] for one in replay]
        calm = [described(np.mean(own, axis=0)) for own in zip(*replays, strict=True)]
    else:
        found = calm = list(map(described, defend(known, gallery_of, rng)))
    by_template, by_filter, rows = template(found, len(records)), matched(calm), []
    for defense in defenses:
        probes = defend(records[:, -RELEASED:], defense, np.random.default_rng(1))
        seen, knowledge = list(map(described, probes)), "informed" if defense == gallery_of else "naive"
        rows += attack_rows(str(defense), f"ecg-template ({knowledge})", by_template(seen))
        rows += attack_rows(str(defense), f"ecg-matched ({knowledge})", by_filter(probes))
        rows += attribute_rows(defense, knowledge, found, seen, facts)
        if defense == gallery_of:
            lengths = [[len(one) for one in side] for side in (probes, defend(known, defense, rng))]
            shares = [np.log(own) - np.log(own).mean() for own in lengths]
            rows += attack_rows(str(defense), "metadata", -np.abs(shares[0][:, None] - shares[1]))
    return rows


def utility(records, facts, defense):
    found, rows = list(map(described, defend(records, defense, np.random.default_rng(2)))), []
    for beats, median, gaps in found:
        shares, steady = gaps / np.median(gaps), median[:15].std(axis=0)
        changes, quiver = np.abs(np.diff(shares, prepend=1)), np.median((beats - median)[:, :15].std(axis=1), axis=0)
        pace = [
            np.median(gaps),
            gaps.mean(),
            shares.std(),
            np.median(changes),
            changes.max(),
            shares.min(),
            shares.max(),
        ]
        rows.append([*pace, *steady / (steady + quiver + 1e-9)])
    rows, rhythms, confusions = np.array(rows), facts[:, 2].astype(int), np.zeros((len(facts), 4, 4))
    for taught, tested in folds(len(facts)):
        trees = ExtraTreesClassifier(100, max_features=0.5, class_weight="balanced", random_state=0)
        confusions[tested, rhythms[tested], trees.fit(rows[taught], rhythms[taught]).predict(rows[tested])] = 1
    true = np.array([60 * RATE / np.diff(peaks).mean() if len(peaks) > 1 else 70 for peaks in map(peaks_of, records)])
    errors = np.abs([60 / rows[:, 1] - true, np.median(true) - true]).T
    return [
        task_row(str(defense), "rhythm-diagnosis", confusions, macro_f1),
        task_row(str(defense), "heart-rate", errors, lambda mean: mean[0] / mean[1]),
    ]


if __name__ == "__main__":
    data = read(Path(os.environ["HARNESS_DATA"], "ecg-arrhythmia"))
    served = {defense: [defense] for defense in DEFENSES}
    served["none", 0] += [("low-pass", 10), ("normalize", 70)]
    served["lead II", 0] += DEFENSES[-2:]
    jobs = [(attacked, *data, gallery_of, own) for gallery_of, own in served.items()]
    write_table([*jobs, *((utility, *data, defense) for defense in DEFENSES)])
