"""Loaded data: one memory-mapped array of samples, and a table of whose they are."""

import hashlib
import json
import math
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.cache import cache_folder, digest
from harness.errors import InputError
from harness.fingerprint import fingerprints
from harness.plugin import Recording
from harness.trace import Samples

_MONDAY = datetime(2001, 1, 1)  # dated times count from here, so that whole days give the weekday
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
        table = json.loads((folder / "table.json").read_bytes())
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
        self.values: Samples = np.memmap(folder / "values.f32", np.float32, "r", shape=shape)

    @cached_property
    def fingerprints(self) -> NDArray[np.int64]:
        """Two rows: positions in order, and the hash of the stretch that starts at each."""
        return np.fromfile(self.folder / "fingerprints.i64", np.int64).reshape(-1, 2).T.copy()


def write_store(items: Iterable[Recording | str], name: str, amend: Amend | None = None) -> tuple[Path, list[str]]:
    """Stream a dataset into the cache. Returns the store's folder, named by its content, and the dataset's notes."""
    partial = Path(tempfile.mkdtemp(prefix=".partial", dir=cache_folder("stores")))
    try:
        content, notes = _write(items, name, amend, partial)
        folder = partial.with_name(content)
        if open_store(folder) is None:
            shutil.rmtree(folder, ignore_errors=True)
        try:
            partial.rename(folder)
        except OSError:
            if not folder.is_dir():  # otherwise the same content is there already
                raise
        return folder, notes
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def open_store(folder: Path) -> Store | None:
    """None if it is missing or cut short."""
    try:
        return Store(folder) if (folder / "fingerprints.i64").is_file() else None
    except OSError, ValueError:
        return None


def _write(items: Iterable[Recording | str], name: str, amend: Amend | None, folder: Path) -> tuple[str, list[str]]:
    notes: list[str] = []
    signal: dict[str, Any] = {}
    attributes: dict[str, dict[str, str | float]] = {}
    written: list[tuple[str, Bout, str]] = []
    rows = 0
    with (folder / "values.f32").open("wb") as values, (folder / "fingerprints.i64").open("wb") as marks:
        for item in items:
            if isinstance(item, str):
                notes.append(item)
                continue
            for field in _SIGNAL:
                own = getattr(item.trace, field)
                if signal.setdefault(field, own) != own:
                    raise InputError(f"dataset '{name}': recordings differ in {field}: {signal[field]} and {own}.")
            values.write(item.trace.values.data)
            marks.write((fingerprints(item.trace.values) + np.array([rows, 0])).tobytes())
            attributes.setdefault(str(item.person), {}).update(item.attributes)
            written.append((str(item.person), _bout(item, rows), hashlib.sha256(item.trace.values.data).hexdigest()))
            rows += len(item.trace.values)
    if len(attributes) < 2:
        found = "only one person" if attributes else "no recordings"
        raise InputError(f"dataset '{name}' holds {found}; re-identification needs at least two people.")
    if amend:
        amend(attributes)

    numbers = {person: number for number, person in enumerate(sorted(attributes, key=natural_order))}
    written.sort(key=lambda row: (numbers[row[0]], natural_order(row[1].session), row[1].spans[0].time))
    bouts = [[numbers[person], b.session, b.label, b.clock, b.spans] for person, b, _ in written]
    described = signal | {"attributes": [attributes[person] for person in numbers]}
    (folder / "table.json").write_text(json.dumps(described | {"bouts": bouts}))
    # Without row positions, so that the order in which people were read does not matter.
    layout = [[numbers[person], b.session, b.label, b.clock, content] for person, b, content in written]
    timing = [[(stop - start, time) for start, stop, time in bout.spans] for _, bout, _ in written]
    return digest(described, layout, timing), notes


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
