"""Where networks run, and how their randomness is fixed."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch
from threadpoolctl import ThreadpoolController


@contextmanager
def best_device() -> Iterator[torch.device]:
    """CUDA if present. The CPU gets one thread, or the order of sums, and so the result, would depend on --jobs."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with _blas().limit(limits=1), torch.backends.cudnn.flags(enabled=True, benchmark=False, deterministic=True):
            yield torch.device("cuda" if torch.cuda.is_available() else "cpu")
    finally:
        torch.set_num_threads(threads)


@contextmanager
def seeded_device(seed: int) -> Iterator[torch.device]:
    """The same, with torch's global generator seeded, and restored afterwards."""
    with best_device() as device, torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        yield device


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
