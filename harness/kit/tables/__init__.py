"""Reading tables as people save them, with errors that name the line. It loads polars, so import it inside `load`."""

from harness.kit.tables.numbers import MISSING, NumberReader, is_text, unpadded
from harness.kit.tables.sources import UNNAMED, Column, Source, columns_among, open_source, plain, whole_columns
from harness.kit.tables.times import UNIX_TIMES, Style, TimeReader

__all__ = [
    "MISSING",
    "UNIX_TIMES",
    "UNNAMED",
    "Column",
    "NumberReader",
    "Source",
    "Style",
    "TimeReader",
    "columns_among",
    "is_text",
    "open_source",
    "plain",
    "unpadded",
    "whole_columns",
]
