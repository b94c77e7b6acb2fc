"""A process that does one job at a time, within bounds on its time and memory. Every kind of worker is one."""

import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import cloudpickle

from harness.errors import ContractError, InputError
from harness.registry import import_file
from harness.source import is_unsaved, same_code
from harness.status import listeners

_THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
_LOOK_SECONDS = 0.1
_verified: set[type] = set()
_starting = threading.Lock()  # or one process could inherit another's end of its pipe


@dataclass(frozen=True)
class Bounds:
    seconds: float | None = None
    gigabytes: float | None = None


@dataclass(frozen=True)
class Failure:
    note: str  # safe to publish
    message: str = ""  # the error's own text, which may hold data or paths
    is_bad_input: bool = False


DIED = Failure("its process died twice, from a crash or for lack of memory")


@dataclass(frozen=True)
class _Running:
    fraction: float


class Process:
    """It starts with its first job, and again after one that ended it."""

    def __init__(self, plugin_files: Sequence[Path], threads: int, environment: dict[str, str] | None = None) -> None:
        self.plugin_files, self.fraction, self.stopped = plugin_files, 0.0, False
        self.environment = dict.fromkeys(_THREAD_SETTINGS, str(threads)) | (environment or {})
        self.process: Any = None

    def do(self, payload: bytes, bounds: Bounds) -> Any:
        # What earlier jobs left behind must not count against this one.
        is_fresh, outcome = self.process is None, self._attempt(payload, bounds)
        return self._attempt(payload, bounds) if outcome == _too_large(bounds) and not is_fresh else outcome

    def stop(self) -> None:
        """From any thread, and for good."""
        with _starting:
            self.stopped = True
            self._kill()

    def _attempt(self, payload: bytes, bounds: Bounds) -> Any:
        import psutil

        with _starting:
            if self.stopped:
                return DIED
            process = self.process or self._start()
        self.fraction, began, failure = 0.0, time.monotonic(), DIED
        with suppress(EOFError, OSError, psutil.Error):
            self.pipe.send_bytes(payload)
            while failure is DIED:
                if self.pipe.poll(_LOOK_SECONDS):
                    if not isinstance(outcome := self.pipe.recv(), _Running):
                        return outcome
                    self.fraction = outcome.fraction
                elif not process.is_alive():
                    break
                if bounds.seconds and time.monotonic() - began > bounds.seconds:
                    failure = Failure(f"it ran past the time limit of {bounds.seconds:g} s")
                elif bounds.gigabytes and psutil.Process(process.pid).memory_info().rss > 1e9 * bounds.gigabytes:
                    failure = _too_large(bounds)
        with _starting:
            self._kill()
        return failure

    def _start(self) -> Any:
        # loky starts a process without importing the caller's script again, and with its own environment.
        from loky.backend.context import get_context

        self.pipe, theirs = get_context("loky").Pipe()
        process = get_context("loky").Process(target=_serve, args=(theirs, self.plugin_files), env=self.environment)
        process.start()
        theirs.close()
        self.process = process
        return process

    def _kill(self) -> None:
        if self.process and self.process.is_alive():
            os.kill(self.process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
            self.process.join()
        self.process = None


def _too_large(bounds: Bounds) -> Failure:
    return Failure(f"it grew past the memory limit of {bounds.gigabytes or 0:g} GB")


def _serve(pipe: Connection, plugin_files: Sequence[Path]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    threading.Thread(target=_leave_with, args=(os.getppid(),), daemon=True).start()
    listeners.append(lambda fraction: pipe.send(_Running(fraction)))
    with suppress(EOFError, ConnectionError):
        while True:
            outcome = _execute(plugin_files, pipe.recv_bytes())
            sys.stdout.flush()  # what a plugin printed, since this process ends by being killed
            pipe.send(outcome)


def _leave_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _execute(plugin_files: Sequence[Path], payload: bytes) -> Any:
    try:
        for file in plugin_files:
            import_file(file)
        job = pickle.loads(payload)
        for spec in job.specs:
            if spec.cls not in _verified and not is_unsaved(spec.cls) and not same_code(spec.cls, spec.source):
                raise ContractError(f"the code of '{spec.name}' changed during the run, or differs on a worker")
            _verified.add(spec.cls)
        return cloudpickle.dumps(job())  # a Dask worker passes it on, and may not know its classes
    except ContractError as error:
        return Failure(str(error))
    except BaseException as error:
        frames = traceback.extract_tb(error.__traceback__)
        # The plugin's own line says more than the library's deep below it.
        own = [frame for frame in frames if not Path(frame.filename).is_relative_to(Path(__file__).parent)] or frames
        frame = [frame for frame in own if frame.filename == own[0].filename][-1]
        note = f"{type(error).__name__} in {Path(frame.filename).name}, line {frame.lineno}"
        return Failure(note, str(error), isinstance(error, InputError))
