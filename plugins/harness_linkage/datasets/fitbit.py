"""Fitbit steps as Fitabase exports them, by minute, hour or day."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from harness import Dataset, Guess, InputError, Recording, kit
from harness_linkage.datasets.wear import Counts, Wear

if TYPE_CHECKING:
    import polars as pl

Resolution = Literal["minute", "hour", "day"]

PERIODS: dict[Resolution, int] = {"minute": 60, "hour": 3600, "day": 86_400}  # finest first
STEPS_A_MOVING_MINUTE = 20  # the minute files show about 30 on days of few steps, so doubtful days are kept
DOWNLOAD = (
    "Download the crowd-sourced Fitbit datasets from https://zenodo.org/records/53894 (CC BY 4.0; cite Furberg et "
    "al. 2016) and unzip them"
)


class Export(NamedTuple):
    name: str  # in the file's name
    resolution: Resolution
    time: str
    steps: tuple[str, ...]

    @property
    def columns(self) -> list[str]:
        return ["Id", self.time, *self.steps]


EXPORTS = (
    Export("minuteStepsNarrow", "minute", "ActivityMinute", ("Steps",)),
    Export("minuteStepsWide", "minute", "ActivityHour", tuple(f"Steps{minute:02}" for minute in range(60))),
    Export("hourlySteps", "hour", "ActivityHour", ("StepTotal",)),
    Export("dailySteps", "day", "ActivityDay", ("StepTotal",)),
    Export("dailyActivity", "day", "ActivityDate", ("TotalSteps",)),
)


class Fitbit(Dataset):
    """Fitbit steps by minute, hour or day, in long or wide exports: 33 people for a month."""

    name = "fitbit"
    citation = "Furberg et al. 2016, Crowd-sourced Fitbit datasets, Zenodo 53894"
    terms = "CC BY 4.0"

    path: Annotated[
        Path | None, Field(description="An export, or a folder of them; by default $HARNESS_DATA/fitbit")
    ] = None
    resolution: Annotated[
        Resolution | None, Field(description="Which exports to read; by default the finest present")
    ] = None
    wear_minutes: Annotated[
        float, Field(ge=0, le=1440, description="A day with fewer minutes of movement is dropped as not worn")
    ] = 20
    day_first: Annotated[bool, Field(description="True if a spreadsheet has put the day before the month")] = False
    encoding: Annotated[str, Field(description="Encoding of the files, such as cp1252 or utf-16")] = "utf-8"

    @classmethod
    def detect(cls, path: Path) -> Guess | None:
        from harness.kit import tables

        if not tables.tables_at(path):
            return None
        reader = cls(path=path)
        try:
            file = reader.files()[0]
            export = reader._export(file)
            source = tables.open_source(file, export.columns, others=True)
        except InputError:
            return None
        rows = tables.first_rows(source)
        day_first = rows[export.time].cast(str).str.contains(r"^\s*(1[3-9]|[23]\d)[./-]\d\d?[./-]").any()
        guessed = [
            f"These are Fitabase exports. Only their steps by the {export.resolution} are read.",
            f"Dates were taken to have the {'day' if day_first else 'month'} first.",
        ]
        parameters = {"path": path} | ({"day_first": True} if day_first else {})
        return Guess(parameters, guessed, tables.identifiers(source.places, [rows]))

    def files(self) -> list[Path]:
        path = self.path or kit.download_folder(self.name, DOWNLOAD)
        if path.is_file():
            return [path]
        found: dict[Resolution, list[Path]] = {}
        for file in sorted(path.rglob("*")):
            name = file.name.lower()
            # Names that begin like these are the shadows and lock files that macOS and Excel leave.
            if name.endswith((".csv", ".csv.gz")) and not name.startswith((".", "~$")):
                for export in EXPORTS:
                    if export.name.lower() in name:
                        found.setdefault(export.resolution, []).append(file)
        if not found:
            names = ", ".join(export.name for export in EXPORTS)
            problem = f"holds no CSV file named after one of {names}" if path.is_dir() else "does not exist"
            raise InputError(f"{path} {problem}. Set `path` to your own export, or: {DOWNLOAD} into that folder.")
        if self.resolution and self.resolution not in found:
            raise InputError(_lacks(path, self.resolution, " and ".join(found)))
        return found[self.resolution or min(found, key=PERIODS.__getitem__)]

    def load(self) -> Iterator[Recording | str]:
        import polars as pl

        from harness_linkage.datasets.epochs import averaged

        exports = {file: self._export(file) for file in self.files()}
        resolution = self.resolution or next(iter(exports.values())).resolution
        for file, export in exports.items():
            if export.resolution != resolution:
                raise InputError(_lacks(file, resolution, export.resolution))
        period = PERIODS[resolution]
        wear = Wear(period, "steps/min", "steps", partial(minutes_with_steps, period), self.wear_minutes)
        parts = (self._rows(file, export) for file, export in exports.items())
        # No date comes twice, as an hour does in autumn, so two totals of one day are of overlapping exports.
        rows = pl.concat(part if resolution == "day" else averaged(part, wear.tally) for part in parts)
        # An export ends part-way through its last day, which the next one has whole. Steps are only ever added.
        fullest = rows.group_by("person", "time").max().sort("person", "time")
        wear.tally["Repeated rows dropped"] += len(rows) - len(fullest)
        yield f"Steps were read by the {resolution}."
        for own in fullest.partition_by("person"):
            if worn := wear.worn(own["time"].to_numpy(), own["count"].to_numpy()):
                trace, start = worn
                yield Recording(own["person"][0], trace, start=start)
        yield from wear.notes()

    def _export(self, file: Path) -> Export:
        """The one whose columns the file has, or else comes nearest to having."""
        from harness.kit import tables

        likely = [name for export in EXPORTS for name in export.columns]
        present = tables.columns_among(file, likely, self.encoding)
        return max(EXPORTS, key=lambda export: np.mean([name in present for name in export.columns]))

    def _rows(self, file: Path, export: Export) -> pl.DataFrame:
        from harness.kit import tables
        from harness_linkage.datasets.epochs import read_epochs

        ids, time, *steps = tables.whole_columns(tables.open_source(file, export.columns, self.encoding)).values()
        people = tables.unpadded(ids.cells).str.replace(r"^(\d+)[.,]0$", "$1")  # ids that became floats
        if len(rounded := people.str.contains(r"^\d[.,]\d+[eE]\+\d+$").arg_true()):
            raise ids.error(rounded[0], "is an id rounded by a spreadsheet, which may merge people. Export again.")
        return read_epochs(time, steps, PERIODS[export.resolution], day_first=self.day_first, person=people)


def minutes_with_steps(period: int, steps: Counts) -> float:
    """Counted in minute files, and estimated from the totals of hours or days."""
    return float(np.minimum(np.ceil(steps / STEPS_A_MOVING_MINUTE), period / 60).sum())


def _lacks(path: Path, wanted: str, present: str) -> str:
    return (
        f"{path} has steps by the {present}, not by the {wanted}. Correct `resolution` or `path`; "
        "to widen the bins, use the `aggregate` defense."
    )
