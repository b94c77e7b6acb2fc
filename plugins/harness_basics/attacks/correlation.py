"""The attack of someone who holds the clean original: find where the release lines up with it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from harness import Attack, People, Trace, kit

Floats = NDArray[np.float64]

_PIECES = 8  # of a probe, each lined up by itself
_PIECE_SAMPLES = 4096
_SHORTEST_PIECE = 16  # a regression explains much of a shorter one by chance


class Correlation(Attack):
    """Slide each probe along the originals, and score how much of it the best stretch explains."""

    name = "correlation"
    splits = ("same-recording",)

    def fit(self, gallery: Sequence[Trace], people: People) -> None:
        # More replays of one recording add noise and no signal, so the first will do.
        self.originals = [gallery[index] for index in np.unique(people, return_index=True)[1]]

    def score(self, probes: Sequence[Trace]) -> Floats:
        scores = np.zeros((len(probes), len(self.originals)))
        rate = min(trace.rate for trace in (*probes, *self.originals))
        originals = [kit.at_rate(original, rate) for original in self.originals]
        for row, probe in enumerate(kit.at_rate(probe, rate) for probe in probes):
            slack = 2 * len(probe.segments) + 8  # a change of rate may round each segment's length
            for start, stop in _pieces(probe):
                piece = _with_magnitude(probe.values[start:stop])
                for column, original in enumerate(originals):
                    # The rest of the probe must fit on either side, which leaves few places for a whole record.
                    spare = max(0, len(original.values) - len(probe.values))
                    stretch = original.values[max(0, start - slack) : stop + spare + slack]
                    if len(stretch) >= len(piece):
                        scores[row, column] += _explained(piece, _with_magnitude(stretch)) * len(piece)
            scores[row] /= sum(stop - start for start, stop in _pieces(probe))
        return scores


def _pieces(probe: Trace) -> list[tuple[int, int]]:
    spans = [
        (start, min(start + _PIECE_SAMPLES, segment.stop))
        for segment in probe.segments
        for start in range(segment.start, segment.stop, _PIECE_SAMPLES)
    ]
    longest = sorted(spans, key=lambda span: span[0] - span[1])[:_PIECES]
    if longest[0][1] - longest[0][0] < _SHORTEST_PIECE:  # the original has the same breaks, so match across them
        return [(0, min(len(probe.values), _PIECE_SAMPLES))]
    return longest


def _with_magnitude(values: NDArray[np.float32]) -> Floats:
    """The channels and then their magnitude, which no rotation changes; each centred and contiguous in memory."""
    rows = np.array(values.T, dtype=np.float64, order="C")
    rows = np.vstack([rows, np.sqrt(np.square(rows).sum(axis=0))])
    return np.asarray(rows - rows.mean(axis=1, keepdims=True)).T


def _explained(piece: Floats, stretch: Floats) -> float:
    """R² of a linear map from the stretch to the piece, at the shifts where channels or magnitudes correlate best."""
    from scipy import fft

    length, size = len(piece), fft.next_fast_len(len(stretch), real=True)
    spectra = fft.rfft(stretch.T, size) * fft.rfft(piece.T, size).conj()
    products = fft.irfft([spectra[:-1].sum(axis=0), spectra[-1]], size)[:, : len(stretch) - length + 1]
    variation = _moving_sum(stretch.T**2, length) - _moving_sum(stretch.T, length) ** 2 / length
    variation = np.maximum([variation[:-1].sum(axis=0), variation[-1]], 0)
    shifts = np.argmax(products / np.sqrt(variation + 1e-9 * variation.max() + 1e-30), axis=1)
    target, best = piece[:, :-1], 0.0
    for shift in set(shifts.tolist()):
        source = stretch[shift : shift + length, :-1]
        source = source - source.mean(axis=0)
        cross = source.T @ target
        best = max(best, float(np.sum(cross * np.linalg.lstsq(source.T @ source, cross)[0])))
    return best / (float(np.square(target).sum()) + 1e-30)


def _moving_sum(rows: Floats, length: int) -> Floats:
    sums = np.cumsum(rows, axis=1)
    sums[:, length:] -= sums[:, :-length].copy()
    return sums[:, length - 1 :]
