"""Narrowing a side after the split: to a length, to its livelier stretches, or to the mix of a day."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import median

import numpy as np

from harness.errors import InputError
from harness.sides import Side, by_person
from harness.store import Bout, Span, Store

_BLOCK_SECONDS = 20  # the least that is judged or kept on its own
_BLOCK_SAMPLES = 8


def limited(side: Side, seconds: float, rate: float) -> Side:
    return {person: _at_most(bouts, seconds, rate) for person, bouts in side.items()}


def livelier(side: Side, least: float, store: Store) -> Side:
    """The blocks whose standard deviation, over all channels together, is at least `least`."""
    block = _block(store.rate)
    kept = []
    for bout in (bout for bouts in side.values() for bout in bouts):
        spans = []
        for start, stop, time in bout.spans:
            values = np.asarray(store.values[start:stop])
            edges = np.linspace(0, len(values), max(1, len(values) // block) + 1).astype(int)
            counts = np.diff(edges)[:, None]
            centred = values - np.repeat(np.add.reduceat(values, edges[:-1], dtype=float) / counts, counts[:, 0], 0)
            lively = np.sqrt((np.add.reduceat(centred**2, edges[:-1]) / counts).sum(axis=1)) >= least
            runs = edges[np.flatnonzero(np.diff(lively, prepend=False, append=False))].reshape(-1, 2).tolist()
            spans += [Span(start + first, start + last, time + first / store.rate) for first, last in runs]
        if spans:
            kept.append(replace(bout, spans=tuple(spans)))
    return by_person(kept)


def day_share(side: Side, minutes: Mapping[str, float], rate: float) -> float:
    """How much of that day a typical person's data can fill, with every label in its proportion."""
    shares = {
        label: median(sum(b.length for b in bouts if b.label == label) for bouts in side.values()) / rate / 60 / wanted
        for label, wanted in minutes.items()
    }
    if not min(shares.values()):
        raise InputError(f"most people have no released data labelled '{min(shares, key=shares.__getitem__)}'.")
    return min(1.0, *shares.values())


def as_day(side: Side, minutes: Mapping[str, float], share: float, rate: float) -> Side:
    return by_person(
        [
            part
            for bouts in side.values()
            for label, wanted in sorted(minutes.items())
            for part in _at_most([bout for bout in bouts if bout.label == label], share * wanted * 60, rate)
        ]
    )


def _at_most(bouts: Sequence[Bout], seconds: float, rate: float) -> list[Bout]:
    """The starts of the recordings, or of an even selection where the parts would be too short to use."""
    samples = max(1, round(seconds * rate))
    if sum(bout.length for bout in bouts) <= samples:
        return list(bouts)
    for count in range(min(len(bouts), max(1, samples // _block(rate))), len(bouts) + 1):
        chosen = [bouts[index * len(bouts) // count] for index in range(count)]
        if (total := sum(bout.length for bout in chosen)) >= samples:
            break
    ends = np.cumsum([0, *(bout.length for bout in chosen)]) * samples // total
    parts = [bout.cut(0, length, rate) for bout, length in zip(chosen, np.diff(ends).tolist(), strict=True)]
    return [part for part in parts if part.spans]


def _block(rate: float) -> int:
    return max(_BLOCK_SAMPLES, round(_BLOCK_SECONDS * rate))
