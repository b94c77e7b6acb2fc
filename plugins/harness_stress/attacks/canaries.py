"""Training a task's own network with canaries beside the real windows."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from harness import Guarantee, Trainer, Windows
from harness_stress.signals import Floats

_PULL = 1e4  # far beyond any clip, so that a trainer which does not clip shows it
_WINDOWS_A_PERSON = 8  # so that a trainer shows it if it clips a person's windows apart


class WithCanaries(nn.Module):
    """An input's last value is a canary's number, or 0 for a real window. A canary moves its own weight alone."""

    def __init__(self, network: nn.Module, shape: tuple[int, ...], canaries: int) -> None:
        super().__init__()
        self.network, self.shape = network, shape
        self.weights = nn.Linear(canaries, 1, bias=False)
        nn.init.zeros_(self.weights.weight)

    def forward(self, inputs: Tensor) -> Tensor:
        numbers = inputs[:, -1:]
        own = self.weights((numbers == torch.arange(1, self.weights.in_features + 1).to(numbers)).to(numbers))
        real = self.network(inputs[:, :-1].reshape(-1, *self.shape)) * (numbers == 0)
        # Always zero, so that the canary is never satisfied and pulls at every step.
        return torch.add(real, nn.functional.pad(_PULL * (own - own.detach()), (0, real.shape[1] - 1)))


def trained_with_canaries(trainer: Trainer, inside: NDArray[np.bool_]) -> tuple[Floats, Guarantee | None]:
    """How far each canary's weight moved in the direction that the canary pulls, and what the trainer claimed."""
    real = trainer.windows
    numbers = (np.flatnonzero(inside) + 1).repeat(_WINDOWS_A_PERSON if trainer.unit == "person" else 1)
    rows = np.concatenate([np.arange(len(real.labels)), np.zeros_like(numbers)])
    marks = np.concatenate([np.zeros_like(real.labels), numbers])
    windows = Windows(
        np.column_stack([real.inputs[rows].reshape(len(rows), -1), marks.astype(np.float32)]),
        np.concatenate([real.labels, np.zeros_like(numbers)]),
        np.concatenate([real.people, real.people.max() + numbers]),
        real.size,
    )
    network, guarantee = trainer.train(
        lambda: WithCanaries(trainer.build(), real.inputs.shape[1:], len(inside)), windows
    )
    return network.get_parameter("weights.weight")[0].detach().cpu().double().numpy(), guarantee
