"""The activity CNN. The paper gives no layers or training, so these are ours. Importing it loads torch."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from harness import Trace
from harness.kit.training import Schedule, predict, train

_WIDTHS = (1, 16, 32, 48, 64, 64)
_KERNEL = 7
_KNEE = 0.2  # g; beyond it the input grows logarithmically, so that typing and jogging both stay in range
_GAIN = 0.15  # the standard deviation of the logarithm of a training window's random gain


class ActivityNetwork(nn.Module):
    """Strided convolutions, then the mean and the maximum over time: rhythm shows in one and bursts in the other."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.blocks = nn.Sequential()
        for narrow, wide in pairwise(_WIDTHS):
            convolution = nn.Conv1d(narrow, wide, _KERNEL, stride=2, padding=_KERNEL // 2, bias=False)
            self.blocks.extend(nn.Sequential(convolution, nn.BatchNorm1d(wide), nn.ReLU()))
        self.head = nn.Linear(2 * _WIDTHS[-1], classes)

    def forward(self, windows: Tensor) -> Tensor:
        # In bfloat16, oneDNN gives these convolutions NaN gradients once a short window has shrunk to one sample.
        with torch.autocast("cpu", enabled=False):
            maps = self.blocks(torch.asinh(windows / _KNEE).transpose(1, 2))
        logits: Tensor = self.head(torch.cat([maps.mean(dim=2), maps.amax(dim=2)], dim=1))
        return logits


class Classifier:
    """A network trained on traces of the magnitude less 1 g, each with a class number."""

    def __init__(self, traces: Sequence[Trace], labels: Sequence[int], length: int, steps: int, seed: int) -> None:
        self.classes, numbers = np.unique(labels, return_inverse=True)
        self.network = train(
            lambda: ActivityNetwork(len(self.classes)),
            traces,
            numbers,
            length,
            seed=seed,
            schedule=Schedule(steps=steps, holdout=0),
            augment=lambda windows: windows * torch.randn_like(windows[:, :1]).mul(_GAIN).exp(),
        ).network
        # The trainer draws every class equally often; this puts back how common each is.
        self.prior = np.log(np.bincount(numbers, [len(trace.values) for trace in traces]))

    def __call__(self, windows: NDArray[np.float32]) -> NDArray[np.int64]:
        return np.asarray(self.classes[(predict(self.network, windows) + self.prior).argmax(axis=1)])
