"""The paper's time-series classification transformer (sections 4.4 and 4.5), and a compact one of the same blocks."""

from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import Field

from harness import Budget, Recipe, Trace
from harness_stress.signals import Floats
from harness_stress.tasks.stress_task import StressTask

if TYPE_CHECKING:
    from torch import nn


class StressTransformer(StressTask):
    """Stress from the spectra of six wrist signals, by a transformer."""

    name = "stress-transformer"
    reimplements = True
    citation = "Lange, Degenkolb and Rahm 2023, Privacy-Preserving Stress Detection Using Smartwatch Health Data"

    preset: Annotated[
        Literal["compact", "paper"], Field(description="One small block on 8 bands, or the paper's 6.9 M weights")
    ] = "compact"

    def encode(self, window: Trace) -> Floats:
        """The paper scales by each person's range. The logarithm over a fixed spectrum needs no one's statistics."""
        from harness_stress.tasks.spectra import TYPICAL, spectra_of

        return np.asarray(np.log10(spectra_of(window) / TYPICAL + 0.01))

    def recipes(self, budget: Budget | None) -> list[Recipe]:
        if self.preset == "paper":
            return [Recipe(110, 1e-4, batch=50)]
        if budget is None:
            return [Recipe(40, 0.3, optimiser="sgd")]
        epochs, at_one, most = (40, 12, 20) if budget.unit == "window" else (10, 0.9, 4)
        rate = min(most, at_one * (budget.epsilon or 1) ** 0.8)  # more noise wants a lower rate
        return [Recipe(epochs, rate, optimiser="sgd", clip=0.1)]

    def network(self, shape: tuple[int, ...], classes: int, recipe: Recipe) -> nn.Module:
        from harness_stress.tasks.networks import CompactTransformer, PaperTransformer

        signals, points = shape
        return PaperTransformer(signals, points, classes) if self.preset == "paper" else CompactTransformer(signals)
