"""Reading tables as people save them, with errors that name the line. It loads polars, so import it inside `load`."""

from harness.kit.tables.batches import Scanned, scanned_batches
from harness.kit.tables.frames import Frame
from harness.kit.tables.numbers import MISSING, NumberReader, is_text, unpadded
from harness.kit.tables.roles import first_rows, header_of, identifiers, named_as, tables_at
from harness.kit.tables.sources import (
    UNNAMED,
    Column,
    FrameSource,
    Source,
    columns_among,
    open_source,
    plain,
    sheets_of,
    whole_columns,
)
from harness.kit.tables.threads import ahead
from harness.kit.tables.times import SECONDS, UNIX_TIMES, Style, TimeReader

__all__ = [
    "MISSING",
    "SECONDS",
    "UNIX_TIMES",
    "UNNAMED",
    "Column",
    "Frame",
    "FrameSource",
    "NumberReader",
    "Scanned",
    "Source",
    "Style",
    "TimeReader",
    "ahead",
    "columns_among",
    "first_rows",
    "header_of",
    "identifiers",
    "is_text",
    "named_as",
    "open_source",
    "plain",
    "scanned_batches",
    "sheets_of",
    "tables_at",
    "unpadded",
    "whole_columns",
]
