"""A table's batches with their numbers already read, where the text is tidy enough for `scanning`."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from harness.kit.tables.numbers import NumberReader
from harness.kit.tables.sources import Source, TextSource
from harness.kit.tables.threads import ahead


class Scanned(NamedTuple):
    values: NDArray[np.float32]  # (rows, signals), NaN where empty
    time: pl.Series | None  # numbers or date-times
    names: dict[str, tuple[list[str], NDArray[np.int64]]]  # each other column as runs: their cells, and their lengths


def scanned_batches(
    source: Source, signals: Sequence[str], time: str | None, numbers: NumberReader
) -> Iterator[tuple[int, pl.DataFrame | Scanned]]:
    """Like `source.batches()`. The first batch is always text, from which the caller's `numbers` learn their mark."""
    if not isinstance(source, TextSource):
        yield from source.batches()
        return
    blocks, done = source.blocks(), 0
    for block in islice(blocks, 1):
        yield 0, (first := source.cells(block, 0))
        done = len(first)
    from harness.kit.tables.scanning import scan  # it loads numba

    for block, scanned in ahead(lambda block: (block, scan(block, source, signals, time, numbers.mark)), blocks):
        batch = scanned or source.cells(block, done)
        yield done, batch
        done += len(batch.values if isinstance(batch, Scanned) else batch)
