"""Power spectra of many windows at once. Arrays are (time or frequency, window), so inner loops become SIMD."""

import math
from typing import NamedTuple

import numpy as np

from harness.kit.columns import padded_length
from harness.kit.compiling import F32, I64, subroutine

TAPERED = 0.25  # the share of a window under the Tukey taper's cosine


class Transform(NamedTuple):
    """The tables for one window length."""

    taper: F32  # scaled so that the power in all bins adds up to about the variance
    order: I64  # the bit-reversal permutation of the half-length transform
    twiddles: F32  # cosine and sine of -2πk / padded length


def plan_transform(length: int) -> Transform:
    padded = padded_length(length)
    from_end = np.minimum(np.arange(length), np.arange(length)[::-1]) + 0.5
    taper = np.sin(np.pi / 2 * np.minimum(from_end / (TAPERED * length / 2), 1)) ** 2
    taper *= math.sqrt(2 / (padded * (taper**2).sum()))
    order = np.zeros(1, np.int64)
    while len(order) < padded // 2:
        order = np.concatenate([2 * order, 2 * order + 1])
    angles = -2 * np.pi * np.arange(padded // 2 + 1) / padded
    twiddles = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return Transform(taper.astype(np.float32), order, twiddles.astype(np.float32))


@subroutine
def power_spectrum(x: F32, taper: F32, order: I64, twiddles: F32, z: F32, power: F32) -> None:
    """Fill `power[k - 1]` for the bins k from 1 to Nyquist; `z` is scratch space of the padded length.

    The real signal is transformed as a complex one of half the length: row 2j is real, and row 2j + 1 imaginary.
    """
    length, lanes = x.shape
    half = len(order)
    for t in range(2 * half):
        row = 2 * order[t >> 1] + (t & 1)
        source, weight = (t, taper[t]) if t < length else (0, np.float32(0))
        for w in range(lanes):
            z[row, w] = x[source, w] * weight

    span = 1
    while span < half:  # radix-2 decimation in time
        for butterfly in range(half // 2):
            k = butterfly & (span - 1)
            a = 2 * (2 * butterfly - k)
            b = a + 2 * span
            cos, sin = twiddles[k * (half // span), 0], twiddles[k * (half // span), 1]
            for w in range(lanes):
                a_re, a_im, b_re, b_im = z[a, w], z[a + 1, w], z[b, w], z[b + 1, w]
                re, im = b_re * cos - b_im * sin, b_re * sin + b_im * cos
                z[a, w], z[a + 1, w], z[b, w], z[b + 1, w] = a_re + re, a_im + im, a_re - re, a_im - im
        span *= 2

    for k in range(1, half + 1):  # untangle the spectra of the even and the odd samples, and join them
        a, b = 2 * (k & (half - 1)), 2 * (half - k)
        cos, sin = twiddles[k, 0], twiddles[k, 1]
        share = np.float32(0.25 if k < half else 0.125)  # Nyquist has no mirror image to stand for
        for w in range(lanes):
            a_re, a_im, b_re, b_im = z[a, w], z[a + 1, w], z[b, w], z[b + 1, w]
            odd_re, odd_im = a_im + b_im, b_re - a_re
            re, im = a_re + b_re + odd_re * cos - odd_im * sin, a_im - b_im + odd_re * sin + odd_im * cos
            power[k - 1, w] = (re * re + im * im) * share


@subroutine
def log(x: float) -> float:
    """The logarithm of a positive, normal number to 1e-7. Unlike a call to the C library, it can be vectorised."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - 0x3FE6A09E667F3BCD) >> 52  # leaves a mantissa between √½ and √2
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    s = (mantissa - 1) / (mantissa + 1)
    q = s * s
    return float(np.int32(exponent) * 0.6931471805599453 + s * (2 + q * (2 / 3 + q * (2 / 5 + q * (2 / 7)))))
