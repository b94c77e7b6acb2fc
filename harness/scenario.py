"""Reading a scenario and the options that change it, and validating it before any work."""

import itertools
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from harness.analysis_options import Analyses
from harness.attribute_table import AttributeTable
from harness.document import MAX_BYTES, Document, Key, parse
from harness.errors import InputError, did_you_mean
from harness.parameters import parameters_of, refuse_too_many, sweep
from harness.plugin import Attack, Dataset, Task
from harness.process import Bounds
from harness.protocol import Protocol
from harness.registry import Registry
from harness.source import Sources
from harness.spec import Chain, Spec

ALL = ("all", ["all"])
_SECTIONS = ("dataset", "protocol", "attacks", "defenses", "tasks", "limits", "analyses", "strangers", "labeller")


@dataclass(frozen=True)
class Options:
    name: str = ""
    repeats: Annotated[int, Field(ge=1, le=1000)] = 1
    timeout: Annotated[float, Field(gt=0)] | None = None
    memory: Annotated[float, Field(gt=0)] | None = None


@dataclass(frozen=True)
class Limits:
    risk: Annotated[float, Field(ge=0, le=1)] | None = None
    utility: Annotated[float, Field(ge=0, le=1)] | None = None


@dataclass(frozen=True)
class Choose:
    parameter: str
    limit: float
    task: str | None = None
    among: Annotated[list[float], Field(min_length=2, max_length=100)] | None = None

    @property
    def values(self) -> Sequence[float]:
        """From the strongest setting to the weakest."""
        return self.among or range(1, 51)


@dataclass(frozen=True)
class Choice:
    rule: Choose
    candidates: list[Chain]  # one for each of the rule's values
    key: Key


@dataclass(frozen=True)
class Scenario:
    document: Document
    name: str
    dataset: Spec[Dataset]
    protocols: list[Protocol]
    attacks: list[Spec[Attack]] | None  # None: all that apply
    defenses: list[Chain]
    choices: list[Choice]
    tasks: list[Spec[Task]] | None
    limits: dict[str, float]
    seeds: list[int]
    bounds: Bounds
    analyses: Analyses
    strangers: Spec[Dataset] | None
    labeller: tuple[Spec[Task], Spec[Dataset]] | None  # a task, and the labelled data that it learns from


def bundled_scenarios() -> dict[str, Path]:
    # A wheel holds them inside the package; a checkout holds them beside it.
    package = Path(__file__).parent
    folder = package / "scenarios" if (package / "scenarios").is_dir() else package.parent / "scenarios"
    return {file.stem: file for file in sorted(folder.glob("*.yaml"))}


@dataclass
class Reader:
    """Turns what the user wrote into specs, with errors that point at the place."""

    document: Document
    folder: Path
    registry: Registry
    bundled: str = ""  # the scenario's name, if it is one of ours
    sources: Sources = field(default_factory=Sources)
    keys: dict[Spec[Any], Key] = field(default_factory=dict)  # where each plugin was written
    backdrop: dict[str, Any] = field(default_factory=dict)  # the first value of each parameter of that sort

    @classmethod
    def open(cls, scenario: str | Path | Mapping[str, Any], registry: Registry) -> Reader:
        if isinstance(scenario, Mapping):
            return cls(Document("scenario", _copied(scenario)), Path.cwd(), registry)
        bundled = bundled_scenarios()
        file = Path(scenario) if Path(scenario).is_file() else bundled.get(str(scenario), Path(scenario))
        try:
            with file.open("rb") as stream:
                document = parse(stream.read(MAX_BYTES + 1), str(file))
        except FileNotFoundError as error:
            hint = did_you_mean(str(scenario), [*bundled, *map(str, file.parent.glob("*.y*ml"))])
            raise InputError(f"{scenario}: no such scenario file or bundled scenario. {hint}") from error
        except OSError as error:
            raise InputError(f"{scenario}: cannot read the scenario: {error.strerror}.") from error
        if not isinstance(document.data, dict):
            raise document.error((), "a scenario is a mapping with at least a `dataset:`; this is empty or has none.")
        document.data.setdefault("name", file.stem)
        return cls(document, file.absolute().parent, registry, file.stem * (file.absolute() in bundled.values()))

    def set(self, dotted: str, value: Any) -> None:
        """Change one value. An entry of a list is reached by its plugin's name, or its position from 0."""
        place = f"--set {dotted}"

        def put(holder: Any, words: list[str], key: Key) -> Any:
            if not words:
                self.document.mark(key, place)
                return _copied(value)
            word, *rest = words
            if key in (("attacks",), ("defenses",), ("tasks",)) and holder not in ALL:
                holder = _listed(holder)
            if not isinstance(holder, list):
                short = "path" if key[-2:] == ("dataset", "attributes") else "name"  # what a lone word stands for
                mapping = holder if isinstance(holder, dict) else {} if holder is None else {short: holder}
                return mapping | {word: put(mapping.get(word), rest, (*key, word))}
            names = [str(item.get("name") if isinstance(item, dict) else item) for item in holder]
            if not (chosen := [index for index, name in enumerate(names) if word in (name, str(index))]):
                raise InputError(f"{place}: the scenario has no entry '{word}' there. {did_you_mean(word, names)}")
            return [put(item, rest, (*key, i)) if i in chosen else item for i, item in enumerate(holder)]

        self.document.data = put(self.document.data, dotted.split("."), ())

    def read(self) -> Scenario:
        document, data = self.document, self.document.data
        allowed = [*_SECTIONS, "seed", *Options.__annotations__]
        for word in data:
            if word not in allowed:
                raise document.error((word,), f"unknown key '{word}'. {did_you_mean(str(word), allowed)}")
        if not data.get("dataset"):
            raise document.error(("dataset",), "the scenario needs a `dataset:`; `harness list` shows them.")
        written = {word: data[word] for word in Options.__annotations__ if word in data}
        options = Options(**sweep(Options, "the scenario", written, document, (), allowed=False)[0])
        seed = data.get("seed", 0)
        if type(seed) is not int or seed < 0:
            raise document.error(
                ("seed",), f"'seed' should be a whole number from 0, not {seed!r}. To run several, set `repeats`."
            )
        limits = self._section(Limits, "limits")[0]
        dataset = self.specs("dataset", data["dataset"], ("dataset",))[0]
        defenses, choices = [], []
        for index, entry in enumerate(_listed(data.get("defenses")) or ["none"]):
            choices += (own := self._choices(entry, ("defenses", index)))
            defenses += [] if own else self.chains(entry, ("defenses", index))
        attacks, tasks = self.entries("attack", data.get("attacks", "all")), self.entries("task", data.get("tasks"))
        if attacks == []:
            raise document.error(("attacks",), "the scenario needs at least one attack; `attacks: all` runs them all.")
        protocols = self._protocols()
        refuse_too_many(
            len(protocols) * len(defenses) * (len(attacks) if attacks else 1) * options.repeats, document, ()
        )
        analyses = Analyses(**self._section(Analyses, "analyses")[0])
        if analyses.vary_protocol and len(protocols) > 1:
            raise document.error(("analyses",), "these analyses vary the protocol themselves, so it may not be swept.")
        strangers = self.specs("dataset", data["strangers"], ("strangers",))[0] if data.get("strangers") else None
        if strangers and not all(protocol.absent for protocol in protocols):
            raise document.error(("strangers",), "`strangers` needs an open set; set `absent` in the protocol.")
        return Scenario(
            document=document,
            name=options.name or "scenario",
            dataset=dataset,
            protocols=protocols,
            attacks=attacks,
            defenses=defenses,
            choices=choices,
            tasks=tasks,
            limits={word: value for word, value in limits.items() if value is not None},
            seeds=list(range(seed, seed + options.repeats)),
            bounds=Bounds(options.timeout, options.memory),
            analyses=analyses,
            strangers=strangers,
            labeller=self._labeller(data["labeller"]) if data.get("labeller") else None,
        )

    def entries(self, role: str, written: Any) -> list[Spec[Any]] | None:
        if written in ALL:
            return None
        return [spec for i, entry in enumerate(_listed(written)) for spec in self.specs(role, entry, (f"{role}s", i))]

    def chains(self, entry: Any, key: Key) -> list[Chain]:
        if isinstance(entry, dict) and set(entry) == {"chain"}:
            entry, key = entry["chain"], (*key, "chain")
        if isinstance(entry, list) and entry:
            steps = [self.specs("defense", step, (*key, index)) for index, step in enumerate(entry)]
        else:
            steps = [self.specs("defense", entry, key)]
        refuse_too_many(math.prod(map(len, steps)), self.document, key)
        chains = [Chain(combination) for combination in itertools.product(*steps)]
        if (trainer := chains[0].trainer) and len(chains[0].active) > 1:
            problem = "cannot be in a chain, since a step before it could tie together the units that it protects"
            raise self.document.error(key, f"'{trainer.name}' {problem}. List it by itself.")
        return chains

    def specs(self, role: str, entry: Any, key: Key) -> list[Spec[Any]]:
        written = dict(entry) if isinstance(entry, dict) else {"name": entry}
        name = written.pop("name", None)
        if not isinstance(name, str):
            raise self.document.error(key, f"write the {role} as a name, or as {{name: ..., parameter: value}}.")
        try:
            cls = self.registry.find(name, role)
        except LookupError as error:
            raise self.document.error((*key, "name"), str(error)) from error
        repeats = written.pop("repeats", None) if role == "attack" and "repeats" not in parameters_of(cls) else None
        if repeats is not None and (type(repeats) is not int or repeats < 1):
            raise self.document.error((*key, "repeats"), f"'repeats' should be a whole number from 1, not {repeats!r}.")
        takes_table = role == "dataset" and "attributes" not in parameters_of(cls)
        table = self._attribute_table(written.pop("attributes", None), (*key, "attributes")) if takes_table else None
        source = self.sources.of_class(cls)
        specs = []
        for given in sweep(cls, f"{role} '{name}'", written, self.document, key, allowed=role != "dataset"):
            given = {word: self._located(value) for word, value in given.items()}
            backdrop = (word for word in given if parameters_of(cls)[word].is_backdrop)
            unsaid = frozenset(word for word in backdrop if self.backdrop.setdefault(word, given[word]) == given[word])
            spec = Spec(cls, given, source, repeats, table, unsaid)
            try:
                spec.build(0).check()
            except Exception as error:
                raise self.document.error(key, f"{role} '{name}': {str(error).rstrip('.')}.") from error
            self.keys[spec] = key
            specs.append(spec)
        return specs

    def _choices(self, entry: Any, key: Key) -> list[Choice]:
        """If a step of the entry has `choose`: one for each combination of the other parameters."""
        chained = isinstance(entry, dict) and set(entry) == {"chain"}
        steps, key = (_listed(entry["chain"]), (*key, "chain")) if chained else (_listed(entry), key)
        places = [place for place, step in enumerate(steps) if isinstance(step, dict) and "choose" in step]
        if not places:
            return []
        step, alone = dict(steps[places[0]]), isinstance(entry, dict) and not chained
        where = (*key, "choose") if alone else (*key, places[0], "choose")
        if len(places) > 1 or not isinstance(written := step.pop("choose"), dict):
            raise self.document.error(where, "write it once, as `choose: {parameter: ..., task: ..., limit: ...}`.")
        rule = Choose(**sweep(Choose, "`choose`", written, self.document, where, allowed=False)[0])
        if rule.parameter in step:
            raise self.document.error(where, f"'{rule.parameter}' is both given and chosen; list the defense twice.")
        if rule.parameter != "epsilon" and not rule.among:
            raise self.document.error(where, "give the values as `among`, from the strongest setting to the weakest.")
        if rule.parameter == "epsilon" and list(rule.values) != sorted(rule.values):
            raise self.document.error(where, "`among` must run from the strongest setting: the smallest ε first.")
        if not rule.task and not 0 <= rule.limit <= 1:
            raise self.document.error(where, "without a `task`, the limit is a share of the utility, from 0 to 1.")

        def at(value: float) -> list[Chain]:
            own = step | {rule.parameter: value}
            return self.chains(own if alone else [*steps[: places[0]], own, *steps[places[0] + 1 :]], key)

        return [Choice(rule, list(candidates), where) for candidates in zip(*map(at, rule.values), strict=True)]

    def _attribute_table(self, written: Any, key: Key) -> AttributeTable | None:
        if written is None:
            return None
        if not isinstance(written, dict | str | Path):
            raise self.document.error(key, "write `attributes` as a table's path, or as {path: ..., columns: [...]}.")
        written = written if isinstance(written, dict) else {"path": written}
        table = AttributeTable(**sweep(AttributeTable, "`attributes`", written, self.document, key, allowed=False)[0])
        path = self._located(table.path)
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
            hint = did_you_mean(path.name, [file.name for file in path.parent.glob("*.*")])
            raise self.document.error(key, f"{path} is not a file; the path is relative to the scenario. {hint}")
        return replace(table, path=path)

    def _labeller(self, written: Any) -> tuple[Spec[Task], Spec[Dataset]]:
        if not isinstance(written, dict) or set(written) != {"task", "dataset"}:
            raise self.document.error(("labeller",), "write the labeller as {task: ..., dataset: ...}.")
        tasks = self.specs("task", written["task"], ("labeller", "task"))
        if len(tasks) > 1 or tasks[0].cls.label is Task.label:
            raise self.document.error(("labeller", "task"), "this must be one task that can label, without a sweep.")
        return tasks[0], self.specs("dataset", written["dataset"], ("labeller", "dataset"))[0]

    def _protocols(self) -> list[Protocol]:
        if isinstance(self.document.data.get("protocol"), str):
            self.document.data["protocol"] = {"split": self.document.data["protocol"]}
        protocols = {repr(given): Protocol(**given) for given in self._section(Protocol, "protocol")}.values()
        try:
            if len({protocol.development for protocol in protocols}) > 1:
                raise ValueError("`development` cannot be swept; run the scenario twice")
            for protocol in protocols:
                protocol.check()
        except ValueError as error:
            raise self.document.error(("protocol",), f"{error}.") from error
        return list(protocols)

    def _section(self, cls: type, word: str) -> list[dict[str, Any]]:
        written = self.document.data.get(word)
        if not isinstance(written, dict | None):
            raise self.document.error((word,), f"'{word}' should be a mapping of names to values, not {written!r}.")
        return sweep(cls, f"`{word}`", written or {}, self.document, (word,), allowed=cls is Protocol)

    def _located(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._located(item) for item in value]
        return self.folder / value.expanduser() if isinstance(value, Path) else value


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _copied(value: Any) -> Any:
    """Data from Python as YAML would give it, and safe to change."""
    if isinstance(value, Mapping):
        return {word: _copied(item) for word, item in value.items()}
    if hasattr(type(value), "columns"):  # a DataFrame, whose items would be its columns or their names
        return value
    return [_copied(item) for item in value] if isinstance(value, Iterable) and not isinstance(value, str) else value
