"""The anonymising autoencoder of Malekzadeh et al. 2019."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from harness import Defense, People, Sample, Trace
from harness_synthesis.blocks import ACCELERATION, blocks_of
from harness_synthesis.defenses.classifier import classes_of

_WINDOW_SECONDS = 2.56  # the paper's 128 samples at 50 Hz
_TRAINING_WINDOWS, _LABEL_SECONDS = 40_000, 10


class Autoencoder(Defense):
    """Pass windows through an autoencoder that learned to keep the activity and to fool identity classifiers."""

    name = "anonymizing-autoencoder"
    citation = "Malekzadeh, Clegg, Cavallaro and Haddadi 2019, Mobile Sensor Data Anonymization, IoTDI"
    reimplements = True
    kinds = (ACCELERATION,)
    needs_background = True

    identity: Annotated[float, Field(ge=0, description="The weight of fooling the identity classifiers")] = 1
    activity: Annotated[float, Field(ge=0, description="The weight of keeping the activity")] = 1
    distortion: Annotated[float, Field(ge=0, description="The weight of the squared error")] = 1
    steps: Annotated[int, Field(ge=1, description="Training steps of the autoencoder and of its adversaries")] = 1500

    @classmethod
    def sample(cls) -> Sample:
        return Sample({"steps": 5})

    def prepare_labelled(self, traces: Sequence[Trace], people: People, labels: Sequence[Sequence[str | None]]) -> None:
        from harness_synthesis.defenses.adversaries import train

        rng, self.length = np.random.default_rng(self.seed), 8 * max(1, round(_WINDOW_SECONDS * traces[0].rate / 8))
        blocks = [blocks_of(trace, _LABEL_SECONDS) for trace in traces]
        windows, owners, classes = [], [], []
        for trace, person, cut, own in zip(traces, people, blocks, classes_of(traces, blocks, labels), strict=True):
            if len(labelled := np.flatnonzero(own >= 0)):
                rows = rng.choice(labelled, _TRAINING_WINDOWS // len(traces) + 1)
                starts = rng.integers(cut.starts[rows], np.maximum(cut.stops - self.length, cut.starts)[rows] + 1)
                windows.append(
                    trace.values[np.minimum(starts[:, None] + np.arange(self.length), cut.stops[rows, None] - 1)]
                )
                owners.append(np.full(len(rows), person))
                classes.append(own[rows])
        table = np.concatenate(windows)
        self.centre, self.spread = table.mean(axis=(0, 1)), table.std(axis=(0, 1)) + 1e-6
        weights = self.identity, self.activity, self.distortion
        standard = ((table - self.centre) / self.spread).swapaxes(1, 2)
        self.network = train(standard, np.concatenate(owners), np.concatenate(classes), weights, self.steps, self.seed)

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterator[Trace]:
        from harness.kit.training import predict

        for trace in traces:
            places = [np.arange(s.start, s.stop + -s.length % self.length) for s in trace.segments]
            inside = np.concatenate([own < s.stop for own, s in zip(places, trace.segments, strict=True)])
            rows = np.concatenate([np.minimum(own, s.stop - 1) for own, s in zip(places, trace.segments, strict=True)])
            windows = ((trace.values[rows] - self.centre) / self.spread).reshape(-1, self.length, len(self.centre))
            made = predict(self.network, windows.swapaxes(1, 2)).swapaxes(1, 2).reshape(len(rows), -1)
            yield trace.replace(values=made[inside] * self.spread + self.centre)
