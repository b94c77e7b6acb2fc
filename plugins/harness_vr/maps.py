"""Heat maps as traces: a segment of r rows and r channels for each map. Rows run up the plane, and channels across."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field

from harness import ContractError, Sample, Segment, Trace, kit
from harness_vr.poses import Floats, Part, is_tracked, positions, spans

HEAT_MAP = "heat-map"
PEAK, SHARE = "share of the busiest cell", "share of time"
Range = tuple[float, float]


def _ascending(room: tuple[Range, Range, Range]) -> tuple[Range, Range, Range]:
    if any(not -1e6 < low < high < 1e6 for low, high in room):
        raise ValueError("each of x, y and z needs [low, high] in metres, with low below high")
    return room


Room = Annotated[
    tuple[Range, Range, Range],
    AfterValidator(_ascending),
    Field(
        description="[low, high] of x, y and z in metres: from the room's plan, never from the data",
        json_schema_extra={"backdrop": True},
    ),
]
Resolution = Annotated[int, Field(ge=2, le=500, description="Cells along each side")]
Plane = Annotated[Literal["xz", "xy", "zy"], Field(description="xz is the floor; the others show heights")]
Tracked = Annotated[Part, Field(description="Whose positions are counted")]


@dataclass(frozen=True)
class Grid:
    room: tuple[Range, Range, Range]
    resolution: int
    part: str = "head"
    plane: str = "xz"

    def counts(self, trace: Trace) -> Iterator[tuple[int, Floats]]:
        """Each recording's number, and its samples in each cell (equation 4). Any beyond a wall count at it."""
        points, axes = positions(trace, self.part), ["xyz".index(axis) for axis in self.plane]
        for number, rows in spans(trace):
            own = points[rows] if self.part == "head" else points[rows][is_tracked(points[rows])]
            yield (
                number,
                kit.count_cells(own[:, axes[0]], own[:, axes[1]], [self.room[a] for a in axes], self.resolution),
            )

    def units(self, scale: str) -> str:
        """They name the area, so that maps of another one are never compared with these."""
        sides = (f"{axis} {'{:g} to {:g}'.format(*self.room['xyz'.index(axis)])} m" for axis in self.plane)
        return f"{scale}, of {self.part} over {' and '.join(sides)}"


def of_peak(counts: Floats) -> Floats:
    return np.asarray(counts / (counts.max() or 1))


def of_total(counts: Floats) -> Floats:
    return np.asarray(counts / (counts.sum() or 1))


def map_trace(trace: Trace, maps: dict[int, Floats], units: str) -> Trace:
    """The trace with a map for each recording number. Lengths, gaps and times are not released."""
    sessions, side = {s.recording: s.session for s in trace.segments}, len(next(iter(maps.values())))
    segments = [Segment(i * side, (i + 1) * side, sessions.get(number, 0), number) for i, number in enumerate(maps)]
    values = np.concatenate(list(maps.values()))
    return trace.replace(values=values, rate=1, kind=HEAT_MAP, units=units, channels=(), segments=segments)


def maps_in(trace: Trace) -> Floats:
    """Of shape (maps, r, r)."""
    side = len(trace.channels)
    if any(segment.length != side for segment in trace.segments):
        # Not NotApplicable: scraps of maps would slip past every attack and pass for privacy.
        raise ContractError("heat maps must stay whole; use `probe: person` or `probe: recording`")
    return trace.values.reshape(-1, side, side)


def regridded(cells: Floats, resolution: int) -> Floats:
    """The same mass on another grid, shared out by area. The last two axes are the map's."""
    if (side := cells.shape[-1]) == resolution:
        return cells
    weights = np.diff(np.clip(np.linspace(0, side, resolution + 1)[:, None] - np.arange(side), 0, 1), axis=0)
    return np.asarray(weights @ cells @ weights.T)


def denoised(noisy: Floats, scale: float) -> Floats:
    """Each cell's expected amount under Laplace noise of that scale, with a prior that is fitted to all the cells."""
    clear = 12 * scale  # above this, noise hardly matters
    levels, places, counts = np.unique(
        np.rint(np.clip(noisy, 0, clear) / scale * 32) / 32, return_inverse=True, return_counts=True
    )
    amounts = np.append(0, np.geomspace(0.25, 12, 24))
    likelihood, prior = np.exp(-np.abs(levels[:, None] - amounts)), 0.5 ** np.sqrt(np.arange(len(amounts)))
    for _ in range(200):  # expectation maximisation
        prior = prior * ((counts / (likelihood @ prior)) @ likelihood) / noisy.size
    expected = scale * (likelihood @ (prior * amounts)) / (likelihood @ prior)
    return np.where(noisy < clear, expected[places].reshape(noisy.shape), noisy)


class OnGrid:
    """The parameters of a plugin that makes or reads maps."""

    room: Room
    resolution: Resolution = 100
    part: Tracked = "head"
    plane: Plane = "xz"

    @classmethod
    def sample(cls) -> Sample:
        from harness_vr.samples import ROOM, pose_sample

        return pose_sample(room=ROOM)

    def grid(self, resolution: int | None = None) -> Grid:
        return Grid(self.room, resolution or self.resolution, self.part, self.plane)
