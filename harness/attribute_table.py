"""A scenario's `attributes:`, a table by person, and how its rows are matched to a dataset's people."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from harness.errors import InputError
from harness.protocol import CLOCK_WORDS

if TYPE_CHECKING:
    from harness.kit.tables import Column

Value = str | float
ByPerson = Mapping[str, dict[str, Value]]

_NAMED = 5  # ids in a message
_ALSO_CATEGORIES = ("none", "nil")  # of a medication, say; among numbers they mean a missing one


@dataclass(frozen=True)
class AttributeTable:
    path: Annotated[Path, Field(description="A table with a row for each person")]
    subject: Annotated[str | None, Field(description="Column of the id; by default the one that holds the ids")] = None
    columns: Annotated[list[str] | None, Field(min_length=1, description="Those to read; by default all others")] = None
    encoding: Annotated[str, Field(description="Encoding of a text file, such as cp1252 or utf-16")] = "utf-8"


@dataclass
class AttributeJoin:
    """Make it before loading the recordings, so that a table that cannot be read is refused at once."""

    table: AttributeTable
    notes: list[str] = field(default_factory=list)  # published, so counts only
    warnings: list[str] = field(default_factory=list)  # for the terminal; they name ids

    def __post_init__(self) -> None:
        from harness.kit import tables

        table = self.table
        named = [*([table.subject] if table.subject else []), *(table.columns or ())]
        source = tables.open_source(table.path, named, table.encoding, others=not (table.subject and table.columns))
        self.columns = tables.whole_columns(source)
        self.cells = {name: _texts(column) for name, column in self.columns.items()}

    def add_to(self, people: ByPerson) -> None:
        """Give each person their row's values, in place of any that the dataset gave them."""
        from harness.kit.tables import UNNAMED, plain

        subject = self.table.subject or self.subject_among(people)
        ids = self.cells[subject]
        matched = match_ids(ids, people)
        if not matched:
            raise InputError(
                f"{self.table.path}: no id in the column '{subject}' ({_some(ids)}) is one of the dataset's "
                f"({_some(people)}). Name the column of ids as `subject`, and spell them as the dataset does."
            )
        if match_ids([subject], people.keys() - matched.values()):
            raise InputError(f"{self.table.path} begins with the row of '{subject}'. Add a header above it.")
        rows = {row: matched[given] for row, given in enumerate(ids) if given in matched}
        names = [name for name in self.table.columns or self.columns if name not in (subject, UNNAMED)]
        if not names:
            raise InputError(f"{self.table.path} has no column of attributes beside the ids in '{subject}'. Add one.")
        own_names = {plain(name): name for own in people.values() for name in own}
        for name in names:
            if plain(name) in map(plain, CLOCK_WORDS):
                raise InputError(
                    f"{self.table.path} has a column '{name}', but in `disclose` that word means the recordings' "
                    "clock. Rename the column, or list the others in `columns`."
                )
            self._add_column(name, own_names.get(plain(name), name), rows, people)
        self._report(subject, matched, people)

    def subject_among(self, people: Collection[str]) -> str:
        """The column that holds most ids. Row numbers may pass for ids, and would give everyone another's row."""
        from harness.kit.tables import UNNAMED

        rows = {}
        for name, cells in self.cells.items():
            if name not in (self.table.columns or ()):
                matched = match_ids(cells, people)
                rows[name] = {(row, matched[cell]) for row, cell in enumerate(cells) if cell in matched}
        if not rows:
            raise InputError(f"{self.table.path} has no column of ids beside `columns`. Name it as `subject`.")
        found = {name: len({person for _, person in own}) for name, own in rows.items()}
        likely = [name for name in found if 2 * found[name] > max(found.values())]
        # Row labels are the ids only where no named column could be.
        likely = [name for name in likely if name != UNNAMED] or likely or list(found)
        best = max(likely, key=found.__getitem__)
        for name in likely:
            if len(rows[name]) == found[name] and not rows[name] <= rows[best]:
                raise InputError(
                    f"{self.table.path}: the columns '{best}' and '{name}' both hold ids of the dataset. "
                    "Name the right one: attributes: {path: ..., subject: ...}."
                )
        return best

    def _add_column(self, column: str, name: str, rows: Mapping[int, str], people: ByPerson) -> None:
        values = self._values(column, rows)
        # One spelling for each category: the dataset's own, or else the table's commonest.
        spellings: dict[str, str] = {}
        given = [value for value, _ in Counter(values.values()).most_common()]
        for value in [own.get(name) for own in people.values()] + given:
            if isinstance(value, str):
                spellings.setdefault(value.casefold(), value)
        first_rows: dict[str, int] = {}
        for row, value in values.items():
            person = rows[row]
            value = spellings[value.casefold()] if isinstance(value, str) else value
            if (first := first_rows.setdefault(person, row)) != row and people[person][name] != value:
                raise self.columns[column].error(
                    row,
                    f"contradicts {self.cells[column][first]!r} in an earlier row of '{person}'. Keep one row for "
                    "each person, or leave this column out of `columns`.",
                )
            people[person][name] = value

    def _values(self, name: str, rows: Collection[int]) -> Mapping[int, Value]:
        """The filled cells among `rows`: all numbers, or else all text."""
        from harness.kit import tables

        cells = self.cells[name]
        texts = {row: cells[row] for row in rows if cells[row].lower() not in tables.MISSING}
        if texts and (numbers := _numbers(self.columns[name], texts, self.columns.values())):
            return numbers
        odd = [text for text in texts.values() if not re.fullmatch(r"[-+]?[\d.,]+", text)]
        if 2 * len(odd) < len(texts) and (odd := odd or [text for text in texts.values() if re.search("[.,]", text)]):
            self.warnings.append(
                f"{self.table.path}: the column '{name}' was read as text, not numbers, because of {_some(odd)}."
            )
        return texts | {row: cells[row] for row in rows if cells[row].lower() in _ALSO_CATEGORIES}

    def _report(self, subject: str, matched: Mapping[str, str], people: Collection[str]) -> None:
        found = set(matched.values())
        ids = self.cells[subject]
        filled = [any(row) for row in zip(*self.cells.values(), strict=True)]
        unmatched = {
            "People without a row in the attribute table": [person for person in people if person not in found],
            "Ids in the attribute table without recordings": sorted(set(ids) - {"", *matched}),
        }
        for what, own in unmatched.items():
            if own:
                self.warnings.append(f"{self.table.path}: {what.lower()}: {len(own):,} ({_some(own)}).")
        counts = {what: len(own) for what, own in unmatched.items()} | {
            "Rows of the attribute table without an id": sum(
                has_cells and not given for has_cells, given in zip(filled, ids, strict=True)
            ),
            "Ids in the attribute table matched apart from case or zeros": sum(a != b for a, b in matched.items()),
        }
        self.notes.append(f"The attribute table has a row for {len(found):,} of {len(people):,} people.")
        self.notes += [f"{what}: {count:,}." for what, count in counts.items() if count]


def match_ids(ids: Iterable[str], people: Collection[str]) -> dict[str, str]:
    """The person of each id: their very name, or else the only id and the only name that look alike."""
    distinct = set(ids) - {""}
    matched = {given: given for given in distinct if given in people}
    alike: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, names in enumerate((distinct, people)):
        for name in names:
            alike[_bare(name)][side].append(name)
    return matched | {given[0]: own[0] for given, own in alike.values() if len(given) == len(own) == 1}


def _bare(name: str) -> str:
    """Without what a spreadsheet adds to an id or takes from it: case, leading zeros, and the .0 of a float."""
    folded = re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", unicodedata.normalize("NFKC", name).strip().casefold())
    return re.sub(r"(?<![\d.])0+(?=\d)", "", folded)


def _texts(column: Column) -> list[str]:
    from harness.kit import tables

    if column.cells.dtype.is_nested() or column.cells.dtype.to_python() is bytes:
        raise column.error(0, "is neither text nor a number. List the other columns in `columns`.")
    cells = tables.unpadded(column.cells).fill_null("")
    return [" ".join(unicodedata.normalize("NFKC", cell).split()) for cell in cells]


def _numbers(column: Column, texts: Mapping[int, str], table: Iterable[Column]) -> dict[int, float] | None:
    """None unless every cell is a number. One with a leading zero, such as a postcode, is a code."""
    import polars as pl

    from harness.kit import tables

    if any(re.match(r"0\d", text) for text in texts.values()):
        return None
    own = tables.Column(pl.Series(list(texts.values())), column.source, 0)
    reader = tables.NumberReader()
    try:
        try:
            reader.settle([own])
        except InputError:  # 1,234 alone is unclear, but another column may show the decimal mark
            reader.settle(list(table))
        numbers = reader.read(own).to_list()
    except InputError:
        return None
    # Beyond this size a float would round two codes to one.
    exact = all(number is not None and math.fabs(number) < 2**53 for number in numbers)
    return dict(zip(texts, numbers, strict=True)) if exact else None


def _some(names: Iterable[str]) -> str:
    distinct = [name for name in dict.fromkeys(names) if name]
    return ", ".join([*(repr(name[:40]) for name in distinct[:_NAMED]), *["..."] * (len(distinct) > _NAMED)])
