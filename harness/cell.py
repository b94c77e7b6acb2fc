"""What attack and task cells share: a key, and a file in the cache that is either whole or absent."""

import io
import json
import pickle
import random
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import cloudpickle
import numpy as np
from numpy.typing import NDArray

from harness.background import background_of
from harness.cache import derive_seed, digest, write_atomically
from harness.defend import Defender, Record, Release, comparable, learns, narrowed, require_kind, unshared
from harness.errors import NotApplicable
from harness.kit.spool import IN_MEMORY
from harness.plugin import Plugin
from harness.protocol import Protocol
from harness.replays import Replays
from harness.spec import Chain, Spec
from harness.store import Store
from harness.trace import Trace

_USED_BY_METRICS_ONLY = ("target_far", "present_prior")
_releases: dict[object, tuple[Defender, Release]] = {}


@dataclass(frozen=True)
class Outcome:
    status: Literal["ok", "failed", "not_applicable"] = "ok"
    note: str = ""
    facts: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Cell:
    """Self-contained: any process that can reach the store and the cache by path can compute it."""

    store: Path
    cache: Path
    core: str  # the digest of the core's code that it runs
    protocol: Protocol
    seed: int
    chain: Chain
    plugin: Spec[Any]
    knowledge: str = ""
    strangers: Path | None = None  # the store of people from another dataset
    embeds: bool = False

    @property
    def specs(self) -> list[Spec[Plugin]]:
        return [*self.chain.active, self.plugin]

    @property
    def informed(self) -> bool:
        return self.knowledge == "informed" and bool(self.chain.active)  # without a defense, both know the same

    @cached_property
    def key(self) -> str:
        return self._digest(
            self.chain.key, self.informed, self.informed and self.protocol.replays, self.embeds, without=()
        )

    @property
    def group(self) -> str:
        """Cells of one group can share most of their work, if one worker takes them in turn."""
        return self.key

    @cached_property
    def groups(self) -> tuple[str, ...]:
        """Its group, and then that of the cells which need the same replays, or none and the same release."""
        return self.group, digest(self._release_key, self.informed)

    @cached_property
    def _release_key(self) -> str:
        protocol = vars(self.protocol) | {"probe": self.protocol.shows_count, "picked": None}
        return digest(self.store.name, self.strangers and self.strangers.name, protocol, self.seed, self.chain.key)

    def _digest(self, *parts: object, without: tuple[str, ...]) -> str:
        unused = (*_USED_BY_METRICS_ONLY, "replays", "infer", *without)
        protocol = {name: value for name, value in vars(self.protocol).items() if name not in unused}
        stores = self.store.name, self.strangers and self.strangers.name
        return digest(stores, self.core, protocol, self.seed, self.plugin.key, parts)

    def compute(self, store: Store) -> Outcome:
        raise NotImplementedError

    def released(self, store: Store, side: Mapping[int, Trace], purpose: str) -> tuple[Defender, Release]:
        """A worker keeps its latest small releases, since every attack or task on a defense meets the same one."""
        key = self._release_key, purpose, *side
        if not (made := _releases.pop(key, None)):
            defender = self.defender(store)
            made = defender, defender.release(side, purpose)
        _releases[key] = made
        while sum(r.trace.values.nbytes for _, one in _releases.values() for r in one.records) > 2 * IN_MEMORY:
            del _releases[next(iter(_releases))]
        self.seed_globals()
        return made[0], replace(made[1], records=unshared(made[1].records))

    def defender(self, store: Store) -> Defender:
        """What it learns from the background is learned once, and every cell gets a copy."""
        if not (self.protocol.background and any(learns(step.cls) for step in self.chain.of_data)):
            return Defender(self.chain, {}, self.seed)
        made: list[Defender] = []

        def prepared() -> Outcome:
            self.seed_globals()
            traces, labels = background_of(store, self.protocol, self.seed)
            made.append(Defender(self.chain, traces, self.seed, labels))
            try:
                return Outcome(arrays={"pickled": np.frombuffer(cloudpickle.dumps(made[0]), np.uint8)})
            except Exception:  # it holds something that cannot be copied, so each cell prepares its own
                return Outcome()

        aside = self.protocol.background, self.protocol.development, sorted(self.protocol.disclosed), self.seed
        arrays = self.part(["defender", self.chain.key, aside], prepared).arrays
        if not (arrays or made):
            prepared()
        defender: Defender = pickle.loads(arrays["pickled"].data) if arrays else made[0]
        self.seed_globals()
        return defender

    def matching(
        self, defender: Defender, released: Sequence[Record], *sides: Mapping[int, Trace]
    ) -> list[dict[int, Trace]]:
        """The attacker's sides, if it can use them against this release: in its form, where the attacker is naive."""
        for record in released:
            require_kind(self.plugin.cls, record.trace)
        own = [dict(side) if self.informed else narrowed(defender.converted(side), released[0].trace) for side in sides]
        if not self.informed and not all(comparable(next(iter(own[0].values())), r.trace) for r in released):
            raise NotApplicable("the defense changes the kind of data, so only an informed attacker can compare it")
        return own

    def replays(self, defender: Defender, side: Mapping[int, Trace], purpose: str) -> Replays:
        return Replays.shared((self._release_key, purpose, *side), defender, side, self.protocol.replays, purpose)

    def views(
        self, defender: Defender, side: Mapping[int, Trace], purpose: str, most: int | None = None
    ) -> Iterator[list[Record]]:
        """The attacker's own data as it uses it: clean, or put through the defense several times."""
        if not self.informed:
            return iter([[Record(trace, (person,)) for person, trace in side.items()]])
        if purpose == "study":  # it would displace the replays that the next cell can use
            return iter(Replays(defender, side, self.protocol.replays, purpose))
        return islice(self.replays(defender, side, purpose), most)

    def seed_globals(self) -> None:
        """For plugins that draw from the global generators: no figure may depend on which cell ran before."""
        random.seed(derive_seed(self.seed, "global"))
        np.random.seed(derive_seed(self.seed, "global"))  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            torch.manual_seed(derive_seed(self.seed, "global"))

    def __call__(self) -> None:
        self.seed_globals()
        try:
            outcome = self.compute(_opened(self.store))
        except NotApplicable as reason:
            outcome = Outcome("not_applicable", str(reason))
        _write(outcome, self.cache / f"{self.key}.npz")

    def part(self, names: Sequence[object], compute: Callable[[], Outcome]) -> Outcome:
        """A slow step, kept apart so that an interrupted cell resumes after it, and other cells can share it."""
        file = self.cache / f"{digest(self.store.name, self.core, names)}.npz"
        if not (outcome := _read(file)):
            _write(outcome := compute(), file)
        return outcome

    def stored(self) -> Outcome | None:
        """None if it is not computed yet, or its file is damaged."""
        return _read(self.cache / f"{self.key}.npz")


def _write(outcome: Outcome, path: Path) -> None:
    content = io.BytesIO()
    arrays: dict[str, Any] = outcome.arrays
    np.savez(content, head=json.dumps([outcome.status, outcome.note, outcome.facts], default=float), **arrays)
    write_atomically(path, content.getvalue())


def _read(path: Path) -> Outcome | None:
    try:
        with path.open("rb") as stream, np.load(stream) as file:
            arrays = dict(file)
        status, note, facts = json.loads(arrays.pop("head").item())
    except Exception:  # damage can make the reader of a zip file raise nearly anything
        return None
    return Outcome(status, note, facts, arrays)


_opened = lru_cache(maxsize=1)(Store)
