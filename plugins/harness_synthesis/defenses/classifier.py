"""Which activity a block shows, as learned from the background people."""

from collections.abc import Sequence

import numpy as np

from harness import Trace, kit
from harness_synthesis.blocks import Blocks, Floats, Integers, described, window_length

_TREES, _TRAINING_WINDOWS, _BLOCK_WINDOWS = 60, 12_000, 12
_NEIGHBOURS = 0.5  # the weight of the blocks before and after, within a segment
_FEWEST_DONORS = 5
_BANDS = 0.03, 0.1, 0.4  # g of ENMO between still, light, moderate and vigorous


def classes_of(
    traces: Sequence[Trace], blocks: Sequence[Blocks], labels: Sequence[Sequence[str | None]]
) -> list[Integers]:
    """A number for each block, and -1 if it has no label. Data without labels is classed by its intensity."""
    names = sorted({label for own in labels for label in own if label is not None})
    if len(names) < 2:
        found = [np.searchsorted(_BANDS, own.enmo) for own in blocks]
    else:
        numbers = {None: -1} | {name: number for number, name in enumerate(names)}
        found = [
            np.array([numbers[own[segment.recording]] for segment in trace.segments])[cut.segments]
            for trace, cut, own in zip(traces, blocks, labels, strict=True)
        ]
    # The model of a class that few people show would be their own motion.
    numbers_shown, donors = np.unique(np.concatenate([np.unique(own[own >= 0]) for own in found]), return_counts=True)
    common = numbers_shown[donors >= min(_FEWEST_DONORS, len(found) // 2 + 1)]
    if not len(common):
        return [np.zeros_like(own) for own in found]
    return [np.where(np.isin(own, common), np.searchsorted(common, own), -1) for own in found]


class Classifier:
    def __init__(self, traces: Sequence[Trace], blocks: Sequence[Blocks], classes: Sequence[Integers], seed: int):
        self.length, rng = window_length(traces[0]), np.random.default_rng(seed)
        tables, targets = [], []
        for trace, cut, own in zip(traces, blocks, classes, strict=True):
            starts, owners = self._windows(cut)
            some = rng.permutation(np.flatnonzero(own[owners] >= 0))[: _TRAINING_WINDOWS // len(traces) + 1]
            if len(some):
                tables.append(described(trace, starts[some], self.length))
                targets.append(own[owners[some]])
        table, target = np.concatenate(tables), np.concatenate(targets)
        self.forest = kit.ExtraTrees(table, target, trees=_TREES, least_leaf=2, balanced=True, seed=seed)
        self.classes = max(int(own.max()) for own in classes) + 1

    def __call__(self, trace: Trace, blocks: Blocks) -> Floats:
        """Blocks by classes: the mean log-probability of their windows, smoothed over time."""
        starts, owners = self._windows(blocks)
        votes = np.zeros((len(starts), self.classes))
        votes[:, : self.forest.classes] = self.forest.probabilities(described(trace, starts, self.length))
        counts = np.bincount(owners)
        own = np.add.reduceat(np.log(votes + 0.02), counts.cumsum() - counts) / counts[:, None]
        joined = _NEIGHBOURS * (blocks.segments[1:] == blocks.segments[:-1])[:, None]
        sums, weights = own.copy(), np.ones((len(own), 1))
        for here, there in ((np.s_[1:], np.s_[:-1]), (np.s_[:-1], np.s_[1:])):
            sums[here] += joined * own[there]
            weights[here] += joined
        return np.asarray(sums / weights)

    def _windows(self, blocks: Blocks) -> tuple[Integers, Integers]:
        """Starts that spread over each block, and their blocks."""
        lengths = blocks.stops - blocks.starts
        counts = np.clip(lengths // self.length, 1, _BLOCK_WINDOWS)
        owners = np.repeat(np.arange(len(counts)), counts)
        places = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
        return blocks.starts[owners] + places * lengths[owners] // counts[owners], owners
