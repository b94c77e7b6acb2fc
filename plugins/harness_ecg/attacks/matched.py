"""An attack for heavy noise, in which no beat of the probe can be found but their sum still shows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import batched, groupby
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from harness import Attack, People, Sample, Trace, kit
from harness_ecg.attacks.ecg_attack import require_leads
from harness_ecg.beats import Samples, find_beats
from harness_ecg.preparation import ECG, high_pass

_RATE = 100
_BEFORE, _LENGTH = 20, 62  # samples of a beat before its R peak, and in all
_USUAL_INTERVAL, _INTERVALS = 85, (25, 200)  # samples
_PIECE, _MOST_PIECES = 1000, 30  # samples, and such pieces of a trace
_DRIFT, _JUMP, _SKIP = 0.05, 0.2, 0.02  # of an interval; the chance of a beat at any other time, and of none
_OWN_PACE = 500  # samples
_PACES = np.geomspace(33, 160, 48).round().astype(int)
_VALUES_AT_ONCE = 1 << 24
_NEEDLESS = 1e-5  # of the main variance between leads


class Heart(NamedTuple):
    beat: Samples  # (samples, leads)
    interval: int


class EcgMatched(Attack):
    """The likelihood of a probe under each person's average beat and pace, summed over where its beats might lie."""

    name = "ecg-matched"
    kinds = (ECG,)

    @classmethod
    def sample(cls) -> Sample:
        from harness_ecg.samples import ecg_sample

        return ecg_sample()

    def fit(self, gallery: Sequence[Trace], people: People) -> None:
        replays: dict[int, list[Trace]] = defaultdict(list)
        for trace, person in zip(gallery, people.tolist(), strict=True):
            replays[person].append(trace)
        self.leads = gallery[0].channels
        hearts = [_heart(replays[person]) for person in range(len(replays))]
        self.order = np.argsort([heart.interval for heart in hearts], kind="stable")
        beats, self.intervals = (np.array(own)[self.order] for own in zip(*hearts, strict=True))
        # Four of the twelve leads are sums of others, and leaving such out changes no product.
        variances, axes = np.linalg.eigh(np.einsum("pta,ptb->ab", beats, beats, dtype=np.float64))
        self.axes = axes[:, variances >= _NEEDLESS * variances[-1]].astype(np.float32)
        energies = np.square(beats).sum(axis=2)
        self.floor = 1e-6 * energies.sum(axis=1).max() / beats[0].size + 1e-30
        self.filters = np.concatenate([beats @ self.axes, -energies[..., None] / 2], axis=2).reshape(len(beats), -1)

    def score(self, probes: Sequence[Trace]) -> NDArray[np.float64]:
        from threadpoolctl import threadpool_limits

        require_leads(probes, self.leads)
        pieces = sorted(((p, n) for n, probe in enumerate(probes) for p in _pieces(probe)), key=lambda one: len(one[0]))
        scores = np.zeros((len(probes), len(self.order)))
        with threadpool_limits(1):  # or the order of sums would depend on --jobs
            for is_long, alike in groupby(pieces, lambda one: len(one[0]) >= _OWN_PACE):
                own = list(alike)
                size = _VALUES_AT_ONCE // (len(own[-1][0]) + _LENGTH) // max(self.filters.shape) + 1
                for batch in batched(own, size, strict=False):
                    values, numbers = zip(*batch, strict=True)
                    ratios = (self._at_own_pace if is_long else self._at_known_pace)(self._evidence(values))
                    np.add.at(scores, np.ix_(numbers, self.order), ratios)
        return scores

    def _evidence(self, pieces: Sequence[Samples]) -> Samples:
        """The log ratio for a beat, against white noise as strong as the piece, by person, place and piece.

        A last channel marks the samples that exist, so that one product also takes off half the beat's energy there.
        """
        padded = np.zeros((len(pieces), max(map(len, pieces)) + 2 * _LENGTH - 2, self.axes.shape[1] + 1), np.float32)
        for own, piece in zip(padded[:, _LENGTH - 1 :], pieces, strict=True):
            own[: len(piece)] = np.column_stack([piece @ self.axes, np.ones(len(piece))]) / max(piece.var(), self.floor)
        windows = sliding_window_view(padded, _LENGTH, axis=1).transpose(1, 0, 3, 2).reshape(-1, self.filters.shape[1])
        return np.asarray(self.filters @ windows.T).reshape(len(self.filters), -1, len(pieces))

    def _at_known_pace(self, evidence: Samples) -> NDArray[np.float64]:
        intervals, firsts = np.unique(self.intervals, return_index=True)
        return np.vstack(list(map(_over_places, np.split(evidence, firsts[1:]), intervals, strict=True))).T

    def _at_own_pace(self, evidence: Samples) -> NDArray[np.float64]:
        """A long piece shows its own pace, which on another day is not the known one and must favour nobody."""
        highest = evidence.max(axis=0)
        anyone = highest + np.log(sum(np.exp((own - highest).clip(-60, 0)) for own in evidence) / len(evidence))
        paces = _PACES[np.argmax([_over_places(anyone[None], pace)[0] for pace in _PACES], axis=0)]
        return np.array([_over_places(evidence[..., piece].T[None], pace)[0] for piece, pace in enumerate(paces)])


def _over_places(evidence: Samples, interval: int) -> NDArray[np.float64]:
    """The forward algorithm, from the log ratio for a beat at each place, which is the middle axis.

    Each interval holds one beat, near the last's place.
    """
    moves, total = _moves(int(interval)), np.zeros(evidence[:, :1].shape)
    belief = np.full((interval, 1), 1 / interval, np.float32)
    for start in range(0, evidence.shape[1], interval):
        own, ratios = (
            evidence[:, start : start + interval],
            np.empty((len(total), interval, total.shape[2]), np.float32),
        )
        highest = own.max(axis=1, keepdims=True, initial=0)
        np.subtract(own, highest, out=ratios[:, : own.shape[1]])
        ratios[:, own.shape[1] :] = -highest
        np.exp(ratios.clip(-60, 0, out=ratios), out=ratios)
        ratios += _SKIP / (1 - _SKIP) * np.exp(-highest.clip(0, 60))
        ratios *= moves @ belief
        sums = np.einsum("apb->ab", ratios)[:, None]
        total += highest + np.log((1 - _SKIP) * sums.astype(np.float64))
        belief = np.multiply(ratios, 1 / sums, out=ratios)
    return total[:, 0]


@cache
def _moves(interval: int) -> Samples:
    apart = (np.arange(interval)[:, None] - np.arange(interval) + interval / 2) % interval - interval / 2
    near = np.exp(-0.5 * (apart / (_DRIFT * interval)) ** 2)
    return np.asarray((1 - _JUMP) * near / near[0].sum() + _JUMP / interval, np.float32)


def _pieces(trace: Trace) -> Iterator[Samples]:
    """At one rate, and without baseline by a gentle filter, which treats noisy and clean beats alike."""
    size = round(_PIECE * trace.rate / _RATE)
    spans = [(start, min(start + size, s.stop)) for s in trace.segments for start in range(s.start, s.stop, size)]
    for start, stop in spans[:: len(spans) // (_MOST_PIECES + 1) + 1]:
        own = trace.values[start:stop]
        values = kit.band_limited(own - np.einsum("ij->j", own) / len(own), trace.rate, _RATE)
        yield kit.both_ways(high_pass(1, 0.5, _RATE), values, padding=_RATE, mirror=True)


def _heart(replays: Sequence[Trace]) -> Heart:
    """Replays of one layout are averaged first, which cancels their noise."""
    alike = [trace.values for trace in replays if trace.values.shape == replays[0].values.shape]
    beats, intervals = [], []
    for piece in _pieces(replays[0].replace(values=sum(alike) / len(alike))):
        peaks = find_beats(piece, _RATE)
        intervals += np.diff(peaks).tolist()
        starts = peaks[(peaks >= _BEFORE) & (peaks - _BEFORE + _LENGTH <= len(piece))] - _BEFORE
        beats += list(piece[starts[:, None] + np.arange(_LENGTH)])
    interval = int(np.clip(np.median(intervals or [_USUAL_INTERVAL]).round(), *_INTERVALS))
    beat = np.mean(beats, axis=0) if beats else np.zeros((_LENGTH, len(replays[0].channels)), np.float32)
    # A fast heart's beat is cut to its interval, or neighbours would count the same samples twice.
    first = max(0, _BEFORE - interval // 3)
    beat[:first], beat[first + interval :] = 0, 0
    return Heart(beat, interval)
