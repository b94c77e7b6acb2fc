"""A filter run forwards and backwards over all channels at once."""

from fractions import Fraction
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from harness.kit.compiling import F32, F64, kernel, reads, writes

_BLOCK = 2048  # values, which stay in the processor's nearest cache


def both_ways(sections: ArrayLike, values: ArrayLike, *, padding: int = 15, mirror: bool = False) -> F32:
    """As SciPy's `sosfiltfilt` along the first axis, which delays no wave. Ends are mirrored, or keep their slope."""
    samples, stages = np.ascontiguousarray(values, np.float32), np.ascontiguousarray(sections, np.float64)
    if samples.ndim != 2 or not samples.size or stages.ndim != 2 or stages.shape[1] != 6 or (stages[:, 3] != 1).any():
        raise ValueError("filtering needs values of shape (samples, channels), and second-order sections with a0 = 1")
    filtered = np.empty_like(samples)
    _filter(stages, samples, max(0, min(len(samples) - 1, padding)), int(mirror), filtered)
    return filtered


@kernel(reads("float64", 2), reads("float32", 2), int, int, writes("float32", 2))
def _filter(sections: F64, values: F32, padding: int, mirror: int, filtered: F32) -> None:
    length, channels = values.shape
    work, first, second = np.empty((length + 2 * padding, channels)), np.empty(channels), np.empty(channels)
    for row in range(-padding, length + padding):
        end = min(max(row, 0), length - 1)
        for channel in range(channels):
            value = values[2 * end - row, channel]
            work[row + padding, channel] = value if mirror or end == row else 2 * values[end, channel] - value
    for backwards in range(2):
        for number in range(len(sections)):
            b0, b1, b2, _, a1, a2 = sections[number]
            gain, start = (b0 + b1 + b2) / (1 + a1 + a2), work[-backwards]
            for channel in range(channels):  # as if the first value had always been there
                first[channel], second[channel] = (gain - b0) * start[channel], (b2 - a2 * gain) * start[channel]
            for step in range(len(work)):
                own = work[len(work) - 1 - step if backwards else step]
                for channel in range(channels):
                    given = own[channel]
                    made = own[channel] = b0 * given + first[channel]
                    first[channel] = b1 * given - a1 * made + second[channel]
                    second[channel] = b2 * given - a2 * made
    for row in range(length):
        for channel in range(channels):
            filtered[row, channel] = work[row + padding, channel]


def band_limited(values: ArrayLike, rate: float, wanted: float) -> F32:
    """At the `wanted` rate, as SciPy's `resample_poly` with `padtype="edge"`. Straight lines would blunt peaks."""
    samples = np.asarray(values, np.float32)
    if samples.ndim != 2 or not samples.size or not 0 < wanted / rate < np.inf:
        raise ValueError("resampling needs values of shape (samples, channels), and positive rates")
    up, down, taps = _resampler(wanted / rate)
    if up == down:
        return samples
    length, margin, channels = -(-len(samples) * up // down), len(taps) // 2 // up + 1, samples.shape[1]
    blocks = -(-length // up)
    rows = np.arange(down)[:, None] + down * np.arange(blocks + 2 * margin // down + 2) - margin
    phases = np.zeros((up, blocks * channels), np.float32)
    _polyphase(samples.take(rows, axis=0, mode="clip").reshape(down, -1), taps, margin, channels, phases)
    return phases.reshape(up, blocks, channels).swapaxes(0, 1).reshape(-1, channels)[:length]


@cache
def _resampler(ratio: float) -> tuple[int, int, F32]:
    from scipy.signal import firwin

    up, down = Fraction(ratio).limit_denominator(max(1000, round(1 / ratio))).as_integer_ratio()
    most = max(up, down, 2)
    return up, down, np.asarray(up * firwin(20 * most + 1, 1 / most, window=("kaiser", 5.0)), np.float32)


@kernel(reads("float32", 2), reads("float32"), int, int, writes("float32", 2))
def _polyphase(given: F32, taps: F32, margin: int, channels: int, made: F32) -> None:
    """Each row holds every `down`-th sample given, or every `up`-th made, so that a tap is one sweep along two rows."""
    up, down = len(made), len(given)
    for start in range(0, made.shape[1], _BLOCK):
        for phase in range(up):
            centre, own = phase * down + len(taps) // 2, made[phase, start : start + _BLOCK]
            for tap in range(centre % up, len(taps), up):
                shift, row = divmod((centre - tap) // up + margin, down)
                source, weight = given[row, start + shift * channels :], taps[tap]
                for index in range(len(own)):
                    own[index] += weight * source[index]
