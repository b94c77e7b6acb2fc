"""An attack for heavy noise, in which no beat of the probe can be found but their sum still shows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from harness import Attack, People, Sample, Trace
from harness_ecg.attacks.ecg_attack import require_leads
from harness_ecg.beats import Samples, find_beats, resampled
from harness_ecg.preparation import ECG, both_ways

_RATE = 100
_BEFORE, _LENGTH = 20, 62  # samples of a beat before its R peak, and in all
_USUAL_INTERVAL, _INTERVALS = 85, (25, 200)  # samples
_PIECE, _MOST_PIECES = 1000, 30  # samples, and such pieces of a trace
_DRIFT, _JUMP, _SKIP = 0.05, 0.2, 0.02  # of an interval; the chance of a beat at any other time, and of none
_OWN_PACE = 500  # samples
_PACES = np.geomspace(33, 160, 48).round().astype(int)
_VALUES_AT_ONCE = 1 << 25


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
        self.hearts = [_heart(replays[person]) for person in range(len(replays))]

    def score(self, probes: Sequence[Trace]) -> NDArray[np.float64]:
        from threadpoolctl import threadpool_limits

        require_leads(probes, self.leads)
        by_length: dict[int, list[tuple[int, Samples]]] = defaultdict(list)
        for number, probe in enumerate(probes):
            for piece in _pieces(probe):
                by_length[len(piece)].append((number, piece))
        scores = np.zeros((len(probes), len(self.hearts)))
        with threadpool_limits(1):  # or the order of sums would depend on --jobs
            for length, own in by_length.items():
                size = max(1, _VALUES_AT_ONCE // (length + _LENGTH) // max(_LENGTH * len(self.leads), len(self.hearts)))
                for first in range(0, len(own), size):
                    numbers, pieces = zip(*own[first : first + size], strict=True)
                    np.add.at(scores, list(numbers), self._log_ratios(np.array(pieces)))
        return scores

    def _log_ratios(self, pieces: Samples) -> NDArray[np.float64]:
        """Pieces by people, against white noise as strong as the piece."""
        from scipy.special import logsumexp

        (count, length, _), intervals = pieces.shape, [heart.interval for heart in self.hearts]
        edges = (_LENGTH - 1, _LENGTH - 1)
        windows = sliding_window_view(np.pad(pieces, [(0, 0), edges, (0, 0)]), _LENGTH, axis=1).swapaxes(2, 3)
        beats = np.array([heart.beat for heart in self.hearts])
        products = beats.reshape(len(beats), -1) @ windows.reshape(count * windows.shape[1], -1).T
        inside = sliding_window_view(np.pad(np.ones(length, np.float32), edges), _LENGTH)
        energies = np.square(beats).sum(axis=2) @ inside.T
        noise = np.maximum(pieces.var(axis=(1, 2)), 1e-6 * energies.max() / beats[0].size + 1e-30)[:, None]
        evidence = products.reshape(len(beats), count, -1)
        evidence -= energies[:, None] / 2
        evidence /= noise
        if length < _OWN_PACE:
            return np.column_stack([_over_places(*pair) for pair in zip(evidence, intervals, strict=True)])
        # A long piece shows its own pace, which on another day is not the known one and must favour nobody.
        anyone = logsumexp(evidence, axis=0).astype(np.float32) - np.float32(np.log(len(beats)))
        paces = _PACES[np.argmax([_over_places(anyone, pace) for pace in _PACES], axis=0)]
        return np.array([_over_places(evidence[:, piece], pace) for piece, pace in enumerate(paces)])


def _over_places(evidence: Samples, interval: int) -> NDArray[np.float64]:
    """The forward algorithm, from the log ratio for a beat at each place. Each interval holds one, near the last's."""
    blocks = np.pad(evidence, [(0, 0), (0, -evidence.shape[1] % interval)]).reshape(len(evidence), -1, interval)
    highest = blocks.max(axis=2, keepdims=True).clip(0)
    ratios = (1 - _SKIP) * np.exp((blocks - highest).clip(-60)) + _SKIP * np.exp(-highest.clip(max=60))
    apart = (np.arange(interval)[:, None] - np.arange(interval) + interval / 2) % interval - interval / 2
    near = np.exp(-0.5 * (apart / (_DRIFT * interval)) ** 2)
    moves = ((1 - _JUMP) * near / near[0].sum() + _JUMP / interval).astype(np.float32)
    total, belief = highest.sum(axis=(1, 2), dtype=np.float64), np.full(blocks[:, 0].shape, 1 / interval, np.float32)
    for block in range(blocks.shape[1]):
        belief = (belief @ moves) * ratios[:, block]
        total += np.log(belief.sum(axis=1))
        belief /= belief.sum(axis=1, keepdims=True)
    return np.asarray(total)


@cache
def _baseline_filter() -> NDArray[np.float64]:
    """Gentle and linear, so that it treats noisy and clean beats alike."""
    from scipy.signal import butter

    return np.asarray(butter(1, 0.5, "highpass", output="sos", fs=_RATE))


def _pieces(trace: Trace) -> Iterator[Samples]:
    """At one rate and without baseline."""
    size = round(_PIECE * trace.rate / _RATE)
    spans = [(start, min(start + size, s.stop)) for s in trace.segments for start in range(s.start, s.stop, size)]
    for start, stop in spans[:: len(spans) // (_MOST_PIECES + 1) + 1]:
        values = resampled(trace.values[start:stop] - trace.values[start:stop].mean(axis=0), trace.rate, _RATE)
        yield both_ways(_baseline_filter(), values, padding=_RATE, mirror=True)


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
