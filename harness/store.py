"""Loaded data: one memory-mapped array of samples, and a table of whose they are."""

import copy
import hashlib
import json
import math
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.cache import cache_folder, digest
from harness.errors import InputError
from harness.fingerprint import fingerprints, thinning
from harness.kit.spool import mapped
from harness.plugin import Recording
from harness.trace import Samples

_MONDAY = datetime(2001, 1, 1)  # dated times count from here, so that whole days give the weekday
_VALUES, _MARKS, _TABLE, _SEAL = "values.f32", "fingerprints.i64", "table.json", "seal"
_AT_ONCE = 1 << 20
_SIGNAL = ("rate", "kind", "units", "channels")

Amend = Callable[[dict[str, dict[str, str | float]]], None]  # changes people's attributes while they still have names


class Span(NamedTuple):
    """Unbroken rows of the store, and the time of the first in seconds."""

    start: int
    stop: int
    time: float


@dataclass(frozen=True)
class Bout:
    """A recording in the store, or a part of one."""

    person: int
    session: str
    label: str | None
    clock: Literal["dated", "session", "own"]  # what its times count from
    spans: tuple[Span, ...]
    day: int | None = None  # set once a session of several days is cut into days

    @property
    def length(self) -> int:
        return sum(span.stop - span.start for span in self.spans)

    @property
    def start(self) -> datetime | float | None:
        """As its `Recording` had it."""
        time = self.spans[0].time
        return _MONDAY + timedelta(seconds=time) if self.clock == "dated" else time if self.clock == "session" else None

    def end(self, rate: float) -> float:
        return self.spans[-1].time + (self.spans[-1].stop - self.spans[-1].start) / rate

    def cut(self, first: int, last: int, rate: float) -> Bout:
        """Samples `first` up to `last`, counted over its spans."""
        kept, before = [], 0
        for start, stop, time in self.spans:
            skip, take = max(first - before, 0), min(last - before, stop - start)
            if take > skip:
                kept.append(Span(start + skip, start + take, time + skip / rate))
            before += stop - start
        return replace(self, spans=tuple(kept))


class Store:
    """People are numbered in the order of their names, which the store does not keep."""

    def __init__(self, folder: Path) -> None:
        table = json.loads((folder / _TABLE).read_bytes())
        self.folder = folder
        self.digest = folder.name
        self.rate: float = table["rate"]
        self.kind: str = table["kind"]
        self.units: str = table["units"]
        self.channels: tuple[str, ...] = tuple(table["channels"])
        self.attributes: list[dict[str, str | float]] = table["attributes"]
        self.people = len(self.attributes)
        self.bouts = [
            Bout(person, session, label, clock, tuple(Span(*span) for span in spans))
            for person, session, label, clock, spans in table["bouts"]
        ]
        self.labels = sorted({bout.label for bout in self.bouts if bout.label is not None})
        shape = sum(bout.length for bout in self.bouts), len(self.channels)
        with (folder / _VALUES).open("rb") as file:
            self.values: Samples = mapped(file).reshape(shape)

    @cached_property
    def fingerprints(self) -> NDArray[np.int64]:
        """Two rows: positions in order, and the hash of the stretch that starts at each."""
        mask, kept = thinning(len(self.values)), [np.empty((0, 2), np.int64)]
        with (self.folder / _MARKS).open("rb") as file:
            while len(pairs := np.fromfile(file, np.int64, _AT_ONCE).reshape(-1, 2)):
                kept.append(pairs[pairs[:, 1] & mask == 0])
        return np.concatenate(kept).T.copy()


@dataclass
class Piece:
    """Some recordings on their way into a store. Names stay in here, and never reach the folder."""

    folder: Path
    signal: dict[str, Any] = field(default_factory=dict)
    attributes: dict[str, dict[str, str | float]] = field(default_factory=dict)
    written: list[tuple[str, Bout, str]] = field(default_factory=list)  # whose, where, and a digest of the samples
    rows: int = 0
    notes: list[str] = field(default_factory=list)

    def agree(self, signal: Mapping[str, Any], name: str) -> None:
        for word, own in signal.items():
            if self.signal.setdefault(word, own) != own:
                raise InputError(f"dataset '{name}': recordings differ in {word}: {self.signal[word]} and {own}.")


@contextmanager
def workplace() -> Iterator[Path]:
    """A folder for pieces, beside the stores."""
    with tempfile.TemporaryDirectory(prefix=".partial", dir=cache_folder("stores"), ignore_cleanup_errors=True) as name:
        yield Path(name)


def write_store(items: Iterable[Recording | str], name: str) -> tuple[Path, list[str]]:
    """Stream a dataset into the cache. Returns the store's folder, named by its content, and the dataset's notes."""
    with workplace() as place:
        return join_pieces([write_piece(items, name, place)], name, None)


def open_store(folder: Path) -> Store | None:
    """None if it is missing, or was changed after it was written."""
    try:
        return Store(folder) if (folder / _SEAL).read_text() == _seal(folder) else None
    except OSError, ValueError:
        return None


def write_piece(items: Iterable[Recording | str], name: str, place: Path) -> Piece:
    piece = Piece(Path(tempfile.mkdtemp(dir=place)))
    with (piece.folder / _VALUES).open("wb") as values, (piece.folder / _MARKS).open("wb") as marks:
        for item in items:
            if isinstance(item, str):
                piece.notes.append(item)
                continue
            person, samples = str(item.person), item.trace.values
            piece.agree({word: getattr(item.trace, word) for word in _SIGNAL}, name)
            values.write(samples.data)
            marks.write((fingerprints(samples) + np.array([piece.rows, 0])).tobytes())
            piece.attributes.setdefault(person, {}).update(item.attributes)
            piece.written.append((person, _bout(item, piece.rows), hashlib.sha256(samples.data).hexdigest()))
            piece.rows += len(samples)
    return piece


def join_pieces(pieces: Sequence[Piece], name: str, amend: Amend | None) -> tuple[Path, list[str]]:
    """The first piece's folder becomes the store, whose name does not depend on how the work was divided."""
    whole = copy.deepcopy(pieces[0]) if pieces else Piece(Path())
    for piece in pieces[1:]:
        _append(whole, piece, name)
    if len(whole.attributes) < 2:
        found = "only one person" if whole.attributes else "no recordings"
        raise InputError(f"dataset '{name}' holds {found}; re-identification needs at least two people.")
    if amend:
        amend(whole.attributes)

    numbers = {person: number for number, person in enumerate(sorted(whole.attributes, key=natural_order))}
    written = sorted(
        whole.written, key=lambda row: (numbers[row[0]], natural_order(row[1].session), row[1].spans[0].time)
    )
    bouts = [[numbers[person], b.session, b.label, b.clock, b.spans] for person, b, _ in written]
    described = whole.signal | {"attributes": [whole.attributes[person] for person in numbers]}
    (whole.folder / _TABLE).write_text(json.dumps(described | {"bouts": bouts}))
    (whole.folder / _SEAL).write_text(_seal(whole.folder))
    # Without row positions, so that the order in which people were read does not matter.
    layout = [[numbers[person], b.session, b.label, b.clock, content] for person, b, content in written]
    timing = [[(stop - start, time) for start, stop, time in bout.spans] for _, bout, _ in written]
    folder = cache_folder("stores") / digest(described, layout, timing)
    if folder.exists() and open_store(folder) is None:
        with suppress(FileNotFoundError):  # another run found it damaged too
            folder.rename(whole.folder.with_name("damaged"))
    try:
        whole.folder.rename(folder)
    except OSError:
        if not folder.is_dir():  # otherwise the same content is there already
            raise
    return folder, whole.notes


def _append(whole: Piece, piece: Piece, name: str) -> None:
    whole.agree(piece.signal, name)
    if (whole.folder / _VALUES).stat().st_size != 4 * whole.rows * len(whole.signal.get("channels", ())):
        raise InputError(f"loading dataset '{name}' was cut off. Run the command again.")
    with (whole.folder / _VALUES).open("ab") as values, (piece.folder / _VALUES).open("rb") as more:
        shutil.copyfileobj(more, values, 8 * _AT_ONCE)
    with (whole.folder / _MARKS).open("ab") as marks, (piece.folder / _MARKS).open("rb") as more:
        while len(pairs := np.fromfile(more, np.int64, _AT_ONCE).reshape(-1, 2)):
            marks.write((pairs + np.array([whole.rows, 0])).tobytes())
    shutil.rmtree(piece.folder)
    for person, own in piece.attributes.items():
        whole.attributes.setdefault(person, {}).update(own)
    for person, bout, content in piece.written:
        spans = tuple(Span(start + whole.rows, stop + whole.rows, time) for start, stop, time in bout.spans)
        whole.written.append((person, replace(bout, spans=spans), content))
    whole.rows += piece.rows
    whole.notes += piece.notes


def _seal(folder: Path) -> str:
    """Reading gigabytes to check them would make every run slow, so any write shows by its time."""
    return repr(
        [(status.st_size, status.st_mtime_ns) for status in ((folder / f).stat() for f in (_VALUES, _MARKS, _TABLE))]
    )


def _bout(recording: Recording, row: int) -> Bout:
    clock: Literal["dated", "session", "own"]
    if isinstance(recording.start, datetime):
        clock, time = "dated", (recording.start.replace(tzinfo=None) - _MONDAY).total_seconds()
    elif recording.start is None or math.isnan(recording.start):
        clock, time = "own", 0.0
    else:
        clock, time = "session", float(recording.start)
    spans: list[Span] = []
    for segment in recording.trace.segments:
        time += (segment.gap or 0.0) if spans else 0.0
        spans.append(Span(row + int(segment.start), row + int(segment.stop), float(time)))
        time += segment.length / recording.trace.rate
    label = None if recording.label is None else str(recording.label)
    return Bout(-1, str(recording.session), label, clock, tuple(spans))


def natural_order(text: str) -> tuple[list[Any], str]:
    """Sorts `visit2` before `visit10`."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", text))], text
