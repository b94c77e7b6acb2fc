"""The four kinds of plugin. This file, `trace.py` and `models.py` are the whole API that plugin authors meet."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
import pluggy
from numpy.typing import ArrayLike, NDArray

from harness.trace import Trace

hookimpl = pluggy.HookimplMarker("harness")

People = NDArray[np.int64]


@dataclass(frozen=True)
class Recording:
    """One bout of one person, as a dataset yields it. Gaps inside it are the `gap` of its trace's segments."""

    person: str
    trace: Trace
    session: str = ""
    label: str | None = None
    start: datetime | float | None = None  # local date and time, or seconds on any clock that the session keeps to
    attributes: Mapping[str, str | float] = field(default_factory=dict)


@dataclass(frozen=True)
class Guarantee:
    """The differential privacy that a defense gives the traces that it was handed."""

    epsilon: float
    unit: Literal["value", "sample", "window", "recording", "day", "person"]
    epsilon_person: float  # what `epsilon` adds up to for the person with the most data
    delta: float = 0.0
    delta_person: float = 0.0
    not_covered: tuple[str, ...] = ("lengths", "gaps", "disclosed attributes and times")


@dataclass(frozen=True)
class Example:
    """One person's data for a task: before the defense, and after it unless the person was suppressed."""

    clean: Trace
    released: Trace | None
    labels: Sequence[str | None]  # by `segment.recording`, in both traces
    classes: Sequence[str]  # every label in the dataset, in a fixed order


@dataclass(frozen=True)
class Outline:
    """What is known of a scenario's data before any cell runs."""

    kinds: frozenset[str]  # the data's own, and those that the scenario's defenses turn it into
    session_seconds: float  # recorded in a typical person's longest session
    attributes: frozenset[str]  # the names of those disclosed
    rate: float = 1.0
    units: str = ""
    channels: tuple[str, ...] = ()
    spread: float = 1.0  # a typical standard deviation, known only to `propose`; never make a bound of it
    has_labels: bool = False

    @property
    def has_days(self) -> bool:
        """Whether a session lasts a waking day."""
        return self.session_seconds >= 10 * 3600


@dataclass(frozen=True)
class Sample:
    """What `harness check` tries a plugin on. The default is 24 people's waves, of the first kind that it takes."""

    parameters: Mapping[str, Any] = field(default_factory=dict)  # any that it requires, or that make it quick
    recordings: Iterable[Recording | str | Warning] | None = None  # of 24 people who differ, with labels
    protocol: Mapping[str, Any] = field(default_factory=dict)
    defense: Defense | None = None  # makes what the plugin takes out of the recordings


@dataclass(frozen=True)
class Guess:
    """How a dataset would read a steward's files, for `harness init`."""

    parameters: Mapping[str, Any]
    guessed: Sequence[str] = ()  # a sentence for each thing that the steward should check
    identifiers: Sequence[str] = ()  # columns and header fields that look like direct identifiers; never their values
    is_generic: bool = False  # true of a reader of any table, which yields to one that knows the format


class Plugin:
    """Parameters are the subclass's typed class fields."""

    name: ClassVar[str]
    citation: ClassVar[str] = ""
    reimplements: ClassVar[bool] = False  # true of a published method that others than its authors wrote again
    kinds: ClassVar[Sequence[str] | None] = None  # the kinds of trace it accepts; None for any

    seed: int = 0  # set by the core, before `__init__`

    def __init__(self, **parameters: Any) -> None:
        vars(self).update(parameters)

    @classmethod
    def suits(cls, outline: Outline) -> bool:
        """False to be left out of `all` on such data. An attack or task that the scenario names runs regardless."""
        return True

    @classmethod
    def propose(cls, outline: Outline) -> list[dict[str, Any]]:
        """For a defense or task: the parameters of each entry that `harness init` should write for such data."""
        return []

    @classmethod
    def sample(cls) -> Sample:
        return Sample()

    def check(self) -> None:
        """Raise ValueError if the parameters do not fit together. Runs before any work."""

    def files(self) -> Iterable[Path]:
        """The files that it reads; their content is part of cache keys. By default, its `Path` parameters."""
        return [value for value in vars(self).values() if isinstance(value, Path)]


class Dataset(Plugin):
    """Reads recordings. One that overrides `files` is loaded again only when those change; others, on every run."""

    terms: ClassVar[str] = ""
    simulated: ClassVar[bool] = False

    @classmethod
    def detect(cls, path: Path) -> Guess | None:
        """Its parameters for this file or folder, if that is of its format. Raises InputError where it is unclear."""
        return None

    def parts_to_load(self) -> Sequence[Any]:
        """To load on several workers: picklable pieces of the work, such as files. Then define `load_part`."""
        raise NotImplementedError

    def load_part(self, part: Any) -> Iterable[Recording | str | Warning | Counter[Any]]:
        """As `load`. Counters are summed over all parts, for `conclude`."""
        raise NotImplementedError

    def conclude(self, counts: Counter[Any]) -> Iterable[str | Warning]:
        return [f"{what}: {count:,}." for what, count in counts.items() if count]

    def load(self) -> Iterable[Recording | str | Warning]:
        """Yield recordings of one rate, kind, units and channels.

        A string is a note for the report: counts only. A `UserWarning` goes to the terminal alone, and may name files.
        """
        counts = Counter[str]()
        for part in self.parts_to_load():
            for item in self.load_part(part):
                if isinstance(item, Counter):
                    counts.update(item)
                else:
                    yield item
        yield from self.conclude(counts)


class Learner(Plugin):
    def prepare(self, traces: Sequence[Trace], people: People) -> None:
        """Learn from background people. Called first, and only if the protocol sets some aside."""


class Attack(Learner):
    """Links probes to the people of a gallery."""

    goal: ClassVar[str] = "identity"
    splits: ClassVar[Sequence[str] | None] = None  # the protocol splits it is meant for; None for any
    fit_seconds: ClassVar[float] = 0.0  # of a training that is slow on any data, for the time that `init` states
    reads_samples: ClassVar[bool] = True  # false if it looks only at what comes with them
    streams: ClassVar[bool] = False  # true if `fit` reads the gallery in order and keeps no trace; see docs/scale.md
    is_baseline: ClassVar[bool] = False  # true to run wherever it `suits`, even if the scenario does not name it

    def fit(self, gallery: Sequence[Trace], people: People) -> None:
        """Learn from traces and a person number 0..n-1 for each. An informed gallery has one trace a replay."""
        raise NotImplementedError

    def score(self, probes: Sequence[Trace]) -> ArrayLike:
        """One row a probe, one column a person; higher is likelier. May be called in chunks."""
        raise NotImplementedError

    def embed(self, traces: Sequence[Trace]) -> Sequence[ArrayLike] | None:
        """If it learns an embedding: for each trace, a row for each window."""
        return None


class AttributeAttack(Attack):
    """Infers one attribute at a time, such as sex or age, of people whom it has not learned from."""

    goal: ClassVar[str] = "attribute"

    def encode(self, trace: Trace) -> Any:
        """What `fit` and `predict` get for a trace. It is called once for each, so slow preparation belongs here."""
        return trace

    def fit(self, known: Sequence[Any], values: NDArray[Any]) -> None:
        """Learn from other people's traces and their values: floats for an amount, and text for a category."""
        raise NotImplementedError

    def predict(self, probes: Sequence[Any]) -> ArrayLike:
        """A value for each."""
        raise NotImplementedError


class CohortAttack(Attack):
    """Tells who is in a release that has no individual records."""

    goal: ClassVar[str] = "cohort"

    def rehearse(
        self, candidates: Sequence[Trace], releases: Sequence[Sequence[Trace]], inside: NDArray[np.bool_]
    ) -> None:
        """Learn from everyone's clean data, converted, and from other releases with a row of who is in each."""

    def guess(self, release: Sequence[Trace]) -> ArrayLike:
        """A score for each candidate. Higher is likelier a member."""
        raise NotImplementedError


class DonorAttack(CohortAttack):
    """Tells whom a defense learned from. The candidates are background people, and one instance plays every round."""

    goal: ClassVar[str] = "donor"


class Defense(Learner):
    """Turns a side's traces, one a person, into what is released."""

    output_kind: ClassVar[str | None] = None  # set it if the defense changes the kind of trace
    changes_nothing: ClassVar[bool] = False  # true of the undefended baseline alone
    protects_attributes: ClassVar[bool] = False  # true to follow every other defense that `harness init` proposes
    aggregates: ClassVar[bool] = False  # true if it releases no individual records, and is tested for membership
    caveat: ClassVar[str] = ""  # what a user of the release must know, for its datasheet
    needs_background: ClassVar[bool] = False  # true if it cannot run unprepared
    has_donors: ClassVar[bool] = False  # true if its output is made from the background's data, and is tested for them

    def prepare_labelled(self, traces: Sequence[Trace], people: People, labels: Sequence[Sequence[str | None]]) -> None:
        """In place of `prepare`, for one that learns from the background's labels. They are by `segment.recording`."""
        self.prepare(traces, people)

    @classmethod
    def reduction(cls, outline: Outline) -> dict[str, Any] | None:
        """If it shrinks such data to a form that is worth publishing, without randomness: its parameters for that."""
        return None

    def convert(self, trace: Trace) -> Trace:
        """If it changes the kind of data: the same change without any noise, which even a naive attacker knows."""
        return trace

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterable[Trace]:
        """Yield `trace.replace(...)` for each, nothing to suppress one, or `Trace.merge(...)` for several."""
        raise NotImplementedError

    def guarantee(self, traces: Sequence[Trace]) -> Guarantee | None:
        """The differential privacy that `apply` gives these traces, if any."""
        return None


class Task(Plugin):
    """Measures utility. The core fits it on some people, tallies the others, and resamples people for intervals."""

    metric: ClassVar[str] = "accuracy"  # the one on the leaderboard
    worst: ClassVar[float] = 0.0  # its value for a useless release
    best: ClassVar[float] = 1.0
    needs_labels: ClassVar[bool] = False
    describes_cohort: ClassVar[bool] = False  # true for a statistic of everyone, whose `fit` learns no model

    @property
    def within_person(self) -> bool:
        """True to reproduce a paper that tests on its training people: `fit` then gets everyone, and must hold out."""
        return False

    def fit(self, examples: Sequence[Example]) -> None:
        """Train on other people's release, if the task has a model."""

    def tally(self, example: Example) -> ArrayLike:
        """Numbers for one unseen person, of the same shape for everyone, which the core averages over people."""
        raise NotImplementedError

    def metrics(self, mean: NDArray[np.float64]) -> Mapping[str, float]:
        """Named figures from the average tally."""
        return {self.metric: mean.item()}

    def picture(self, tally: NDArray[np.float64]) -> ArrayLike | None:
        """One person's maps before and after, of shape (2, rows, columns). The report shows only the cohort's."""
        return None

    def label(self, trace: Trace) -> Iterable[tuple[int, int, str]]:
        """To serve as a labeller after `fit`: spans (start, stop, label) of the trace's samples."""
        raise NotImplementedError
