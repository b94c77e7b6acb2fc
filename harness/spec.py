"""A plugin with its parameters settled: what a scenario names and a cell builds."""

import copy
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from harness.attribute_table import AttributeTable
from harness.cache import digest, file_digest
from harness.errors import InputError
from harness.models import TrainingDefense
from harness.parameters import parameters_of
from harness.plugin import Defense, Plugin


@dataclass(frozen=True, eq=False)
class Spec[P: Plugin]:
    cls: type[P]
    given: Mapping[str, Any]
    source: str  # the digest of its code
    repeats: int | None = None  # fewer than the scenario has, for a slow attack
    attributes: AttributeTable | None = None  # for a dataset
    unsaid: frozenset[str] = frozenset()  # parameters that its label leaves out

    @property
    def name(self) -> str:
        return self.cls.name

    @property
    def parameters(self) -> dict[str, Any]:
        return {name: self.given.get(name, field.default) for name, field in parameters_of(self.cls).items()}

    @property
    def shown(self) -> dict[str, Any]:
        return publishable(self.given)

    @property
    def label(self) -> str:
        said = (f"{name}={_short(value)}" for name, value in self.shown.items() if name not in self.unsaid)
        return " ".join([self.name, *said])

    @cached_property
    def key(self) -> str:
        """Changes with anything that could change what the plugin does."""
        try:
            named = sorted(map(Path, self.build(0).files()))
            files = [file for path in named for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
            content = [(str(file), file_digest(file)) for file in files if not file.is_dir()]
            if self.attributes:
                content.append((repr(self.attributes), file_digest(self.attributes.path)))
        except OSError as error:
            raise InputError(f"{error.filename}: '{self.name}' cannot read it: {error.strerror}.") from error
        return digest(self.name, to_jsonable_python(self.parameters, fallback=repr), self.source, content)

    def build(self, seed: int) -> P:
        plugin = self.cls.__new__(self.cls)
        vars(plugin)["seed"] = seed  # first, so that an `__init__` can use it
        type(plugin).__init__(plugin, **copy.deepcopy(self.parameters))
        return plugin


@dataclass(frozen=True, eq=False)
class Chain:
    """One line of the board: defenses applied in order, usually just one."""

    steps: Sequence[Spec[Defense]]
    chosen: bool = False  # by a limit on utility

    @property
    def active(self) -> list[Spec[Defense]]:
        return [step for step in self.steps if not step.cls.changes_nothing]

    @property
    def of_data(self) -> list[Spec[Defense]]:
        return [step for step in self.active if not issubclass(step.cls, TrainingDefense)]

    @property
    def trainer(self) -> Spec[Any] | None:
        """The step that governs training, if the thing published is a model."""
        return next((step for step in self.steps if issubclass(step.cls, TrainingDefense)), None)

    @property
    def aggregates(self) -> bool:
        return any(step.cls.aggregates for step in self.steps)

    @property
    def has_donors(self) -> bool:
        return any(step.cls.has_donors for step in self.steps)

    @property
    def name(self) -> str:
        return "+".join(step.name for step in self.steps) or "none"

    @property
    def label(self) -> str:
        return " + ".join(step.label for step in self.steps) or "none"

    @property
    def given(self) -> dict[str, Any]:
        if len(self.steps) > 1:
            return {"chain": [{"name": step.name, **step.shown} for step in self.steps]}
        return self.steps[0].shown if self.steps else {}

    @property
    def key(self) -> str:
        return digest([step.key for step in self.active])


def publishable(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Parameters as JSON values in a fixed order, with paths cut to their last part."""
    return {name: _without_folders(parameters[name]) for name in sorted(parameters)}


def _without_folders(value: Any) -> Any:
    if isinstance(value, Mapping):
        return publishable(value)
    if isinstance(value, list | tuple):
        return [_without_folders(item) for item in value]
    if isinstance(value, str) and re.match(r"(~?/|[A-Za-z]:\\).*[/\\]", value):
        value = Path(value.replace("\\", "/"))
    return value.name if isinstance(value, Path) else to_jsonable_python(value, fallback=repr)


def _short(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_short, value))}]"
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
