"""Getting datasets into the store, unless the same files were read by the same code before."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import Any, cast

from harness.cache import cache_folder, digest, write_atomically
from harness.defend import accepts
from harness.document import Key
from harness.errors import InputError
from harness.labelling import Labelling
from harness.loading import Loading, Step
from harness.plugin import Dataset, Plugin
from harness.process import Failure
from harness.scenario import Reader, Scenario
from harness.spec import Spec
from harness.store import Store, open_store, workplace
from harness.workers import Job, Workers

log = logging.getLogger("harness")


_PIECES_A_WORKER = 4


@dataclass(frozen=True)
class Loaded:
    store: Store
    labelled: Store  # the same, unless a labeller predicted its labels
    notes: list[str]
    others: dict[str, tuple[Spec[Dataset], Store]]  # under "strangers" and "labeller"
    job: Loading

    @property
    def strangers(self) -> Store | None:
        return self.others["strangers"][1] if "strangers" in self.others else None


def names_of(loaded: Loaded) -> list[str]:
    """People's ids by their numbers. The store does not keep them, so the data is read again."""
    names: list[str] = []
    if loaded.job(names)[0].name != loaded.store.digest:
        raise InputError("the data changed after it was measured. Run the command again.")
    return names


def load(scenario: Scenario, reader: Reader, workers: Workers) -> Loaded:
    sources, first = reader.sources, scenario.protocols[0]
    if any((one.reduce, one.subsample) != (first.reduce, first.subsample) for one in scenario.protocols):
        raise scenario.document.error(("protocol",), "`reduce` and `subsample` cannot be swept.")
    reducer = reader.specs("defense", first.reduce, ("protocol", "reduce"))[0] if first.reduce else None
    job = Loading(scenario.dataset, reducer, {str(word): most for word, most in (first.subsample or {}).items()})

    def stored(job: Loading | Labelling, key: str | None, place: Key) -> tuple[Store, list[str]]:
        index = cache_folder("loads") / digest(key, sources.of_module(Labelling.__module__))
        store, notes, warnings = (key and _indexed(index)) or made(job, index if key else None, place)
        for warning in warnings:
            log.warning("%s", warning)
        return store, notes

    def done(jobs: Sequence[Job], place: Key) -> list[Any]:
        outcomes = {}
        for job, outcome in workers.run(jobs, scenario.bounds):
            if isinstance(outcome, Failure):
                if outcome.is_bad_input:
                    raise scenario.document.error(place, outcome.message)
                name = job.specs[0].name
                raise InputError(f"'{name}' could not give its data: {outcome.message} ({outcome.note}).")
            outcomes[id(job)] = outcome
        return [outcomes[id(job)] for job in jobs]

    def spread(job: Loading, place: Key) -> Any:
        [parts], most = done([Step(job, "divide")], place), _PIECES_A_WORKER * len(workers.pool.workers())
        with workplace() as folder:
            shares = batched(parts, len(parts) // most + 1, strict=False)
            written = done([Step(job, "write", (folder, share)) for share in shares], place)
            return done([Step(job, "join", (written,))], place)[0]

    def made(job: Loading | Labelling, index: Path | None, place: Key) -> tuple[Store, list[str], list[str]]:
        divides = isinstance(job, Loading) and job.is_divisible
        folder, notes, warnings = spread(cast(Loading, job), place) if divides else done([job], place)[0]
        if index:
            write_atomically(index, json.dumps([folder.name, notes, warnings]).encode())
        return Store(folder), notes, warnings

    def dataset(own: Loading, *place: str) -> tuple[Store, list[str]]:
        # Only of one that lists its files do we know all that it reads.
        key = digest([spec.key for spec in own.specs], own.subsample, sources.of_module(Loading.__module__))
        return stored(own, key if own.dataset.cls.files is not Plugin.files else None, place)

    store, notes = dataset(job, "dataset")
    relabelled, others = store, {}
    if scenario.labeller:
        task, labelled = scenario.labeller
        examples = dataset(Loading(labelled), "labeller", "dataset")[0]
        for kind in (examples.kind, store.kind):
            if not accepts(task.cls, kind):
                raise scenario.document.error(("labeller",), f"'{task.name}' does not take data of the kind '{kind}'.")
        labelling = Labelling(task, examples.folder, store.folder)
        relabelled = stored(labelling, digest(task.key, examples.digest, store.digest), ("labeller",))[0]
        notes = [*notes, f"Labels were predicted by '{task.name}', trained on '{labelled.name}', and may be wrong."]
        others["labeller"] = labelled, examples
    if scenario.strangers:
        strangers = dataset(Loading(scenario.strangers, reducer), "strangers")[0]
        ours, theirs = (f"{len(s.channels)} channels of {s.kind} in '{s.units}'" for s in (store, strangers))
        if ours != theirs:
            raise scenario.document.error(("strangers",), f"the strangers have {theirs}, and the dataset has {ours}.")
        others["strangers"] = scenario.strangers, strangers
    return Loaded(store, relabelled, notes, others, job)


def _indexed(index: Path) -> tuple[Store, list[str], list[str]] | None:
    try:
        name, notes, warnings = json.loads(index.read_bytes())
        store = open_store(cache_folder("stores") / name)
    except OSError, ValueError, TypeError:
        return None
    return (store, notes, warnings) if store else None
