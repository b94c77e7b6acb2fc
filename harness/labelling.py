"""Labelling a store's recordings with a task that was trained on another dataset."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness.errors import InputError
from harness.plugin import Example, Plugin, Recording, Task
from harness.sides import by_person
from harness.spec import Spec
from harness.split import trace_of
from harness.store import Bout, Store, write_store
from harness.trace import Trace


@dataclass(frozen=True)
class Labelling:
    task: Spec[Task]
    labelled: Path
    unlabelled: Path
    groups = ()

    @property
    def specs(self) -> list[Spec[Plugin]]:
        return [self.task]

    def __call__(self) -> tuple[Path, list[str], list[str]]:
        source, task = Store(self.labelled), self.task.build(0)
        if len(source.labels) < 2:
            raise InputError("the labeller's dataset needs at least two labels.")
        examples = []
        for bouts in by_person(source.bouts).values():
            clean = _trace(source, bouts)
            examples.append(Example(clean, clean, [bout.label for bout in bouts], source.labels))
        task.fit(examples)
        return *write_store(_relabelled(task, Store(self.unlabelled)), self.task.name), []


def _relabelled(task: Task, store: Store) -> Iterator[Recording]:
    for bout in store.bouts:
        for start, stop, label in task.label(_trace(store, [bout])):
            part = bout.cut(start, stop, store.rate)
            person, attributes = str(bout.person), store.attributes[bout.person]
            yield Recording(person, _trace(store, [part]), bout.session, label, part.start, attributes)


def _trace(store: Store, bouts: list[Bout]) -> Trace:
    return trace_of(store, bouts, frozenset(), one_sitting=False)
