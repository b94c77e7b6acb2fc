"""A polars or pandas DataFrame as a dataset's parameter."""

import hashlib
from typing import Any

import numpy as np
import polars as pl


class Frame:
    """A snapshot of the cells. Its `repr`, from which cache keys are made, is a digest and shows none of them."""

    def __init__(self, given: Any) -> None:
        if isinstance(given, pl.DataFrame | pl.LazyFrame):
            cells = given.lazy().collect()
        elif hasattr(given, "reset_index") and hasattr(given, "columns"):
            cells = _from_pandas(given)
        else:
            raise ValueError(f"give a polars or pandas DataFrame from Python, not a {type(given).__name__}")
        if cells.is_empty():
            raise ValueError("the DataFrame has no rows")
        # A category's hash may be that of its code, and a Python object has none that lasts.
        self.cells = cells.drop(pl.selectors.object()).cast({pl.Categorical: pl.String})
        content = hashlib.sha256(repr(self.cells.schema).encode())
        content.update(self.cells.hash_rows().to_numpy().tobytes())
        self.digest = content.hexdigest()[:32]

    @classmethod
    def of(cls, given: Any) -> Frame:
        return given if isinstance(given, cls) else cls(given)

    def __repr__(self) -> str:
        return f"Frame({self.digest})"

    def __str__(self) -> str:
        return "the DataFrame"

    def __deepcopy__(self, memo: object) -> Frame:
        return self


def _from_pandas(frame: Any) -> pl.DataFrame:
    """Column by column, since `polars.from_pandas` needs pyarrow even for text."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame
    if len(set(map(str, frame.columns))) < len(frame.columns):
        raise ValueError("the DataFrame has two columns of one name; rename one")
    return pl.DataFrame({str(name): _series(column) for name, column in frame.items()})


def _series(column: Any) -> pl.Series:
    if zone := getattr(column.dtype, "tz", None):
        if getattr(zone, "key", None):
            return _series(column.dt.tz_convert(None)).dt.replace_time_zone("UTC").dt.convert_time_zone(zone.key)
    elif isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufmM":
        values = column.to_numpy()
        unit = f"{values.dtype.kind}8[us]" if values.dtype.kind in "mM" else values.dtype
        return pl.Series(values.astype(unit), nan_to_null=True)
    return pl.Series(column.astype(str).to_numpy(object, na_value=None).tolist(), dtype=pl.String)
