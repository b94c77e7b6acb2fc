"""Attacks on what a resynthesised signal keeps: its levels, its classes with their errors, and their course in time."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from harness import Attack, Outline, People, Trace, kit
from harness_synthesis.blocks import ACCELERATION, Blocks, Floats, Integers, blocks_of, described, window_length

_STATES = 5, 12  # clusters of blocks, which stand for the classes that the defense drew them from
_RANKS = np.linspace(0, 1, 33)
_PLACES = 48  # parts of a trace whose order is compared
_BLOCKS_TO_CLUSTER, _WINDOWS, _MOST_BLOCKS, _REHEARSED = 10_000, 4, 2000, 500


class _OnBlocks(Attack):
    """Compares descriptions of traces. One exact match outweighs several that have drifted."""

    kinds = (ACCELERATION,)
    streams = True

    seconds: Annotated[float, Field(gt=0, description="The length of a block; it grows for long traces")] = 60

    @classmethod
    def suits(cls, outline: Outline) -> bool:
        return len(outline.channels) >= 3

    def describe(self, blocks: Blocks, states: Sequence[Integers]) -> list[Floats]:
        """Views of one trace, each of one sort of number. `states` has its blocks' clusters for each of `_STATES`."""
        raise NotImplementedError

    def fit(self, gallery: Sequence[Trace], people: People) -> None:
        from threadpoolctl import threadpool_limits

        self.length = window_length(gallery[0])
        seen = [self._seen(trace) for trace in gallery]
        table = np.concatenate([own for _, own in seen])
        table = table[np.random.default_rng(self.seed).permutation(len(table))[:_BLOCKS_TO_CLUSTER]]
        self.centre, self.spread = table.mean(axis=0), table.std(axis=0) + 1e-6
        with threadpool_limits(1):  # or the order of sums would depend on --jobs
            self.clusters = [kit.k_means((table - self.centre) / self.spread, count, self.seed) for count in _STATES]
        views = [np.array(rows) for rows in zip(*map(self._views, seen), strict=True)]
        self.views, self.weights = [_View(rows, people) for rows in views], np.ones(len(views))
        if np.bincount(people).min() > 2:  # replays show which views the defense's own randomness spoils
            held = np.zeros(len(people), np.bool_)
            held[np.unique(people, return_index=True)[1][:_REHEARSED]] = True
            tables = np.array([_View(rows[~held], people[~held])(rows[held]) for rows in views])
            self.weights = kit.best_weights(tables, people[held])

    def score(self, probes: Sequence[Trace]) -> Floats:
        rows = zip(*(self._views(self._seen(probe)) for probe in probes), strict=True)
        return np.asarray(
            sum(w * view(np.array(own)) for w, view, own in zip(self.weights, self.views, rows, strict=True))
        )

    def _seen(self, trace: Trace) -> tuple[Blocks, Floats]:
        """Its blocks, and the mean features of a few windows in each."""
        blocks = blocks_of(trace, max(self.seconds, trace.seconds / _MOST_BLOCKS))
        room = np.maximum(blocks.stops - blocks.starts - self.length, 0)
        starts = blocks.starts[:, None] + room[:, None] * np.arange(_WINDOWS) // (_WINDOWS - 1)
        table = np.arcsinh(described(trace, starts.ravel(), self.length))
        return blocks, table.reshape(len(starts), _WINDOWS, -1).mean(axis=1, dtype=np.float64)

    def _views(self, seen: tuple[Blocks, Floats]) -> list[Floats]:
        table = (seen[1] - self.centre) / self.spread
        states = [kit.nearest(table, own) for own in self.clusters]
        return self.describe(seen[0], states)


class KeptLevels(_OnBlocks):
    """Link probes by their spread of intensity and cadence, and by their share and level of each kind of block."""

    name = "kept-levels"

    def describe(self, blocks: Blocks, states: Sequence[Integers]) -> list[Floats]:
        level, lively = _level(blocks), np.argsort(blocks.enmo)
        pace = (blocks.cadence * (blocks.rhythm > 0.2))[lively]
        views = [np.quantile(level, _RANKS), np.interp(_RANKS, np.linspace(0, 1, len(pace)), pace)]
        for count, own in zip(_STATES, states, strict=True):
            blocks_in = np.bincount(own, minlength=count)
            levels = np.bincount(own, level, count) / np.where(blocks_in > 0, blocks_in, np.nan)
            views += [np.sqrt(blocks_in / len(own)), levels]
        return views


class KeptSequence(_OnBlocks):
    """Link probes by the order of their levels and kinds of block, by what follows what, and by how long each lasts."""

    name = "kept-sequence"

    def describe(self, blocks: Blocks, states: Sequence[Integers]) -> list[Floats]:
        # Two visits keep their order by recording or by the clock, so both are tried.
        level, (kinds, count) = _level(blocks), (states[0], _STATES[0])
        by_time = np.column_stack([level, np.eye(count)[kinds]])
        firsts = np.flatnonzero(np.diff(blocks.segments, prepend=-1))
        by_segment = np.add.reduceat(by_time, firsts) / np.bincount(blocks.segments)[:, None]
        views = []
        for rows in (_in_places(by_time), _in_places(by_segment)):
            views += [rows[:, 0], rows[:, 1:].ravel()]
        changes = np.bincount(kinds[:-1] * count + kinds[1:], minlength=count**2) / len(kinds)
        runs = np.flatnonzero(np.diff(kinds, prepend=-1))
        lasting = np.log(np.diff(blocks.starts[runs], append=blocks.stops[-1]))
        runs_of = np.bincount(kinds[runs], minlength=count)
        return [*views, np.sqrt(changes), np.bincount(kinds[runs], lasting, count) / np.where(runs_of, runs_of, np.nan)]


class _View:
    """People's means over replays, where each column counts by how little of it is noise."""

    def __init__(self, rows: Floats, people: People) -> None:
        known = np.ma.masked_invalid(rows)
        means = np.ma.stack([known[people == person].mean(axis=0) for person in range(people.max() + 1)])
        total, noise = known.var(axis=0).filled(0), np.square(known - means[people]).mean(axis=0).filled(0)
        self.scales = (total - noise * len(rows) / max(1, len(rows) - len(means))).clip(0) / (total + 1e-30)
        self.likeness = kit.Likeness(means.filled(np.nan) * self.scales, np.arange(len(means)))

    def __call__(self, rows: Floats) -> Floats:
        return self.likeness(rows * self.scales)


def _level(blocks: Blocks) -> Floats:
    return np.sqrt(blocks.enmo)


def _in_places(rows: Floats) -> Floats:
    return rows.take((2 * np.arange(_PLACES) + 1) * len(rows) // (2 * _PLACES), axis=0)
