"""The settings of the `table` dataset. The reading is in `tables/`, which is imported only to load."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from harness import Dataset, InputError, Recording, did_you_mean

TimeUnit = Literal["ns", "us", "ms", "s", "min", "h", "d"]


class Table(Dataset):
    """Your own long-format CSV, TSV or Parquet: one row a sample."""

    name = "table"

    path: Annotated[Path, Field(description="A file, or a glob such as data/*.csv")]
    subject: Annotated[str, Field(description="Column of the person's id")]
    signals: Annotated[list[str], Field(min_length=1, description="Columns of the signal")]
    session: Annotated[str | None, Field(description="Column of the visit, day or fitting")] = None
    time: Annotated[str | None, Field(description="Column of numbers or date-times")] = None
    label: Annotated[str | None, Field(description="Column of the activity")] = None
    time_unit: Annotated[TimeUnit | None, Field(description="Unit of times that are numbers; by default s")] = None
    rate: Annotated[
        float | None, Field(gt=0, allow_inf_nan=False, description="Samples a second; by default from the times")
    ] = None
    kind: Annotated[str | None, Field(description="By default acceleration or ecg if that shows, else signal")] = None
    units: Annotated[str | None, Field(description="The signal's units; by default g or m/s2 if gravity shows")] = None
    max_gap: Annotated[
        float | None, Field(gt=0, description="Longest step to interpolate, in seconds; by default 4.5 periods")
    ] = None
    day_first: Annotated[bool | None, Field(description="Whether 01/02/2024 is in February, if no date tells")] = None
    decimal: Annotated[Literal[".", ","] | None, Field(description="The decimal mark, if no number tells")] = None
    encoding: Annotated[str, Field(description="Encoding of text files, such as cp1252 or utf-16")] = "utf-8"

    @property
    def columns(self) -> list[str]:
        named = [self.subject, self.session, self.time, self.label, *self.signals]
        return [name for name in named if name is not None]

    def check(self) -> None:
        if self.time is None and self.rate is None:
            raise ValueError("name the `time` column, or give the `rate` of rows that have no times")
        if self.time is None and (self.time_unit is not None or self.day_first is not None):
            raise ValueError("`time_unit` and `day_first` describe the `time` column, which is not named")
        # One column may well be both the session and the label; a signal that is also an id would give people away.
        for name in [self.subject, self.time, *self.signals]:
            if name is not None and self.columns.count(name) > 1:
                raise ValueError(f"the column '{name}' is named twice; give each role its own column")
        try:
            "".encode(self.encoding)
        except LookupError:
            raise ValueError(f"'{self.encoding}' is not an encoding; try utf-8, cp1252 or utf-16") from None

    def files(self) -> list[Path]:
        try:
            return _matches(self.path)
        except (OSError, ValueError) as error:
            raise InputError(f"{self.path} cannot be searched for: {error}. Correct `path`.") from None

    def load(self) -> Iterator[Recording | str]:
        from harness_basics.datasets.tables.recordings import recordings

        return recordings(self)


def _matches(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if path.is_dir():
        raise InputError(f"{path} is a folder. To read the tables in it, end `path` with a pattern such as /*.csv.")
    # Folders that exist are taken literally, so that one named "study [2024]" is not read as a pattern.
    folder = next(parent for parent in path.parents if parent.is_dir())
    pattern = path.relative_to(folder)
    # Names that begin like these are the lock files and shadows that Excel and macOS leave beside a table.
    found = [file for file in folder.glob(str(pattern)) if file.is_file() and not file.name.startswith((".", "~$"))]
    if found:
        return sorted(found)
    if any(character in str(pattern) for character in "*?["):
        raise InputError(f"No file in {folder} matches {pattern}. Correct `path`.")
    hint = did_you_mean(pattern.parts[0], [entry.name for entry in folder.iterdir()])
    raise InputError(f"{path} does not exist; `path` is relative to the scenario file. {hint}")
