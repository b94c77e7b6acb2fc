"""A plugin with its sample data, and what the rules for all plugins share."""

import random
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.document import Document
from harness.errors import ContractError, InputError, NotApplicable
from harness.parameters import sweep
from harness.plugin import Defense, Plugin
from harness.protocol import Protocol
from harness.spec import Spec
from harness.split import Split, split, traces_of
from harness.store import Store, write_store
from harness.testing.waves import waves
from harness.trace import Trace

_WAVES_PROTOCOL = {"disclose": ["age", "sex", "time_of_day"]}


@dataclass(frozen=True)
class Finding:
    rule: str
    problem: str  # empty if the rule holds


@dataclass(frozen=True)
class Rule:
    name: str
    test: Callable[[Bench], object]  # raises ContractError with the explanation


class Bench:
    def __init__(self, cls: type[Plugin], parameters: Mapping[str, Any]) -> None:
        self.cls, self.sample, self.kept = cls, cls.sample(), dict[object, Any]()
        place = Document(f"check {cls.name}", {})
        [given] = sweep(cls, f"'{cls.name}'", {**self.sample.parameters, **parameters}, place, (), allowed=False)
        self.spec: Spec[Any] = Spec(cls, given, "")
        try:
            self.spec.build(0).check()
        except ValueError as error:
            raise InputError(f"'{cls.name}': {error}. Give parameters with --set, or in its `sample()`.") from error

    def judge(self, rule: Rule) -> Finding:
        try:
            rule.test(self)
        except InputError:
            raise
        except ContractError as error:
            return Finding(rule.name, f"{error}.")
        except NotApplicable as error:
            return Finding(rule.name, f"it does not take the sample ({error}). Define `sample()` with data that suits.")
        except Exception as error:
            frames, own = (
                traceback.extract_tb(error.__traceback__),
                getattr(sys.modules[self.cls.__module__], "__file__", ""),
            )
            frame = next((frame for frame in reversed(frames) if frame.filename == own), frames[-1])
            said = f"{type(error).__name__}: {error}".removesuffix(": ")
            hint = "; traces are read-only, so work on a copy" * ("read-only" in said)
            return Finding(rule.name, f"{Path(frame.filename).name}, line {frame.lineno}, raised {said}{hint}.")
        return Finding(rule.name, "")

    def build(self, run: int = 0) -> Any:
        """With one seed. The global generators get another in each run, so a plugin that draws from them differs."""
        random.seed(run)
        np.random.seed(run)  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            torch.manual_seed(run)
        return self.spec.build(1)

    def once(self, work: Callable[[Bench, int], Any], run: int = 0) -> Any:
        if (work, run) not in self.kept:
            self.kept[work, run] = work(self, run)
        return self.kept[work, run]

    @cached_property
    def store(self) -> Store:
        kinds, recordings = self.cls.kinds or ["acceleration"], self.sample.recordings
        if recordings is None:
            recordings = waves(kinds if isinstance(kinds, str) else kinds[0])
        return Store(write_store((item for item in recordings if not isinstance(item, Warning)), "sample")[0])

    @cached_property
    def split(self) -> Split:
        usual: dict[str, Any] = _WAVES_PROTOCOL if self.sample.recordings is None else {}
        return split(self.store, Protocol(**{**usual, **self.sample.protocol}), 0)

    def side(self, name: str) -> list[Trace]:
        """Fresh traces of the known or the released side, for the people who are on both."""
        sides = self.split
        traces = traces_of(self.store, sides, getattr(sides, name), frozenset(sides.known.keys() - sides.released))
        upstream = self.sample.defense
        if upstream is None or upstream.aggregates or upstream.has_donors:
            return list(traces.values())
        return [defended(upstream, [trace], number)[0] for number, trace in traces.items()]


def defended(defense: Defense, traces: Sequence[Trace], seed: int) -> list[Trace]:
    return list(defense.apply(traces, np.random.default_rng(seed)))


def require(holds: object, problem: str) -> None:
    if not holds:
        raise ContractError(problem)


def finite(values: ArrayLike, shape: tuple[int, ...], what: str) -> NDArray[np.float64]:
    table = np.array(values, np.float64)
    require(table.shape == shape, f"{what} has shape {table.shape}, and should have {shape}")
    require(np.isfinite(table).all(), f"{what} holds NaN or infinity; use a large finite number for 'impossible'")
    return table


def content(traces: Sequence[Trace]) -> list[object]:
    return [(t.values.tobytes(), t.rate, t.kind, t.segments, dict(t.attributes)) for t in traces]


def same_for_one_seed(work: Callable[[Bench, int], Any], source: str = "`self.seed`") -> Rule:
    """`work` gives a tuple that starts with the plugin, its output, and whether its inputs are as they were."""

    def test(bench: Bench) -> None:
        first, second = (bench.once(work, run)[1] for run in (0, 1))
        same = np.array_equal(first, second) if isinstance(first, np.ndarray) else first == second
        require(same, f"two runs differ. Draw all randomness from {source}, and pass it on to libraries")

    return Rule("The same output for the same seed", test)


def leaves_inputs(work: Callable[[Bench, int], Any]) -> Rule:
    problem = "it changed a list, array or attribute that it was given, which others use after it. Work on a copy"
    return Rule("Inputs left unchanged", lambda bench: require(bench.once(work)[2], problem))


def picklable(work: Callable[[Bench, int], Any]) -> Rule:
    def test(bench: Bench) -> None:
        import cloudpickle

        try:
            cloudpickle.loads(cloudpickle.dumps(bench.once(work)[0]))
        except Exception as error:
            advice = "Keep no open file, lock or generator in it"
            raise ContractError(f"it cannot be copied or sent to a worker ({error}). {advice}") from error

    return Rule("Picklable", test)


def basics(runs: str, work: Callable[[Bench, int], Any], source: str = "`self.seed`") -> list[Rule]:
    first = Rule(runs, lambda bench: bench.once(work))
    return [first, same_for_one_seed(work, source), leaves_inputs(work), picklable(work)]
