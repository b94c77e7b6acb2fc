"""The plugin API where the thing published is a model: its task, a defense of its training, and attacks on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from harness.plugin import Attack, Defense, Guarantee, People, Task
from harness.trace import Trace

if TYPE_CHECKING:
    from torch import nn

Unit = Literal["window", "person"]
Inputs = NDArray[np.float32]


@dataclass(frozen=True)
class Budget:
    """What a defense of training protects, and how strictly if it aims at an ε."""

    unit: Unit
    epsilon: float | None = None


@dataclass(frozen=True)
class Recipe:
    """One way to train a task's network."""

    epochs: int
    rate: float
    batch: int | None = None  # windows; None for all of them
    optimiser: Literal["adam", "sgd"] = "adam"
    clip: float = 1.0  # for a defense that bounds each unit's gradient
    variant: str = ""  # tells `network` which of several to build


@dataclass(frozen=True)
class Windows:
    """What a network learns from: a row for each window."""

    inputs: Inputs
    labels: NDArray[np.int64]
    people: People
    # The public numbers of windows and of people. A rate taken from the true ones would tell who is missing.
    size: tuple[int, int]

    def take(self, rows: NDArray[np.bool_]) -> Windows:
        people = self.people[rows]
        return Windows(self.inputs[rows], self.labels[rows], people, (len(people), len(np.unique(people))))


class ModelTask(Task):
    """Classifies labelled windows with a torch network. The core cuts the windows, trains, and tests on others."""

    needs_labels = True

    window: Annotated[float, Field(gt=0, description="Seconds in a window; windows never overlap")] = 60.0
    scaling: Annotated[
        Literal["auto", "person", "public"],
        Field(description="By each person's own statistics or by constants; auto keeps a per-window guarantee true"),
    ] = "auto"
    folds: Annotated[int, Field(ge=2, description="At most so many folds; one person each if there are fewer")] = 20
    shadows: Annotated[
        int, Field(ge=6, multiple_of=2, description="Models trained for attacks on membership, for each unit")
    ] = 64
    control: Annotated[bool, Field(description="Train on shuffled labels too, to show what is not learned")] = True

    def class_of(self, label: str) -> str | None:
        """The class that a recording's label belongs to, or None to leave it out."""
        return label

    def encode(self, window: Trace) -> ArrayLike:
        """The network's input for one window. It sees no other, so that a guarantee for one window can hold."""
        raise NotImplementedError

    def personalise(self, inputs: Inputs) -> Inputs:
        """One person's encoded windows, scaled by their own statistics."""
        return np.asarray((inputs - inputs.mean(axis=0)) / (inputs.std(axis=0) + 1e-3), np.float32)

    def recipes(self, budget: Budget | None) -> Sequence[Recipe]:
        """Candidates, with or without a defense. Of several, each fold's training people choose one."""
        return [Recipe(epochs=30, rate=1e-2, batch=64)]

    def network(self, shape: tuple[int, ...], classes: int, recipe: Recipe) -> nn.Module:
        """A new network from inputs of shape (batch, *shape) to logits of shape (batch, classes)."""
        raise NotImplementedError


class TrainingDefense(Defense):
    """Governs how a `ModelTask` is trained. No data is released, only the model."""

    unit: Annotated[Unit, Field(description="What is protected: one window, or all of one person's")] = "person"

    @property
    def budget(self) -> Budget:
        return Budget(self.unit)

    def train(self, network: nn.Module, windows: Windows, recipe: Recipe, rng: np.random.Generator) -> Guarantee | None:
        """Train the network in place, on the device where it is, and state what the steps taken guarantee."""
        raise NotImplementedError


@dataclass(frozen=True)
class Shadows:
    """Models that the attacker trained as the target was trained, each on a random half of the candidates."""

    margins: NDArray[np.float64]  # (models, windows): the log odds that each gives a window's true class
    inside: NDArray[np.bool_]  # (models, candidates): whom each was trained on
    candidates: NDArray[np.int64]  # each window's candidate: itself, or its person


class MembershipAttack(Attack):
    """Tells which windows, or which people, a model was trained on."""

    goal: ClassVar[str] = "membership"

    def guess(self, margins: NDArray[np.float64], shadows: Shadows) -> ArrayLike:
        """A score for each candidate, given the target's margin on every window. Higher is likelier a member."""
        raise NotImplementedError


@dataclass(frozen=True)
class Trainer:
    """A task's training under a defense, for an audit to run on networks and windows of its own."""

    windows: Windows
    unit: Unit
    build: Callable[[], nn.Module]
    train: Callable[[Callable[[], nn.Module], Windows], tuple[nn.Module, Guarantee | None]]


class Audit(Attack):
    """Tests a training defense's guarantee by experiment."""

    goal: ClassVar[str] = "audit"

    def lower_bound(self, trainer: Trainer) -> float:
        """A value that the trainer's true ε, for its unit, is confidently no smaller than."""
        raise NotImplementedError
