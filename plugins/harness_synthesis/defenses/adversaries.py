"""The autoencoder's networks and its loss. Importing this module loads torch.

Two adversaries name the person, one from the code and one from the output, and a third network names the activity. The
paper trains them and the autoencoder in alternating epochs; here they alternate by the step.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, mse_loss

from harness import People, progress
from harness.kit.training import seeded_device

_WIDTH, _CODE, _BATCH, _RATE = 32, 8, 64, 2e-3
_PLAIN = 0.2  # the share of the steps in which the autoencoder only learns to copy


def train(
    windows: NDArray[np.float32],
    people: People,
    classes: People,
    weights: tuple[float, float, float],
    steps: int,
    seed: int,
) -> nn.Module:
    """`windows` are (count, channels, length). `weights` are the paper's β for identity, activity and distortion."""
    channels, rng = windows.shape[1], np.random.default_rng(seed)
    with seeded_device(seed) as device:
        autoencoder = nn.Sequential(_encoder(channels), _decoder(channels)).to(device)
        of_code, of_output = (_judge(inputs, int(people.max()) + 1).to(device) for inputs in (_CODE, channels))
        of_activity = _judge(channels, int(classes.max()) + 1).to(device)
        judges = nn.ModuleList([of_code, of_output, of_activity])
        optimisers = [torch.optim.Adam(part.parameters(), _RATE, fused=True) for part in (autoencoder, judges)]
        for step in range(steps):
            rows = rng.integers(len(windows), size=_BATCH)
            clean, person, activity = (torch.from_numpy(own[rows]).to(device) for own in (windows, people, classes))
            code = autoencoder[0](clean)
            output = autoencoder[1](code)
            guesses, kept = [of_code(code), of_output(output)], cross_entropy(of_activity(output), activity)
            loss = weights[2] * mse_loss(output, clean)
            if step >= _PLAIN * steps:
                loss = loss + weights[0] * sum(identity_loss(own, person) for own in guesses) + weights[1] * kept
            named = kept + sum(cross_entropy(own, person) for own in guesses)
            for optimiser, own, part in zip(optimisers, (loss, named), (autoencoder, judges), strict=True):
                optimiser.zero_grad()
                torch.autograd.backward(own, retain_graph=True, inputs=list(part.parameters()))
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = _RATE * min(1, 4 * (1 - step / steps))
                optimiser.step()
            progress(step / steps)
    return autoencoder.cpu().eval()


def identity_loss(logits: Tensor, person: Tensor) -> Tensor:
    """Low where neither the true person nor anyone else is likely: -log(1 - p(true)) - log(1 - max p)."""
    chances = logits.softmax(dim=1).clamp(max=1 - 1e-4)
    return -(torch.log1p(-chances.gather(1, person[:, None])).mean() + torch.log1p(-chances.amax(dim=1)).mean())


def _encoder(channels: int) -> nn.Module:
    layers: list[nn.Module] = []
    for inputs in (channels, _WIDTH, _WIDTH):
        layers += [nn.Conv1d(inputs, _WIDTH, 4, 2, 1), nn.BatchNorm1d(_WIDTH), nn.ReLU()]
    return nn.Sequential(*layers, nn.Conv1d(_WIDTH, _CODE, 3, padding=1), nn.BatchNorm1d(_CODE, affine=False))


def _decoder(channels: int) -> nn.Module:
    layers: list[nn.Module] = []
    for inputs in (_CODE, _WIDTH, _WIDTH):
        layers += [nn.ConvTranspose1d(inputs, _WIDTH, 4, 2, 1), nn.BatchNorm1d(_WIDTH), nn.ReLU()]
    return nn.Sequential(*layers, nn.Conv1d(_WIDTH, channels, 3, padding=1))


def _judge(inputs: int, answers: int) -> nn.Module:
    layers: list[nn.Module] = []
    for before in (inputs, _WIDTH):
        layers += [nn.Conv1d(before, _WIDTH, 5, 2, 2), nn.BatchNorm1d(_WIDTH), nn.ReLU()]
    return nn.Sequential(*layers, _Mean(), nn.Linear(_WIDTH, 2 * _WIDTH), nn.ReLU(), nn.Linear(2 * _WIDTH, answers))


class _Mean(nn.Module):
    def forward(self, signals: Tensor) -> Tensor:
        return signals.mean(dim=2)
