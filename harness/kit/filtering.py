"""A filter run forwards and backwards over all channels at once."""

import numpy as np
from numpy.typing import ArrayLike

from harness.kit.compiling import F32, F64, kernel, reads, writes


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
