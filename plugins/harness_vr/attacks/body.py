"""A pose as the body has it, wherever it stands and whichever way it faces."""

import numpy as np

from harness import Trace
from harness_vr.poses import HANDS, ROTATION, Floats, columns, is_tracked, positions

_BANDS = 0, 2, 4, 7, 11, 16, 24, np.inf  # Hz


def body_signals(trace: Trace) -> Floats:
    """A row a sample. NaN where a hand is not tracked."""
    head, facing = positions(trace), _axes(trace, "head")
    speed = _change(head, trace.rate)
    signals = [head, speed[:, 1:2], np.hypot(speed[:, :1], speed[:, 2:])]
    if facing is not None:
        signals += [facing[:, 1], np.linalg.norm(_change(facing, trace.rate), axis=1)]  # its tilt, and how it turns
    hands = []
    for hand in (hand for hand in HANDS if columns(trace, hand)):
        place = positions(trace, hand)
        place = np.where(is_tracked(place)[:, None], place, np.nan)
        offset = place - head
        signals += [is_tracked(positions(trace, hand))[:, None], place[:, 1:2], offset[:, 1:2], _length(offset)]
        signals += [_length(offset[:, ::2]), _length(_change(offset, trace.rate))]
        if facing is not None:
            signals.append(_seen_from(facing, offset[:, :, None])[:, ::2, 0])
            if (held := _axes(trace, hand)) is not None:
                held[np.isnan(place[:, 0])] = np.nan
                signals += [_seen_from(facing, held).reshape(-1, 9), np.einsum("nij,ni->nj", held, offset)]
        hands.append(place)
    if len(hands) == 2:
        signals += [_length(hands[0] - hands[1]), (hands[0] - hands[1])[:, 1:2]]
    return np.concatenate(signals, axis=1, dtype=np.float32)


def head_spectra(windows: Trace, count: int) -> Floats:
    """For each of `count` equal windows: how the head's bobbing, swaying and turning spread over frequencies."""
    head, facing = positions(windows), _axes(windows, "head")
    motions = [head[:, 1:2], head[:, ::2]] + ([] if facing is None else [facing[:, 1], facing[:, ::2]])
    length, bands = len(head) // count, []
    edges = np.fft.rfftfreq(length, 1 / windows.rate).searchsorted(_BANDS)
    for motion in motions:
        own = motion.reshape(count, length, -1)
        steps = np.diff(own, axis=1, prepend=own[:, :1]) * np.hanning(length)[:, None]
        power = np.pad(np.square(np.abs(np.fft.rfft(steps, axis=1)), dtype=np.float64).sum(axis=2), [(0, 0), (1, 0)])
        levels = np.log(np.diff(power.cumsum(axis=1)[:, edges]) + 1e-14)
        bands += [levels, levels - levels.mean(axis=1, keepdims=True)]
    return np.hstack(bands)


def _axes(trace: Trace, part: str) -> Floats | None:
    """For each sample, the part's own axes as the columns of a matrix."""
    from scipy.spatial.transform import Rotation

    if not (own := columns(trace, part, ROTATION)):
        return None
    return np.asarray(
        Rotation.from_quat(trace.values[:, own].astype(np.float64) + np.array([0, 0, 0, 1e-9])).as_matrix()
    )


def _seen_from(facing: Floats, vectors: Floats) -> Floats:
    """Columns turned about the vertical until the head's sideways axis points along x."""
    yaw = np.arctan2(facing[:, 2, :1], facing[:, 0, :1])
    x, y, z = vectors.swapaxes(0, 1)
    return np.stack([np.cos(yaw) * x + np.sin(yaw) * z, y, np.cos(yaw) * z - np.sin(yaw) * x], axis=1)


def _change(values: Floats, rate: float) -> Floats:
    return np.asarray(np.diff(values, axis=0, prepend=values[:1]) * rate)


def _length(vectors: Floats) -> Floats:
    return np.asarray(np.linalg.norm(vectors, axis=1, keepdims=True))
