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

_HAND = "(?:hand|controller|wrist|touch|h)"
_PARTS: dict[str, str] = {
    "head": "headset|head|hmd|camera",
    **{side: f"{side}{_HAND}?|{side[0]}{_HAND}|{_HAND}(?:{side}|{side[0]})" for side in PARTS[1:]},
}
_QUANTITIES = {
    "position": "(?:position|pos|location|p|t|)([xyz])(?:m|cm|mm|meters|metres)?",
    "quaternion": "(?:rotation|rot|orientation|)(?:quaternion|quat|q)([xyzw])",
    "euler": "(?:rotation|rot|)euler(?:angles?)?([xyz])",
    "rotation": "(?:rotation|rot|orientation|r)([xyzw])",  # a quaternion if it has a w
    "named": "(?:rotation|rot|euler|)(yaw|pitch|roll)(?:deg|rad)?",
}
_TIME = re.compile(r"(?:(?:delta|elapsed|frame|unix)?(?:timestamp|time)|t|seconds)(ns|us|ms|s|sec|seconds)?")
_SECONDS = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_METRES = {"m": 1, "cm": 1e-2, "mm": 1e-3}
_HEADS = 0.5, 2.6  # metres, from sitting on the floor to very tall
_LAYOUT = "Name them like head_pos_x, head_rot_w and left_hand_pos_x"

Layout = dict[tuple[str, str], dict[str, str]]  # by part and quantity, each axis's column


def read_log(file: Path, wanted: XrCsv, notes: Counter[str]) -> Iterator[tuple[dict[str, str], Floats, Floats]]:
    """For each run of rows with the same ids: those, seconds, and poses of shape (rows, 3, 7) in metres with y up."""
    roles = {"subject": wanted.subject, "session": wanted.session, "label": wanted.label}
    ids = {role: name for role, name in roles.items() if name}
    header = list(tables.open_source(file, [], wanted.encoding, others=True).places)
    layout, time = _layout(file, header, wanted), wanted.time or _time_column(file, header)
    numeric = [name for own in layout.values() for name in own.values()]
    names = list(dict.fromkeys([time, *ids.values(), *numeric]))
    notes["Columns that were not read, and that no attack saw"] += len(header) - len(names)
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
        else:
            notes[f"Files without the {part} hand"] += 1
    poses[(poses[..., :3] == 0).all(axis=2)] = np.nan  # as trackers mark what they have lost
    up, units = _scale(file, poses[:, 0, :3], wanted)
    notes[f"Files in {units}, with {up} up"] += 1
    poses[..., :3] *= _METRES[units]
    for place, part in enumerate(PARTS):
        poses[:, place, 3:] = _turns(file, layout, part, numbers, up, wanted, notes)
    if up == "z":
        poses = poses[..., [1, 2, 0, 4, 5, 3, 6]]  # a cycle, so that left and right stay as they were

    times = _seconds(file, columns[time], filled, reader, wanted.time_unit)
    texts = pl.DataFrame({role: _ids(columns[name], filled, role != "label") for role, name in ids.items()})
    if not ids:
        yield {}, times, poses
        return
    for values, own_rows in texts.with_row_index().filter(filled).group_by(list(ids), maintain_order=True):
        rows = own_rows["index"].to_numpy()
        yield dict(zip(ids, map(str, values), strict=True)), times[rows], poses[rows]


def has_head(header: Sequence[str]) -> bool:
    """Whether it has the head's position under a usual name."""
    found = (re.fullmatch(f"(?:{_PARTS['head']}){_QUANTITIES['position']}", _bare(name)) for name in header)
    return len({axis[1] for axis in found if axis}) == 3


def _bare(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", tables.plain(name))


def _layout(file: Path, header: Sequence[str], wanted: XrCsv) -> Layout:
    layout: Layout = {}
    for name in header:
        for part, spellings in (_PARTS | {part: _bare(own) for part, own in (wanted.parts or {}).items()}).items():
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
    unread = {_bare(name): name for name in header if all(name not in own.values() for own in layout.values())}
    triples = [
        name
        for bare, name in unread.items()
        if any(
            all(bare[: x.start()] + axis + bare[x.end() :] in unread for axis in "yz") for x in re.finditer("x", bare)
        )
    ]
    if triples and wanted.hands and any((hand, "position") not in layout for hand in PARTS):
        raise InputError(
            f"{file}: '{triples[0]}' may be a hand's position, under an unknown name. Say how its columns begin, "
            "as in `parts: {left: controller1}`, or set `hands: false`."
        )
    return layout


def _time_column(file: Path, header: Sequence[str]) -> str:
    found = [name for name in header if _TIME.fullmatch(_bare(name))]
    if len(found) != 1:
        problem = f"several columns of times ({', '.join(found)})" if found else "no column with a usual name for times"
        raise InputError(f"{file} has {problem}. Name the right one with `time`.")
    return found[0]


def _seconds(
    file: Path, column: tables.Column, filled: np.ndarray, numbers: tables.NumberReader, unit: str | None
) -> Floats:
    """A headset runs at 10 to 500 frames a second, which only one unit can fit."""
    reader, needed = tables.TimeReader([column.source]), pl.Series(filled)
    if not reader.holds_numbers(column, needed):
        return reader.from_clock(column, needed)["time"].to_numpy()
    times = numbers.read(column, needed).to_numpy()
    if len(untimed := np.flatnonzero(filled & np.isnan(times))):
        raise column.error(int(untimed[0]), "is no time. Give the row one, or remove it.")
    steps = np.diff(times[filled])
    if np.mean(steps > 0) < 0.6:
        raise InputError(f"{file}: '{column.cells.name}' does not rise from row to row. It must be a running time.")
    step, name = np.median(steps[steps > 0]), tables.plain(column.cells.name)
    fitting = next((own for own, size in _SECONDS.items() if 0.002 <= step * size <= 0.1), None)
    if named := re.search(r"(ns|us|ms)\W*$|(\W(s|sec)|seconds)\W*$", name):
        fitting = named[1] or "s"
    if not (unit := unit or fitting):
        raise InputError(f"{file}: '{column.cells.name}' steps by {step:g}, which shows no unit. Set `time_unit`.")
    return np.asarray(times * _SECONDS[unit])


def _scale(file: Path, head: Floats, wanted: XrCsv) -> tuple[str, str]:
    """The vertical axis and the unit, under which the head is at a human height."""
    head = head[np.isfinite(head).all(axis=1)]
    middle = np.median(head, axis=0) if len(head) else np.zeros(3)
    if wanted.up and wanted.units:
        return wanted.up, wanted.units
    fits = [
        (axis, unit)
        for place, axis in ((1, "y"), (2, "z"))
        for unit, size in _METRES.items()
        if wanted.up in (None, axis) and wanted.units in (None, unit) and _HEADS[0] < middle[place] * size < _HEADS[1]
    ]
    # Where both fit, y is taken only if it is at a standing height and z is not.
    if len(fits) == 2 and [1.3 < middle["xyz".index(axis)] * _METRES[unit] < 2 for axis, unit in fits] == [True, False]:
        fits.pop()
    if len(fits) != 1:
        raise InputError(
            f"{file}: the head's median y is {middle[1]:.4g} and its z is {middle[2]:.4g}, which does not show "
            "its height above the floor. Set `units` and `up`."
        )
    return fits[0]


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
