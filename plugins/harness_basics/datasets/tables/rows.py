"""All files of a table as a few compact arrays, with one element for each row."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from harness import InputError
from harness.kit.tables import (
    Column,
    Frame,
    NumberReader,
    Scanned,
    Source,
    Style,
    TimeReader,
    is_text,
    open_source,
    scanned_batches,
)
from harness_basics.datasets.table import ROLES, Table
from harness_basics.datasets.tables.wide import column_times, columns_between

Index = NDArray[np.int64]  # row numbers, counted across files
Seconds = NDArray[np.float64]

NO_VALUE = {"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"}
MOST_UNPLACED = 0.05  # beyond this share, rows without an id or a time are a layout (merged cells), not accidents


@dataclass(frozen=True)
class Names:
    """A column of ids or labels: `names[codes[row]]`. Names are sorted, and code 0 is the empty name."""

    codes: NDArray[np.integer]
    names: list[str]

    def __getitem__(self, row: int) -> str:
        return self.names[int(self.codes[row])]


@dataclass(frozen=True)
class Rows:
    values: NDArray[np.float32]  # NaN where missing
    complete: NDArray[np.bool_]  # no signal is missing
    time: Seconds
    offset: NDArray[np.int32] | None  # from `time` to the wall clock, if times have a zone
    style: Style | None  # None without a time column
    person: Names
    session: Names
    label: Names
    sources: list[Source]
    file_starts: Index
    width: int = 1  # rows here for each of the file's, if that is wide

    def file_of(self, index: Index) -> Index:
        return self.file_starts.searchsorted(index, "right") - 1

    def where(self, row: int) -> str:
        file = int(self.file_starts.searchsorted(row, "right")) - 1
        return self.sources[file].where(int(row - self.file_starts[file]) // self.width)


class NameReader:
    def __init__(self) -> None:
        self.codes = {"": 0}
        self.batches: list[tuple[NDArray[np.int32], NDArray[np.uint32]]] = []  # codes, and how often each repeats

    def read(self, column: Column) -> None:
        if column.cells.dtype.is_nested() or column.cells.dtype == pl.Binary:
            raise column.error(0, f"is of type {column.cells.dtype}. Name a column of text or numbers.")
        runs = column.cells.rle().struct.unnest()
        cells = runs["value"].cast(pl.String).fill_null("")
        if column.cells.dtype.is_float():  # as pandas stores whole numbers once one is missing
            cells = cells.str.strip_suffix(".0")
        distinct = cells.unique()
        coded = cells.replace_strict(distinct, [self._code(cell) for cell in distinct], return_dtype=pl.Int32)
        # Copies, since a view would keep a buffer as long as the batch alive.
        self.batches.append((coded.to_numpy().copy(), runs["len"].to_numpy().copy()))

    def add(self, cells: Sequence[str], repeats: ArrayLike) -> None:
        codes = {cell: self._code(cell) for cell in set(cells)}
        self.batches.append((np.array([codes[cell] for cell in cells], np.int32), np.array(repeats, np.uint32)))

    def _code(self, cell: str) -> int:
        return self.codes.setdefault(
            unicodedata.normalize("NFC", cell.strip().strip('"\ufeff').strip()), len(self.codes)
        )

    def finish(self, length: int, *, ids: bool) -> Names:
        if not self.batches:
            return Names(np.broadcast_to(np.int8(0), length), [""])
        codes, repeats = map(np.concatenate, zip(*self.batches, strict=True))
        sizes = np.bincount(codes, repeats, len(self.codes))
        # NA may be someone's initials: as an id it means "missing" only if it has far fewer rows than is usual.
        few = np.median(sizes[1:]) / 10 if ids and len(sizes) > 1 else np.inf
        meant = ["" if name in NO_VALUE and sizes[code] < few else name for name, code in self.codes.items()]
        rank = {name: code for code, name in enumerate(sorted(set(meant)))}
        return Names(
            np.array([rank[name] for name in meant], np.min_scalar_type(-len(rank)))[codes].repeat(repeats), list(rank)
        )


def read_rows(table: Table) -> Rows:
    sources, named, signals = _opened(table)
    times = TimeReader(sources, day_first=table.day_first, unit=table.time_unit)
    names = {role: NameReader() for role in ROLES}
    # These grow in place. Joining batches at the end would hold every sample twice.
    samples, seconds, offsets = bytearray(), bytearray(), bytearray()
    file_starts, length = [], 0
    for source, from_path in zip(sources, named, strict=True):
        file_starts.append(length)
        numbers = NumberReader(table.decimal)
        for first_row, batch in scanned_batches(source, signals, table.time, numbers):
            if isinstance(batch, Scanned):
                values, clock = batch.values, _scanned_times(batch.time, source, first_row, times)
            elif batch.is_empty():
                continue
            else:
                columns = {cells.name: Column(cells, source, first_row) for cells in batch}
                values, clock = _read_batch(
                    [columns[n] for n in signals], columns.get(table.time or ""), numbers, times
                )
            for role, reader in names.items():
                if role in from_path:
                    reader.add([from_path[role]], [len(values)])
                elif (name := getattr(table, role)) and isinstance(batch, Scanned):
                    reader.add(*batch.names[name])
                elif name:
                    reader.read(columns[name])
            samples += np.ascontiguousarray(values).data
            if "time" in clock.columns:
                seconds += clock["time"].to_numpy().data
            if "offset" in clock.columns:
                offsets += bytes(4 * length - len(offsets))  # for empty rows that came before the first time
                offsets += clock["offset"].fill_null(0).to_numpy().data
            length += len(values)

    origin = sources[0].path if len(sources) == 1 else table.origin
    if not length:
        raise InputError(f"{origin} has a header but no rows. A table needs one row for each sample.")
    values = np.frombuffer(samples, np.float32).reshape(-1, len(table.signals))
    rows = Rows(
        values=values,
        complete=_complete(values, table.signals, str(origin)),
        time=np.frombuffer(seconds) if table.time else np.zeros(length),
        offset=np.frombuffer(offsets, np.int32) if offsets else None,
        style=times.style,
        person=names["subject"].finish(length, ids=bool(table.subject)),
        session=names["session"].finish(length, ids=bool(table.session)),
        label=names["label"].finish(length, ids=False),
        sources=sources,
        file_starts=np.array(file_starts),
    )
    return _lengthened(rows, table, signals) if table.wide else rows


def _opened(table: Table) -> tuple[list[Source], list[dict[str, str]], list[str]]:
    """Each file or sheet, what its path says, and the columns that hold samples."""
    files: list[tuple[Path | Frame, dict[str, str]]] = [*table.named_files().items()] or [(Frame.of(table.frame), {})]
    parts = [(file, sheet) for file, _ in files for sheet in table.sheet or [""]]
    columns, signals = table.columns, table.signals
    if table.wide:
        runs = [
            columns_between(open_source(f, columns, table.encoding, others=True, sheet=s), table.wide) for f, s in parts
        ]
        signals, columns = max(runs, key=len), columns[:-2]  # a file that lacks one of them is refused below
        if among := set(columns) & set(signals):
            raise InputError(f"{table.origin}: '{among.pop()}' lies among the columns of `wide`. Correct that.")
        columns += signals
    sources = [open_source(file, columns, table.encoding, sheet=sheet) for file, sheet in parts]
    return sources, [names for _, names in files for _ in table.sheet or [""]], signals


def _complete(values: NDArray[np.float32], signals: list[str], origin: str) -> NDArray[np.bool_]:
    complete = np.ones(len(values), np.bool_)
    if np.isfinite([values.min(), values.max()]).all():
        return complete
    for name, channel in zip(signals, values.T, strict=True):
        present = np.isfinite(channel)
        if not present.any():
            raise InputError(f"{origin} has no values in the column '{name}'. Fill it, or correct `signals`.")
        complete &= present
    return complete


def _lengthened(rows: Rows, table: Table, columns: list[str]) -> Rows:
    """A wide table's rows as one for each cell, which its values already are."""
    after, style = column_times(table, rows.sources[0], columns)
    width = len(columns)
    filled = np.flatnonzero(rows.complete.reshape(-1, width).any(axis=1) & (rows.person.codes > 0))
    keys = np.vstack([rows.time, rows.session.codes, rows.person.codes])[:, filled]
    order = np.lexsort(keys)
    apart, *others = np.diff(keys[:, order])
    # Rows that overlap would be averaged where they differ, and days would be lost.
    early = (apart < np.ptp(after) / 2) & ((apart > 0) | (not table.time)) & ~np.any(others, axis=0)
    if early.any():
        remedy = "Correct `time_unit` or `step`" if table.time else "Name the column of dates as `time`, or a `session`"
        raise InputError(
            f"{rows.where(filled[order[early.argmax() + 1]])} overlaps another row of its person. {remedy}."
        )
    person, session, label = (replace(n, codes=n.codes.repeat(width)) for n in (rows.person, rows.session, rows.label))
    return replace(
        rows,
        time=(rows.time[:, None] + after).ravel(),
        offset=None if rows.offset is None else rows.offset.repeat(width),
        style=rows.style or style,
        person=person,
        session=session,
        label=label,
        file_starts=rows.file_starts * width,
        width=width,
    )


def _scanned_times(cells: pl.Series | None, source: Source, first_row: int, times: TimeReader) -> pl.DataFrame:
    if cells is None:
        return pl.DataFrame()
    column, needed = Column(cells, source, first_row), cells.is_not_null()
    return (
        times.from_numbers(column, needed, NumberReader())
        if cells.dtype.is_float()
        else times.from_clock(column, needed)
    )


def _read_batch(
    signals: list[Column], time: Column | None, numbers: NumberReader, times: TimeReader
) -> tuple[NDArray[np.float32], pl.DataFrame]:
    # A footer or a comment has no samples, so whatever stands in its time column is no error.
    filled = pl.select(pl.any_horizontal(pl.lit(signal.cells).is_not_null() for signal in signals)).to_series()
    numeric = time is not None and times.holds_numbers(time, filled)
    numbers.settle([*signals, time] if time and numeric and is_text(time.cells) else signals)
    values = pl.DataFrame([numbers.read(signal).cast(pl.Float32) for signal in signals])
    needed = values.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    if time is None:
        clock = pl.DataFrame()
    else:
        clock = times.from_numbers(time, needed, numbers) if numeric else times.from_clock(time, needed)
    return values.to_numpy(order="c"), clock


def sessions(rows: Rows, table: Table, counts: Counter[str]) -> Iterator[Index]:
    """The rows of each session of each person, in the order of the files."""
    sampled = rows.complete.copy()
    sampled[~sampled] = np.isfinite(rows.values[~sampled]).any(axis=1)
    placed = np.ones(len(sampled), np.bool_)
    keys = {table.subject: rows.person.codes > 0, table.session: rows.session.codes > 0}
    for name, given in (keys | {table.time: np.isfinite(rows.time)}).items():
        if name is None or given.all():
            continue
        if (lost := np.flatnonzero(sampled & ~given)).size > max(2, MOST_UNPLACED * sampled.sum()):
            raise InputError(
                f"{rows.where(lost[0])}, column '{name}': the cell is empty, as in {len(lost):,} rows that hold "
                "samples. Fill the column in every row (merged cells leave it empty), or delete those rows."
            )
        placed &= given
    counts["Rows dropped for lack of a person, session or time"] += int(np.count_nonzero(sampled & ~placed))
    counts["Rows dropped for a missing signal value"] += int(np.count_nonzero(placed & ~rows.complete))

    # Sorting runs instead of rows is nearly free for a table that keeps each session together.
    changes = (np.diff(rows.person.codes) != 0) | (np.diff(rows.session.codes) != 0) | np.diff(placed)
    starts = np.append(0, np.flatnonzero(changes) + 1)
    lengths = np.diff(starts, append=len(placed))[placed[starts]]
    starts = starts[placed[starts]]
    key = rows.person.codes[starts].astype(np.int64) * len(rows.session.names) + rows.session.codes[starts]
    for runs in split_by(np.arange(len(key)), key):
        if len(runs) == 1:
            yield np.arange(starts[runs[0]], starts[runs[0]] + lengths[runs[0]])
            continue
        before = np.cumsum(lengths[runs]) - lengths[runs]
        yield (starts[runs] - before).repeat(lengths[runs]) + np.arange(lengths[runs].sum())


def split_by(index: Index, key: NDArray[np.integer]) -> list[Index]:
    """`index` in one part for each value of `key`, in the key's order."""
    if (key == key[:1]).all():
        return [index] if len(index) else []
    order = key.argsort(kind="stable")
    return np.split(index[order], np.flatnonzero(np.diff(key[order])) + 1)
