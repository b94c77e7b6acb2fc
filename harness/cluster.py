"""Workers on a Dask cluster. Each of its threads keeps a process like a local one, and passes jobs on to it."""

import logging
import multiprocessing
import os
import sys
import threading
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from harness.cache import cache_folder, cache_root
from harness.description import describe_versions
from harness.errors import InputError
from harness.process import DIED, Bounds, Process
from harness.source import Sources
from harness.workers import Worker, cores_each, default_count

LOCAL = "local"
_LOOPBACK = "127.0.0.1:0"
_BEAT_SECONDS, _SILENT_SECONDS = 2, 150  # a network file system may show a change a minute late
_CONNECT_SECONDS, _LOOK_SECONDS = 10, 0.5

log = logging.getLogger("harness")
_processes: dict[tuple[Path, int], Process] = {}  # on a Dask worker: by the run's mark, and thread


class ClusterPool:
    """Connects when the first job comes, so a cached run needs no cluster. Workers may join and leave at any time."""

    def __init__(self, address: str, count: int | None, plugin_files: Sequence[Path]) -> None:
        self.address, self.count, self.plugin_files = address, count, plugin_files
        self.closing, self.closed = ExitStack(), threading.Event()
        self.client: Any = None
        self.admitted: dict[str, list[Worker]] = {}

    def workers(self) -> Sequence[Worker]:
        with self._reached():
            self.client = self.client or self._connect()
            if not (threads := self.client.nthreads()):
                log.warning("The cluster at %s has no workers. Waiting for one; Ctrl-C stops.", self.address)
                self.client.wait_for_workers(1)
                threads = self.client.nthreads()
            for address in threads.keys() - self.admitted.keys():
                self._admit(address, threads[address])
        return [worker for address in threads for worker in self.admitted.get(address, ())]

    def close(self) -> None:
        self.closed.set()
        with self.closing:
            if self.client and self.client.status == "running":
                self.client.run(
                    _stop, self.mark, workers=list(self.admitted.keys() & self.client.nthreads()), on_error="ignore"
                )

    def _connect(self) -> Any:
        try:
            from distributed import Client, LocalCluster
        except ModuleNotFoundError:
            raise InputError("--cluster needs Dask. In the clone, run: pip install '.[cluster]'") from None

        where = self.address
        if where == LOCAL:
            # Threads will do, since each job has a process of its own. Only status has a port, on loopback.
            cluster = LocalCluster(
                n_workers=1,
                threads_per_worker=self.count or default_count(),
                processes=False,
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": _LOOPBACK},
                worker_dashboard_address=_LOOPBACK,
                memory_limit=0,
                silence_logs=logging.CRITICAL,
            )
            where = self.closing.enter_context(cluster)
        self.mark = cache_folder("spools") / uuid.uuid4().hex
        self.mark.touch()
        self.closing.callback(self.mark.unlink, missing_ok=True)
        threading.Thread(target=self._beat, daemon=True).start()
        self.expected = _installed(self.plugin_files)
        return self.closing.enter_context(Client(where, timeout=_CONNECT_SECONDS, set_as_default=False))

    def _beat(self) -> None:
        while not self.closed.wait(_BEAT_SECONDS):
            with suppress(OSError):
                self.mark.touch()

    def _admit(self, address: str, threads: int) -> None:
        found = self.client.run(_inspect, self.mark, self.plugin_files, workers=[address], on_error="return").get(
            address
        )
        if not isinstance(found, dict) and address not in self.client.nthreads():  # it has just left
            return
        if not isinstance(found, dict):
            problem = f"cannot run this harness ({type(found).__name__}: {found}). Install the same release there"
        elif not found.pop("shares the cache"):
            problem = f"cannot reach {cache_root()}. Set HARNESS_CACHE to a folder that all machines have at one path"
        elif differences := list(_differences(self.expected, found)):
            problem = f"differs from this machine: {'; '.join(differences)}. Give every worker the same installation"
        else:
            self.admitted[address] = [_Remote(self, address, thread, threads) for thread in range(threads)]
            return
        raise InputError(f"--cluster {self.address}: the worker at {address} {problem}.")

    @contextmanager
    def _reached(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (OSError, ValueError, CancelledError, RuntimeError) as error:
            raise InputError(
                f"--cluster {self.address}: no Dask scheduler answers ({error}). Give its address, such as "
                "tcp://host:8786, or `local`. Finished cells are kept."
            ) from error


class _Remote:
    fraction = 0.0

    def __init__(self, pool: ClusterPool, address: str, thread: int, threads: int) -> None:
        self.pool, self.address, self.thread, self.threads = pool, address, thread, threads

    def do(self, payload: bytes, bounds: Bounds) -> Any:
        pool, client = self.pool, self.pool.client
        threads = cores_each(self.threads) if pool.address == LOCAL else 1  # elsewhere, a thread stands for a core
        folders = {"HARNESS_CACHE": str(cache_root())}
        if data := os.environ.get("HARNESS_DATA"):
            folders["HARNESS_DATA"] = str(Path(data).absolute())  # a worker has another working folder
        process = pool.plugin_files, threads, folders
        try:
            future = client.submit(
                _do, (pool.mark, self.thread), process, payload, bounds, workers=[self.address], pure=False
            )
            while not pool.closed.is_set():
                try:
                    return future.result(_LOOK_SECONDS)
                except TimeoutError:
                    if self.address not in client.nthreads():
                        break
            future.cancel()
        except Exception as error:  # of Dask and the network, since a job's own come back as a Failure
            log.debug("The worker at %s was lost: %r", self.address, error)
            time.sleep(_LOOK_SECONDS)
        return DIED


def _differences(ours: Mapping[str, str], theirs: Mapping[str, str]) -> Iterator[str]:
    for name in sorted(ours.keys() | theirs.keys()):
        if ours.get(name) != theirs.get(name):
            yield f"{name} is {theirs.get(name, 'missing')} there and {ours.get(name, 'missing')} here"


def _installed(plugin_files: Sequence[Path]) -> dict[str, str]:
    """Versions can stay the same while code is edited, so the core's code counts too. Each job checks its plugins'."""
    import harness.plan

    found = describe_versions() | {"python": "{}.{}".format(*sys.version_info)}
    found |= {point.dist.name: point.dist.version for point in entry_points(group="harness") if point.dist}
    found |= {str(file): "present" for file in plugin_files if file.is_file()}
    return found | {"the core's code": Sources().of_module(harness.plan.__name__)[:8]}


def _inspect(mark: Path, plugin_files: Sequence[Path]) -> dict[str, Any]:
    return _installed(plugin_files) | {"shares the cache": os.access(mark, os.W_OK)}


def _do(key: tuple[Path, int], process: tuple[Any, ...], payload: bytes, bounds: Bounds) -> Any:
    if multiprocessing.parent_process():
        multiprocessing.current_process().daemon = False  # as Dask starts its workers, they may have no children
    if not (own := _processes.get(key)):
        own = _processes[key] = Process(*process)
        threading.Thread(target=_watch, args=(key[0], own), daemon=True).start()
    return own.do(payload, bounds)


def _watch(mark: Path, process: Process) -> None:
    """A run that was killed cannot stop its processes, but it stops touching its mark. Clocks need not agree."""
    seen, since = 0, time.monotonic()
    while not process.stopped:
        time.sleep(_BEAT_SECONDS)
        with suppress(OSError):
            if seen != (seen := mark.stat().st_mtime_ns):
                since = time.monotonic()
        if time.monotonic() - since > _SILENT_SECONDS:
            _stop(mark)


def _stop(mark: Path) -> None:
    for key in [key for key in list(_processes) if key[0] == mark]:
        if process := _processes.pop(key, None):
            process.stop()
