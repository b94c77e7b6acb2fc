"""A small network that learns, from simulated visits, what stays the same in a person's average beat."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from harness import People, Trace
from harness.kit import training
from harness_ecg.attacks.discriminant import shapes
from harness_ecg.beats import Samples
from harness_ecg.visits import Visits
from harness_ecg.waves import Waves

_WIDTH, _BATCH, _SHARPNESS = 128, 128, 12.0
_VISITS_A_PERSON = 400  # beyond which it only learns its few people by heart


class Encoder(nn.Module):
    """`body` gives the embedding. Training asks for the person whose learned direction it is nearest to."""

    def __init__(self, times: int, leads: int, people: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for before, after, stride in ((leads, 64, 1), (64, 64, 2), (64, 96, 2)):
            layers += [nn.Conv1d(before, after, 5, stride, 2, bias=False), nn.BatchNorm1d(after), nn.GELU()]
            times = -(-times // stride)
        self.body = nn.Sequential(*layers, nn.Flatten(), nn.Linear(96 * times, _WIDTH), nn.BatchNorm1d(_WIDTH))
        self.directions = nn.Parameter(0.1 * torch.randn(people, _WIDTH))

    def forward(self, beats: Tensor) -> Tensor:
        vectors = nn.functional.normalize(self.body(beats.transpose(1, 2)))
        return _SHARPNESS * vectors @ nn.functional.normalize(self.directions).T


def train_encoder(found: Sequence[Waves], people: People, visits: Visits, steps: int, seed: int) -> Encoder:
    averages, rng = [Trace(session.average, 1) for session in found], np.random.default_rng(seed)
    (times, leads), count = averages[0].values.shape, int(people.max()) + 1

    def another_visit(beats: Tensor) -> Tensor:
        return torch.from_numpy(shapes(visits(beats.cpu().numpy(), rng), visits.size)).to(beats.device)

    schedule = training.Schedule(min(steps, 50 + count * _VISITS_A_PERSON // _BATCH), _BATCH, rate=5e-3, holdout=0)
    return training.train(
        lambda: Encoder(times + 1, leads, count),
        averages,
        people,
        times,
        seed=seed,
        schedule=schedule,
        augment=another_visit,
    ).network


def encoded(network: Encoder, beats: Samples, size: float) -> Samples:
    return training.predict(network.body, shapes(beats, size).transpose(0, 2, 1))
