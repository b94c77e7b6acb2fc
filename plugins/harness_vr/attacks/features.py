"""Statistics of the body's pose under extra trees, the kind of attack in Nair et al. 2023.

Noise on each sample cancels in an average, so a noisy trace is slowed down first and its windows last longer.
"""

import math
import warnings
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from harness import Attack, People, Sample, Trace, kit
from harness_vr.attacks.body import body_signals, head_spectra
from harness_vr.poses import POSE, Floats, noise_in, positions

_RATE = 24  # samples a second, at most
_NOISE = 0.05  # metres that may be left in a sample, after averaging
_SLOWEST = 0.5
_UNSEEN = -9.0  # spreads; shows the trees a hand that was not tracked at all in a window
_TREE_VALUES = 5e7  # leaves times people, for all trees together


class VrFeatures(Attack):
    """Body-relative statistics of short windows under extra trees and a linear discriminant."""

    name = "vr-features"
    citation = "Nair et al. 2023, Unique Identification of 50,000+ Virtual Reality Users from Head & Hand Motion Data"
    kinds = (POSE,)

    window: Annotated[float, Field(gt=0, description="Seconds in a window; it grows with the noise")] = 1.0
    trees: Annotated[int, Field(ge=1)] = 100
    windows: Annotated[int, Field(ge=1, description="Training windows a person, at most")] = 600

    @classmethod
    def sample(cls) -> Sample:
        from harness_vr.samples import pose_sample

        return pose_sample(trees=20, windows=100)

    def fit(self, gallery: Sequence[Trace], people: People) -> None:
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
        from sklearn.ensemble import ExtraTreesClassifier
        from sklearn.preprocessing import StandardScaler
        from threadpoolctl import threadpool_limits

        noise, rng = float(noise_in(positions(gallery[0]))[1]), np.random.default_rng(self.seed)
        self.rate = min(gallery[0].rate, _RATE, max(_SLOWEST, gallery[0].rate * (_NOISE / (noise + 1e-9)) ** 2))
        self.sees_tremor = not _is_noisy(gallery[0])
        replays = np.bincount(people)
        each = min(self.windows, max(30, 60_000 // len(replays)))
        tables = [
            self._describe(trace, math.ceil(each / replays[person]), rng)
            for trace, person in zip(gallery, people, strict=True)
        ]
        table, owners = np.concatenate(tables), np.repeat(people, [len(table) for table in tables])
        self.seen = ~np.isnan(table).all(axis=0)
        self.scaler = StandardScaler().fit(table[:, self.seen])
        table = self.scaler.transform(table[:, self.seen])
        leaf = max(2, math.ceil(len(table) * len(replays) * self.trees / _TREE_VALUES))
        self.forest = ExtraTreesClassifier(
            self.trees, min_samples_leaf=min(leaf, each), class_weight="balanced", random_state=self.seed
        )
        self.linear = LinearDiscriminantAnalysis("lsqr", 0.1, np.full(len(replays), 1 / len(replays)))
        with threadpool_limits(1), warnings.catch_warnings():  # or the order of sums would depend on --jobs
            warnings.filterwarnings("ignore", "Only one sample|The number of unique classes")
            self.forest.fit(np.nan_to_num(table, nan=_UNSEEN), owners)
            twice = 1 + (len(table) == len(replays))  # the discriminant wants more rows than people
            self.linear.fit(np.tile(np.nan_to_num(table), (twice, 1)), np.tile(owners, twice))

    def score(self, probes: Sequence[Trace]) -> Floats:
        from threadpoolctl import threadpool_limits

        with threadpool_limits(1):
            scores = np.array([self._votes(probe) for probe in probes])
        return np.asarray(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))

    def _votes(self, probe: Trace) -> Floats:
        table = self._describe(probe, self.windows, np.random.default_rng(self.seed))
        table = self.scaler.transform(table[:, self.seen])
        trees = self.forest.predict_proba(np.nan_to_num(table, nan=_UNSEEN))
        linear, floor = self.linear.predict_proba(np.nan_to_num(table)), 0.1 / trees.shape[1]
        return np.asarray((2 * np.log(trees + floor) + np.log(linear + floor)).mean(axis=0))

    def _describe(self, trace: Trace, most: int, rng: np.random.Generator) -> Floats:
        """A row a window, of up to `most` at random."""
        longest, every = max(segment.length for segment in trace.segments), max(1, round(trace.rate / self.rate))
        count = max(5, round(self.window * self.rate))
        every = max(1, min(every, longest // count))
        count = min(count, longest // every)
        starts = rng.permutation(kit.window_starts(trace, count * every, max(1, count * every // 4)))[:most]
        whole = trace.values[starts[:, None] + np.arange(count * every)]
        parts = whole.reshape(-1, every, whole.shape[2])
        # Means would mix a tracked hand with the origin, so they are taken only where there is noise to remove.
        slow = parts.mean(axis=1) if _is_noisy(trace) else parts[:, 0]
        signals = body_signals(trace.replace(values=slow, rate=trace.rate / every, segments=()))
        windows = signals.reshape(len(starts), count, -1)[:, count > 1 :]  # a first speed is from the window before
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # about windows in which a hand is never tracked
            statistics = [summary(windows, axis=1) for summary in (np.nanmean, np.nanstd, np.nanmin, np.nanmax)]
        if self.sees_tremor:
            statistics.append(head_spectra(trace.replace(values=np.concatenate(whole), segments=()), len(starts)))
        return np.hstack(statistics)


def _is_noisy(trace: Trace) -> bool:
    return bool(noise_in(positions(trace))[1] > _NOISE / 10)
