"""The general baseline: window features, classifiers that vote on each window, and a comparison of averages.

Short windows win on little data and long ones on noisy data, so both vote. Under heavy noise the votes are mostly
noise too, and the probe's average does better. A rehearsal within the gallery decides how much each counts.
"""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from harness import Attack, People, Sample, Trace, kit
from harness_basics.attacks.averages import Averages
from harness_basics.attacks.panel import Panel
from harness_basics.signals import LONGEST_WINDOW, describe, window_length

Floats = NDArray[np.float64]

_PROBE_WINDOWS = 4096  # that vote
_REHEARSAL_PROBES, _REHEARSAL_WINDOWS, _REHEARSAL_VOTES = 300, 48, 15_000  # the least for a probe, and for all
_SAMPLES, _GALLERY_WINDOWS, _FEWEST_WINDOWS = 1 << 24, 400_000, 20  # of all excerpts; of all people, and of one
_WINDOWS_IN_A_PIECE = 8
_WEIGHTS = np.linspace(0, 1, 11)
_SHARPNESS = np.geomspace(0.05, 6, 15)  # from standard scores to logits; capped, so that easy cases keep a blend


class Features(Attack):
    """Time, spectral and orientation-free window features, classified and pooled over each probe."""

    name = "features"
    streams = True

    window: Annotated[float | None, Field(gt=0, description="Seconds in the long window; by default about 5")] = None
    trees: Annotated[int, Field(ge=0, description="Extra trees for each of the two window lengths")] = 50
    windows: Annotated[int, Field(ge=1, description="Training windows a person, roughly, for each length")] = 500

    @classmethod
    def sample(cls) -> Sample:
        return Sample({"trees": 10, "windows": 100})

    def fit(self, gallery: Sequence[Trace], people: People) -> None:
        # The voters learn from excerpts, and only the averages need every sample.
        rate, keep, replays = gallery[0].rate, kit.Spool(), np.bincount(people)
        windows = min(self.windows, max(_FEWEST_WINDOWS, _GALLERY_WINDOWS // len(replays)))
        longest = max(1, round(self.window * rate)) if self.window else LONGEST_WINDOW
        excerpts = [
            keep(
                _excerpt(
                    kit.at_rate(trace, rate),
                    max(windows * longest // replays[person], _SAMPLES // len(people)),
                    longest,
                )
            )
            for trace, person in zip(gallery, people, strict=True)
        ]
        length = longest if self.window else window_length(excerpts)
        self.weight = self._rehearse(excerpts, people, length, windows)
        self.matcher = Matcher(excerpts, gallery, people, length, self.trees, windows, self.seed)
        self.matcher.match([max(excerpts, key=lambda trace: trace.seconds)])  # trains now what most probes will need

    def score(self, probes: Sequence[Trace]) -> Floats:
        votes, closeness = self.matcher.match(probes)
        averages = votes.mean(axis=1, keepdims=True) + _standard(closeness) * (votes.std(axis=1, keepdims=True) + 1e-9)
        scores = (1 - self.weight) * votes + self.weight * averages
        # An open set reads the best score as confidence. A stranger's best match has a close runner-up, or lies far
        # from the probe. Shifting a row changes no rank.
        runner_up = np.sort(scores, axis=1)[:, -2:][:, :1]
        distance = -np.take_along_axis(closeness, scores.argmax(axis=1, keepdims=True), axis=1)
        return np.asarray(scores - runner_up - 2 * np.log(distance + 1e-6))

    def _rehearse(self, gallery: Sequence[Trace], people: People, length: int, windows: int) -> float:
        """The weight of the averages that best finds the gallery's later thirds from the rest, with a smaller model."""
        from scipy.special import log_softmax

        some, keep = np.random.default_rng(self.seed).permutation(len(gallery))[:_REHEARSAL_PROBES], kit.Spool()
        earlier = [keep(kit.earlier_and_later(trace)[0]) for trace in gallery]
        later = [keep(kit.earlier_and_later(gallery[index])[1]) for index in some]
        small = Matcher(
            earlier, earlier, people, min(length, window_length(later)), self.trees // 4, windows // 2 + 1, self.seed
        )
        votes, closeness = map(_standard, small.match(later, max(_REHEARSAL_WINDOWS, _REHEARSAL_VOTES // len(later))))

        def likelihood(weight: float) -> float:
            mixed = _standard((1 - weight) * votes + weight * closeness)
            return float(
                max(log_softmax(s * mixed, axis=1)[np.arange(len(some)), people[some]].mean() for s in _SHARPNESS)
            )

        return float(max(_WEIGHTS, key=likelihood))


class Matcher:
    """Its models are trained on first use, so that short probes get windows that they can fill."""

    def __init__(
        self,
        gallery: Sequence[Trace],
        whole: Sequence[Trace],
        people: People,
        length: int,
        trees: int,
        windows: int,
        seed: int,
    ) -> None:
        self.gallery, self.whole, self.people, self.length = gallery, whole, people, length
        self.trees, self.windows, self.seed = trees, windows, seed
        self.panels: dict[int, Panel] = {}
        self.averages: dict[int, Averages] = {}

    def match(self, probes: Sequence[Trace], most: int = _PROBE_WINDOWS) -> tuple[Floats, Floats]:
        """Two tables of probes by people: the windows' votes, and the closeness of averages."""
        from threadpoolctl import threadpool_limits

        with threadpool_limits(1):  # or the order of sums, and so the clusters, would depend on --jobs
            votes, closeness = zip(
                *(self._match(kit.at_rate(p, self.gallery[0].rate), most) for p in probes), strict=True
            )
        return np.array(votes), np.array(closeness)

    def _match(self, probe: Trace, most: int) -> tuple[Floats, Floats]:
        fits = max(segment.length for segment in probe.segments) >= self.length
        long = self.length if fits else window_length([probe])
        votes = [
            self._panel(length).vote(describe(probe, length, max(1, length // 4, len(probe.values) // most)))
            for length in {long, max(1, long // 4)}
        ]
        table = self._panel(long).scaled(describe(probe, long, max(1, long // 2)))
        return np.mean(votes, axis=0), self._averages(long).closeness(table)

    def _panel(self, length: int) -> Panel:
        if length not in self.panels:
            rng = np.random.default_rng([self.seed, length])
            samples = np.bincount(self.people, [len(trace.values) for trace in self.gallery])
            tables = []
            for trace, person in zip(self.gallery, self.people, strict=True):
                step = max(1, length // 8, int(samples[person] / self.windows))
                # Replays of one recording start at different offsets, so that together they cover it.
                shifts = rng.integers([max(1, min(step, s.length - length + 1)) for s in trace.segments]).tolist()
                shifted = trace.select(
                    s._replace(start=s.start + by) for s, by in zip(trace.segments, shifts, strict=True)
                )
                tables.append(describe(shifted, length, step))
            people = np.repeat(self.people, [len(table) for table in tables])
            free = kit.orientation_free(len(self.gallery[0].channels), length)
            self.panels[length] = Panel(np.concatenate(tables), people, free, self.trees, rng)
        return self.panels[length]

    def _averages(self, length: int) -> Averages:
        if length not in self.averages:
            panel = self._panel(length)
            tables = (
                panel.scaled(describe(kit.at_rate(one, self.gallery[0].rate), length, length)) for one in self.whole
            )
            self.averages[length] = Averages(zip(self.people, tables, strict=True), panel.people, len(panel.centre))
        return self.averages[length]


def _excerpt(trace: Trace, samples: int, length: int) -> Trace:
    """About that many samples, in pieces from all over it."""
    if len(trace.values) <= samples:
        return trace
    size = _WINDOWS_IN_A_PIECE * length
    pieces = [
        s._replace(start=start, stop=min(start + size, s.stop))
        for s in trace.segments
        for start in range(s.start, s.stop, size)
    ]
    count = max(1, len(pieces) * samples // len(trace.values))
    return trace.select(pieces[(2 * number + 1) * len(pieces) // (2 * count)] for number in range(count))


def _standard(scores: Floats) -> Floats:
    return np.asarray((scores - scores.mean(axis=1, keepdims=True)) / (scores.std(axis=1, keepdims=True) + 1e-12))
