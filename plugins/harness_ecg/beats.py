"""Finding beats in a signal that a defense may have blurred or drowned. A weak detector would flatter such defenses."""

from fractions import Fraction
from functools import cache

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
        found = kit.r_peaks(resampled(curvature, rate, finer * rate), finer * rate)
        return np.minimum((found + finer // 2) // finer, len(values) - 1)
    if (contrast := _contrast(values, rate)) < _CLEAR:
        calmer = gaussian_filter1d(values, _CALMING * rate, axis=0)
        if _contrast(calmer, rate) > contrast:
            return _matched(values, rate, kit.r_peaks(calmer, rate))
    return kit.r_peaks(values, rate)


def resampled(values: Samples, rate: float, wanted: float) -> Samples:
    """Band-limited, since straight lines between samples would blunt a complex."""
    from scipy.signal import resample_poly

    up, down, taps = _resampler(wanted / rate)
    return (
        values if up == down else np.asarray(resample_poly(values, up, down, window=taps, padtype="edge"), np.float32)
    )


@cache
def _resampler(ratio: float) -> tuple[int, int, Samples | None]:
    """With SciPy's own filter, which it would design anew for every recording."""
    from scipy.signal import firwin

    up, down = Fraction(ratio).limit_denominator(1000).as_integer_ratio()
    most = max(up, down)
    return up, down, firwin(20 * most + 1, 1 / most, window=("kaiser", 5.0)).astype(np.float32) if most > 1 else None


def _size(values: NDArray[np.floating]) -> float:
    return float(np.sqrt(np.einsum("ij,ij->", values, values, dtype=np.float64)))


def _contrast(values: Samples, rate: float) -> float:
    """How far the steepest twentieth of the time stands out."""
    from scipy.ndimage import uniform_filter1d

    lag = max(1, round(0.03 * rate))
    change = values[lag:] - values[:-lag]
    energy = uniform_filter1d(np.einsum("ij,ij->i", change, change), max(1, round(0.08 * rate)))
    usual, steep = np.interp(np.array([0.7, 0.95]) * (len(energy) - 1), np.arange(len(energy)), np.sort(energy))
    return float(steep / (usual + 1e-30))


def _matched(values: Samples, rate: float, peaks: Peaks) -> Peaks:
    """Where the signal resembles its own average beat, which is the best test in white noise."""
    from scipy.ndimage import uniform_filter1d
    from scipy.signal import find_peaks, oaconvolve

    before, after, apart, trend = (max(1, round(seconds * rate)) for seconds in (_BEFORE, _AFTER, _APART, _TREND))
    padded = np.pad(values - uniform_filter1d(values, trend, axis=0), [(before, after), (0, 0)])
    for _ in range(2):
        if len(peaks) < 2:
            break
        beat = padded[peaks[:, None] + np.arange(before + after + 1)].mean(axis=0)
        likeness = oaconvolve(padded, beat[::-1], "valid", axes=0).sum(axis=1) / _size(beat) ** 2
        peaks = find_peaks(likeness, _ALIKE, distance=apart)[0]
    return peaks
