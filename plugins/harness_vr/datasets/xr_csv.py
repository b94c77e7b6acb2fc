"""Your own tables of head and hand poses: which files hold whom. `xr_columns` reads what is in them."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from harness import Dataset, Guess, InputError, Recording, kit
from harness_vr.datasets.tracking import pose_trace, runs_of
from harness_vr.poses import Floats, Part


class XrCsv(Dataset):
    """Your own head and hand poses, in CSV or Parquet: one row a frame."""

    name = "xr-csv"

    path: Annotated[Path, Field(description="Files, such as data/{person}/{session}_*.csv; {label} works too")]
    subject: Annotated[str | None, Field(description="Column of the person's id, if the path has none")] = None
    session: Annotated[str | None, Field(description="Column of the visit")] = None
    label: Annotated[str | None, Field(description="Column of the activity or choice")] = None
    time: Annotated[str | None, Field(description="Column of the time, if its name does not show it")] = None
    time_unit: Annotated[
        Literal["s", "ms", "us", "ns"] | None, Field(description="By default from the column's name or its steps")
    ] = None
    parts: Annotated[
        dict[Part, str] | None, Field(description="How the columns of head, left and right begin, if not as usual")
    ] = None
    hands: Annotated[bool, Field(description="False if a hand is not recorded, and other x, y, z are no hand")] = True
    units: Annotated[Literal["m", "cm", "mm"] | None, Field(description="By default from the head's height")] = None
    up: Annotated[
        Literal["y", "z"] | None, Field(description="The vertical axis; by default the one at a head's height")
    ] = None
    angles: Annotated[Literal["degrees", "radians"] | None, Field(description="By default from their size")] = None
    euler_order: Annotated[
        Literal["xyz", "xzy", "yxz", "yzx", "zxy", "zyx"],
        Field(description="About the room's axes; Unity's by default"),
    ] = "zxy"
    rate: Annotated[float | None, Field(ge=1, le=1000, description="Samples a second; by default the highest")] = None
    decimal: Annotated[Literal[".", ","] | None, Field(description="The decimal mark, if no number tells")] = None
    encoding: Annotated[str, Field(description="Encoding of text files, such as cp1252 or utf-16")] = "utf-8"

    @classmethod
    def detect(cls, path: Path) -> Guess | None:
        from harness_vr.datasets.xr_guessing import guess

        return guess(path)

    def check(self) -> None:
        # Taking each file for a person would split people up, and so understate the risk.
        if ("subject" in kit.placeholders(self.path)) == bool(self.subject):
            raise ValueError("say who is who in one way: put {person} in `path`, or name the `subject` column")

    def files(self) -> list[Path]:
        return list(kit.matching_files(self.path))

    def load(self) -> Iterator[Recording | str | Warning]:
        from harness_vr.datasets.xr_columns import read_log

        notes, logs = Counter[str](), []
        for file, named in kit.matching_files(self.path).items():
            for ids, times, poses in read_log(file, self, notes):
                logs += [(named | ids, times[rows], poses[rows]) for rows in runs_of(times) if len(rows) > 1]
        if len({note.split()[-2] for note in notes if note.endswith(" up")}) > 1:
            raise InputError(f"{self.path}: the head's height seems to be y in some files and z in others. Set `up`.")
        rates = [_rate_of(times) for _, times, _ in logs if np.diff(times).max() > 0]
        rate = self.rate or float(np.clip(round(max(rates, default=1)), 1, 1000))
        for ids, times, poses in logs:
            notes["Rows without the head's position"] += int(np.isnan(poses[:, 0, :3]).any(axis=1).sum())
            if trace := pose_trace(times, poses, rate):
                yield Recording(ids["subject"], trace, ids.get("session", ""), ids.get("label") or None)
        yield from self.conclude(notes)


def _rate_of(times: Floats) -> float:
    """Rows a second, apart from gaps. A coarse clock gives several rows one time."""
    steps = np.diff(times)
    return float(len(steps) / np.clip(steps, 0, 4.5 * np.median(steps[steps > 0])).sum())
