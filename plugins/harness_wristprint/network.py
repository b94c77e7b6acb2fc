"""The base model (the paper's section 4): a feature generator φ and a classifier, and the three it is compared with.

The paper gives the filters, the pools and the dropout. Kernel sizes and the other widths are ours.
"""

from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from harness import kit

Architecture = Literal["cnn-gru", "cnn", "rnn", "shallow"]

_FILTERS = 120
_KERNELS = (5, 3)
_UNITS = 128  # of the GRU
_DROPOUT = 0.5
_EMBEDDING = 128
_LARGEST = 100.0  # in standard deviations of the gallery; a wild probe must not overflow


class BaseModel(nn.Module):
    """Maps windows of shape (batch, length, channels) to a logit for each person."""

    def __init__(self, phi: nn.Module, width: int, people: int) -> None:
        super().__init__()
        self.phi = phi
        self.classifier = nn.Linear(width, people)

    def forward(self, windows: Tensor) -> Tensor:
        logits: Tensor = self.classifier(self.phi(windows))
        return logits


def deep(architecture: Architecture, views: Views, crop: int, people: int) -> BaseModel:
    """Two convolution blocks, a GRU and two dense layers; `cnn` lacks the GRU and `rnn` the convolutions."""
    layers: list[nn.Module] = [views]
    width = views.width
    if architecture != "rnn":
        layers.append(Convolutions(width))
        width = _FILTERS
    if architecture != "cnn":
        layers.append(Recurrence(width))
        width = _UNITS
    layers += [MeanOverTime(), nn.Dropout(_DROPOUT), nn.Linear(width, _EMBEDDING), nn.BatchNorm1d(_EMBEDDING)]
    return BaseModel(MeanOverCrops(nn.Sequential(*layers), crop), _EMBEDDING, people)


def shallow(channels: int, length: int, rate: float, people: int) -> BaseModel:
    """One dense layer on window features: the kit's, in place of the set that the paper cites."""
    width = len(kit.feature_names(channels, length))
    phi = nn.Sequential(WindowFeatures(length, rate), nn.BatchNorm1d(width, affine=False), nn.Hardtanh(-6, 6))
    return BaseModel(phi, width, people)


class MeanOverCrops(nn.Module):
    """The paper's network reads a whole window at once. Ours learns from short crops, and reads a window as such.

    On 18 activities, in equal training time, crops of 2 s identified over twice as many probes as windows of 20 s.
    """

    def __init__(self, layers: nn.Module, crop: int) -> None:
        super().__init__()
        self.layers, self.crop = layers, crop

    def forward(self, windows: Tensor) -> Tensor:
        length = windows.shape[1]
        crop = min(self.crop, length)
        starts = np.linspace(0, length - crop, -(-length // crop)).round().astype(int)
        embeddings: Tensor = self.layers(torch.cat([windows[:, start : start + crop] for start in starts]))
        return embeddings.reshape(len(starts), len(windows), -1).mean(0)


class Views(nn.Module):
    """The paper feeds raw samples. We add views of them that minutes of data are too few to learn.

    They are the window on its own scale, which shows the shape of faint motion, and for `spatial` data the magnitude
    and the parts along and across the window's mean (gravity), none of which a turn of the sensor changes.
    """

    mean: Tensor
    spread: Tensor

    def __init__(self, mean: NDArray[np.float64], spread: NDArray[np.float64], *, spatial: bool) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(mean, dtype=torch.float32))
        self.register_buffer("spread", torch.tensor(spread, dtype=torch.float32))
        self.spatial = spatial
        self.width = 2 * len(mean) + 3 * spatial

    def forward(self, windows: Tensor) -> Tensor:
        standard = ((windows - self.mean) / self.spread).clamp(-_LARGEST, _LARGEST)
        motion = standard - standard.mean(1, keepdim=True)
        views = [standard, motion / (motion.square().mean((1, 2), keepdim=True).sqrt() + 0.05)]
        if self.spatial:
            vectors = standard + self.mean / self.spread
            gravity = vectors.mean(1, keepdim=True)
            down = nn.functional.normalize(gravity, dim=2)
            along = (vectors * down).sum(2, keepdim=True)
            level = gravity.norm(dim=2, keepdim=True)
            across = (vectors - along * down).norm(dim=2, keepdim=True)
            views += [2 * (vectors.norm(dim=2, keepdim=True) - level), 2 * (along - level), 2 * across]
        return torch.cat(views, 2)


class Convolutions(nn.Module):
    """Two blocks of 1-D convolution and max-pool, with batch normalisation added to train in fewer steps."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.blocks = nn.Sequential()
        # As 2-D layers of height one, which can keep the channels last: the CPU's kernels are faster so.
        for width, kernel in zip((channels, _FILTERS), _KERNELS, strict=True):
            self.blocks += nn.Sequential(
                nn.Conv2d(width, _FILTERS, (1, kernel), padding=(0, kernel // 2), bias=False),
                nn.MaxPool2d((1, 2), ceil_mode=True),
                nn.BatchNorm2d(_FILTERS),
                nn.ReLU(),
            )

    def forward(self, windows: Tensor) -> Tensor:
        maps: Tensor = self.blocks(windows[:, None].permute(0, 3, 1, 2))
        return maps.squeeze(2).mT


class Recurrence(nn.Module):
    """The GRU's output at every step."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.gru = nn.GRU(channels, _UNITS, batch_first=True)

    def forward(self, steps: Tensor) -> Tensor:
        outputs: Tensor = self.gru(steps)[0]
        return outputs


class MeanOverTime(nn.Module):
    """In place of the last step or a flattening. Every step then teaches, and a crop may have any length."""

    def forward(self, steps: Tensor) -> Tensor:
        return steps.mean(1)


class WindowFeatures(nn.Module):
    """The kit's features. They depend on the length, so a shorter window is mirrored to fill it."""

    def __init__(self, length: int, rate: float) -> None:
        super().__init__()
        self.length, self.rate = length, rate

    def forward(self, windows: Tensor) -> Tensor:
        full = np.pad(windows.cpu().numpy(), ((0, 0), (0, self.length - windows.shape[1]), (0, 0)), "symmetric")
        starts = np.arange(len(full)) * self.length
        features = kit.window_features(np.concatenate(full), starts, self.length, self.rate)
        return torch.from_numpy(features).to(windows.device).asinh()  # tames the kurtosis, and huge units
