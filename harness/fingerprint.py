"""Hashes of short stretches of samples, by which a copy is recognised wherever it starts."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from harness.trace import Samples

STRETCH = 32  # samples in one hash
COPIED = 2  # matching hashes that make a copy
_KEEP_ONE_IN = 16
_MOST_HASHES = 1 << 22
_CHUNK = 1 << 16
_ODD = np.uint32(0x9E3779B1)


@cache
def _weights() -> NDArray[np.uint64]:
    return np.random.default_rng(0).integers(2**63, size=STRETCH, dtype=np.uint64) | np.uint64(1)


def thinning(samples: int) -> int:
    """A mask: hashes without its bits are kept, which is all until there are millions. Low bits may never vary."""
    return ((1 << (samples // _KEEP_ONE_IN // _MOST_HASHES).bit_length()) - 1) << 40


def fingerprints(values: Samples) -> NDArray[np.int64]:
    """Rows of (position, hash) for a sample of stretches that is chosen by content, so that copies choose alike."""
    found = [np.empty((0, 2), np.int64)]
    for offset in range(0, len(values) - STRETCH + 1, _CHUNK):
        bits = values[offset : offset + _CHUNK + STRETCH - 1].view(np.uint32)
        rows = np.zeros(len(bits), np.uint32)
        for channel in np.ascontiguousarray(bits.T):
            rows = (rows ^ channel ^ (rows >> np.uint32(15))) * _ODD
        # Two neighbours choose, so that coarse values, of which there are few, are still chosen.
        pairs = (rows[:-1] ^ (rows[:-1] >> np.uint32(13))) * _ODD + rows[1:]
        chosen = np.flatnonzero(
            ((pairs ^ (pairs >> np.uint32(16))) * _ODD)[: len(rows) - STRETCH + 1] < 2**32 // _KEEP_ONE_IN
        )
        stretches = rows[chosen[:, None] + np.arange(STRETCH)]
        ordered = np.sort(stretches, axis=1)
        # A resting sensor repeats a few values, which match by chance.
        varied = (ordered[:, 1:] != ordered[:, :-1]).sum(axis=1) >= STRETCH // 2
        hashes = (stretches[varied] * _weights()).sum(axis=1, dtype=np.uint64).view(np.int64)
        found.append(np.column_stack([chosen[varied] + offset, hashes]))
    return np.concatenate(found)


class Origins:
    """Tells which of some arrays another one has copied stretches of."""

    def __init__(self, arrays: Sequence[Samples]) -> None:
        mask = thinning(sum(map(len, arrays)))
        own = [hashes[hashes & mask == 0] for hashes in (fingerprints(values)[:, 1] for values in arrays)]
        hashes, first, counts = np.unique(np.concatenate(own), return_index=True, return_counts=True)
        rare = counts == 1  # what recurs is a machine's pattern, and nobody's own
        self.hashes = hashes[rare]
        self.owners = np.repeat(np.arange(len(own)), [len(part) for part in own])[first[rare]]

    def of(self, values: Samples) -> list[int]:
        hashes = fingerprints(values)[:, 1]
        found = self.owners[places_in(self.hashes, hashes)]
        return [int(owner) for owner in np.flatnonzero(np.bincount(found) >= COPIED)]


def places_in(ordered: NDArray[np.int64], hashes: NDArray[np.int64]) -> NDArray[np.int64]:
    """Where in a sorted array those hashes stand that it holds."""
    places = np.searchsorted(ordered, hashes)
    inside = places < len(ordered)
    return np.asarray(places[inside][ordered[places[inside]] == hashes[inside]])
