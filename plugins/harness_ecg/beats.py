"""Finding beats in a signal that a defense may have blurred or drowned. A weak detector would flatter such defenses."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness import kit

Samples = NDArray[np.float32]
Peaks = NDArray[np.int64]

_BLURRED_HZ = 12  # slopes that change more slowly have been filtered; a QRS complex is at about 20 Hz
_LEAST_RATE = 200  # at which a blurred complex is placed well
_CLEAR = 12  # the contrast of a signal that needs no help
_CALMING = 0.012  # seconds; the σ of a Gaussian that leaves a complex and little of white noise
_BEFORE, _AFTER, _APART, _TREND = 0.15, 0.3, 0.3, 0.3  # seconds
_ALIKE = 0.65  # of the average beat's height


def find_beats(values: Samples, rate: float) -> Peaks:
    from scipy.ndimage import gaussian_filter1d

    if len(values) < max(4, rate / 2):
        return kit.r_peaks(values, rate)
    slopes = np.diff(values, axis=0)
    if _size(np.diff(slopes, axis=0)) * rate < 2 * np.pi * _BLURRED_HZ * _size(slopes):
        # Blurred, a complex is hardly steeper than a T wave, but it is still far more curved.
        coarse = gaussian_filter1d(values, 0.004 * rate, axis=0)
        curvature = np.pad(np.diff(coarse, 2, axis=0), [(1, 1), (0, 0)])
        finer = int(np.ceil(_LEAST_RATE / rate))
        found = kit.r_peaks(kit.band_limited(curvature, rate, finer * rate), finer * rate)
        return np.minimum((found + finer // 2) // finer, len(values) - 1)
    if (contrast := _contrast(values, rate)) < _CLEAR:
        calmer = gaussian_filter1d(values, _CALMING * rate, axis=0)
        if _contrast(calmer, rate) > contrast:
            return _matched(values, rate, kit.r_peaks(calmer, rate))
    return kit.r_peaks(values, rate)


def quantiles(values: NDArray[Any], shares: Iterable[float]) -> list[NDArray[Any]]:
    """Along the last axis. On short rows, `np.quantile` takes several times as long."""
    ordered, last = np.sort(values), values.shape[-1] - 1
    places = (divmod(share * last, 1) for share in shares)
    return [(1 - part) * ordered[..., int(at)] + part * ordered[..., min(int(at) + 1, last)] for at, part in places]


def _size(values: NDArray[np.floating]) -> float:
    return float(np.sqrt(np.einsum("ij,ij->", values, values)))


def _contrast(values: Samples, rate: float) -> float:
    """How far the steepest twentieth of the time stands out."""
    from scipy.ndimage import uniform_filter1d

    lag = max(1, round(0.03 * rate))
    change = values[lag:] - values[:-lag]
    energy = uniform_filter1d(np.einsum("ij,ij->i", change, change), max(1, round(0.08 * rate)))
    usual, steep = quantiles(energy, (0.7, 0.95))
    return float(steep / (usual + 1e-30))


def _matched(values: Samples, rate: float, peaks: Peaks) -> Peaks:
    """Where the signal resembles its own average beat, which is the best test in white noise."""
    from scipy.ndimage import uniform_filter1d
    from scipy.signal import find_peaks

    before, after, apart, trend = (max(1, round(seconds * rate)) for seconds in (_BEFORE, _AFTER, _APART, _TREND))
    padded = np.pad(values - uniform_filter1d(values, trend, axis=0), [(before, after), (0, 0)])
    for _ in range(2):
        if len(peaks) < 2:
            break
        beat = padded[peaks[:, None] + np.arange(before + after + 1)].mean(axis=0)
        likeness = sum(map(np.correlate, padded.T, beat.T, strict=True)) / _size(beat) ** 2
        peaks = find_peaks(likeness, _ALIKE, distance=apart)[0]
    return peaks
