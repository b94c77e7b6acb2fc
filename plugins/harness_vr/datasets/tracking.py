"""From the rows of a tracker's log to an evenly sampled trace of poses."""

from collections.abc import Iterator

import numpy as np

from harness import Trace, kit
from harness_vr.poses import CHANNELS, POSE, UNTRACKED, Floats

LONGEST_BRIDGE = 0.25  # seconds; headsets drop runs of frames while a scene loads


def quaternions(angles: Floats, order: str, *, degrees: bool = True) -> Floats:
    """From turns about x, y and z, applied about the room's axes in that order. Rows with NaN stay NaN."""
    from scipy.spatial.transform import Rotation

    ordered = np.nan_to_num(angles[:, ["xyz".index(axis) for axis in order]])
    turns = Rotation.from_euler(order, ordered, degrees=degrees).as_quat()
    return np.where(np.isfinite(angles).all(axis=1, keepdims=True), turns, np.nan)


def runs_of(times: Floats) -> Iterator[np.ndarray]:
    """The rows that have a time, divided where the clock starts again."""
    timed = np.flatnonzero(np.isfinite(times))
    yield from np.split(timed, np.flatnonzero(np.diff(times[timed]) < -LONGEST_BRIDGE) + 1)


def pose_trace(times: Floats, poses: Floats, rate: float) -> Trace | None:
    """`poses` has shape (rows, 3 parts, 7), with NaN where a part is not tracked. Without the head, a row is a gap."""
    rows = np.isfinite(poses[:, 0, :3]).all(axis=1)
    if rows.sum() < 2:
        return None
    times, poses = times[rows], poses[rows]
    tracked = np.isfinite(poses[..., :3]).all(axis=2)
    turns = poses[..., 3:]
    turns[~(np.linalg.norm(turns, axis=2) > 0.5)] = UNTRACKED[3:]
    # q and -q are the same turn, and interpolating between them would pass through all others.
    turns[1:] *= np.where((turns[1:] * turns[:-1]).sum(axis=2) < 0, -1, 1).cumprod(axis=0)[..., None]
    table = np.column_stack([np.nan_to_num(poses).reshape(len(poses), -1), tracked])
    even = kit.resample(
        times - times[0], table, rate, max_gap=max(LONGEST_BRIDGE, 4.5 * float(np.median(np.diff(times))))
    )
    values = even.values[:, :-3].reshape(-1, 3, 7)
    values[..., 3:] /= np.copysign(np.linalg.norm(values[..., 3:], axis=2, keepdims=True), values[..., 6:])
    values[even.values[:, -3:] < 0.999] = UNTRACKED
    return Trace(values.reshape(len(values), -1), rate, POSE, "m", CHANNELS, even.segments)
