"""Working ahead of a reader."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import polars as pl


def ahead[T, R](work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` on threads, which stay only a few items ahead so that memory stays small."""
    threads, pending = min(pl.thread_pool_size(), 4), deque[Future[R]]()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
