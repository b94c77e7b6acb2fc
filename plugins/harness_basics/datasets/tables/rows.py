"""All files of a table as a few compact arrays, with one element for each row."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from harness import InputError
from harness.kit.tables import Column, NumberReader, Source, Style, TimeReader, is_text, open_source
from harness_basics.datasets.table import Table

Index = NDArray[np.int64]  # row numbers, counted across files
Seconds = NDArray[np.float64]

NO_VALUE = {"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"}
MOST_UNPLACED = 0.05  # beyond this share, rows without an id or a time are a layout (merged cells), not accidents


@dataclass(frozen=True)
class Names:
    """A column of ids or labels: `names[codes[row]]`. Names are sorted, and code 0 is the empty name."""

    codes: NDArray[np.int32]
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

    def file_of(self, index: Index) -> Index:
        return self.file_starts.searchsorted(index, "right") - 1

    def where(self, row: int) -> str:
        file = int(self.file_starts.searchsorted(row, "right")) - 1
        return self.sources[file].where(int(row - self.file_starts[file]))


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
        names = (unicodedata.normalize("NFC", cell.strip().strip('"\ufeff').strip()) for cell in distinct)
        codes = [self.codes.setdefault(name, len(self.codes)) for name in names]
        coded = cells.replace_strict(distinct, codes, return_dtype=pl.Int32)
        # Copies, since a view would keep a buffer as long as the batch alive.
        self.batches.append((coded.to_numpy().copy(), runs["len"].to_numpy().copy()))

    def finish(self, length: int, *, ids: bool) -> Names:
        if not self.batches:
            return Names(np.broadcast_to(np.int32(0), length), [""])
        codes, repeats = map(np.concatenate, zip(*self.batches, strict=True))
        sizes = np.bincount(codes, repeats, len(self.codes))
        # NA may be someone's initials: as an id it means "missing" only if it has far fewer rows than is usual.
        few = np.median(sizes[1:]) / 10 if ids and len(sizes) > 1 else np.inf
        meant = ["" if name in NO_VALUE and sizes[code] < few else name for name, code in self.codes.items()]
        rank = {name: code for code, name in enumerate(sorted(set(meant)))}
        return Names(np.array([rank[name] for name in meant], np.int32)[codes].repeat(repeats), list(rank))


def read_rows(table: Table) -> Rows:
    sources = [open_source(path, table.columns, table.encoding) for path in table.files()]
    times = TimeReader(sources, day_first=table.day_first, unit=table.time_unit)
    names = {column: NameReader() for column in (table.subject, table.session, table.label)}
    # These grow in place. Joining batches at the end would hold every sample twice.
    samples, seconds, offsets = bytearray(), bytearray(), bytearray()
    file_starts, length = [], 0
    for source in sources:
        file_starts.append(length)
        numbers = NumberReader(table.decimal)
        for first_row, batch in source.batches():
            if batch.is_empty():
                continue
            columns = {name: Column(batch[name], source, first_row) for name in table.columns}
            for name, reader in names.items():
                if name is not None:
                    reader.read(columns[name])
            signals = [columns[name] for name in table.signals]
            values, clock = _read_batch(signals, columns.get(table.time or ""), numbers, times)
            samples += values.tobytes()
            if "time" in clock.columns:
                seconds += clock["time"].to_numpy().tobytes()
            if "offset" in clock.columns:
                offsets += bytes(4 * length - len(offsets))  # for empty rows that came before the first time
                offsets += clock["offset"].fill_null(0).to_numpy().tobytes()
            length += len(batch)

    origin = sources[0].path if len(sources) == 1 else table.path
    if not length:
        raise InputError(f"{origin} has a header but no rows. A table needs one row for each sample.")
    values = np.frombuffer(samples, np.float32).reshape(length, -1)
    complete = np.ones(length, np.bool_)
    for name, channel in zip(table.signals, values.T, strict=True):
        present = np.isfinite(channel)
        if not present.any():
            raise InputError(f"{origin} has no values in the column '{name}'. Fill it, or correct `signals`.")
        complete &= present
    return Rows(
        values=values,
        complete=complete,
        time=np.frombuffer(seconds) if table.time else np.zeros(length),
        offset=np.frombuffer(offsets, np.int32) if offsets else None,
        style=times.style,
        person=names[table.subject].finish(length, ids=True),
        session=names[table.session].finish(length, ids=True),
        label=names[table.label].finish(length, ids=False),
        sources=sources,
        file_starts=np.array(file_starts),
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
        if name is None:
            continue
        if (lost := np.flatnonzero(sampled & ~given)).size > max(2, MOST_UNPLACED * sampled.sum()):
            raise InputError(
                f"{rows.where(lost[0])}, column '{name}': the cell is empty, as in {len(lost):,} rows that hold "
                "samples. Fill the column in every row (merged cells leave it empty), or delete those rows."
            )
        placed &= given
    counts["Rows dropped for lack of a person, session or time"] += int((sampled & ~placed).sum())
    counts["Rows dropped for a missing signal value"] += int((placed & ~rows.complete).sum())

    # Sorting runs instead of rows is nearly free for a table that keeps each session together.
    changes = (np.diff(rows.person.codes) != 0) | (np.diff(rows.session.codes) != 0) | np.diff(placed)
    starts = np.append(0, np.flatnonzero(changes) + 1)
    lengths = np.diff(starts, append=len(placed))[placed[starts]]
    starts = starts[placed[starts]]
    key = rows.person.codes[starts].astype(np.int64) * len(rows.session.names) + rows.session.codes[starts]
    for runs in split_by(np.arange(len(key)), key):
        before = np.cumsum(lengths[runs]) - lengths[runs]
        yield (starts[runs] - before).repeat(lengths[runs]) + np.arange(lengths[runs].sum())


def split_by(index: Index, key: NDArray[np.integer]) -> list[Index]:
    """`index` in one part for each value of `key`, in the key's order."""
    if (key == key[:1]).all():
        return [index] if len(index) else []
    order = key.argsort(kind="stable")
    return np.split(index[order], np.flatnonzero(np.diff(key[order])) + 1)
