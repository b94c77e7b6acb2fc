"""A first look at a steward's files: which reader takes them, and what they hold."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

from harness.attribute_table import AttributeJoin, AttributeTable
from harness.errors import InputError
from harness.plugin import Dataset, Guess, Outline, Recording
from harness.protocol import CLOCK_WORDS
from harness.registry import Registry
from harness.trace import Trace

_ENOUGH_VALUES = 200_000_000  # to judge the rest by
_DATE = re.compile(r"\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}|\d{1,2} [A-Za-z]{3,9} \d{4}|[A-Za-z]{3,9} \d{1,2}, \d{4}")
_BAND = re.compile(r"[<>]?\d{1,3}(\s*[-–]\s*\d{1,3}|\+)?")
_IDENTIFYING = re.compile(
    r"(^|[^a-z])((sur|first|last|full|user)?name|initials|e.?mail|(tele)?phone|mobile|address|street|dob|born|"
    r"birth.?da\w+|date|ssn|nhs|mrn|passport|serial|id|postal|post.?code|plz|zip|notes?|comments?)($|[^a-z])"
)


@dataclass
class Survey:
    """Of all the data, or of its first recordings and then scaled up."""

    first: Trace
    seconds: dict[str, dict[str, float]] = field(default_factory=lambda: defaultdict(lambda: defaultdict(float)))
    attributes: dict[str, dict[str, str | float]] = field(default_factory=lambda: defaultdict(dict))
    labels: set[str] = field(default_factory=set)
    spreads: list[float] = field(default_factory=list)  # one a recording
    notes: list[str] = field(default_factory=list)
    gaps: int = 0
    is_dated: bool = True
    scale: float = 1.0  # all recordings over those seen

    @property
    def people(self) -> int:
        return round(len(self.seconds) * self.scale)

    @property
    def total_seconds(self) -> float:
        return self.scale * sum(seconds for own in self.seconds.values() for seconds in own.values())

    @property
    def values(self) -> float:
        return self.total_seconds * self.first.rate * len(self.first.channels)

    def outline(self, attributes: list[str], form: Trace | None = None) -> Outline:
        """`form` is what the data is reduced to, if it is."""
        form = form or self.first
        longest = median(max(own.values()) for own in self.seconds.values())
        spread = median(self.spreads) if form is self.first else float(form.values.std(axis=0).mean())
        about = form.rate, form.units, form.channels, spread, len(self.labels) > 1
        return Outline(frozenset([form.kind]), longest, frozenset(attributes), *about)


def recognise(path: Path, registry: Registry) -> tuple[type[Dataset], Guess]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    datasets: dict[str, Any] = registry.named("dataset")
    guesses, doubts = [], []
    for cls in datasets.values():
        try:
            guesses += [(cls, guess)] if (guess := cls.detect(path)) else []
        except InputError as doubt:
            doubts.append((cls, doubt))
    known = [(cls, guess) for cls, guess in guesses if not guess.is_generic]
    if len(known) > 1:
        names = " and ".join(f"'{cls.name}'" for cls, _ in known)
        raise InputError(f"{path}: holds data for {names}. Give a folder, or a file, with one format.")
    if not known and doubts:  # a reader that knows the format and has a doubt comes before one of any table
        raise doubts[0][1]
    if not guesses:
        readers = ", ".join(
            name for name, cls in datasets.items() if cls.detect.__func__ is not vars(Dataset)["detect"].__func__
        )
        raise InputError(f"{path}: no reader recognises this. Those that tried are {readers}.")
    return (known or guesses)[0]


def survey(dataset: Dataset) -> Survey:
    found, notes, values, files = None, [], 0, len(list(dataset.files()))
    for item in dataset.load():
        if not isinstance(item, Recording):
            notes.append(str(item))
            continue
        found = found or Survey(item.trace, notes=notes)
        if values > _ENOUGH_VALUES and item.person not in found.seconds and files > len(found.spreads) > 1:
            found.scale = files / len(found.spreads)
            break
        found.seconds[item.person][item.session] += item.trace.seconds
        found.attributes[item.person].update(item.attributes)
        found.labels |= {item.label} if item.label else set()
        found.spreads.append(float(item.trace.values[:: 1 + len(item.trace.values) // 10_000].std(axis=0).mean()))
        found.gaps += len(item.trace.segments) - 1
        found.is_dated &= hasattr(item.start, "hour")
        values += item.trace.values.size
    if not found or len(found.seconds) < 2:
        raise InputError(
            "it holds the data of fewer than two people. Give the folder, or the table, that has everyone's."
        )
    return found


def attribute_columns(file: Path, found: Survey) -> tuple[str, list[str], list[str]]:
    """The column of ids, those that could be published, and those that look like direct identifiers."""
    from harness.kit.tables import UNNAMED, plain

    if not file.is_file():
        raise InputError(f"--attributes {file}: no such file.")
    join = AttributeJoin(AttributeTable(file))
    subject = join.subject_among(found.seconds)
    if 2 * len(set(ids := [cell for cell in join.cells[subject] if cell])) <= len(ids):
        raise InputError(f"{file}: the ids in '{subject}' repeat. A table of attributes has one row for each person.")
    names = [
        name for name in join.columns if name not in (subject, UNNAMED) and plain(name) not in map(plain, CLOCK_WORDS)
    ]
    direct = [name for name in names if any(_signs_of_identity(name, join.cells[name]))]
    return subject, [name for name in names if name not in direct], direct


def looks_identifying(texts: Sequence[str]) -> bool:
    """Whether they are dates, or mostly texts that fewer than three people share, as names are."""
    counts = Counter(text for text in texts if text and not _BAND.fullmatch(text))
    rare = sum(count for count in counts.values() if count < 3)
    return any(map(_DATE.match, counts)) or (rare >= 5 and 2 * rare > len(texts))


def _signs_of_identity(name: str, cells: list[str]) -> Iterator[bool]:
    yield bool(_IDENTIFYING.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    # Ages, heights and weights have up to three digits. Longer whole numbers are codes, unless they are years.
    yield looks_identifying(
        [cell for cell in cells if not re.fullmatch(r"[-+]?(\d{1,3}|\d*[.,]\d+|(19|20)\d\d)", cell)]
    )
