"""Cells to numbers, with either decimal mark."""

import polars as pl

from harness.kit.tables.sources import Column, plain

MISSING = ["", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "nil", "\\n", "-", "--", "–", "—", ".", "?"]
PADDING = " \t\r\n\u00a0\u202f\ufeff\"'"
EITHER_MARK = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"  # 1,234 may be a thousand or one and a bit


def unpadded(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.String).str.strip_chars(PADDING)


def trimmed(cells: pl.Series) -> pl.Series:
    """Text without padding; null where a cell says that it has no value, or repeats the header as joined files do."""
    text = unpadded(cells)
    blank = text.str.to_lowercase().is_in([*MISSING, cells.name.lower(), plain(cells.name)])
    return text.set(blank.fill_null(False), None)


def is_text(cells: pl.Series) -> bool:
    return cells.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null)


class NumberReader:
    """Reads the numbers of one file, whose decimal mark is stated or else shown by the first cells that have one."""

    def __init__(self, mark: str | None = None, *, whole: bool = False) -> None:
        self.mark = mark
        self.whole = whole  # the numbers are counts, so 1,234 and 1.234 are thousands

    def settle(self, columns: list[Column]) -> None:
        """Look for the mark in a batch's numeric columns, all together: one may show what another leaves open."""
        if self.mark:
            return
        columns = [column for column in columns if is_text(column.cells)]
        texts = [column.cells.cast(pl.String) for column in columns]
        self.mark = _usual_mark([text.head(100) for text in texts])
        if self.mark or not any(text.str.contains_any([".", ","]).any() for text in texts):
            return
        self.mark = _usual_mark(texts)
        if self.mark:
            return
        if self.whole:
            self.mark = "." if any(text.str.contains(r"\d,\d").any() for text in texts) else ","
            return
        for column, text in zip(columns, texts, strict=True):
            # Points group thousands only where the comma is the decimal mark, and semicolons then separate cells.
            marked = text.str.contains("[.,]" if column.source.separator == ";" else ",")
            if len(unclear := (marked & text.str.strip_chars(PADDING).str.contains(EITHER_MARK)).arg_true()):
                raise column.error(unclear[0], 'may be a fraction or thousands. Set `decimal` to "." or ",".')

    def read(self, column: Column, needed: pl.Series | None = None) -> pl.Series:
        """Float64, null where missing. Text that is no number is an error in every row, or in the `needed` ones."""
        cells = column.cells
        if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
            return cells.cast(pl.Float64)
        if not is_text(cells):
            raise column.error(0, f"is of type {cells.dtype}. Name a column of numbers.")
        text, mark = cells.cast(pl.String), self.mark or "."
        numbers = _parsed(text, mark)
        if numbers.null_count() == text.null_count():
            return numbers

        odd = (numbers.is_null() & text.is_not_null()).arg_true()
        tidy = trimmed(text.gather(odd)).str.replace("−", "-", literal=True)
        grouping = rf"[{',' if mark == '.' else '.'} '’\u00a0\u202f]"
        grouped = tidy.str.contains(rf"^[+-]?[1-9]\d{{0,2}}({grouping}\d{{3}})+([{mark}]\d*)?$").fill_null(False)
        repaired = _parsed(tidy.str.replace_all(grouping, "").zip_with(grouped, tidy), mark)
        wrong = odd.filter(repaired.is_null() & tidy.is_not_null())
        if needed is not None:
            wrong = wrong.filter(needed.gather(wrong))
        if len(wrong):
            other = "," if mark == "." else "."
            if _parsed(trimmed(text.gather(wrong[:1])), other)[0] is not None:
                option = "" if self.whole else ", or correct `decimal`"
                problem = f"has another decimal mark than '{mark}'. Use one mark throughout{option}."
            else:
                problem = "is not a number. Correct the cell, or empty it if the value is missing."
            raise column.error(wrong[0], problem)
        return numbers.scatter(odd, repaired)


def _usual_mark(texts: list[pl.Series]) -> str | None:
    """The decimal mark of most of the cells that can be read in only one way, if there are any."""
    if not texts:
        return None
    cells = pl.concat(texts).str.strip_chars(PADDING)
    clear = cells.filter(~cells.str.contains(EITHER_MARK))
    votes = {mark: clear.str.contains(rf"^[^{mark}]*[{mark}]\d+([eE][+-]?\d+)?$").sum() for mark in ".,"}
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def _parsed(text: pl.Series, mark: str) -> pl.Series:
    if mark == ",":
        # A point is no decimal mark here, so it must fail rather than pass as one.
        text = text.str.replace(".", "_", literal=True).str.replace(",", ".", literal=True)
    return text.cast(pl.Float64, strict=False)
