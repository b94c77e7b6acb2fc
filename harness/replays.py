"""The attacker's own runs of a defense: shared between cells, and never all held where they are many."""

import zlib
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import overload

from harness.defend import Defender, Record, credited, unshared
from harness.errors import ContractError
from harness.kit.spool import Spool
from harness.trace import Trace

MOST_HELD = 1 << 32  # bytes, on disk
_SAME_REPLAYS = 3  # show that a defense which draws nothing does not depend on the order of people either

_latest: dict[Hashable, Replays] = {}


class Replays:
    """Without those that repeat an earlier one. Each is made when it is first asked for."""

    def __init__(self, defender: Defender, side: Mapping[int, Trace], count: int, purpose: str) -> None:
        self.defender, self.side, self.count, self.purpose = defender, side, count, purpose
        self.fit_on_disk = count * sum(trace.values.nbytes for trace in side.values()) <= MOST_HELD
        self._held: list[list[Record]] = []
        self._making = self.numbered(Spool())

    @classmethod
    def shared(cls, key: Hashable, defender: Defender, side: Mapping[int, Trace], count: int, purpose: str) -> Replays:
        """Those of this worker's last cell, if it had the same key."""
        if key not in _latest:
            _latest.clear()
            _latest[key] = cls(defender, side, count, purpose)
        return _latest[key]

    def __iter__(self) -> Iterator[list[Record]]:
        if not self.fit_on_disk:
            yield from (records for _, records in self.numbered(Spool()))
            return
        for place in range(self.count):
            if place == len(self._held):
                try:
                    self._held.append(next(self._making)[1])
                except StopIteration:
                    return
                except BaseException:  # the next cell must fail too, and not take these few for all
                    _latest.clear()
                    raise
            yield unshared(self._held[place])

    def numbered(self, spool: Spool | None = None) -> Iterator[tuple[int, list[Record]]]:
        seen = set()
        for number in range(self.count):
            release = self.defender.release(self.side, f"{self.purpose} {number}", spool=spool)
            if (content := _content(release.records)) not in seen:
                seen.add(content)
                yield number, release.records
            elif len(seen) == 1 and number >= _SAME_REPLAYS - 1 and not release.is_random:
                return


class Remade(Sequence[Trace]):
    """A gallery that holds one replay at a time, and runs the defense again for another. Read it in order."""

    def __init__(self, replays: Replays) -> None:
        self.replays, self.extra = replays, list[Trace]()
        self.stubs: list[Record] = []  # each record's people and attributes
        self._places: list[tuple[int, int]] = []
        self._contents: dict[int, Hashable] = {}
        self._current: dict[int, list[Trace]] = {}
        for number, records in replays.numbered():
            self._contents[number] = _content(records)
            self.stubs += map(stub, records)
            self._places += [(number, place) for place in range(len(credited(records)[0]))]

    def __deepcopy__(self, memo: object) -> Remade:
        return self

    def __len__(self) -> int:
        return len(self._places) + len(self.extra)

    @overload
    def __getitem__(self, index: int) -> Trace: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Trace]: ...
    def __getitem__(self, index: int | slice) -> Trace | Sequence[Trace]:
        if isinstance(index, slice):
            return [self[one] for one in range(len(self))[index]]
        if (index := range(len(self))[index]) >= len(self._places):
            return self.extra[index - len(self._places)]
        (number, place), replays = self._places[index], self.replays
        if number not in self._current:
            self._current.clear()
            records = replays.defender.release(replays.side, f"{replays.purpose} {number}").records
            if _content(records) != self._contents[number]:
                raise ContractError("the defense gave another output for the same `rng`; draw all randomness from it")
            self._current[number] = credited(records)[0]
        return self._current[number][place]


def _content(records: Sequence[Record]) -> Hashable:
    return hash(
        tuple((people, t.rate, t.segments, repr(t.attributes), zlib.crc32(t.values.data)) for t, people in records)
    )


def stub(record: Record) -> Record:
    """Its people and attributes, without its samples."""
    return record._replace(trace=record.trace.replace(values=record.trace.values[:1].copy(), segments=()))
