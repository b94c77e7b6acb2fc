"""Acceleration in blocks of about a minute, and what an analyst reads from each."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from harness import NotApplicable, Trace, kit

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

ACCELERATION = "acceleration"
RHYTHMIC = 0.3  # the least `rhythm` of a block that has a cadence
_STEPS = 1.2, 3.5  # Hz, from a stroll to a sprint
_PEAK = 0.15  # Hz to either side
_FRAME_SECONDS, _FRAMES = 6.4, 16  # of a block's spectrum


@dataclass(frozen=True)
class Blocks:
    """A row for each block of one trace."""

    starts: Integers
    stops: Integers
    segments: Integers
    enmo: Floats  # in g
    direction: Floats  # the mean acceleration, in g
    cadence: Floats  # Hz at which the magnitude's spectrum peaks
    rhythm: Floats  # the share of its power at that peak


def in_g(trace: Trace) -> NDArray[np.float32]:
    if len(trace.channels) < 3:
        raise NotApplicable(f"it needs three axes of acceleration, and the data has {len(trace.channels)} channels")
    gravity = kit.one_g(trace)
    return trace.values[:, :3] if gravity == 1 else trace.values[:, :3] / np.float32(gravity)


def edges(trace: Trace, seconds: float) -> tuple[Integers, Integers, Integers]:
    """Starts, stops and segments. A segment's last block takes a rest of under half a block."""
    size = max(1, round(seconds * trace.rate))
    own = [s.start + size * np.arange(max(1, round(s.length / size))) for s in trace.segments]
    starts = np.concatenate(own)
    return starts, np.append(starts[1:], len(trace.values)), np.repeat(np.arange(len(own)), list(map(len, own)))


def blocks_of(trace: Trace, seconds: float) -> Blocks:
    values, (starts, stops, segments) = in_g(trace), edges(trace, seconds)
    magnitude = kit.magnitude(values)
    hertz, power = spectra(magnitude[:, None], starts, stops, trace.rate)
    enmo = np.add.reduceat(np.maximum(magnitude - 1, 0), starts, dtype=np.float64) / (stops - starts)
    direction = np.add.reduceat(values, starts, dtype=np.float64) / (stops - starts)[:, None]
    return Blocks(starts, stops, segments, enmo, direction, *_peaks(hertz, power[..., 0]))


def spectra(values: NDArray[np.float32], starts: Integers, stops: Integers, rate: float) -> tuple[Floats, Floats]:
    """Frequencies, and Welch's power by block, frequency and channel. A block shorter than a frame is padded."""
    from scipy import fft

    length = max(4, 2 * round(_FRAME_SECONDS * rate / 2))
    count = int(np.clip(2 * np.median(stops - starts) // length, 1, _FRAMES))
    firsts = starts[:, None] + (np.maximum(stops - starts - length, 0)[:, None] * np.linspace(0, 1, count)).astype(int)
    places = np.minimum(firsts[..., None] + np.arange(length), stops[:, None, None] - 1)
    frames = values.T[:, places]
    frames = (frames - frames.mean(axis=-1, keepdims=True)) * np.hanning(length).astype(np.float32)
    power = np.square(np.abs(fft.rfft(frames))).mean(axis=2, dtype=np.float64)
    return fft.rfftfreq(length, 1 / rate), np.moveaxis(power, 0, -1)


def _peaks(hertz: Floats, power: Floats) -> tuple[Floats, Floats]:
    """The centre of gravity around the highest bin, which lies between bins."""
    inside = (hertz >= _STEPS[0]) & (hertz <= _STEPS[1])
    highest = hertz[np.argmax(power * inside, axis=1)]
    near = power * (np.abs(hertz - highest[:, None]) <= _PEAK + hertz[1] / 2) * inside.any()
    total = near.sum(axis=1) + 1e-30
    return np.clip(near @ hertz / total, *_STEPS), total / (power.sum(axis=1) + 1e-20)


def window_length(trace: Trace) -> int:
    """About five seconds."""
    return int(np.clip(2 ** round(np.log2(5 * trace.rate)), 8, 512))


def described(trace: Trace, starts: Integers, length: int) -> NDArray[np.float32]:
    """The kit's features of windows in g. One that would leave the trace repeats its last sample."""
    values = in_g(trace)
    if (missing := int(starts.max()) + length - len(values)) > 0:
        values = np.pad(values, [(0, missing), (0, 0)], "edge")
    return kit.window_features(values, starts, length, trace.rate)
