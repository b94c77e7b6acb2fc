"""Dine In or Take Out: 35 people order food in a virtual café, four times in one visit."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from harness import Dataset, InputError, Recording, kit
from harness_vr.datasets.tracking import pose_trace, quaternions, runs_of
from harness_vr.poses import Floats

DOWNLOAD = "Download it from https://github.com/Terascale-All-sensing-Research-Studio/VR-Social-Isolation-Cafe"
TRACKS, BUTTONS = ("Head.csv", "LeftHand.csv", "RightHand.csv"), "ButtonLog.csv"
CHOICES = {"dine in": "dine-in", "take out": "take-out"}
_COLUMNS = ["timeStampNs", "posX", "posY", "posZ", "rotX", "rotY", "rotZ"]
_FLOOR = 0.5, 0.1, 0.1  # metres, below which the head or a hand is parked and not tracked


class VrCafe(Dataset):
    """Head and hand tracking in a virtual café: 35 people, 4 recordings each in one visit."""

    name = "vr-cafe"
    citation = "Ibragimov, Banerjee, Banerjee and Shivakumar, Dine In or Take Out Dataset"
    terms = "Apache-2.0"

    path: Annotated[Path | None, Field(description="Folder of the download; by default $HARNESS_DATA/vr-cafe")] = None
    rate: Annotated[float, Field(ge=1, le=240, description="Samples a second")] = 72.0

    def files(self) -> list[Path]:
        return [
            file for folder in self._recordings() for name in (*TRACKS, BUTTONS) if (file := folder / name).exists()
        ]

    def parts_to_load(self) -> list[Path]:
        return self._recordings()

    def load_part(self, folder: Path) -> Iterator[Recording | Counter[str]]:
        (times, poses), counts = _poses(folder), Counter[str]()
        counts["Rows dropped because the head was not tracked"] += int(np.isnan(poses[:, 0, 0]).sum())
        # A log whose clock starts again holds a false start.
        traces = [trace for rows in runs_of(times) if (trace := pose_trace(times[rows], poses[rows], self.rate))]
        counts["False starts dropped"] += len(traces[1:])
        counts["Recordings without a tracked head"] += not traces
        if traces:
            choice = _choice(folder / BUTTONS)
            counts["Recordings without a choice, and so without a label"] += choice is None
            yield Recording(folder.parent.name, max(traces, key=lambda trace: trace.seconds), label=choice)
        yield counts

    def _recordings(self) -> list[Path]:
        root = self.path or kit.download_folder(self.name, DOWNLOAD)
        folders = sorted(file.parent for file in root.rglob(TRACKS[0]))
        if not folders:
            problem = "holds no VRData/PERSON/RECORDING/Head.csv" if root.is_dir() else "is not a folder"
            raise InputError(f"{root} {problem}. {DOWNLOAD} into that folder.")
        if len({folder.parent.parent for folder in folders}) > 1:
            raise InputError(
                f"{root} holds several trees of recordings. Set `path` to one, such as {folders[0].parents[1]}."
            )
        return folders


def _poses(folder: Path) -> tuple[Floats, Floats]:
    from harness.kit import tables

    logs = []
    for name in TRACKS:
        if not (folder / name).is_file():
            raise InputError(f"{folder} has no {name}. {DOWNLOAD} again.")
        own, reader = (
            list(tables.whole_columns(tables.open_source(folder / name, _COLUMNS)).values()),
            tables.NumberReader(),
        )
        reader.settle(own)
        log = np.column_stack([reader.read(column).to_numpy() for column in own])
        logs.append(log[np.isfinite(log[:, 0])])
    times, poses = logs[0][:, 0] / 1e9, np.full((len(logs[0]), 3, 7), np.nan)
    for part, (log, floor) in enumerate(zip(logs, _FLOOR, strict=True)):
        if len(log) != len(times) or np.abs(log[:, 0] / 1e9 - times).max(initial=0) > 0.05:
            raise InputError(f"{folder / TRACKS[part]} has other times than {TRACKS[0]}. {DOWNLOAD} again.")
        tracked = log[:, 2] >= floor
        if tracked.any():
            poses[tracked, part] = np.column_stack([log[tracked, 1:4], quaternions(log[tracked, 4:], "zxy")])
    return times, poses


def _choice(file: Path) -> str | None:
    """The first that was made."""
    from harness.kit import tables

    batches = tables.open_source(file, ["buttonSelection"]).batches() if file.is_file() else ()
    pressed = (tables.plain(cell or "") for _, batch in batches for cell in batch.to_series())
    return next((CHOICES[button] for button in pressed if button in CHOICES), None)
