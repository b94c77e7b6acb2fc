"""Keeping a coarse path, and putting one standard body on it."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from harness import Defense, Outline, Sample, Segment, Trace
from harness_vr.poses import POSE, Floats, means_in_parts, positions, spans

_HEIGHT = 1.65  # metres, of the eyes
_HANDS = {"left": (-0.22, -0.75, 0.05), "right": (0.22, -0.75, 0.05)}  # from the eyes: to the right, up and ahead


class ResynthesizeVr(Defense):
    """Replace head and hands by a standard body that glides along a coarse, shifted copy of the path."""

    name = "resynthesize-vr"
    kinds = (POSE,)
    caveat = "The body is simulated. Paths are coarse and shifted, so only averages over many people are accurate."

    points: Annotated[int, Field(ge=2, le=10_000, description="Places that are kept of each recording's path")] = 24
    blur: Annotated[
        float, Field(ge=0, description="Metres: the standard deviation by which each of those is moved")
    ] = 1
    keep_duration: Annotated[bool, Field(description="Otherwise every recording lasts the median of all")] = False

    @classmethod
    def propose(cls, outline: Outline) -> list[dict[str, Any]]:
        return [{}]

    @classmethod
    def sample(cls) -> Sample:
        from harness_vr.samples import pose_sample

        return pose_sample()

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterator[Trace]:
        common = int(np.median([rows.stop - rows.start for trace in traces for _, rows in spans(trace)]))
        for trace in traces:
            firsts = {segment.start: segment for segment in trace.segments}
            parts, segments = [], list[Segment]()
            for _, rows in spans(trace):
                length = rows.stop - rows.start if self.keep_duration else common
                parts.append(_body(self._path(positions(trace)[rows, ::2], length, rng), trace.channels))
                # Where tracking was lost is part of how someone moves, so a recording has no breaks.
                start = segments[-1].stop if segments else 0
                segments.append(firsts[rows.start]._replace(start=start, stop=start + length, gap=None))
            yield trace.replace(values=np.concatenate(parts), segments=segments)

    def _path(self, floor: Floats, length: int, rng: np.random.Generator) -> Floats:
        """Half of the blur's variance moves the whole path, since blur of single places would average out."""
        from scipy.interpolate import PchipInterpolator

        shifts = rng.normal(0, self.blur / np.sqrt(2), (self.points + 1, 2))
        places = means_in_parts(floor, self.points) + shifts[0] + shifts[1:]
        times = ((np.arange(length) + 0.5) * self.points / length - 0.5).clip(0, self.points - 1)
        return np.asarray(PchipInterpolator(np.arange(self.points), places)(times))


def _body(floor: Floats, channels: Sequence[str]) -> Floats:
    """It faces the way it goes. A channel that is no part of a pose is 0, or it would pass through."""
    from scipy.ndimage import uniform_filter1d

    going = uniform_filter1d(np.diff(floor, axis=0, append=floor[-1:]), len(floor) // 20 + 1, axis=0)
    yaw = np.unwrap(np.arctan2(going[:, 0], going[:, 1]))
    made = {}
    for part, (right, up, ahead) in {"head": (0, 0, 0), **_HANDS}.items():
        made[f"{part}_x"] = floor[:, 0] + right * np.cos(yaw) + ahead * np.sin(yaw)
        made[f"{part}_z"] = floor[:, 1] - right * np.sin(yaw) + ahead * np.cos(yaw)
        made |= {f"{part}_y": 0 * yaw + _HEIGHT + up, f"{part}_qy": np.sin(yaw / 2), f"{part}_qw": np.cos(yaw / 2)}
    return np.column_stack([made.get(channel, 0 * yaw) for channel in channels]).astype(np.float32)
