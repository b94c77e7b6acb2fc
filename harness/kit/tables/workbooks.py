"""The cells of Excel and OpenDocument workbooks, as the text that a CSV would hold."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from harness.errors import InputError, did_you_mean

if TYPE_CHECKING:
    from fastexcel import ExcelReader

MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_NO_DATE = r"^1899-12-3[01] "  # the day that a cell with only a clock is given


def sheet_tops(path: Path, rows: int, only: str | None) -> dict[str, tuple[list[str], int]]:
    """For each visible sheet, or the one named: its first rows as lines of tab-separated text, and its size."""
    tops = {}
    with _opened(path) as book:
        if only and only not in book.sheet_names:
            raise InputError(f"{path} has no sheet '{only}'. {did_you_mean(only, book.sheet_names)}")
        for name in [only] if only else book.sheet_names:
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, n_rows=rows, dtypes="string")
            if sheet.width and (only or sheet.visible == "visible"):
                cells = sheet.to_polars().select(pl.all().str.replace(_NO_DATE, "").str.replace_all(r"\s+", " "))
                lines = cells.write_csv(separator="\t", include_header=False).splitlines()
                tops[name] = lines, sheet.total_height * sheet.width
    return tops


def sheet_cells(path: Path, name: str) -> pl.DataFrame:
    """Text, so that `007` stays apart from `7` and a word among numbers is not taken for an empty cell."""
    with _opened(path) as book:
        texts = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
        numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = []
    for text, number in zip(texts, numbers, strict=True):
        rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)  # the text has nine decimals
        columns.append(text.zip_with(~rounded, number.cast(pl.String)).str.replace(_NO_DATE, ""))
    return pl.DataFrame(columns)


@contextmanager
def _opened(path: Path) -> Iterator[ExcelReader]:
    try:
        import fastexcel
    except ImportError:
        raise InputError(
            f"{path} seems to be a workbook. To read those, run pip install '.[excel]'; or save the sheet as CSV."
        ) from None
    try:
        yield fastexcel.read_excel(path)
    except fastexcel.FastExcelError as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise InputError(
            f"{path} cannot be read as a workbook ({cause}). Save it again without a password, or unpack it if it is "
            "a zip archive."
        ) from None
