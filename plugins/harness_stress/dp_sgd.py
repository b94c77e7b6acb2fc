"""Differentially private training, for any task with a torch model."""

from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import Field

from harness import Budget, Guarantee, Recipe, TrainingDefense, Windows

if TYPE_CHECKING:
    from torch import nn

NOT_COVERED = ("other models trained on the same people", "tuning on the data", "the numbers of windows and people")


class DpSgd(TrainingDefense):
    """Publish only a model, trained with Opacus on clipped and noised gradients."""

    name = "dp-sgd"
    reimplements = True
    citation = "Abadi et al. 2016, ACM CCS; Yousefpour et al. 2021, Opacus"

    epsilon: Annotated[float, Field(ge=0.01, le=1000, title="ε", description="For one unit and one model")] = 1.0
    delta: Annotated[float, Field(ge=1e-10, le=0.01)] = 1e-5
    accountant: Annotated[
        Literal["prv", "rdp"], Field(description="Numerical composition, or Rényi's looser bound")
    ] = "prv"
    calibration: Annotated[
        Literal["real", "paper"],
        Field(
            description="Set the noise from the real data size, or as the paper does; the ε reported is the real one"
        ),
    ] = "real"

    @property
    def budget(self) -> Budget:
        return Budget(self.unit, self.epsilon)

    def train(self, network: nn.Module, windows: Windows, recipe: Recipe, rng: np.random.Generator) -> Guarantee:
        from harness.kit.recipes import steps_in_an_epoch
        from harness_stress.private import accounting
        from harness_stress.private.trainer import PrivateTraining

        steps = steps_in_an_epoch(windows, recipe)
        if self.calibration == "paper":
            noise = accounting.paper_noise(self.epsilon, self.delta)
        else:
            noise = accounting.noise_for(self.epsilon, self.delta, 1 / steps, recipe.epochs * steps, self.accountant)
        history = PrivateTraining(network, windows, recipe, self.unit, noise, rng).run()
        epsilon = person = accounting.epsilon_of(history, self.delta, self.accountant)
        if self.unit == "window" and (most := int(np.bincount(windows.people).max())) > 1:
            person = accounting.group_epsilon(history, most, self.delta)
        return Guarantee(epsilon, self.unit, person, self.delta, self.delta, NOT_COVERED)
