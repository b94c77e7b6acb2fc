"""Logistic regression on a few signs of arousal. With so few weights, the noise of DP-SGD has little to spoil."""

from typing import TYPE_CHECKING

from harness import Budget, Recipe, Trace
from harness_stress.tasks.stress_task import StressTask

if TYPE_CHECKING:
    from torch import nn

SIGNS = {"skin response and pulse": 3, "and skin level": 4, "and movement and temperature": 6}  # how many, in order


class StressLinear(StressTask):
    """Stress from skin conductance, pulse, movement and temperature, by logistic regression."""

    name = "stress-linear"

    def encode(self, window: Trace) -> list[float]:
        from harness_stress.tasks.physiology import signs_of

        return signs_of(window)

    def recipes(self, budget: Budget | None) -> list[Recipe]:
        if budget is None:
            return [Recipe(40, 2.0, optimiser="sgd", variant=name) for name in SIGNS]
        # A small clip makes every unit's gradient a vote of equal length, which spends all of the noise's budget.
        return [Recipe(8, 5.0, optimiser="sgd", clip=0.1, variant=name) for name in SIGNS]

    def network(self, shape: tuple[int, ...], classes: int, recipe: Recipe) -> nn.Module:
        from harness_stress.tasks.networks import Logistic

        return Logistic(SIGNS[recipe.variant])
