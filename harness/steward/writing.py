"""A release's tables. They hold what the attacks saw of each trace, and nothing else."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from harness.results import inert
from harness.trace import DAY, Trace

if TYPE_CHECKING:
    import polars

FORMATS = ("csv", "parquet")
OWN_COLUMNS = ("pseudonym", "session", "recording", "seconds", "time_of_day", "weekday", "label")


class Published(NamedTuple):
    pseudonym: str
    trace: Trace
    people: tuple[int, ...]
    labels: Sequence[str | None] | None  # by recording, if they were asked for


def write_tables(published: Sequence[Published], folder: Path, format: str) -> None:
    import polars as pl

    text = inert if format == "csv" else lambda cell: cell
    tables = {"data": pl.concat([frame for one in published for frame in _rows(one, text)], how="diagonal")}
    if names := sorted({name for one in published for name in one.trace.attributes}):
        columns: dict[str, list[Any]] = {"pseudonym": [one.pseudonym for one in published]}
        for name in names:
            values = [one.trace.attributes.get(name) for one in published]
            if any(isinstance(value, str) for value in values):
                values = [
                    None if value is None else text(value if isinstance(value, str) else f"{value:.15g}")
                    for value in values
                ]
            columns[text(name + "_" * (name == "pseudonym"))] = values
        tables["attributes"] = pl.DataFrame(columns, strict=False)
    for name, table in tables.items():
        with (folder / f"{name}.{format}").open("wb") as file:
            table.write_csv(file) if format == "csv" else table.write_parquet(file)


def _rows(one: Published, text: Any) -> Iterator[polars.DataFrame]:
    """`seconds` runs on through known gaps, and starts again at each recording."""
    import polars as pl

    trace, end, previous = one.trace, 0.0, None
    names = [text(name + "_" * (name in OWN_COLUMNS)) for name in trace.channels]
    for segment in trace.segments:
        start = end + (segment.gap or 0) if segment.recording == previous else 0.0
        elapsed = np.arange(segment.length) / trace.rate
        columns: dict[str, Any] = {"session": segment.session + 1, "recording": segment.recording + 1}
        columns["seconds"] = (start + elapsed).round(6)
        clock = (segment.time_of_day or 0) + elapsed
        if segment.time_of_day is not None:
            columns["time_of_day"] = clock.round(6) % DAY
        if segment.weekday is not None:
            columns["weekday"] = (segment.weekday + clock // DAY).astype(np.int8) % 7
        if one.labels:
            columns["label"] = text(dict(enumerate(one.labels)).get(segment.recording) or "")
        values = dict(zip(names, trace.values[segment.start : segment.stop].T, strict=True))
        yield pl.DataFrame({"pseudonym": one.pseudonym} | columns | values)
        end, previous = start + segment.length / trace.rate, segment.recording
