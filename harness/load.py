"""Getting a dataset into the store, unless the same files were read by the same code before."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

from harness.cache import cache_folder, digest, write_atomically
from harness.errors import InputError
from harness.plugin import Dataset, Plugin
from harness.scenario import Scenario
from harness.source import Sources
from harness.spec import Spec
from harness.store import Store, open_store, write_store
from harness.workers import Failure, Workers


@dataclass(frozen=True)
class Loading:
    dataset: Spec[Dataset]

    @property
    def specs(self) -> list[Spec[Plugin]]:
        return [self.dataset]

    def __call__(self) -> tuple[Path, list[str]]:
        return write_store(self.dataset.build(0).load(), self.dataset.name)


def load(scenario: Scenario, sources: Sources, workers: Workers) -> tuple[Store, list[str]]:
    """The store and the dataset's notes."""
    dataset, index = scenario.dataset, None
    if dataset.cls.files is not Plugin.files:  # only then do we know all that it reads
        index = cache_folder("loads") / digest(dataset.key, sources.of_module(Store.__module__))
        try:
            name, notes = json.loads(index.read_bytes())
        except (OSError, ValueError):
            pass
        else:
            if store := open_store(cache_folder("stores") / name):
                return store, notes
    [(_, outcome)] = workers.run([Loading(dataset)], scenario.timeout)
    if isinstance(outcome, Failure):
        if outcome.is_bad_input:
            raise scenario.document.error(("dataset",), outcome.message)
        raise InputError(f"dataset '{dataset.name}' could not be loaded: {outcome.message} ({outcome.note}).")
    folder, notes = outcome
    if index:
        write_atomically(index, json.dumps([folder.name, notes]).encode())
    return Store(folder), notes
