"""One file: find its header and columns, and hand over their cells in batches."""

import codecs
import csv
import gzip
import io
import re
import unicodedata
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple, TextIO, cast

import polars as pl

from harness.errors import InputError, did_you_mean
from harness.kit.tables import workbooks
from harness.kit.tables.frames import Frame

SEPARATORS = ",;\t|"
UNNAMED = "(unnamed)"
HEADER_WITHIN = 200  # lines
BATCH_ROWS = 250_000
BATCH_CHARACTERS = 1 << 22
FIRST_CHARACTERS = 1 << 19  # a short first batch shows how the numbers are written


@dataclass(frozen=True)
class ParquetSource:
    path: Path
    places: dict[str, int]  # the scenario's name for a column, and its position in the file
    separator: str = ""

    def batches(self) -> Iterator[tuple[int, pl.DataFrame]]:
        done = 0
        with _explained(self.path):
            cells = pl.scan_parquet(self.path, glob=False, hive_partitioning=False).select(_chosen(self.places))
            for batch in cells.collect_batches(chunk_size=BATCH_ROWS):
                yield done, batch
                done += len(batch)

    def where(self, row: int) -> str:
        return f"{self.path}, row {row + 1}"


@dataclass(frozen=True)
class FrameSource:
    path: str  # what messages call it
    places: dict[str, int]
    cells: pl.DataFrame
    separator: str = ""

    def batches(self) -> Iterator[tuple[int, pl.DataFrame]]:
        for done in range(0, len(self.cells), BATCH_ROWS):
            yield done, self.cells.slice(done, BATCH_ROWS).select(_chosen(self.places))

    def where(self, row: int) -> str:
        return f"{self.path}, row {row + 1}"


@dataclass(frozen=True)
class SheetSource:
    path: Path
    places: dict[str, int]
    sheet: str
    header_line: int
    separator: str = ""

    def batches(self) -> Iterator[tuple[int, pl.DataFrame]]:
        yield 0, workbooks.sheet_cells(self.path, self.sheet).slice(self.header_line).select(_chosen(self.places))

    def where(self, row: int) -> str:
        return f"{self.path}, sheet '{self.sheet}', row {self.header_line + row + 1}"


@dataclass(frozen=True)
class TextSource:
    path: Path
    places: dict[str, int]
    separator: str
    width: int  # cells in the header
    header_line: int
    encoding: str

    def batches(self) -> Iterator[tuple[int, pl.DataFrame]]:
        """The columns as text, with the number of rows before each batch."""
        done = 0
        for block in self.blocks():
            yield done, (batch := self.cells(block, done))
            done += len(batch)

    def blocks(self) -> Iterator[bytes]:
        """Whole rows in UTF-8, a few megabytes at a time. Polars' own streaming would hold most of the file."""
        with _explained(self.path, self.encoding), _open_bytes(self.path) as file:
            head = b"".join(file.readline(BATCH_ROWS * 4) for _ in range(self.header_line))
            if codecs.lookup(self.encoding).name == "utf-8" and not re.search(rb"\r(?!\n)", head):
                yield from _blocks(file.read, file.readline)  # decoding would take as long as scanning
                return
        with self._body() as text:
            yield from _blocks(lambda size: text.read(size).encode(), lambda: text.readline().encode())

    def cells(self, block: bytes, first_row: int) -> pl.DataFrame:
        with _explained(self.path, self.encoding):
            if b"\r" in block or not block.isascii():
                block = block.decode().replace("\r\n", "\n").replace("\r", "\n").encode()
            batch = pl.read_csv(
                block,
                has_header=False,
                separator=self.separator,
                schema={str(place): pl.String for place in range(self.width + 1)},  # one more, to see a surplus
                missing_columns="insert",
                extra_columns="ignore",
                truncate_ragged_lines=True,
                raise_if_empty=False,
            )
        if len(long := (batch.to_series(self.width).str.strip_chars() != "").arg_true()):
            raise InputError(
                f"{self.where(first_row + long[0])} has more cells than the header. Put quotes around cells that "
                f"hold a {self.separator!r}, such as numbers with a decimal comma, or name every column."
            )
        return batch.select(_chosen(self.places))

    def where(self, row: int) -> str:
        """The file and line of a row, counted from 0. It reads the file again, since a quoted cell may span lines."""
        with self._body() as text:
            reader = csv.reader(text, delimiter=self.separator)
            next(islice(reader, row, row), None)
            return f"{self.path}, line {self.header_line + reader.line_num + 1}"

    @contextmanager
    def _body(self) -> Iterator[TextIO]:
        with _explained(self.path, self.encoding), _open_text(self.path, self.encoding) as text:
            for _ in range(self.header_line):
                text.readline()
            yield text


Source = ParquetSource | FrameSource | SheetSource | TextSource


@dataclass(frozen=True)
class Column:
    """A batch of one column's cells, which can say where each came from."""

    cells: pl.Series
    source: Source
    first_row: int

    def error(self, index: int, problem: str) -> InputError:
        place = f"{self.source.where(self.first_row + index)}, column '{self.cells.name}'"
        return InputError(f"{place}: {str(self.cells[index])[:60]!r} {problem}")


class _Header(NamedTuple):
    cells: list[str]
    separator: str = ""  # none in Parquet
    first_line: int = 0
    last_line: int = 0
    sheet: str = ""


def open_source(
    path: Path | Frame,
    columns: Sequence[str],
    encoding: str = "utf-8",
    *,
    others: bool = False,
    sheet: str | None = None,
) -> Source:
    """A table's `columns`, however it spells their names, and with `others` all its named ones.

    Among those is a first column without a name, as pandas and R write their row labels; it is called `UNNAMED`.
    """
    header = _Header(path.cells.columns) if isinstance(path, Frame) else _header(path, columns, encoding, sheet)
    line = f"sheet '{header.sheet}', row" if header.sheet else "line"
    where = f"{path}, {line} {header.first_line + 1}," if header.separator else str(path)
    places = _places(columns, header.cells, where)
    if others:
        cells = [cell.strip() for cell in header.cells]
        taken = set(places.values())
        rest = [cell for place, cell in enumerate(cells) if cell and place not in taken]
        if not columns and not _is_header(rest):
            raise InputError(f"{path} has no header. Add a first row that names the columns.")
        places |= _places(rest, cells, where) | ({} if cells[0] else {UNNAMED: 0})
    if isinstance(path, Frame):
        return FrameSource(str(path), places, path.cells)
    if header.sheet:
        return SheetSource(path, places, header.sheet, header.last_line)
    if not header.separator:
        return ParquetSource(path, places)
    return TextSource(path, places, header.separator, len(header.cells), header.last_line, encoding)


def columns_among(path: Path, likely: Sequence[str], encoding: str = "utf-8") -> set[str]:
    """Those of the `likely` names that the file has as columns, to tell one layout from another."""
    cells = set(map(_joined, _header(path, likely, encoding).cells))
    return {name for name in likely if _joined(name) in cells}


def sheets_of(path: Path) -> list[str]:
    """The sheets that hold a workbook's largest table. Empty for any other file."""
    with _explained(path):
        return (
            [header.sheet for header in _sheet_headers(path, (), None)] if _first_bytes(path) in workbooks.MAGIC else []
        )


def whole_columns(source: Source) -> dict[str, Column]:
    """All rows at once, for a table that fits in memory."""
    batches = [batch for _, batch in source.batches() if not batch.is_empty()]
    if not batches:
        raise InputError(f"{source.path} has a header but no rows. Export it again.")
    return {cells.name: Column(cells, source, 0) for cells in pl.concat(batches, rechunk=True)}


def _header(path: Path, wanted: Sequence[str], encoding: str, sheet: str | None = None) -> _Header:
    with _explained(path, encoding):
        magic = _first_bytes(path)
        if magic == b"PAR1":
            return _Header(pl.scan_parquet(path, glob=False, hive_partitioning=False).collect_schema().names())
        if magic in workbooks.MAGIC:
            first, *more = _sheet_headers(path, wanted, sheet)
            if more:
                raise InputError(
                    f"{path}: the sheets '{first.sheet}' and '{more[0].sheet}' have the same columns. Keep one; or, "
                    "in a `table` dataset, list those to read as `sheet`."
                )
            return first
        with _open_text(path, encoding) as text:
            head = list(islice(text, HEADER_WITHIN))
        if not "".join(head).strip("\ufeff \n" + SEPARATORS):
            raise InputError(f"{path} is empty. A table needs a header, and its rows below that.")
        lines = [head[0].removeprefix("\ufeff"), *head[1:]]
        return _header_by_names(lines, wanted) if wanted else _header_by_shape(lines)


def _sheet_headers(path: Path, wanted: Sequence[str], only: str | None) -> list[_Header]:
    """Of the largest sheet that names most of the wanted columns, and of any others that have its columns."""
    names, found = set(map(_joined, wanted)), []
    for sheet, (lines, size) in workbooks.sheet_tops(path, HEADER_WITHIN, only).items():
        header = _header_by_names(lines, wanted, "\t") if wanted else _header_by_shape(lines, "\t")
        own = set(map(_joined, header.cells)) - {""}
        found.append(((len(own & names), size), own, header._replace(sheet=sheet)))
    if not found:
        raise InputError(f"{path} is empty. A table needs a header, and its rows below that.")
    best = max(found, key=lambda one: one[0])[1]
    needed = names if len(names) > 1 and names <= best else best
    return [header for _, own, header in found if needed <= own]


def _blocks(read: Callable[[int], bytes], readline: Callable[[], bytes]) -> Iterator[bytes]:
    size = min(FIRST_CHARACTERS, BATCH_CHARACTERS)
    while block := read(size):
        parts, size = [block, readline()], BATCH_CHARACTERS
        quoted = sum(part.count(b'"') for part in parts if b'"' in part) % 2
        while quoted and (line := readline()):
            parts.append(line)
            quoted ^= line.count(b'"') % 2
        yield b"".join(parts)


def _chosen(places: dict[str, int]) -> list[pl.Expr]:
    return [pl.nth(place).alias(name) for name, place in places.items()]


def _header_by_names(lines: Sequence[str], wanted: Sequence[str], separators: str = SEPARATORS) -> _Header:
    """The first row that names most of the wanted columns."""
    names = {_joined(name) for name in wanted}
    best, best_score = _Header([""], ",", 0, 1), (-1, 0)
    for first in range(len(lines)):
        for separator in separators:
            reader = csv.reader(lines[first : first + 10], delimiter=separator)
            cells = next(reader)
            score = len(names.intersection(map(_joined, cells))), sum(bool(cell.strip()) for cell in cells)
            if score > best_score:
                best, best_score = _Header(cells, separator, first, first + reader.line_num), score
        if best_score[0] == len(names):
            break
    return best


def _header_by_shape(lines: Sequence[str], separators: str = SEPARATORS) -> _Header:
    """The first row with a cell above each column that is mostly filled, which a title does not have."""

    def rows(separator: str) -> Iterator[_Header]:
        reader, first = csv.reader(lines, delimiter=separator), 0
        for cells in reader:
            if len(filled(cells)) > 1:
                yield _Header(cells, separator, first, reader.line_num)
            first = reader.line_num

    def filled(cells: list[str]) -> set[int]:
        return {place for place, cell in enumerate(cells) if cell.strip()}

    def header(table: list[_Header]) -> _Header:
        uses = Counter(place for row in table for place in filled(row.cells))
        # pandas and R leave their column of row numbers without a name.
        usual = {place for place, count in uses.items() if place and 2 * count > len(table)}
        return next((row for row in table if usual <= filled(row.cells)), table[0])

    def fit(table: list[_Header]) -> tuple[int, int]:
        """Decimal commas split as many rows as the true separator does, but give no row of names."""
        return sum(bool(re.match(r"\W*[^\W\d][^;\t|]*$", cell)) for cell in header(table).cells), len(table)

    splits = [list(rows(separator)) for separator in separators]
    likely = [table for table in splits if 2 * len(table) > max(map(len, splits))]
    return header(max(likely, key=fit)) if likely else _header_by_names(lines, (), separators)


def _is_header(cells: Sequence[str]) -> bool:
    """Numbers name columns only where they rise, as the minutes of a wide table do."""
    numbers = [float(cell.replace(",", ".").rstrip(";")) for cell in cells if re.fullmatch(r"-?\d+([.,]\d+)?;?", cell)]
    return 2 * len(numbers) < len(cells) or (len(numbers) < len(cells) and numbers == sorted(set(numbers)))


def _places(wanted: Sequence[str], header: Sequence[str], where: str) -> dict[str, int]:
    spellings: tuple[Callable[[str], str], ...] = (str, plain, _joined)  # the strictest first
    spelt, places = defaultdict(list), {}
    for place, cell in enumerate(header):
        for spell in spellings:
            spelt[spell, spell(cell)].append(place)
    for name in wanted:
        found = next(filter(None, (spelt[spell, spell(name)] for spell in spellings)), [])
        if not found:
            hint = did_you_mean(name, [cell.strip()[:60] for cell in header if cell.strip()])
            raise InputError(f"{where} has no column '{name}'. {hint}")
        if len(found) > 1:
            raise InputError(f"{where} has {len(found)} columns named '{name}'. Rename all but one.")
        places[name] = found[0]
    if len(set(places.values())) < len(places):
        raise InputError(f"{where} has one column for two of {', '.join(places)}. Give each role its own column.")
    return places


def plain(name: str) -> str:
    """A column's name without the case, spacing and quoting in which spellings of it differ."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name).casefold()).strip(' "\ufeff')


def _joined(name: str) -> str:
    """`StepTotal` and `step total` alike."""
    return plain(name).replace(" ", "")


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


def _open_bytes(path: Path) -> BinaryIO:
    return cast(BinaryIO, gzip.open(path)) if _first_bytes(path).startswith(b"\x1f\x8b") else path.open("rb")


def _open_text(path: Path, encoding: str) -> TextIO:
    try:
        "".encode(encoding)
    except LookupError:
        raise InputError(f"{path}: '{encoding}' is not an encoding; try utf-8, cp1252 or utf-16.") from None
    return io.TextIOWrapper(_open_bytes(path), encoding)


@contextmanager
def _explained(path: Path, encoding: str = "utf-8") -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding} text. Save it as UTF-8, or set `encoding` (cp1252 or utf-16, for example)."
        ) from None
    except (OSError, EOFError, zlib.error, csv.Error, pl.exceptions.PolarsError) as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise InputError(
            f"{path} cannot be read as a table ({cause}). Check that it is readable and complete and that its "
            "quotation marks come in pairs, or export it again."
        ) from None
