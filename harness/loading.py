"""The jobs that take a dataset into a store: divide it, write the pieces, and join them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from harness.attribute_table import AttributeJoin, ByPerson
from harness.defend import accepts
from harness.errors import InputError
from harness.plugin import Dataset, Defense, Plugin, Recording
from harness.shrinking import reduced, subsampled
from harness.spec import Spec
from harness.store import Piece, join_pieces, natural_order, workplace, write_piece

Stored = tuple[Path, list[str], list[str]]  # the store's folder, notes for the report, and warnings for the terminal


class Written(NamedTuple):
    piece: Piece
    warnings: list[str]
    counts: Counter[str]


@dataclass(frozen=True)
class Loading:
    """Called by itself, it does all of the work."""

    dataset: Spec[Dataset]
    reduce: Spec[Defense] | None = None
    subsample: Mapping[str, float] | None = None
    groups = ()

    @property
    def specs(self) -> list[Spec[Plugin]]:
        return [self.dataset, *([self.reduce] if self.reduce else [])]

    @property
    def is_divisible(self) -> bool:
        """A subsample is of the first people, so it is read in order."""
        return self.dataset.cls.load is Dataset.load and not self.subsample

    def __call__(self, names: list[str] | None = None) -> Stored:
        """`names` gets its people's."""
        with workplace() as place:
            return self.join([self.write(place, None)], names)

    def divide(self) -> list[Any]:
        return list(self.dataset.build(0).parts_to_load())

    def write(self, place: Path, parts: Sequence[Any] | None) -> Written:
        warnings, counts = list[str](), Counter[str]()
        dataset, reducer = self.dataset.build(0), self.reduce.build(0) if self.reduce else None

        def items() -> Iterator[Recording | str]:
            for item in dataset.load() if parts is None else chain.from_iterable(map(dataset.load_part, parts)):
                if isinstance(item, Warning):
                    warnings.append(str(item))
                elif isinstance(item, Counter):
                    counts.update(item)
                elif isinstance(item, str) or not reducer:
                    yield item
                elif not accepts(reducer, item.trace.kind):
                    raise InputError(f"`reduce`: '{reducer.name}' does not take data of the kind '{item.trace.kind}'.")
                elif smaller := reduced(item, reducer):
                    yield smaller

        taken = subsampled(items(), self.subsample) if self.subsample else items()
        return Written(write_piece(taken, self.dataset.name, place), warnings, counts)

    def join(self, written: Sequence[Written], names: list[str] | None = None) -> Stored:
        table = AttributeJoin(self.dataset.attributes) if self.dataset.attributes else None

        def amend(people: ByPerson) -> None:
            if table:
                table.add_to(people)
            if names is not None:
                names.extend(sorted(people, key=natural_order))

        counts = Counter[Any]()
        for one in written:
            counts.update(one.counts)
        said = list(self.dataset.build(0).conclude(counts)) if counts else []
        warnings = [warning for one in written for warning in one.warnings] + [
            str(s) for s in said if isinstance(s, Warning)
        ]
        folder, notes = join_pieces([one.piece for one in written], self.dataset.name, amend)
        notes = notes + [note for note in said if isinstance(note, str)]
        return (folder, notes + table.notes, warnings + table.warnings) if table else (folder, notes, warnings)


@dataclass(frozen=True, eq=False)
class Step:
    """One of a loading's methods, as a job."""

    loading: Loading
    method: str
    arguments: tuple[Any, ...] = ()
    groups = ()

    @property
    def specs(self) -> list[Spec[Plugin]]:
        return self.loading.specs

    def __call__(self) -> Any:
        return getattr(self.loading, self.method)(*self.arguments)
