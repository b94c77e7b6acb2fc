"""The folder of boards: one folder each, with its rules in `board.json` and a file for each entry."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from harness.cache import write_atomically
from harness.errors import InputError
from harness.results import Results
from harness.site.entry import FORMAT, Entry, Strict, read_json, read_model, slug


class Rules(Strict):
    """Set by a board's first entry, and then by its maintainer."""

    format: int
    board: str  # the digest of its data and protocol
    title: str
    required_attacks: Annotated[
        list[dict[str, Any]], Field(min_length=1)
    ]  # each a name with the parameters that are not at their defaults


@dataclass
class Stored:
    folder: str
    rules: Rules
    entries: dict[str, Entry] = field(default_factory=dict)  # by file name


class Archive:
    def __init__(self, folder: Path) -> None:
        self.folder, self.boards = folder, dict[str, Stored]()
        self.changed: dict[Path, bytes] = {}
        for file in sorted(folder.glob("*/board.json")):
            board = Stored(file.parent.name, read_model(Rules, file, "a board's rules"))
            if self.boards.setdefault(board.rules.board, board) is not board:
                raise InputError(f"{file}: the same board as {self.boards[board.rules.board].folder}. Merge the two.")
            for own in sorted(file.parent.glob("entries/*.json")):
                board.entries[own.name] = entry = _publishable(Entry.load(own), own)
                if entry.board != board.rules.board:
                    raise InputError(f"{own}: its data or protocol is not this board's. Add it with `harness publish`.")
        if strays := [f for f in folder.glob("*/entries/*.json") if not (f.parents[1] / "board.json").is_file()]:
            raise InputError(f"{strays[0]}: its folder has no board.json. Add the entry with `harness publish`.")

    def take(self, source: Path, by: str) -> list[Path]:
        """A run's results, one entry, or another folder of boards. Returns where the entries will be."""
        if source.is_dir() and not (source / "results.json").is_file():
            if not (others := Archive(source).boards.values()):
                raise InputError(f"{source}: holds neither a results.json nor boards.")
            return [self._add(entry, other, name) for other in others for name, entry in other.entries.items()]
        if source.is_file() and isinstance(stored := read_json(source, None), dict) and "boards" not in stored:
            return [self._add(_publishable(Entry.load(source), source))]
        results = Results.load(source)
        if results.failures:
            raise InputError(f"{source}: a cell failed ({results.failures[0]}). Fix that and run it again.")
        if not results.recipe:
            raise InputError(f"{source}: these results do not say how to run them again. Run the scenario once more.")
        return [self._add(_publishable(Entry.of(results, by), source))]

    def save(self) -> None:
        for file, content in self.changed.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(file, content)

    def _add(self, entry: Entry, origin: Stored | None = None, name: str = "") -> Path:
        if entry.board not in self.boards:
            rules = Rules(format=FORMAT, board=entry.board, title=entry.name, required_attacks=entry.own_attacks)
            rules = origin.rules if origin else rules
            taken = {board.folder for board in self.boards.values()}
            names = [origin.folder if origin else slug(entry.name), f"{slug(entry.name)}-{entry.board[:8]}"]
            folder = next((one for one in names if one not in taken and not (self.folder / one).exists()), None)
            self.boards[entry.board] = Stored(folder or entry.board, rules)
            self._set_rules(self.boards[entry.board], rules)
        board, name = self.boards[entry.board], name or entry.file_name
        if origin:  # it can ask for more, and never for less
            more = [one for one in origin.rules.required_attacks if one not in board.rules.required_attacks]
            self._set_rules(
                board, board.rules.model_copy(update={"required_attacks": board.rules.required_attacks + more})
            )
        board.entries[name] = entry
        self.changed[file := self.folder / board.folder / "entries" / name] = entry.to_json()
        return file

    def _set_rules(self, board: Stored, rules: Rules) -> None:
        board.rules = rules
        self.changed[self.folder / board.folder / "board.json"] = f"{rules.model_dump_json(indent=1)}\n".encode()


def _publishable(entry: Entry, source: Path) -> Entry:
    if entry.protocol.get("development") or "development" in entry.flags:
        raise InputError(f"{source}: this run was on the development split. Publish a run on everyone.")
    if not (entry.own_attacks and entry.standings):
        raise InputError(f"{source}: it has no attack on identity, or no defense of data. Add one, and run it again.")
    if failed := [one.label for one in entry.standings if one.status == "failed"]:
        raise InputError(f"{source}: a cell failed on {failed[0]}. Fix that and run it again.")
    return entry


def oldest_first(entries: dict[str, Entry]) -> Iterable[tuple[str, Entry]]:
    return sorted(entries.items(), key=lambda item: (item[1].started, item[0]))
