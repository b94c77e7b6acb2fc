"""What the cells of a published model share: its windows, the choice of a recipe, and training under the defense."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from harness.cache import derive_seed
from harness.cell import Cell, Outcome
from harness.defend import for_whole_person, require_kind
from harness.errors import ContractError, NotApplicable
from harness.models import ModelTask, Recipe, TrainingDefense, Windows
from harness.plugin import Guarantee
from harness.spec import Spec
from harness.store import Store
from harness.trace import Segment, Trace
from harness.whole_release import release_whole

if TYPE_CHECKING:
    from torch import nn

_INNER_FOLDS = 3


class Training:
    def __init__(self, cell: Cell, spec: Spec[Any], store: Store) -> None:
        self.seed = cell.seed
        self.task: ModelTask = spec.build(derive_seed(cell.seed, "task"))
        self.defense: TrainingDefense | None = None
        if governing := cell.chain.trainer:
            self.defense = governing.build(derive_seed(cell.seed, "defense"))
        self.unit = self.defense.unit if self.defense else None
        self.personal = self.task.scaling == "person" or (self.task.scaling == "auto" and self.unit != "window")
        self.flags = ["own-scaling"] * self.personal + ["no-window-guarantee"] * self._voids_windows

        seed = (cell.chain.of_data or cell.protocol.background) and cell.seed
        key = (
            spec.key,
            [step.key for step in cell.chain.of_data],
            seed,
            cell.protocol.background,
            cell.protocol.development,
        )
        encoded = cell.part((*key, sorted(cell.protocol.disclosed)), partial(_encode, cell, self.task, store))
        inputs, labels, people = (encoded.arrays[name] for name in ("inputs", "labels", "people"))
        for person in np.unique(people) if self.personal else ():
            inputs[people == person] = self.task.personalise(inputs[people == person])
        self.windows = Windows(inputs, labels, people, (len(labels), len(np.unique(people))))
        self.classes: list[str] = encoded.facts["classes"]
        self.groups: list[tuple[int, ...]] = encoded.facts["groups"]  # who shares a released record
        self.totals = {person: np.array(counts) for person, counts in encoded.facts["totals"]}  # clean, by class

    def choose(self, windows: Windows, purpose: object) -> Recipe:
        """The recipe that does best on people whom it was not trained on, all of them among these."""
        recipes, people = self.task.recipes(self.defense.budget if self.defense else None), np.unique(windows.people)
        if len(recipes) == 1 or len(people) < 2:
            return recipes[0]
        order = np.random.default_rng(derive_seed(self.seed, "inner", purpose)).permutation(people)
        right = np.zeros(len(recipes))
        for fold in range(min(_INNER_FOLDS, len(people))):
            tested = np.isin(windows.people, order[fold::_INNER_FOLDS])
            for number, recipe in enumerate(recipes):
                logits, _ = self.logits(windows.take(~tested), recipe, (purpose, fold), windows.inputs[tested])
                right[number] += np.count_nonzero(logits.argmax(axis=1) == windows.labels[tested])
        return recipes[int(right.argmax())]

    def builder(self, recipe: Recipe) -> Callable[[], nn.Module]:
        return partial(self.task.network, self.windows.inputs.shape[1:], len(self.classes), recipe)

    def train(
        self, build: Callable[[], nn.Module], windows: Windows, recipe: Recipe, purpose: object
    ) -> tuple[nn.Module, Guarantee | None]:
        from harness.kit.recipes import trained

        network, promise = trained(build, windows, recipe, self.defense, derive_seed(self.seed, "training", purpose))
        if promise and not np.isfinite(promise.epsilon + promise.epsilon_person):
            raise ContractError("a defense of training must state a finite ε, or no guarantee")
        return network, promise

    def logits(
        self, windows: Windows, recipe: Recipe, purpose: object, inputs: NDArray[np.float32] | None = None
    ) -> tuple[NDArray[np.float32], Guarantee | None]:
        """What a network that learned from `windows` says of the inputs, by default everyone's."""
        from harness.kit.recipes import logits_of

        network, promise = self.train(self.builder(recipe), windows, recipe, purpose)
        logits = logits_of(network, self.windows.inputs if inputs is None else inputs, len(self.classes))
        return logits, for_whole_person(promise) if promise and self._voids_windows else promise

    @property
    def _voids_windows(self) -> bool:
        """Scaled by their person's statistics, all of that person's windows depend on each one."""
        return self.personal and self.unit == "window"


def guarantee_facts(guarantee: Guarantee | None) -> dict[str, Any] | None:
    return asdict(guarantee) if guarantee else None


def weakest(guarantees: Sequence[dict[str, Any] | None]) -> dict[str, Any] | None:
    """What holds of every one of several models."""
    stated = [one for one in guarantees if one]
    if not stated or len(stated) < len(guarantees):
        return None
    return stated[0] | {name: max(one[name] for one in stated) for name in ("epsilon", "epsilon_person")}


def _encode(cell: Cell, task: ModelTask, store: Store) -> Outcome:
    everyone, clean, release = release_whole(cell, store)
    names = {person: [bout.label and task.class_of(bout.label) for bout in bouts] for person, bouts in everyone.items()}
    classes = sorted({name for own in names.values() for name in own if name})
    if len(classes) < 2:
        raise NotApplicable(f"its parameters make fewer than two classes of the labels {', '.join(store.labels[:20])}")

    def cut(trace: Trace, person: int) -> Iterator[tuple[Segment, int]]:
        length = max(1, round(task.window * trace.rate))
        for segment in trace.segments:
            if segment.recording < len(names[person]) and (name := names[person][segment.recording]):
                for start in range(segment.start, segment.stop - length + 1, length):
                    yield Segment(start, start + length), classes.index(name)

    totals = [
        (p, np.bincount([label for _, label in cut(trace, p)], minlength=len(classes))) for p, trace in clean.items()
    ]
    scored = {person: counts.tolist() for person, counts in totals if counts.any()}
    inputs, labels, people = [], [], []
    for trace, members in release.records:
        require_kind(task, trace)
        for person in scored.keys() & members:
            for window, label in cut(trace, person):
                inputs.append(np.asarray(task.encode(trace.select([window])), np.float32))
                labels.append(label)
                people.append(person)
    if len(set(people)) < 2:
        raise NotApplicable(f"fewer than two people have a labelled window of {task.window:g} s")
    if len({one.shape for one in inputs}) > 1 or not np.isfinite(inputs).all():
        raise ContractError(f"task '{task.name}' must encode every window as finite numbers of one shape")
    groups = [sorted(scored.keys() & members) for _, members in release.records]
    return Outcome(
        facts={"classes": classes, "groups": groups, "totals": list(scored.items())},
        arrays={"inputs": np.array(inputs), "labels": np.array(labels), "people": np.array(people)},
    )
