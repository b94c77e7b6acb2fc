"""Slow work on samples that several cells would repeat, such as cleaning one recording for each attack."""

import functools
import hashlib
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Concatenate, cast

import numpy as np

from harness.trace import Samples

_ROOM = 1 << 28  # bytes, for all functions together
_OVERHEAD = 500  # bytes of Python objects in an entry


class _Memo:
    def __init__(self) -> None:
        self.entries, self.size = OrderedDict[Hashable, tuple[object, int]](), 0

    def get[R](self, key: Hashable, compute: Callable[[], R]) -> R:
        if key not in self.entries:
            result = compute()
            self.entries[key] = result, (size := _OVERHEAD + _frozen(result))
            self.size += size
        self.entries.move_to_end(key)
        result = cast(R, self.entries[key][0])
        while self.size > _ROOM:
            self.size -= self.entries.popitem(last=False)[1][1]
        return result


_memo = _Memo()


def remembered[**P, R](function: Callable[Concatenate[Samples, P], R]) -> Callable[Concatenate[Samples, P], R]:
    """For a pure function of an array and hashable arguments. A worker keeps the latest 256 MB of what such return.

    The result is an array or a tuple of them, which become read-only.
    """

    @functools.wraps(function)
    def call(values: Samples, /, *args: P.args, **kwargs: P.kwargs) -> R:
        content = hashlib.sha256(np.ascontiguousarray(values).data).digest(), values.shape, values.dtype.str
        return _memo.get((function, content, args, *kwargs.items()), lambda: function(values, *args, **kwargs))

    return call


def _frozen(result: object) -> int:
    if isinstance(result, np.ndarray):
        result.flags.writeable = False
        return result.nbytes
    return sum(map(_frozen, result)) if isinstance(result, tuple) else 0
