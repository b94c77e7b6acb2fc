"""Linkage by daily rhythm, sleep, the distribution of counts and their dynamics, under a learned metric."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from harness import Attack, Outline, People, Trace
from harness_linkage import days
from harness_linkage.attacks.rhythm_features import MINUTES, Behaviour, Calibration, Table
from harness_linkage.attacks.rhythm_metric import NormalScores, Pooled, TwoCovariance, pooled, weighted_means

_BATCH_VALUES = 2**20
_BATCH_DAYS = 4096
_SAMPLE_PEOPLE = 1000  # they set the yardsticks of the features
_CHANNELS_TOGETHER = 4  # a metric's cost grows with the cube of its features
_QUARTERS = frozenset(range(4))


class Rhythm(Attack):
    """Link days of activity by rhythm, sleep, count distribution and dynamics. Scores are log-likelihood ratios."""

    name = "rhythm"
    kinds = days.KINDS

    calibration: Annotated[
        bool,
        Field(
            description="Also use which exact values occur. They mark the device, not the person: turn this off if "
            "the known and the released days would come from different devices."
        ),
    ] = True

    @classmethod
    def suits(cls, outline: Outline) -> bool:
        return "counts" in outline.kinds or outline.has_days

    def fit(self, gallery: Sequence[Trace], people: People) -> None:
        self.known: list[list[Trace]] = [[] for _ in range(people.max() + 1)]
        for trace, person in zip(gallery, people, strict=True):
            self.known[person].append(trace)
        self.bins = min(_bins(trace) for trace in gallery)
        self.channels = _channels(gallery[0])
        self.quarters = frozenset().union(*(_quarters(replays[0]) for replays in self.known))
        whole = _View(self.bins, self.quarters, merges_channels=False)
        self.models = {whole: _Model(self.known, whole, self.calibration)}  # other views are fitted when a probe asks

    def score(self, probes: Sequence[Trace]) -> NDArray[np.float64]:
        places = defaultdict(list)
        for place, probe in enumerate(probes):
            places[self._shared_view(probe)].append(place)
        scores = np.empty((len(probes), len(self.known)))
        for view, own in places.items():
            if view not in self.models:
                self.models[view] = _Model(self.known, view, self.calibration)
            scores[own] = self.models[view].score([probes[place] for place in own])
        return scores

    def _shared_view(self, probe: Trace) -> _View:
        quarters = self.quarters & _quarters(probe)
        return _View(min(self.bins, _bins(probe)), quarters or _QUARTERS, _channels(probe) != self.channels)


class _View(NamedTuple):
    """What a probe and the gallery both show. Features of anything else would differ for every person alike."""

    bins: int
    quarters: frozenset[int]  # of the day
    merges_channels: bool

    def of(self, trace: Trace) -> days.Days:
        found = days.by_day(trace, self.bins)
        if self.merges_channels:
            found = found._replace(levels=found.levels.mean(axis=2, keepdims=True))
        if self.quarters != _QUARTERS and self.bins >= len(_QUARTERS):
            shown = np.isin(np.arange(self.bins) * len(_QUARTERS) // self.bins, list(self.quarters))
            coverage = found.coverage[:, shown]
            if coverage.any():
                return found._replace(levels=np.where(shown[:, None], found.levels, np.nan), coverage=coverage)
        return found


class _Batch(NamedTuple):
    """The days of some people, or of some probes."""

    levels: Table  # (rows, bins, channels)
    coverage: Table  # (rows,)
    day: NDArray[np.int64]  # (rows,): the replays of one day share a number
    owner: NDArray[np.int64]  # (days,): numbered within the batch


class _Block:
    """Features that share a metric. Blocks are taken for independent evidence, so their scores add."""

    def __init__(self, kind: type[Behaviour | Calibration], channels: Iterable[int], sample: Table) -> None:
        self.describers = {channel: kind(sample[:, :, channel]) for channel in channels}
        self.normal = NormalScores(self._features(sample))

    def rows(self, batch: _Batch, usual_coverage: float) -> tuple[Table, Table]:
        """Each row's features, and its weight in days. A part-day is both noisier and biased: hence squared."""
        features = self._features(batch.levels)
        weights = np.minimum(batch.coverage / usual_coverage, 1) ** 2
        return self.normal(features), np.where(np.isnan(features).all(axis=1), 0, weights)

    def _features(self, levels: Table) -> Table:
        return np.hstack([describe(levels[:, :, channel]) for channel, describe in self.describers.items()])


class _Model:
    """The gallery in one view."""

    def __init__(self, known: Sequence[Sequence[Trace]], view: _View, calibration: bool) -> None:
        self.view, self.people = view, len(known)
        sampled = np.random.default_rng(0).permutation(len(known))[:_SAMPLE_PEOPLE]
        sample = next(_batches((known[person][:1] for person in sampled), view, size=4))
        self.usual_coverage = float(np.median(sample.coverage[sample.coverage > 0]))
        channels = range(sample.levels.shape[2])
        blocks = [
            _Block(kind, channels[first : first + _CHANNELS_TOGETHER], sample.levels)
            for kind in ((Behaviour, Calibration) if calibration else (Behaviour,))
            for first in channels[::_CHANNELS_TOGETHER]
        ]
        evidence = {block: _Evidence() for block in blocks if block.normal.curves}
        for batch in _batches(known, view):
            for block, gathered in evidence.items():
                gathered.add(*block.rows(batch, self.usual_coverage), batch)
        self.metrics = {block: gathered.metric() for block, gathered in evidence.items()}

    def score(self, probes: Sequence[Trace]) -> Table:
        scores, done = np.zeros((len(probes), self.people)), 0
        for batch in _batches(([probe] for probe in probes), self.view):
            own = slice(done, done := done + batch.owner[-1] + 1)
            for block, metric in self.metrics.items():
                rows = block.rows(batch, self.usual_coverage)
                scores[own] += metric.log_ratios(*weighted_means(*rows, batch.owner[batch.day]))
        return scores


class _Evidence:
    """What a metric needs of the gallery, gathered a batch at a time."""

    def __init__(self) -> None:
        self.means: list[Table] = []
        self.weights: list[Table] = []
        self.day_scatter = self.replay_scatter = np.zeros(())
        self.day_freedom = self.replay_freedom = self.rows = 0

    def add(self, features: Table, weights: Table, batch: _Batch) -> None:
        replays = pooled(features, weights, batch.day)
        people = pooled(replays.means, replays.weights / np.bincount(batch.day), batch.owner)
        self.means.append(people.means)
        self.weights.append(people.weights)
        self.day_scatter, self.replay_scatter = self.day_scatter + people.scatter, self.replay_scatter + replays.scatter
        self.day_freedom += people.freedom
        self.replay_freedom += replays.freedom
        self.rows += len(features)

    def metric(self) -> TwoCovariance:
        people = Pooled(np.vstack(self.means), np.concatenate(self.weights), self.day_scatter, self.day_freedom)
        return TwoCovariance(people, self.replay_scatter / self.rows, self.replay_freedom)


def _batches(owners: Iterable[Sequence[Trace]], view: _View, size: int = 1) -> Iterator[_Batch]:
    """Each owner's traces are replays of the same days, and stay in one batch."""
    tables: list[days.Days] = []
    day: list[int] = []
    numbers: dict[tuple[int, tuple[int, int]], int] = {}

    def batch() -> _Batch:
        # Each table's mean comes first, since someone with no data in the view's hours keeps their whole day.
        coverage = np.concatenate([table.coverage.mean(axis=1, dtype=np.float64) for table in tables])
        owner = np.unique([owner for owner, _ in numbers], return_inverse=True)[1]
        return _Batch(np.concatenate([table.levels for table in tables]), coverage, np.array(day), owner)

    for owner, traces in enumerate(owners):
        for trace in traces:
            tables.append(view.of(trace))
            day += [numbers.setdefault((owner, key), len(numbers)) for key in tables[-1].keys]
        if len(day) >= size * min(_BATCH_DAYS, _BATCH_VALUES / tables[-1].levels[0].size):
            yield batch()
            tables, day, numbers = [], [], {}
    if tables:
        yield batch()


def _bins(trace: Trace) -> int:
    return min(max(round(trace.rate * days.DAY), 1), MINUTES)


def _channels(trace: Trace) -> int:
    return 1 if trace.kind == "acceleration" else len(trace.channels)


def _quarters(trace: Trace) -> frozenset[int]:
    """The quarters of the day that the trace reaches into. Without a clock, any might be."""
    quarter = days.DAY / len(_QUARTERS)
    found: set[int] = set()
    for segment in trace.segments:
        if segment.time_of_day is None:
            return _QUARTERS
        first, last = segment.time_of_day, segment.time_of_day + segment.length / trace.rate - 1e-3
        found.update(number % len(_QUARTERS) for number in range(int(first // quarter), int(last // quarter) + 1))
    return frozenset(found)
