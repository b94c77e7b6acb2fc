"""Handing jobs to workers, on this machine or on a cluster, so that a crash or a limit takes down one job only."""

import pickle
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, Protocol

import cloudpickle

from harness.plugin import Plugin
from harness.process import DIED, Bounds, Process
from harness.spec import Spec

_TRIES = 2  # of a job whose worker dies
_MOST_BY_DEFAULT = 8
_MOST_AT_ONCE = 4096


class Job(Protocol):
    @property
    def specs(self) -> list[Spec[Plugin]]: ...

    @property
    def groups(self) -> tuple[str, ...]:
        """A worker keeps what its last job made, for the next of the same group. The one that saves most is first."""

    def __call__(self) -> Any: ...


class Worker(Protocol):
    fraction: float  # of its job that is done

    def do(self, payload: bytes, bounds: Bounds) -> Any:
        """What the job returned, pickled, or a Failure."""


class Pool(Protocol):
    def workers(self) -> Sequence[Worker]:
        """Those that there are now."""

    def close(self) -> None: ...


class LocalPool:
    def __init__(self, count: int | None, plugin_files: Sequence[Path]) -> None:
        self.count, self.plugin_files, self.processes = count, plugin_files, list[Process]()

    def workers(self) -> Sequence[Process]:
        if not self.processes:  # a cached run asks for none, and so is spared loading loky
            count = self.count or default_count()
            self.processes = [Process(self.plugin_files, cores_each(count)) for _ in range(count)]
        return self.processes

    def close(self) -> None:
        for process in self.processes:
            process.stop()


def default_count() -> int:
    return min(cores_each(1), _MOST_BY_DEFAULT)


def cores_each(workers: int) -> int:
    from loky import cpu_count  # which heeds a container's quota, as `os` does not

    return max(1, int(cpu_count()) // workers)


class Workers:
    def __init__(self, pool: Pool) -> None:
        self.pool, self.threads = pool, ThreadPoolExecutor(_MOST_AT_ONCE)
        self.groups: dict[Worker, tuple[str, ...]] = {}  # of each one's latest job

    def __enter__(self) -> Workers:
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.close()
        self.threads.shutdown()

    def run[J: Job](
        self, jobs: Sequence[J], bounds: Bounds, on_progress: Callable[[float], None] | None = None
    ) -> Iterator[tuple[J, Any]]:
        """Each job with what it returned, or a Failure, as they finish."""
        waiting, deaths = list(jobs), Counter[int]()
        running: dict[Future[Any], tuple[Worker, J]] = {}
        while waiting or running:
            busy = {worker for worker, _ in running.values()}
            for worker in self.pool.workers() if waiting else ():
                if waiting and worker not in busy:
                    job = self._next(waiting, worker)
                    running[self.threads.submit(worker.do, cloudpickle.dumps(job), bounds)] = worker, job
            for future in wait(running, 0.2, FIRST_COMPLETED).done:
                (worker, job), outcome = running.pop(future), future.result()
                if outcome == DIED:
                    deaths[id(job)] += 1
                    self.groups.pop(worker, None)
                if outcome == DIED and deaths[id(job)] < _TRIES:
                    waiting.append(job)
                else:
                    yield job, pickle.loads(outcome) if isinstance(outcome, bytes) else outcome
            if on_progress:
                on_progress(sum(worker.fraction for worker, _ in running.values()))

    def _next[J: Job](self, waiting: list[J], worker: Worker) -> J:
        """More of this worker's groups, or else a job whose groups the fewest other workers are on."""
        own = self.groups.pop(worker, ())
        taken = {group for groups in self.groups.values() for group in groups}

        def cost(place: int) -> tuple[list[bool], list[bool]]:
            groups = waiting[place].groups
            return [group not in own for group in groups], [group in taken for group in groups]

        job = waiting.pop(min(range(len(waiting)), key=cost))
        self.groups[worker] = job.groups
        return job
