"""One table of poses: what its columns are, by their names, and their units, by their sizes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from harness import InputError
from harness.kit import tables
from harness_vr.datasets.tracking import quaternions
from harness_vr.datasets.xr_csv import XrCsv
from harness_vr.poses import PARTS, Floats

_HAND = "(?:hand|controller)"
_PARTS: dict[str, str] = {
    "head": "headset|head|hmd|camera",
    **{side: f"{side}{_HAND}?|{side[0]}{_HAND}|{_HAND}(?:{side}|{side[0]})" for side in PARTS[1:]},
}
_QUANTITIES = {
    "position": "(?:position|pos|location|p|)([xyz])(?:m|cm|mm)?",
    "quaternion": "(?:rotation|rot|orientation|)(?:quaternion|quat|q)([xyzw])",
    "euler": "(?:rotation|rot|)euler(?:angles?)?([xyz])",
    "rotation": "(?:rotation|rot|orientation|r)([xyzw])",  # a quaternion if it has a w
    "named": "(?:rotation|rot|euler|)(yaw|pitch|roll)",
}
_TIME = re.compile(r"(?:(?:delta|elapsed|frame|unix)?(?:timestamp|time)|t|seconds)(ns|us|ms|s|sec|seconds)?")
_SECONDS = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_METRES = {"m": 1, "cm": 1e-2, "mm": 1e-3}
_HEADS = 0.5, 2.6  # metres, from sitting on the floor to very tall
_LAYOUT = "Name them like head_pos_x, head_rot_w and left_hand_pos_x"

Layout = dict[tuple[str, str], dict[str, str]]  # by part and quantity, each axis's column


def read_log(file: Path, wanted: XrCsv, notes: Counter[str]) -> Iterator[tuple[dict[str, str], Floats, Floats]]:
    """For each run of rows with the same ids: those, seconds, and poses of shape (rows, 3, 7) in metres with y up."""
    roles = {"person": wanted.subject, "session": wanted.session, "label": wanted.label}
    ids = {role: name for role, name in roles.items() if name}
    header = list(tables.open_source(file, [], wanted.encoding, others=True).places)
    layout, time = _layout(file, header), wanted.time or _time_column(file, header)
    numeric = [name for own in layout.values() for name in own.values()]
    names = list(dict.fromkeys([time, *ids.values(), *numeric]))
    columns = tables.whole_columns(tables.open_source(file, names, wanted.encoding))
    reader = tables.NumberReader(wanted.decimal)
    reader.settle([columns[name] for name in numeric])
    numbers = {name: reader.read(columns[name]).to_numpy() for name in numeric}
    filled = np.isfinite(numbers[layout["head", "position"]["x"]])
    if filled.sum() < 2:
        raise InputError(f"{file} has fewer than two rows with the head's position. Export it again, or leave it out.")

    poses = np.full((len(filled), len(PARTS), 7), np.nan)
    for place, part in enumerate(PARTS):
        if own := layout.get((part, "position")):
            poses[:, place, :3] = np.column_stack([numbers[own[axis]] for axis in "xyz"])
    poses[(poses[..., :3] == 0).all(axis=2)] = np.nan  # as trackers mark what they have lost
    up, units = _scale(file, poses[:, 0, :3], wanted)
    notes[f"Files in {units}, with {up} up"] += 1
    poses[..., :3] *= _METRES[units]
    for place, part in enumerate(PARTS):
        poses[:, place, 3:] = _turns(file, layout, part, numbers, up, wanted, notes)
    if up == "z":
        poses = poses[..., [1, 2, 0, 4, 5, 3, 6]]  # a cycle, so that left and right stay as they were

    times = _seconds(file, columns[time], filled, reader)
    texts = pl.DataFrame({role: _ids(columns[name], filled, role != "label") for role, name in ids.items()})
    if not ids:
        yield {}, times, poses
        return
    for values, own_rows in texts.with_row_index().filter(filled).group_by(list(ids), maintain_order=True):
        rows = own_rows["index"].to_numpy()
        yield dict(zip(ids, map(str, values), strict=True)), times[rows], poses[rows]


def _bare(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", tables.plain(name))


def _layout(file: Path, header: Sequence[str]) -> Layout:
    layout: Layout = {}
    for name in header:
        for part, spellings in _PARTS.items():
            for quantity, pattern in _QUANTITIES.items():
                if found := re.fullmatch(f"(?:{spellings}){pattern}", _bare(name)):
                    if other := layout.setdefault((part, quantity), {}).get(found[1]):
                        raise InputError(f"{file}: '{other}' and '{name}' are the same quantity. Remove one.")
                    layout[part, quantity][found[1]] = name
    if ("head", "position") not in layout:
        raise InputError(f"{file} has no columns for the head's position. {_LAYOUT}.")
    for (part, quantity), own in layout.items():
        axes = {"quaternion": "xyzw", "named": ("yaw", "pitch", "roll")}.get(quantity, "xyz")
        if missing := [axis for axis in axes if axis not in own]:
            raise InputError(f"{file} has '{next(iter(own.values()))}', but no such column for {missing[0]}. Add it.")
        if (part, "position") not in layout:
            raise InputError(f"{file} has '{next(iter(own.values()))}', but no position for it. {_LAYOUT}.")
    # Leaving a hand out would understate the risk.
    for absent in [side for side in _PARTS if (side, "position") not in layout]:
        if odd := [name for name in header if re.search(f"{absent}.*(pos|loc).*[xyz]$", _bare(name))]:
            raise InputError(f"{file}: '{odd[0]}' may be a hand's position, under an unknown name. {_LAYOUT}.")
    return layout


def _time_column(file: Path, header: Sequence[str]) -> str:
    found = [name for name in header if _TIME.fullmatch(_bare(name))]
    if len(found) != 1:
        problem = f"several columns of times ({', '.join(found)})" if found else "no column with a usual name for times"
        raise InputError(f"{file} has {problem}. Name the right one with `time`.")
    return found[0]


def _seconds(file: Path, column: tables.Column, filled: np.ndarray, numbers: tables.NumberReader) -> Floats:
    """A headset runs at 5 to 2,000 frames a second, which only one unit can fit."""
    reader, needed = tables.TimeReader([column.source]), pl.Series(filled)
    if not reader.holds_numbers(column, needed):
        return reader.from_clock(column, needed)["time"].to_numpy()
    times = numbers.read(column, needed).to_numpy()
    if len(untimed := np.flatnonzero(filled & np.isnan(times))):
        raise column.error(int(untimed[0]), "is no time. Give the row one, or remove it.")
    steps = np.diff(times[filled])
    if np.mean(steps > 0) < 0.6:
        raise InputError(f"{file}: '{column.cells.name}' does not rise from row to row. It must be a running time.")
    step, named = np.median(steps[steps > 0]), re.search(r"(ns|us|ms)$", _bare(column.cells.name))
    fitting = [unit for unit, size in _SECONDS.items() if 0.0005 <= step * size <= 0.2]
    if not named and not fitting:
        raise InputError(f"{file}: '{column.cells.name}' steps by {step:g}. End its name in _ms, _us or _ns.")
    return np.asarray(times * _SECONDS[named[1] if named else fitting[0]])


def _scale(file: Path, head: Floats, wanted: XrCsv) -> tuple[str, str]:
    """The vertical axis and the unit, under which the head is at a human height."""
    head = head[np.isfinite(head).all(axis=1)]
    low, middle, high = np.quantile(head, [0.1, 0.5, 0.9], axis=0) if len(head) else np.zeros((3, 3))
    if wanted.up and wanted.units:
        return wanted.up, wanted.units
    fits = [
        (high[place] - low[place], axis, unit)
        for place, axis in ((1, "y"), (2, "z"))
        for unit, size in _METRES.items()
        if wanted.up in (None, axis) and wanted.units in (None, unit) and _HEADS[0] < middle[place] * size < _HEADS[1]
    ]
    # Someone who stands still varies little on any axis, and y is far more often the vertical one.
    if len(fits) == 2 and fits[0][0] * _METRES[fits[0][2]] < 0.3:
        fits.pop()
    if len(fits) != 1:
        raise InputError(
            f"{file}: the head's median y is {middle[1]:.4g} and its z is {middle[2]:.4g}, which does not show "
            "its height above the floor. Set `units` and `up`."
        )
    return fits[0][1:]


def _turns(
    file: Path, layout: Layout, part: str, numbers: dict[str, Floats], up: str, wanted: XrCsv, notes: Counter[str]
) -> Floats | float:
    given = [layout[part, quantity] for quantity in list(_QUANTITIES)[1:] if (part, quantity) in layout]
    if not given:
        notes[f"Files without a rotation for {part}"] += 1
        return np.nan
    own = next((one for one in given if "w" in one), given[0])
    if "w" in own:
        turns = np.column_stack([numbers[own[axis]] for axis in "xyzw"])
        sizes = np.linalg.norm(turns, axis=1)
        if np.mean(np.abs(sizes[sizes > 0] - 1) > 0.1 if (sizes > 0).any() else 0) > 0.5:
            raise InputError(f"{file}: '{own['w']}' and its x, y and z are no quaternion, whose length is 1.")
        return turns
    axes: Sequence[str] = "xyz"
    order: str = wanted.euler_order
    if "yaw" in own:  # roll first and yaw last, about the vertical
        axes, order = (("pitch", "yaw", "roll"), "zxy") if up == "y" else (("roll", "pitch", "yaw"), "xyz")
    angles = np.column_stack([numbers[own[axis]] for axis in axes])
    unit = wanted.angles or ("degrees" if (np.abs(angles) > 2 * np.pi + 0.01).any() else "radians")
    notes[f"Parts with Euler angles in {unit}"] += 1
    return quaternions(angles, order, degrees=unit == "degrees")


def _ids(column: tables.Column, filled: np.ndarray, needed: bool) -> pl.Series:
    cells = tables.unpadded(column.cells).fill_null("")
    if needed and len(empty := np.flatnonzero(filled & (cells == "").to_numpy())):
        raise column.error(int(empty[0]), "is empty. Fill in every row's id.")
    return cells
