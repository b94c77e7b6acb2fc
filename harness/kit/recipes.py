"""Training a network by a `Recipe`. Importing this module loads torch."""

import math
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from harness.errors import ContractError
from harness.kit.devices import best_device, seeded_device
from harness.models import Inputs, Recipe, TrainingDefense, Windows
from harness.plugin import Guarantee

_PREDICTED_WINDOWS = 512


def steps_in_an_epoch(windows: Windows, recipe: Recipe) -> int:
    """One, for a batch that is larger than the data."""
    return math.ceil(windows.size[0] / (recipe.batch or windows.size[0]))


def optimiser_for(network: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    learning = [parameter for parameter in network.parameters() if parameter.requires_grad]
    if recipe.optimiser == "sgd":
        return torch.optim.SGD(learning, recipe.rate)
    return torch.optim.Adam(learning, recipe.rate, fused=True)


def trained(
    build: Callable[[], nn.Module], windows: Windows, recipe: Recipe, defense: TrainingDefense | None, seed: int
) -> tuple[nn.Module, Guarantee | None]:
    """A new network in evaluation mode, trained by the defense or else plainly, and the guarantee that it has."""
    rng = np.random.default_rng(seed)
    with seeded_device(int(rng.integers(1 << 63))) as device:
        network, guarantee = build().to(device).train(), None
        if defense:
            guarantee = defense.train(network, windows, recipe, rng)
        else:
            _train_plainly(network, windows, recipe, rng, device)
    return network.eval(), guarantee


def logits_of(network: nn.Module, inputs: Inputs, classes: int) -> NDArray[np.float32]:
    """In full precision, since attacks on membership live on small differences."""
    with best_device() as device, torch.no_grad():
        batches = torch.split(torch.tensor(inputs), _PREDICTED_WINDOWS)
        logits = torch.cat([network(batch.to(device)).cpu() for batch in batches]).numpy()
    if logits.shape != (len(inputs), classes):
        raise ContractError(f"the network gave shape {logits.shape} for {len(inputs)} windows of {classes} classes")
    if not np.isfinite(logits).all():  # such a network would guess, and its guesses would pass for privacy
        raise ContractError("training diverged; scale the inputs or lower the rate")
    return logits


def _train_plainly(
    network: nn.Module, windows: Windows, recipe: Recipe, rng: np.random.Generator, device: torch.device
) -> None:
    inputs, labels = torch.tensor(windows.inputs, device=device), torch.tensor(windows.labels, device=device)
    optimiser, steps = optimiser_for(network, recipe), min(steps_in_an_epoch(windows, recipe), len(labels))
    for _ in range(recipe.epochs):
        for rows in torch.from_numpy(rng.permutation(len(labels))).to(device).tensor_split(steps):
            optimiser.zero_grad()
            torch.autograd.backward(nn.functional.cross_entropy(network(inputs[rows]), labels[rows]))
            optimiser.step()
