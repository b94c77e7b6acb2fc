"""DP-SGD (Abadi et al. 2016): sample units, clip each one's gradient, add noise to the sum, and count the step."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from opacus.accountants import create_accountant
from opacus.optimizers import DPOptimizerFastGradientClipping
from opacus.utils.uniform_sampler import UniformWithReplacementSampler
from torch import nn

from harness import Recipe, Unit, Windows
from harness.kit.recipes import optimiser_for, steps_in_an_epoch
from harness_stress.private.accounting import History
from harness_stress.private.gradients import Batch, clipping_for

_WINDOWS_AT_ONCE = 1024
_CACHED_VALUES = 1 << 16


class Optimiser(DPOptimizerFastGradientClipping):  # type: ignore[misc]
    """Opacus's optimiser on one lasting buffer. New gradients at each step would cost as much as their noise."""

    def __init__(self, optimiser: torch.optim.Optimizer, **settings: Any) -> None:
        super().__init__(optimiser, **settings)
        sizes = [parameter.numel() for parameter in self.params]
        self.total = self.params[0].new_zeros(sum(sizes))
        self.sums = {p: part.view_as(p) for p, part in zip(self.params, self.total.split(sizes), strict=True)}
        for parameter, total in self.sums.items():
            parameter.grad = total

    def accumulate(self) -> None:
        """The clipped gradients are in `sums` already. An empty batch adds none, and is a step like any other."""

    def add_noise(self) -> None:
        for part in self.total.split(_CACHED_VALUES if self.total.is_cpu else len(self.total)):
            part += torch.empty_like(part).normal_(
                0, self.noise_multiplier * self.max_grad_norm, generator=self.generator
            )

    def scale_grad(self) -> None:
        self.total /= self.expected_batch_size

    def zero_grad(self, set_to_none: bool = False) -> None:
        self.total.zero_()


class Units:
    """The training windows, grouped into what is protected."""

    def __init__(self, windows: Windows, unit: Unit, device: torch.device) -> None:
        owners = np.arange(len(windows.labels)) if unit == "window" else windows.people
        self.order = np.argsort(owners, kind="stable")
        _, self.firsts, self.sizes = np.unique(owners[self.order], return_index=True, return_counts=True)
        self.inputs, self.labels = (torch.tensor(part, device=device) for part in (windows.inputs, windows.labels))

    def batch(self, chosen: NDArray[np.int64]) -> Batch:
        """Each unit's loss is the mean over its windows. A short one is padded with its own last window."""
        sizes, places = self.sizes[chosen, None], np.arange(self.sizes[chosen].max())
        rows = torch.from_numpy(self.order[self.firsts[chosen, None] + np.minimum(places, sizes - 1)])
        weights = torch.from_numpy((places < sizes) / sizes).to(self.inputs)
        rows = rows.to(self.inputs.device)
        return Batch(self.inputs[rows], self.labels[rows], weights)

    def batches(self, chosen: Sequence[int]) -> Iterator[Batch]:
        """In pieces of bounded size, largest units first so that there is little padding."""
        left = np.array(chosen, np.int64)
        left = left[np.argsort(-self.sizes[left], kind="stable")]
        while len(left):
            count = max(1, _WINDOWS_AT_ONCE // self.sizes[left[0]])
            yield self.batch(left[:count])
            left = left[count:]


class PrivateTraining:
    def __init__(
        self, network: nn.Module, windows: Windows, recipe: Recipe, unit: Unit, noise: float, rng: np.random.Generator
    ) -> None:
        device = next(network.parameters()).device
        self.network, self.units, self.clip = network, Units(windows, unit, device), recipe.clip
        count, rate = len(self.units.sizes), 1 / steps_in_an_epoch(windows, recipe)
        sample = self.units.batch(np.arange(min(3, count)))
        self.add_clipped = clipping_for(network, Batch(*(part[:, :3] for part in sample)))
        self.sampler = UniformWithReplacementSampler(
            num_samples=count,
            sample_rate=rate,
            steps=recipe.epochs * steps_in_an_epoch(windows, recipe),
            generator=torch.Generator().manual_seed(int(rng.integers(1 << 63))),
        )
        self.optimiser = Optimiser(
            optimiser_for(network, recipe),
            noise_multiplier=noise,
            max_grad_norm=recipe.clip,
            expected_batch_size=rate * windows.size[unit == "person"],
            generator=torch.Generator(device).manual_seed(int(rng.integers(1 << 63))),
        )
        self.ledger = create_accountant("rdp")  # every accountant records steps alike
        self.optimiser.attach_step_hook(self.ledger.get_optimizer_hook_fn(rate))

    def run(self) -> History:
        """Train, and return the steps that were taken."""
        for chosen in self.sampler:
            self.step(chosen)
        return tuple(self.ledger.history)

    def step(self, chosen: Sequence[int]) -> None:
        for batch in self.units.batches(chosen):
            self.add_clipped(self.optimiser.sums, self.network, batch, self.clip)
        self.optimiser.step()
        self.optimiser.zero_grad()
