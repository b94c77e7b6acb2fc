"""One summary for each crowd of similar people.

A person's own share of each activity, and their own intensity in it, are enough to recognise them. So is a classifier's
habit of mistaking their stairs for walking. Everyone in a crowd therefore gets the same shares and the same levels, and
keeps only which of their blocks gets which.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from harness import kit
from harness_synthesis.blocks import Blocks, Floats, Integers

_RANKS = 120  # at which distributions are compared and averaged
_SHARE_IN_G = 0.1  # what a difference in a class's share counts as, when people are grouped
_ROUNDS = 10


class Kept(NamedTuple):
    """All that a person's release is made from: a row for each block."""

    classes: Integers
    enmo: Floats
    cadence: Floats
    rhythm: Floats


def shared(blocks: Sequence[Blocks], likelihoods: Sequence[Floats], crowd: int, step: float) -> list[Kept]:
    shares = np.array([np.bincount(own.argmax(axis=1), minlength=own.shape[1]) / len(own) for own in likelihoods])
    spreads = np.array([_stretched(np.sort(own.enmo)[:, None], _RANKS)[:, 0] for own in blocks]) / np.sqrt(_RANKS)
    kept: dict[int, Kept] = {}
    for members in kit.similar_groups(np.hstack([spreads, _SHARE_IN_G * shares]), crowd):
        classes = [with_shares(likelihoods[member], shares[members].mean(axis=0)) for member in members]
        kept |= zip(members.tolist(), _levelled([blocks[member] for member in members], classes, step), strict=True)
    return [kept[person] for person in range(len(blocks))]


def with_shares(likelihoods: Floats, shares: Floats) -> Integers:
    """The likeliest classes that have these shares, by pricing each class until it is chosen that often."""
    quotas = np.diff(np.round(np.append(0, shares.cumsum()) * len(likelihoods))).astype(int)
    prices, classes = np.where(quotas > 0, 0, np.inf), np.full(len(likelihoods), quotas.argmax())
    if np.count_nonzero(quotas) < 2:
        return classes

    def leads(number: int) -> Floats:
        return np.asarray(likelihoods[:, number] - np.delete(likelihoods - prices, number, axis=1).max(axis=1))

    for number in np.tile(np.flatnonzero(quotas), _ROUNDS):
        prices[number] = np.sort(leads(number))[::-1][quotas[number] - 1 :][:2].mean()
    free = np.ones(len(likelihoods), np.bool_)
    for number in np.flatnonzero(quotas)[np.argsort(quotas[quotas > 0], kind="stable")][:-1]:
        chosen = np.argsort(np.where(free, -leads(number), np.inf), kind="stable")[: quotas[number]]
        classes[chosen], free[chosen], prices[number] = number, False, np.inf
    classes[free] = np.argmin(prices)
    return classes


def _levelled(blocks: Sequence[Blocks], classes: Sequence[Integers], step: float) -> Iterator[Kept]:
    """Within a class, a block gets the crowd's mean ENMO and cadence at its own rank in ENMO."""
    levels = [np.zeros((len(own), 3)) for own in classes]
    for number in np.unique(np.concatenate(classes)):
        rows = [np.flatnonzero(own == number) for own in classes]
        rows = [own[np.argsort(cut.enmo[own], kind="stable")] for own, cut in zip(rows, blocks, strict=True)]
        curves = [_measures(cut)[own] for own, cut in zip(rows, blocks, strict=True)]
        size = max(_RANKS, *map(len, rows))
        mean = np.mean([_stretched(curve, size) for curve in curves if len(curve)], axis=0)
        for own, level in zip(rows, levels, strict=True):
            if len(own):
                level[own] = _in_steps(_stretched(mean, len(own)), step)
    for own, (enmo, weighted, weight) in zip(classes, (level.T for level in levels), strict=True):
        yield Kept(own, enmo, weighted / weight, np.sqrt(weight))


def _measures(blocks: Blocks) -> Floats:
    """A cadence weighs by how clear it is."""
    weights = blocks.rhythm**2 + 1e-4
    return np.column_stack([blocks.enmo, weights * blocks.cadence, weights])


def _in_steps(levels: Floats, step: float) -> Floats:
    """Levels within a step of ENMO become their mean, since their order in time would tell people apart."""
    steps = np.unique(np.round((levels[:, 0] - levels[:, 0].mean()) / step), return_inverse=True)[1]
    means = [np.bincount(steps, column) / np.bincount(steps) for column in levels.T]
    return np.asarray(np.column_stack(means)[steps])


def _stretched(rows: Floats, count: int) -> Floats:
    """The means over `count` equal parts, where each row lasts equally long."""
    areas, places = np.cumsum(np.vstack([0 * rows[:1], rows]), axis=0), np.linspace(0, len(rows), count + 1)
    parts = [np.diff(np.interp(places, np.arange(len(areas)), column)) for column in areas.T]
    return np.asarray(np.column_stack(parts) * count / len(rows))
