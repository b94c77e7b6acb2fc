"""What an attacker can add to any attack's scores: the disclosed attributes, and a one-to-one assignment."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import batched

import numpy as np

from harness.assignment import MOST_DENSE, assigned
from harness.defend import Record
from harness.kit.attributes import AttributeMatcher, combination
from harness.scores import Floats, ScoreKeeper, Scores
from harness.trace import Trace

# The suffix of a metric's name, and the words for it.
AIDS = {
    "": "",
    "_attributes": " with attributes",
    "_assignment": " with assignment",
    "_attributes_assignment": " with attributes and assignment",
}
_PENALTY = 10  # ranges of a probe's scores, so that no assignment trades a fitting person for better scores


class KnownAttributes:
    """The attributes of the attacker's people: their true ones, and what its replays of the defense made of them."""

    def __init__(self, known: Mapping[int, Trace], replays: Iterable[Record]) -> None:
        columns = self.columns = {person: column for column, person in enumerate(known)}
        self.matcher = AttributeMatcher([trace.attributes for trace in known.values()], list(columns.values()))
        self.replayed: dict[object, set[int]] = defaultdict(set)
        for trace, people in replays:
            for person in people:
                if trace.attributes != known[person].attributes:
                    self.replayed[combination(trace.attributes)].add(columns[person])

    def mismatch(self, released: Sequence[Trace]) -> Floats:
        """Released traces by known people, as `AttributeMatcher` grades them."""
        table = self.matcher.mismatch([trace.attributes for trace in released]).astype(np.float64)
        for row, trace in zip(table, released, strict=True):
            row[list(self.replayed.get(combination(trace.attributes), ()))] = 0
        return table

    def mismatch_of(self, people: Sequence[int], released: Sequence[Trace]) -> Floats:
        """These known people by released traces. Equal attributes are graded once, and a few at a time."""
        kinds = {combination(trace.attributes): trace for trace in released}
        columns, places = [self.columns[person] for person in people], {kind: n for n, kind in enumerate(kinds)}
        parts = batched(kinds.values(), MOST_DENSE // len(self.columns) + 1, strict=False)
        table = np.concatenate([self.mismatch(part)[:, columns] for part in parts])
        return np.ascontiguousarray(table[[places[combination(trace.attributes)] for trace in released]].T)


def keep_aided(
    chunks: Iterable[tuple[Floats, Floats | None]],
    probe_people: Sequence[tuple[int, ...]],
    column_people: Sequence[tuple[int, ...]],
    own_probes: int,
) -> dict[str, Scores]:
    """Scores under each aid that applies, from consecutive rows of the table and of the attributes' mismatch.

    Probes after the first `own_probes` are of another dataset, and take no part in the assignment.
    """
    assignable = all(
        len(people) == len({person for one in people for person in one}) == sum(map(len, people))
        for people in (probe_people[:own_probes], column_people)
    )
    dense = assignable and own_probes * len(column_people) <= MOST_DENSE
    keepers: dict[str, ScoreKeeper] = defaultdict(lambda: ScoreKeeper(probe_people, column_people))
    tables: dict[str, list[Floats]] = defaultdict(list)
    for table, mismatch in chunks:
        aided = {"": table} if mismatch is None else {"": table, "_attributes": _fitting_first(table, mismatch)}
        for aid, own in aided.items():
            if dense and keepers[aid].done < own_probes:
                tables[aid].append(own)
            keepers[aid].add(own)
    kept = {aid: keeper.scores() for aid, keeper in keepers.items()}
    for aid in keepers if assignable else ():
        whole = np.concatenate(tables.pop(aid))[:own_probes] if dense else None
        kept[f"{aid}_assignment"] = assigned(kept[aid], own_probes, whole)
    return {aid: scores.trimmed() for aid, scores in kept.items()}


def group_sizes(records: Sequence[Record]) -> list[tuple[int, int]]:
    """Each size of a group of released people with equal attributes, and how many people are in such groups."""
    groups: dict[object, set[int]] = defaultdict(set)
    for trace, people in records:
        groups[combination(trace.attributes)].update(people)
    smallest = {person: len(group) for group in sorted(groups.values(), key=len, reverse=True) for person in group}
    return sorted(Counter(smallest.values()).items())


def _fitting_first(table: Floats, mismatch: Floats) -> Floats:
    """Overwrites `mismatch`, which is as large as the table."""
    span = np.ptp(table, axis=1, keepdims=True)
    mismatch *= -_PENALTY * np.where(span > 0, span, np.abs(table[:, :1]) + 1)
    mismatch += table
    return mismatch
