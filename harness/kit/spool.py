"""Samples that do not fit in memory: kept in files, and mapped, so that they still look like arrays."""

import mmap
import os
import tempfile
import threading
import time
from functools import cache
from typing import IO
from weakref import WeakSet

import numpy as np

from harness.cache import cache_folder
from harness.trace import Samples, Trace

IN_MEMORY = 1 << 27  # bytes that one spool, or the pages of mapped files, may take
_FILE = 1 << 30
_WITHOUT_DESCRIPTOR = {"trackfd": False} if os.name == "posix" else {}  # or a terabyte would use them all up
_LOOK_SECONDS = 0.02

_mappings = WeakSet[mmap.mmap]()
_listing = threading.Lock()


class Spool:
    """Makes read-only copies: the first 128 MB in memory, and the rest in nameless files in the cache.

    A file is freed with the last trace that lies in it, and when the process ends in any way.
    """

    def __init__(self) -> None:
        self._room, self._left = IN_MEMORY, np.empty(0, np.float32)
        self._file: IO[bytes] | None = None

    def __call__(self, trace: Trace) -> Trace:
        values = self.joined([trace.values])
        return trace.replace(values=values, _checked=values)

    def close(self) -> None:
        """What it has made stays readable."""
        if self._file:
            self._file.close()
        self._file = None

    __del__ = close

    def joined(self, parts: list[Samples]) -> Samples:
        size = sum(part.size for part in parts)
        if 4 * size <= self._room:
            self._room -= 4 * size
            return np.concatenate(parts)
        if not self._file or size > len(self._left):
            self.close()
            self._file = tempfile.TemporaryFile(dir=cache_folder("spools"))  # noqa: SIM115
            self._file.truncate(max(_FILE, 4 * size))
            self._left = mapped(self._file)
        # Written, not stored through the mapping: a full disk is then an error, and not a crash.
        self._file.writelines(np.ascontiguousarray(part).data for part in parts)
        self._file.flush()
        values, self._left = self._left[:size], self._left[size:]
        return values.reshape(-1, parts[0].shape[1])


def mapped(file: IO[bytes]) -> Samples:
    """A whole file as flat, read-only values, whose pages leave this process again soon after they were read."""
    mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ, **_WITHOUT_DESCRIPTOR)
    if len(mapping) > IN_MEMORY and hasattr(mmap, "MADV_DONTNEED"):
        with _listing:
            _mappings.add(mapping)
            _sweeper()
    return np.frombuffer(mapping, np.float32)


@cache
def _sweeper() -> None:
    threading.Thread(target=_sweep, daemon=True).start()


def _sweep() -> None:
    """The system keeps dropped pages in its own cache for as long as it has room, so reading them again is quick."""
    import psutil

    process, least = psutil.Process(), 0
    while True:
        time.sleep(_LOOK_SECONDS)
        if (used := process.memory_info().rss) > least + IN_MEMORY // 2:
            _drop_pages()
            least = process.memory_info().rss
        least = min(least, used)


def _drop_pages() -> None:
    with _listing:
        for mapping in list(_mappings):
            mapping.madvise(mmap.MADV_DONTNEED)
