"""Attacks on a resynthesised ECG: on the intervals and the class of rhythm that it keeps, and on its donors."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from harness import Attack, People, Sample, Trace, kit
from harness_ecg.attacks.discriminant import Floats, means_by, shapes
from harness_ecg.attacks.ecg_attack import require_leads, some_replays
from harness_ecg.attacks.paces import pace_likelihoods, pace_of
from harness_ecg.description import by_recording
from harness_ecg.preparation import ECG

_SHAPE_WEIGHT = 0.5
_RUN, _ROUNDING, _NO_FIT = 24, 0.01, 10.0  # intervals that are compared; seconds
_SHAPE_AXES = 4


class EcgRhythm(Attack):
    """Link probes by their pace and its variation, and by which of a few broad shapes their beats have."""

    name = "ecg-rhythm"
    kinds = (ECG,)
    streams = True

    @classmethod
    def sample(cls) -> Sample:
        from harness_ecg.samples import ecg_sample

        return ecg_sample()

    def fit(self, gallery: Sequence[Trace], people: People) -> None:
        from threadpoolctl import threadpool_limits

        gallery, people = some_replays(gallery, people)
        paces, beats = (means_by(people, np.array(own)) for own in zip(*map(_describe, gallery), strict=True))
        self.leads, self.paces, some = gallery[0].channels, paces, beats[:: len(beats) // 2000 + 1]
        with threadpool_limits(1):  # or the order of sums would depend on --jobs
            self.axes = np.linalg.svd(some - some.mean(axis=0), full_matrices=False)[2][:_SHAPE_AXES].T
        self.shapes = kit.Likeness(beats @ self.axes, np.arange(len(beats)))

    def score(self, probes: Sequence[Trace]) -> Floats:
        require_leads(probes, self.leads)
        paces, beats = map(np.array, zip(*map(_describe, probes), strict=True))
        return np.asarray(pace_likelihoods(paces, self.paces) + _SHAPE_WEIGHT * self.shapes(beats @ self.axes))


class EcgIntervals(Attack):
    """Slide a probe's sequence of intervals between beats along each original's, and score its closest stretch."""

    name = "ecg-intervals"
    kinds = (ECG,)
    splits = ("same-recording",)
    streams = True

    @classmethod
    def sample(cls) -> Sample:
        from harness_ecg.datasets.simulated import SimulatedEcg

        return Sample({}, SimulatedEcg(people=24, leads=1).load(), {"split": "same-recording"})

    def fit(self, gallery: Sequence[Trace], people: People) -> None:
        # After each person's intervals come some that fit nothing, so that no stretch runs on into the next's.
        own = [np.append(_intervals(gallery[i]), [_NO_FIT] * _RUN) for i in np.unique(people, return_index=True)[1]]
        self.intervals = np.concatenate([*own, [_NO_FIT] * _RUN])
        self.firsts = np.cumsum([0, *map(len, own)])

    def score(self, probes: Sequence[Trace]) -> Floats:
        rows = []
        for probe in probes:
            apart = np.zeros(self.firsts[-1])
            for lag, interval in enumerate(_intervals(probe)[:_RUN]):
                apart += np.log1p(((self.intervals[lag:][: len(apart)] - interval) / _ROUNDING) ** 2)
            rows.append(-np.minimum.reduceat(apart, self.firsts[:-1]))
        return np.array(rows)


class EcgDonors(kit.DonorLikeness):
    """Tell whose beats a defense learned from, by copies of them or by their pull on its averages."""

    name = "ecg-donors"
    kinds = (ECG,)

    @classmethod
    def sample(cls) -> Sample:
        from dataclasses import replace

        from harness_ecg.defenses.resynthesize import ResynthesizeEcg
        from harness_ecg.samples import ecg_sample

        return replace(ecg_sample(), defense=ResynthesizeEcg())

    def rows(self, trace: Trace) -> Floats:
        return np.array([waves.average.ravel() for waves in by_recording(trace).values()], np.float64)


def _intervals(trace: Trace) -> Floats:
    return np.concatenate([waves.intervals for waves in by_recording(trace).values()])


def _describe(trace: Trace) -> tuple[Floats, NDArray[np.float32]]:
    """Its pace and its beat."""
    found = list(by_recording(trace).values())
    return pace_of(found), shapes(np.array([waves.average for waves in found])).mean(axis=0).ravel()
