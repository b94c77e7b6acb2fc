"""An entry: one run's aggregates, with all that it takes to run it again."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import from_json

from harness.cache import digest
from harness.errors import InputError
from harness.results import Data, MembershipBoard, Results, Standing

FORMAT = 1
MAX_BYTES = 5_000_000
_OF_THE_BOARD = ("protocol", "analyses", "seed", "repeats")


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Method(Strict):
    """A plugin as it ran."""

    role: str
    name: str
    parameters: dict[str, Any]
    source: str  # a digest of its code, which also varies with the installed libraries
    package: str  # empty for a plugin from a file
    version: str
    citation: str
    reimplementation: bool


class Entry(Strict):
    """One run on a board. It holds aggregates only."""

    format: Annotated[int, Field(ge=1)]
    name: str
    by: str
    data: Data
    other_data: dict[str, Data]
    protocol: dict[str, Any]
    protocol_digest: str  # of the protocol, analyses, seeds, tasks and other data
    recipe: dict[str, Any]
    bundled: str
    own_attacks: list[dict[str, Any]]
    plugins: list[Method]
    seeds: list[int]
    versions: dict[str, str]
    hardware: str
    started: str
    seconds: float
    flags: list[str]
    standings: list[Standing]
    membership: list[MembershipBoard]

    @classmethod
    def of(cls, results: Results, by: str = "") -> Entry:
        shared = {name: getattr(results, name) for name in cls.model_fields if hasattr(results, name)}
        own = {"format": FORMAT, "by": by, "protocol_digest": "", "standings": results.boards[0].standings}
        entry = cls.model_validate(shared | own)
        return entry.model_copy(update={"protocol_digest": entry.true_protocol_digest()})

    def true_protocol_digest(self) -> str:
        tasks = sorted(
            json.dumps([one.name, one.parameters], sort_keys=True) for one in self.plugins if one.role == "task"
        )
        others = {role: data.digest for role, data in self.other_data.items()}
        return digest([self.recipe.get(word) for word in _OF_THE_BOARD], self.recipe.get("labeller"), tasks, others)

    @property
    def board(self) -> str:
        return digest(self.data.digest, self.protocol_digest)

    @property
    def file_name(self) -> str:
        """The same for a later run of the same methods by the same author, which so replaces this one."""
        methods = sorted(
            json.dumps([one.package, one.version, one.name, one.parameters], sort_keys=True) for one in self.plugins
        )
        own = {str(one.get("name")) for one in self.own_attacks}
        added = [one.attack for line in self.standings for one in line.faced if one.rank1 and one.attack not in own]
        lines = sorted(one.label for one in self.standings)
        return f"{slug(added[0] if added else self.name)}-{digest(self.by, methods, lines)[:8]}.json"

    def to_json(self) -> bytes:
        """A line for each item, to keep the file small and its changes readable."""

        def dumped(value: Any) -> str:
            if isinstance(value, list) and value and isinstance(value[0], dict):
                return "[\n" + ",\n".join(f"  {json.dumps(item, ensure_ascii=False)}" for item in value) + "\n ]"
            return json.dumps(value, ensure_ascii=False)

        fields = self.model_dump(mode="json", exclude_defaults=True)
        return ("{\n" + ",\n".join(f' "{name}": {dumped(value)}' for name, value in fields.items()) + "\n}\n").encode()

    @classmethod
    def load(cls, file: Path) -> Entry:
        entry = read_model(cls, file, "a leaderboard entry")
        if entry.protocol_digest != entry.true_protocol_digest():
            raise InputError(f"{file}: its protocol is not the one that its digest stands for. Publish it again.")
        if problem := next(entry.impossibilities(), None):
            raise InputError(f"{file}: {problem}, which no run gives. Publish it again.")
        return entry

    def impossibilities(self) -> Iterator[str]:
        replays = self.protocol.get("replays", 1)
        if not all(type(count) is int for count in (replays if isinstance(replays, list) else [replays]) or [None]):
            yield "its `replays` is no number"
        if self.started[:10] > f"{datetime.now(UTC) + timedelta(days=1):%Y-%m-%d}":
            yield "its date is in the future"
        for line in self.standings:
            found = [one.rank1 for one in line.faced if one.rank1]
            shares = [line.risk, line.utility, *found, *(one.held_out for one in line.faced)]
            if not all(0 <= one.low <= one.value <= one.high <= 1 for one in shares if one):
                yield f"a figure of {line.label} is outside its interval, or outside 0 to 1"
            if line.risk and abs(line.risk.value - max((one.value for one in found), default=-1)) > 1e-6:
                yield f"the risk of {line.label} is not that of its strongest attack"


def read_json(file: Path, limit: int | None = MAX_BYTES) -> Any:
    try:
        if limit and file.stat().st_size > limit:
            raise InputError(f"{file}: larger than {limit:,} bytes, which no entry is.")
        return from_json(file.read_bytes(), allow_inf_nan=False)
    except OSError as error:
        raise InputError(f"{file}: cannot be read: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"{file}: not valid JSON: {error}.") from error


def read_model[Model: BaseModel](cls: type[Model], file: Path, what: str) -> Model:
    stored = read_json(file)
    if isinstance(stored, dict) and isinstance(stored.get("format"), int) and stored["format"] > FORMAT:
        raise InputError(f"{file}: written in format {stored['format']}, and this release reads {FORMAT}. Upgrade it.")
    try:
        return cls.model_validate(stored, extra="forbid")
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "the top"
        raise InputError(f"{file}: not {what}: at {place}, {problem['msg'].lower()}.") from error


def slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower())[:40].strip("-") or "board"
