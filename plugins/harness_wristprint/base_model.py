"""The paper's TrainBaseModel: the network, taught by cross-entropy plus λ times a loss on its embeddings."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from harness import People, Trace
from harness.kit import training
from harness_wristprint import losses, network
from harness_wristprint.augmentation import vary
from harness_wristprint.segmenting import Samples, filling

if TYPE_CHECKING:
    from harness_wristprint.attack import WristPrint

_SMOOTHING = 0.1  # of the labels, so that one window cannot be sure enough to sway a probe
_SCHEDULE = partial(training.Schedule, batch=80, group=4, holdout=0.1, annealing=0.5)
_SCALING_SAMPLES = 4096  # of each trace


def train(attack: WristPrint, gallery: Sequence[Trace], people: People, crop: int, steps: int) -> network.BaseModel:
    """The attack's network, trained on random crops of `crop` samples."""
    channels, count = len(gallery[0].channels), int(people.max()) + 1
    spatial = gallery[0].kind == "acceleration" and channels == 3
    if attack.architecture == "shallow":
        build, augment = partial(network.shallow, channels, crop, gallery[0].rate, count), None
    else:
        views = network.Views(*_scale(gallery, spatial=spatial), spatial=spatial)
        build = partial(network.deep, attack.architecture, views, crop, count)
        augment = partial(vary, spatial=spatial)
    trained: training.Trained[network.BaseModel] = training.train(
        build,
        [filling(trace, crop) for trace in gallery],
        people,
        crop,
        seed=attack.seed,
        schedule=_SCHEDULE(steps),
        loss=partial(_loss, attack),
        augment=augment,
    )
    return trained.network


def likelihoods(model: network.BaseModel, windows: Samples) -> NDArray[np.float64]:
    """The paper's P: a row for each window, and a column for each person."""
    return torch.from_numpy(training.predict(model, windows)).double().softmax(1).numpy()


def embeddings(model: network.BaseModel, windows: Samples) -> Samples:
    """φ of each window."""
    return training.predict(model.phi, windows)


def _loss(attack: WristPrint, model: network.BaseModel, windows: Tensor, people: Tensor) -> Tensor:
    phi = model.phi(windows)
    cross_entropy = nn.functional.cross_entropy(model.classifier(phi).float(), people, label_smoothing=_SMOOTHING)
    with torch.autocast("cpu", enabled=False):  # bfloat16 would round small distances away
        unit = nn.functional.normalize(phi.float())
        match attack.loss:
            case "cd":
                return cross_entropy + attack.weight * losses.consistency_distinction(unit, people, attack.alpha)
            case "triplet":
                return cross_entropy + attack.weight * losses.triplet(unit, people, attack.margin)
            case "center":
                return cross_entropy + attack.weight * losses.center(unit, people)
            case "cross-entropy":
                return cross_entropy


def _scale(gallery: Sequence[Trace], *, spatial: bool) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each channel's mean and spread. Spatial axes share one spread, which keeps the angles between vectors."""
    some = np.concatenate([t.values[:: -(-len(t.values) // _SCALING_SAMPLES)] for t in gallery], dtype=np.float64)
    variance = np.full(3, some.var(axis=0).mean()) if spatial else some.var(axis=0)
    return some.mean(axis=0), np.where(variance > 1e-60, np.sqrt(variance), 1)
