"""Traces as rows for a classifier: one row a day, one column a bin."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness import NotApplicable, Trace
from harness_linkage import days

Levels = NDArray[np.float32]
Integers = NDArray[np.int64]

PAPER_MINUTES = 20
_FEWEST_BINS = 12  # in a short recording, as far as one-minute bins allow
_SLIVER = 0.25  # of a trace's fullest day; a day with less data would be mostly filling
_SHORT_MINUTES = 360  # recorded in a day; with less, a recording's own level says more than its hours do
_ROWS = 100_000  # beyond which replays are averaged
_SAMPLED_TRACES = 200


class GalleryRows(NamedTuple):
    levels: Levels
    owners: Integers  # ascending
    days: Integers  # numbered from 0 for each owner; replays of a day share its number


class Layout:
    """The bins of a gallery's day that hold data. Probes at any rate are laid out in the same way."""

    def __init__(self, gallery: Sequence[Trace], minutes: float | None) -> None:
        sample = gallery[:: len(gallery) // _SAMPLED_TRACES + 1]
        day_counts = [len(days.by_day(trace, 1).keys) for trace in sample]
        recorded = np.median([trace.seconds / 60 / count for trace, count in zip(sample, day_counts, strict=True)])
        if minutes is None:
            minutes = float(np.clip(recorded / _FEWEST_BINS, 1, PAPER_MINUTES))
        self.bins = max(1, round(days.DAY / max(60 * minutes, 1 / max(trace.rate for trace in gallery))))
        self.channels = len(days.intensity(gallery[0]).channels)
        self.days_a_trace = float(np.mean(day_counts))
        self.used = np.zeros(self.bins, bool)
        self.typical = np.full((self.bins, self.channels), np.nan, np.float32)
        if recorded >= _SHORT_MINUTES:
            levels = np.concatenate([days.by_day(trace, self.bins).levels for trace in sample])
            seen = ~np.isnan(levels).all(axis=(0, 2))
            self.typical[seen] = np.nanmedian(levels[:, seen], axis=0)

    def gallery_rows(self, traces_by_owner: Sequence[Sequence[Trace]]) -> GalleryRows:
        """Where there are too many replays to keep, they are averaged in a few bundles, so that none is wasted."""
        bundles = max(1, int(_ROWS / len(traces_by_owner) / self.days_a_trace))
        levels, owners, numbers = [], [], []
        for owner, traces in enumerate(traces_by_owner):
            sums: dict[tuple[tuple[int, int], int], Levels] = {}
            counts: Counter[tuple[tuple[int, int], int]] = Counter()
            # Copies of a row would be in every tree's sample, and so undo the bagging.
            for replay, trace in enumerate({(t.values.tobytes(), t.segments): t for t in traces}.values()):
                rows, keys, covered = self._filled(trace)
                self.used |= covered
                for row, key in zip(rows, keys, strict=True):
                    bundle = key, replay % bundles
                    sums[bundle] = sums[bundle] + row if bundle in sums else row
                    counts[bundle] += 1
            order = sorted({key for key, _ in sums})
            levels += [total / counts[bundle] for bundle, total in sums.items()]
            numbers += [order.index(key) for key, _ in sums]
            owners += [owner] * len(sums)
        return GalleryRows(self._narrowed(np.array(levels)), np.array(owners), np.array(numbers))

    def probe_rows(self, probes: Sequence[Trace]) -> tuple[Levels, Integers]:
        """All their days, and how many each probe has."""
        parts = [self._filled(probe)[0] for probe in probes]
        return self._narrowed(np.concatenate(parts)), np.array([len(part) for part in parts])

    def _narrowed(self, levels: Levels) -> Levels:
        return levels.compress(self.used, axis=1).reshape(len(levels), -1)

    def _filled(self, trace: Trace) -> tuple[Levels, list[tuple[int, int]], NDArray[np.bool_]]:
        """Its days, their keys and the bins with data.

        A hole gets the mean of that bin over the trace's other days and the gallery's median day. Short recordings have
        no median day, and fall back on their overall mean, which in a whole day would pass for movement at night.
        """
        levels, coverage, keys, _ = days.by_day(trace, self.bins)
        if levels.shape[2] != self.channels:
            raise NotApplicable(f"it learned from {self.channels} channels, and was given {levels.shape[2]}")
        if coverage.all():
            return levels, keys, coverage[0] > 0
        weights = coverage[..., None]
        sums, shares = (np.nan_to_num(levels) * weights).sum(axis=0), weights.sum(axis=0)
        own = np.where(shares > 0, sums / np.where(shares > 0, shares, 1), sums.sum(axis=0) / shares.sum())
        usual = np.where(np.isnan(self.typical), own, (sums + self.typical) / (shares + 1))
        kept = np.flatnonzero(coverage.sum(axis=1) >= _SLIVER * coverage.sum(axis=1).max())
        return np.where(weights > 0, levels, usual)[kept], [keys[day] for day in kept], shares[:, 0] > 0
