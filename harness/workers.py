"""Running jobs in other processes, so that a crash or a time-out takes down one job only."""

import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, Protocol, cast

import cloudpickle

from harness.errors import ContractError, InputError
from harness.plugin import Plugin
from harness.registry import import_file
from harness.source import Sources, is_unsaved
from harness.spec import Spec
from harness.status import listeners

_THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
_verified: set[type] = set()


class Job(Protocol):
    @property
    def specs(self) -> list[Spec[Plugin]]: ...

    @property
    def group(self) -> str: ...

    def __call__(self) -> Any: ...


@dataclass(frozen=True)
class Failure:
    note: str  # safe to publish
    message: str = ""  # the error's own text, which may hold data or paths
    is_bad_input: bool = False


@dataclass(frozen=True)
class _Running:
    fraction: float | None


class Workers:
    """Processes that each do one job at a time. A pool would fail all of its jobs when one process dies."""

    def __init__(self, count: int | None, plugin_files: Sequence[Path]) -> None:
        self.count = count
        self.plugin_files = plugin_files
        self.processes: dict[Connection, Any] = {}
        self.groups: dict[Connection, str] = {}  # of each one's latest job
        self.fractions: dict[Connection, float] = {}  # of the running jobs that report their progress

    def __enter__(self) -> Workers:
        return self

    def __exit__(self, *_: object) -> None:
        for pipe in list(self.processes):
            self._stop(pipe)

    def run[J: Job](
        self, jobs: Sequence[J], timeout: float | None = None, on_progress: Callable[[float], None] | None = None
    ) -> Iterator[tuple[J, Any]]:
        """Each job with what it returned, or a Failure, as they finish."""
        waiting = deque(jobs)
        running: dict[Connection, tuple[J, float]] = {}
        while waiting or running:
            while waiting and (pipe := self._idle(running)):
                running[pipe] = self._next(waiting, pipe), time.monotonic()
                with suppress(ConnectionError):  # a dead process shows below
                    pipe.send_bytes(cloudpickle.dumps(running[pipe][0]))
            ready = wait(running, timeout=0.2)
            for pipe, (job, began) in list(running.items()):
                outcome = (
                    self._receive(pipe) if pipe in ready or not self.processes[pipe].is_alive() else _Running(None)
                )
                if isinstance(outcome, _Running):
                    if outcome.fraction is not None and on_progress:
                        self.fractions[pipe] = outcome.fraction
                        on_progress(sum(self.fractions.values()))
                    if not timeout or time.monotonic() - began <= timeout:
                        continue
                    outcome = Failure(f"it ran past the time limit of {timeout:g} s")
                    self._stop(pipe)
                del running[pipe]
                self.fractions.pop(pipe, None)
                yield job, outcome

    def _next[J: Job](self, waiting: deque[J], pipe: Connection) -> J:
        """More of this worker's group, or else a group that no other worker has begun."""
        taken = set(self.groups.values())
        own = (job for job in waiting if job.group == self.groups.get(pipe))
        job = next(own, None) or next((job for job in waiting if job.group not in taken), waiting[0])
        waiting.remove(job)
        self.groups[pipe] = job.group
        return job

    def _idle(self, busy: Container[Connection]) -> Connection | None:
        # loky starts a process without importing the caller's script again, and with its own environment.
        from loky.backend.context import cpu_count, get_context

        if pipe := next((pipe for pipe in self.processes if pipe not in busy), None):
            return pipe
        count = self.count or min(cpu_count(), 8)
        if len(self.processes) >= count:
            return None
        threads = dict.fromkeys(_THREAD_SETTINGS, str(max(1, cpu_count() // count)))
        ours, theirs = get_context("loky").Pipe()
        self.processes[ours] = get_context("loky").Process(target=_serve, args=(theirs, self.plugin_files), env=threads)
        self.processes[ours].start()
        theirs.close()
        return cast(Connection, ours)

    def _receive(self, pipe: Connection) -> Any:
        with suppress(EOFError, ConnectionError):
            if pipe.poll():
                return pipe.recv()
        self._stop(pipe)
        return Failure("its process died, from a crash or for lack of memory")

    def _stop(self, pipe: Connection) -> None:
        process = self.processes.pop(pipe)
        self.groups.pop(pipe, None)
        if process.is_alive():
            os.kill(process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
            process.join()
        pipe.close()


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
            if spec.cls not in _verified and not is_unsaved(spec.cls) and Sources().of_class(spec.cls) != spec.source:
                raise ContractError(f"the code of '{spec.name}' changed during the run; run it again")
            _verified.add(spec.cls)
        return job()
    except ContractError as error:
        return Failure(str(error))
    except BaseException as error:
        frames = traceback.extract_tb(error.__traceback__)
        # The plugin's own line says more than the library's deep below it.
        own = [frame for frame in frames if not Path(frame.filename).is_relative_to(Path(__file__).parent)] or frames
        frame = [frame for frame in own if frame.filename == own[0].filename][-1]
        note = f"{type(error).__name__} in {Path(frame.filename).name}, line {frame.lineno}"
        return Failure(note, str(error), isinstance(error, InputError))
