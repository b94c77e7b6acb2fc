"""The settings of the `table` dataset. The reading is in `tables/`, which is imported only to load."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from harness import Dataset, Guess, InputError, Recording, did_you_mean, kit

TimeUnit = Literal["ns", "us", "ms", "s", "min", "h", "d"]
ROLES = ("subject", "session", "label")


def _snapshot(frame: Any) -> Any:
    if frame is None:
        return None
    from harness.kit.tables import Frame

    return Frame.of(frame)


class Table(Dataset):
    """Your own CSV, TSV, Parquet, Excel workbook or DataFrame, long or wide."""

    name = "table"

    path: Annotated[
        Path | None,
        Field(description="A file, a glob such as data/*.csv, or a pattern such as {subject}/{session}.csv"),
    ] = None
    frame: Annotated[
        Any, AfterValidator(_snapshot), Field(description="From Python, a polars or pandas DataFrame instead of `path`")
    ] = None
    subject: Annotated[str | None, Field(description="Column of the person's id, if the path has none")] = None
    signals: Annotated[list[str], Field(min_length=1, description="Columns of the signal; with `wide`, its name")]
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
    sheet: Annotated[
        list[str] | None, Field(description="A workbook's sheets to read; by default the one with the columns")
    ] = None
    exclude: Annotated[list[str] | None, Field(description="Files that `path` matches but that are not read")] = None
    wide: Annotated[
        Annotated[list[str], Field(min_length=2, max_length=2)] | None,
        Field(description="The first and last column, if there is a column for each time"),
    ] = None
    step: Annotated[float | None, Field(gt=0, description="Seconds between numbered columns of a wide table")] = None
    non_wear: Annotated[bool, Field(description="Drop the hours in which an accelerometer lay still")] = False

    @classmethod
    def detect(cls, path: Path) -> Guess | None:
        from harness_basics.datasets.tables.guessing import guess

        return guess(path)

    @property
    def columns(self) -> list[str]:
        named = [self.subject, self.session, self.time, self.label, *(self.wide or self.signals)]
        return [name for name in named if name is not None]

    @property
    def origin(self) -> str:
        """What messages call the table."""
        return str(self.path or "the DataFrame")

    def check(self) -> None:
        in_path = kit.placeholders(self.path) if self.path else set()
        if twice := [role for role in ROLES if role in in_path and getattr(self, role)]:
            raise ValueError(f"`path` gives the {twice[0]}, and so does a column; remove one of the two")
        if not self.subject and "subject" not in in_path:
            raise ValueError("say who is who: name the `subject` column, or put {subject} in `path`")
        if self.wide and len(self.signals) > 1:
            raise ValueError("a `wide` table holds one signal; give its name as `signals`")
        if self.step and not self.wide:
            raise ValueError("`step` is for `wide` tables")
        if self.time is None and self.rate is None and not self.wide:
            raise ValueError("name the `time` column, or give the `rate` of rows that have no times")
        if self.time is None and (self.time_unit is not None or (self.day_first is not None and not self.wide)):
            raise ValueError("`time_unit` and `day_first` describe the `time` column, which is not named")
        # One column may well be both the session and the label; a signal that is also an id would give people away.
        for name in [self.subject, self.time, *(self.wide or self.signals)]:
            if name is not None and self.columns.count(name) > 1:
                raise ValueError(f"the column '{name}' is named twice; give each role its own column")
        try:
            "".encode(self.encoding)
        except LookupError:
            raise ValueError(f"'{self.encoding}' is not an encoding; try utf-8, cp1252 or utf-16") from None
        if (self.path is None) == (self.frame is None):
            raise ValueError("give the table's `path`; or, from Python, a `frame` instead")

    def files(self) -> list[Path]:
        return list(self.named_files())

    def named_files(self) -> dict[Path, dict[str, str]]:
        """Each file, with the subject, session and label that its path gives."""
        if self.path is None:
            return {}
        try:
            is_pattern = kit.placeholders(self.path)
            found = kit.matching_files(self.path) if is_pattern else {file: {} for file in _matches(self.path)}
            kept = {file: names for file, names in found.items() if not any(map(file.match, self.exclude or ()))}
        except (OSError, ValueError) as error:
            raise InputError(f"{self.path} cannot be searched for: {error}. Correct `path`.") from None
        if not kept:
            raise InputError(f"`exclude` leaves none of the files of {self.path}. Correct it.")
        return kept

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
