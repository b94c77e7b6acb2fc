"""The paper's attack on trajectories: an LSTM names each slice of 10 frames, and the majority wins."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from harness import Attack, People, Sample, Trace, kit
from harness_vr.poses import PAPER, POSE, Floats, slices


class VrLstm(Attack):
    """Three LSTM layers on slices of a few frames, and a majority vote."""

    name = "vr-lstm"
    fit_seconds = 15
    reimplements = True
    citation = PAPER
    kinds = (POSE,)

    frames: Annotated[int, Field(ge=1, description="In a slice")] = 10
    steps: Annotated[int, Field(ge=1, description="Training batches, at most")] = 500
    votes: Annotated[int, Field(ge=1, description="Slices of a probe that vote, about")] = 600

    @classmethod
    def sample(cls) -> Sample:
        from harness_vr.samples import pose_sample

        return pose_sample(steps=60, votes=50)

    def fit(self, gallery: Sequence[Trace], people: People) -> None:
        from harness.kit import training
        from harness_vr.attacks.networks import SliceLstm

        self.rate, gallery = gallery[0].rate, [self._padded(kit.at_rate(t, gallery[0].rate)) for t in gallery]
        sample = np.concatenate([trace.values[:: 1 + len(trace.values) // 200] for trace in gallery])
        self.network = training.train(
            lambda: SliceLstm(sample.mean(axis=0), sample.std(axis=0) + 1e-3, int(people.max()) + 1),
            gallery,
            people,
            self.frames,
            seed=self.seed,
            schedule=training.Schedule(self.steps, rate=1e-2, holdout=0),
        ).network

    def score(self, probes: Sequence[Trace]) -> Floats:
        return np.array([self._votes(self._padded(kit.at_rate(probe, self.rate))) for probe in probes])

    def _votes(self, probe: Trace) -> Floats:
        from scipy.special import softmax

        from harness.kit import training

        starts = kit.window_starts(probe, self.frames, max(1, len(probe.values) // self.votes))
        logits = training.predict(self.network, slices(probe.values, self.frames)[starts])
        votes = np.bincount(logits.argmax(axis=1), minlength=logits.shape[1])
        return np.asarray((votes + softmax(logits, axis=1).mean(axis=0)) / len(logits))  # the mean only breaks ties

    def _padded(self, trace: Trace) -> Trace:
        if max(segment.length for segment in trace.segments) >= self.frames:
            return trace
        return trace.map_segments(lambda values: np.pad(values, [(0, self.frames - len(values)), (0, 0)], "edge"))
