"""Summaries of a whole trace that may outlast a change of day and activity. NaN is what a trace cannot show."""

from collections.abc import Callable
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness import Trace, kit

Floats = NDArray[np.float64]
Cue = Literal["tremor", "jerkiness", "persistence", "posture", "restlessness", "calibration", "length"]

_SECONDS = 2  # in a window
_WINDOWS = 4000  # of one trace, roughly, at most
_BANDS = (0.4, 1.1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16.1)  # edges in Hz
_LEVELS = np.array([0.015, 0.03, 0.06, 0.12, 0.25, 0.5])  # standard deviations in g, from resting to vigorous
_LEVEL_WIDTH = 0.35  # in natural logarithms, so that neighbouring levels overlap
_FLOOR = 1e-7  # g², below the rounding noise of any wrist sensor


class Motion(NamedTuple):
    """A trace's windows, in g."""

    gravity: Floats  # the mean vector
    direction: Floats  # the same at unit length
    spread: Floats  # the standard deviation about it
    power: Floats  # by band, summed over the axes
    jerk: Floats  # the kurtosis of the steps between samples
    pairs: NDArray[np.int64]  # two rows: windows, and those that follow them without overlap or a break
    seconds: float


def motion_of(trace: Trace) -> Motion:
    length = min(max(2, round(_SECONDS * trace.rate)), max(segment.length for segment in trace.segments))
    step = max(1, length // 2, len(trace.values) // _WINDOWS)
    values = np.zeros((3, len(trace.values)))
    values[: len(trace.channels)] = trace.values[:, :3].T
    values /= kit.one_g(trace)
    starts = kit.window_starts(trace, length, step)
    windows = np.lib.stride_tricks.sliding_window_view(values, length, axis=1)[:, starts]
    gravity = windows.mean(axis=2).T
    windows -= gravity.T[:, :, None]
    spread = np.sqrt(np.einsum("awt,awt->w", windows, windows) / length)
    steps = (np.diff(windows, axis=2, prepend=windows[:, :, :1]) ** 2).sum(axis=0)
    jerk = (steps**2).mean(axis=1) / (steps.mean(axis=1) ** 2 + 1e-12)

    spectra = np.fft.rfft(windows * np.hanning(length), norm="forward")
    hertz = np.fft.rfftfreq(length, 1 / trace.rate)
    bands = np.array([(low <= hertz) & (hertz < high) for low, high in pairwise(_BANDS)])
    power = np.einsum("wf,bf->wb", (spectra.real**2 + spectra.imag**2).sum(axis=0), bands.astype(float))
    power[:, ~bands.any(axis=1)] = np.nan

    direction = gravity / (np.linalg.norm(gravity, axis=1, keepdims=True) + 1e-12)
    segment = np.searchsorted([segment.stop for segment in trace.segments], starts, "right")
    pairs = np.flatnonzero(segment[2:] == segment[:-2]) + np.array([[0], [2]])
    return Motion(gravity, direction, spread, power, jerk, pairs, trace.seconds)


def tremor(motion: Motion) -> Floats:
    """The shape of the spectrum."""
    logs = np.log(motion.power + _FLOOR)
    shapes = logs - np.nansum(logs, axis=1, keepdims=True) / max(1, np.isfinite(logs[0]).sum())
    return _by_level(shapes, motion.spread)


def jerkiness(motion: Motion) -> Floats:
    """Whether movement comes in twitches or runs smoothly."""
    return _by_level(np.log1p(motion.jerk), motion.spread)


def persistence(motion: Motion) -> Floats:
    """How much the effort changes from one window to the next."""
    before, after = motion.spread[motion.pairs] + 0.003  # about a sensor's noise
    return _by_level(np.abs(np.log(after / before)), motion.spread[motion.pairs[0]])


def posture(motion: Motion) -> Floats:
    """Where gravity points while the arm moves: the wrist and the band's seat, rather than what the hand rests on."""
    return np.asarray(motion.direction[motion.spread >= np.quantile(motion.spread, 0.85)].mean(axis=0))


def restlessness(motion: Motion) -> Floats:
    """How much the wrist shakes, and how far and how often it turns."""
    before, after = motion.direction[motion.pairs]
    turns = np.linalg.norm(after - before, axis=1) if len(before) else np.zeros(1)
    shaking = np.quantile(motion.spread, [0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98])
    turning = np.quantile(turns, [0.25, 0.5, 0.75, 0.9, 0.97])
    return np.concatenate([shaking, turning, [np.mean(turns > 0.1), np.mean(turns > 0.3)]])


def calibration(motion: Motion) -> Floats:
    """Each axis's offset and gain, from how far still windows lie off the unit sphere. This tells devices apart."""
    _, cell, counts = np.unique(np.round(motion.direction * 6) @ [1, 13, 169], return_inverse=True, return_counts=True)
    # Errors in one pose do not average out, so a long rest counts little more than a short one.
    weights = 1 / (counts[cell] + 3) / (0.006**2 + (0.05 * motion.spread) ** 2 + motion.spread**4)
    design = np.hstack([motion.direction, motion.direction**2])
    prior = np.eye(6) / 0.02**2  # errors of about 2%, for the poses that never occur
    excess = np.linalg.norm(motion.gravity, axis=1) - 1
    normal = np.einsum("wa,wb,w->ab", design, design, weights) + prior
    return np.asarray(np.linalg.solve(normal, np.einsum("wa,w->a", design, weights * excess)), np.float64)


def length(motion: Motion) -> Floats:
    """The time recorded, which tells a study's arms or stages apart."""
    return np.array([motion.seconds])


def _by_level(values: Floats, spread: Floats) -> Floats:
    """The windows' mean at each level of effort, so that rest is compared with rest on any two days."""
    # A level that the trace never reaches falls back on its overall mean.
    weights = np.exp(-0.5 * (np.log(spread / _LEVELS[:, None] + 1e-9) / _LEVEL_WIDTH) ** 2) + 1e-12
    return np.asarray(np.einsum("lw,w...->l...", weights / weights.sum(axis=1, keepdims=True), values)).ravel()


# Each cue, and the correlation that is assumed between one person's two days.
CUES: dict[Cue, tuple[Callable[[Motion], Floats], float]] = {
    "tremor": (tremor, 0.4),
    "jerkiness": (jerkiness, 0.2),
    "persistence": (persistence, 0.25),
    "posture": (posture, 0.3),
    "restlessness": (restlessness, 0.2),
    "calibration": (calibration, 0.2),
    "length": (length, 0.6),
}
