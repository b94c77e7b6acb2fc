"""The attack of Ghazarian et al.: a convolutional network that names the person of each R-to-R beat."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from harness import People, Sample, Trace
from harness_ecg.attacks.ecg_attack import EcgAttack, Stages, require_leads, some_replays
from harness_ecg.beats import Samples
from harness_ecg.preparation import BEAT_SAMPLES, BEATS, STAGES, between_peaks, cleaned_runs

_MOST_BEATS, _FEWEST_BEATS, _GALLERY_BEATS = 200, 16, 20_000  # of one trace, and the aim for all together
_LEAST_STEPS, _LEAST_DENSE_STEPS, _DENSE_PASSES = 300, 500, 25


class EcgCnn(EcgAttack):
    """Classify R-to-R beats of 1 to 12 leads with the paper's convolutional network, and pool them over a probe."""

    name = "ecg-cnn"
    fit_seconds = 25
    reimplements = True
    citation = "Ghazarian, Zheng, Struppa and Rakovski 2022, IEEE Access 10: 68711"

    stages: Stages = STAGES
    steps: Annotated[
        int | None, Field(ge=1, description="Training steps of the convolutions; by default one pass, and at least 300")
    ] = None
    dense_steps: Annotated[
        int | None, Field(ge=1, description="Those of the dense layers; by default 25 passes, and at least 500")
    ] = None

    @classmethod
    def sample(cls) -> Sample:
        from harness_ecg.samples import ecg_sample

        return ecg_sample(steps=30, dense_steps=80)

    def fit(self, gallery: Sequence[Trace], people: People) -> None:
        from harness_ecg.attacks import network

        gallery, people = some_replays(gallery, people)
        most = int(np.clip(_GALLERY_BEATS // len(gallery), _FEWEST_BEATS, _MOST_BEATS))
        rng = np.random.default_rng(self.seed)
        beats = [rng.permutation(self._beats(trace))[:most].copy() for trace in gallery]
        distinct = sum(map(len, beats)) * (int(people.max()) + 1) // len(beats)  # replays add no passes
        steps = self.steps or max(_LEAST_STEPS, distinct // network.BATCH)
        dense_steps = self.dense_steps or max(_LEAST_DENSE_STEPS, _DENSE_PASSES * distinct // network.DENSE_BATCH)
        self.leads, self.classifier = (
            gallery[0].channels,
            network.Classifier(beats, people, steps, dense_steps, self.seed),
        )

    def score(self, probes: Sequence[Trace]) -> NDArray[np.float32]:
        require_leads(probes, self.leads)
        return np.array([self.classifier.log_probabilities(self._beats(probe)).mean(axis=0) for probe in probes])

    def _beats(self, trace: Trace) -> Samples:
        """Found in the trace itself. One too short for a whole beat is closed into a ring at its R peak."""
        if trace.kind == BEATS:
            runs = [(trace.values[s.start : s.stop], np.array([0, s.length - 1])) for s in trace.segments]
        else:
            runs = cleaned_runs(trace, self.stages)
        beats = np.concatenate([between_peaks(values, peaks) for values, peaks in runs])
        if not len(beats):
            values, peaks = max(runs, key=lambda run: (len(run[1]), len(run[0])))
            beats = between_peaks(np.roll(values, -peaks.sum(), axis=0), np.array([0, len(values) - 1]))
        return beats[:: len(beats) // (_MOST_BEATS + 1) + 1].reshape(-1, BEAT_SAMPLES, len(trace.channels))
