"""Getting datasets into the store, unless the same files were read by the same code before."""

import json
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness.attribute_table import AttributeJoin
from harness.cache import cache_folder, digest, write_atomically
from harness.defend import accepts
from harness.document import Key
from harness.errors import InputError
from harness.labelling import Labelling
from harness.plugin import Dataset, Plugin, Recording
from harness.scenario import Scenario
from harness.source import Sources
from harness.spec import Spec
from harness.store import Store, open_store, write_store
from harness.workers import Failure, Workers

log = logging.getLogger("harness")


@dataclass(frozen=True)
class Loading:
    dataset: Spec[Dataset]
    group = ""

    @property
    def specs(self) -> list[Spec[Plugin]]:
        return [self.dataset]

    def __call__(self) -> tuple[Path, list[str], list[str]]:
        """The store's folder, notes for the report, and warnings for the terminal."""
        warnings: list[str] = []

        def items() -> Iterator[Recording | str]:
            for item in self.dataset.build(0).load():
                if isinstance(item, Warning):
                    warnings.append(str(item))
                else:
                    yield item

        if not self.dataset.attributes:
            return *write_store(items(), self.dataset.name), warnings
        join = AttributeJoin(self.dataset.attributes)
        folder, notes = write_store(items(), self.dataset.name, join.add_to)
        return folder, notes + join.notes, [*warnings, *join.warnings]


@dataclass(frozen=True)
class Loaded:
    store: Store
    labelled: Store  # the same, unless a labeller predicted its labels
    notes: list[str]
    others: dict[str, tuple[Spec[Dataset], Store]]  # under "strangers" and "labeller"

    @property
    def strangers(self) -> Store | None:
        return self.others["strangers"][1] if "strangers" in self.others else None


def load(scenario: Scenario, sources: Sources, workers: Workers) -> Loaded:
    def stored(job: Loading | Labelling, key: str | None, place: Key) -> tuple[Store, list[str]]:
        index = cache_folder("loads") / digest(key, sources.of_module(Labelling.__module__))
        store, notes, warnings = (key and _indexed(index)) or made(job, index if key else None, place)
        for warning in warnings:
            log.warning("%s", warning)
        return store, notes

    def made(job: Loading | Labelling, index: Path | None, place: Key) -> tuple[Store, list[str], list[str]]:
        [(_, outcome)] = workers.run([job], scenario.timeout)
        if isinstance(outcome, Failure):
            if outcome.is_bad_input:
                raise scenario.document.error(place, outcome.message)
            raise InputError(f"'{job.specs[0].name}' could not give its data: {outcome.message} ({outcome.note}).")
        folder, notes, warnings = outcome
        if index:
            write_atomically(index, json.dumps([folder.name, notes, warnings]).encode())
        return Store(folder), notes, warnings

    def dataset(spec: Spec[Dataset], *place: str) -> tuple[Store, list[str]]:
        # Only of one that lists its files do we know all that it reads.
        return stored(Loading(spec), spec.key if spec.cls.files is not Plugin.files else None, place)

    store, notes = dataset(scenario.dataset, "dataset")
    relabelled, others = store, {}
    if scenario.labeller:
        task, labelled = scenario.labeller
        examples = dataset(labelled, "labeller", "dataset")[0]
        for kind in (examples.kind, store.kind):
            if not accepts(task.cls, kind):
                raise scenario.document.error(("labeller",), f"'{task.name}' does not take data of the kind '{kind}'.")
        job = Labelling(task, examples.folder, store.folder)
        relabelled = stored(job, digest(task.key, examples.digest, store.digest), ("labeller",))[0]
        notes = [*notes, f"Labels were predicted by '{task.name}', trained on '{labelled.name}', and may be wrong."]
        others["labeller"] = labelled, examples
    if scenario.strangers:
        strangers = dataset(scenario.strangers, "strangers")[0]
        ours, theirs = (f"{len(s.channels)} channels of {s.kind} in '{s.units}'" for s in (store, strangers))
        if ours != theirs:
            raise scenario.document.error(("strangers",), f"the strangers have {theirs}, and the dataset has {ours}.")
        others["strangers"] = scenario.strangers, strangers
    return Loaded(store, relabelled, notes, others)


def _indexed(index: Path) -> tuple[Store, list[str], list[str]] | None:
    try:
        name, notes, warnings = json.loads(index.read_bytes())
    except OSError, ValueError:
        return None
    store = open_store(cache_folder("stores") / name)
    return (store, notes, warnings) if store else None
