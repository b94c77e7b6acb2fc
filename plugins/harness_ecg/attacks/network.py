"""The paper's network, and a way to train it that spends its time where the network is still learning."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from harness import People, Trace
from harness.kit import training
from harness_ecg.beats import Samples
from harness_ecg.preparation import BEAT_SAMPLES, as_beats

_FILTERS = ((16, False), (16, True), (32, False), (32, True), (64, True))  # and whether a pool follows
_ACROSS, _DENSE, _DROPOUT = 128, (128, 64), 0.1
_FEATURES = _ACROSS * (BEAT_SAMPLES // 16)  # after four pools
_RATE, BATCH, DENSE_BATCH = 1e-3, 32, 128
_SAMPLED = 1000  # traces that set the scale of the features


class Convolutions(nn.Module):
    """From (batch, 300, leads): five convolutions along time, the same for every lead, and then one across leads."""

    def __init__(self, leads: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        before = 1
        for filters, pooled in _FILTERS:
            layers += [nn.Conv2d(before, filters, (1, 5), padding=(0, 2), bias=False), nn.BatchNorm2d(filters)]
            # Pooling before the ReLU gives the same values as after it, for half of the ReLU's work.
            layers += [*[nn.MaxPool2d((1, 2))] * pooled, nn.ReLU(inplace=True)]
            before = filters
        layers += [nn.Conv2d(before, _ACROSS, (leads, 1), bias=False), nn.BatchNorm2d(_ACROSS)]
        self.layers = nn.Sequential(*layers, nn.MaxPool2d((1, 2)), nn.ReLU(inplace=True), nn.Flatten())
        self.to(memory_format=torch.channels_last)

    def forward(self, beats: Tensor) -> Tensor:
        # In this order of axes, a single channel is also laid out channels-last.
        return self.layers(beats.transpose(1, 2).contiguous()[..., None].permute(0, 3, 1, 2))  # type: ignore[no-any-return]


def dense(people: int) -> nn.Sequential:
    layers: list[nn.Module] = [nn.Flatten()]
    for before, after in zip((_FEATURES, *_DENSE), _DENSE, strict=False):
        layers += [nn.Linear(before, after), nn.ReLU(), nn.Dropout(_DROPOUT)]
    return nn.Sequential(*layers, nn.Linear(_DENSE[-1], people))


class Classifier:
    """Nearly all the work of a step is in the convolutions, and nearly all steps are needed by the dense layers.

    So the convolutions learn first, under a linear layer that is then dropped. The dense layers learn on their stored
    output, at a small part of the cost a beat.
    """

    def __init__(self, beats: Sequence[Samples], people: People, steps: int, dense_steps: int, seed: int) -> None:
        """`beats` holds an array of (beats, 300, leads) for each of `people`."""
        count, leads = int(people.max()) + 1, beats[0].shape[2]
        self.size = float(np.sqrt(np.mean([np.mean(np.square(own), dtype=np.float64) for own in beats]))) or 1.0

        def schedule(steps: int, batch: int) -> training.Schedule:
            return training.Schedule(steps, batch, rate=_RATE, decay=0, holdout=0)  # without decay, AdamW is Adam

        like = Trace(beats[0][0], BEAT_SAMPLES)
        self.convolutions = training.train(
            lambda: nn.Sequential(Convolutions(leads), nn.Linear(_FEATURES, count)),
            [as_beats(self._scaled(own), like) for own in beats],
            people,
            BEAT_SAMPLES,
            seed=seed,
            schedule=schedule(steps, BATCH),
        ).network[0]

        features = [training.predict(self.convolutions, self._scaled(own)) for own in beats]
        sample = np.concatenate(features[:: len(features) // _SAMPLED + 1])
        self.mean, self.spread = sample.mean(axis=0), sample.std(axis=0) + 0.1 * sample.std() + 1e-6
        self.dense = training.train(
            lambda: dense(count),
            [Trace((own - self.mean) / self.spread, 1) for own in features],
            people,
            1,
            seed=seed,
            schedule=schedule(dense_steps, DENSE_BATCH),
            loss=lambda layers, rows, own: nn.functional.cross_entropy(layers(rows).float(), own, label_smoothing=0.1),
        ).network

    def log_probabilities(self, beats: Samples) -> Samples:
        features = (training.predict(self.convolutions, self._scaled(beats)) - self.mean) / self.spread
        return torch.from_numpy(training.predict(self.dense, features)).log_softmax(1).numpy()

    def _scaled(self, beats: Samples) -> Samples:
        """With tall waves tamed, so that the small ones count too."""
        return np.asarray(np.arcsinh(beats / np.float32(self.size)))
