"""How kernels are compiled, cached and spread over threads."""

import functools
import os
import pickle
import shutil
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numpy.typing import NDArray

from harness.cache import cache_folder, digest, file_digest
from harness.errors import InputError

F32 = NDArray[np.float32]
F64 = NDArray[np.float64]
I64 = NDArray[np.int64]
Mask = NDArray[np.bool_]

_numba: Any = numba  # its types and settings are built at run time, where a type checker cannot see them
# No fastmath by default: a result must not depend on whether the vector or the scalar form of a loop computed it.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_compiling = threading.Lock()


def reads(dtype: str, dimensions: int = 1) -> Any:
    """The type of an input array. Writable arrays convert to it, so one compilation serves both."""
    return _numba.types.Array(getattr(numba, dtype), dimensions, "C", readonly=True)


def writes(dtype: str, dimensions: int = 1) -> Any:
    return _numba.types.Array(getattr(numba, dtype), dimensions, "C")


def kernel[**P, R](*arguments: Any, reorders_sums: bool = False) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Compile a function for exactly these argument types (`reads`, `writes`, int, float) when it is first called.

    `reorders_sums` vectorises long sums. Use it only where their lengths do not depend on how work is divided.
    """
    options = _OPTIONS | ({"fastmath": {"reassoc"}} if reorders_sums else {})
    signature = tuple({int: numba.int64, float: numba.float64}.get(argument, argument) for argument in arguments)

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        compiled = functools.cache(lambda: _compile(function, signature, options))

        @functools.wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> R:
            with _compiling:
                ready = compiled()
            return ready(*args, **kwargs)

        return call

    return decorate


def subroutine[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """A function that only kernels call. It is cached as part of them."""
    return cast(Callable[P, R], _numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def in_parallel[R](work: Callable[[int, int], R], count: int, grain: int) -> list[R]:
    """Call `work(start, stop)` on spans of `grain` that cover `range(count)`, and return the results in order.

    Plain threads, because numba's `prange` takes seconds longer to compile and its OpenMP pool breaks on a fork.
    """
    starts = range(0, count, grain)
    stops = [min(start + grain, count) for start in starts]
    threads = min(_numba.config.NUMBA_NUM_THREADS, len(starts))
    if threads <= 1:
        return list(map(work, starts, stops, strict=True))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, starts, stops))


def _compile[**P, R](function: Callable[P, R], signature: tuple[Any, ...], options: dict[str, Any]) -> Callable[P, R]:
    if folder := _kernel_folder():
        chosen, _numba.config.CACHE_DIR = _numba.config.CACHE_DIR, str(folder)
        try:
            return cast(Callable[P, R], _numba.njit([signature], cache=True, **options)(function))
        except OSError, EOFError, pickle.UnpicklingError:  # a full disk or a damaged file; the next run starts afresh
            shutil.rmtree(folder, ignore_errors=True)
        finally:
            _numba.config.CACHE_DIR = chosen
    return cast(Callable[P, R], _numba.njit([signature], **options)(function))


def _kernel_folder() -> Path | None:
    """NUMBA_CACHE_DIR or the kit's `__pycache__`; if that is read-only, the harness's cache; failing both, None."""
    kit = Path(__file__).parent
    # numba notices changes to a kernel's own file only, not to the subroutines that it calls.
    name = "kernels-" + digest([file_digest(path) for path in sorted(kit.glob("*.py"))])[:12]
    for parent in (os.environ.get("NUMBA_CACHE_DIR") or kit / "__pycache__", None):
        try:
            folder = Path(parent or cache_folder("kit")) / name
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError, InputError:
            continue
        return folder
    return None
