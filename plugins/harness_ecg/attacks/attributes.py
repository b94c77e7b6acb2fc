"""Sex, age and the like, from the shape and pace of a person's beats."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness import AttributeAttack, Sample, Trace, kit
from harness_ecg.attacks.discriminant import shapes
from harness_ecg.attacks.ecg_attack import EcgAttack
from harness_ecg.description import describe_intervals
from harness_ecg.waves import sessions

Blocks = tuple[NDArray[np.float32], ...]  # the average beat, its steepness, and the intervals

_USUAL_STEP = 0.02  # mV
_WEIGHTS = (1, 0.7, 0.3)  # of the blocks
_LANDMARKS, _LOCALITY, _RIDGE = 1000, 0.25, 0.3


class EcgAttributes(AttributeAttack, EcgAttack):
    """Infer sex, age or another attribute from the average beat and the intervals, by kernel ridge regression."""

    name = "ecg-attributes"

    @classmethod
    def sample(cls) -> Sample:
        from harness_ecg.samples import ecg_sample

        return ecg_sample()

    def encode(self, trace: Trace) -> Blocks:
        found = sessions(trace, self.stages)
        averages = np.array([waves.average for waves in found])
        steepness = np.arcsinh(np.abs(np.diff(averages, axis=1)) / _USUAL_STEP)
        blocks = shapes(averages), steepness, np.array([describe_intervals(waves) for waves in found])
        return tuple(block.mean(axis=0).ravel() for block in blocks)

    def fit(self, known: Sequence[Any], values: NDArray[Any]) -> None:
        from scipy.linalg import solve
        from threadpoolctl import threadpool_limits

        spreads = [np.std(block, axis=0) for block in zip(*known, strict=True)]
        self.origin = np.concatenate(known[0])  # distances in float32 are exact enough only near zero
        self.scales = np.concatenate(
            [w / np.sqrt(len(s)) / (s + 0.1 * s.mean() + 1e-6) for w, s in zip(_WEIGHTS, spreads, strict=True)]
        )
        self.categories, numbers = np.unique(values, return_inverse=True)
        is_amount = values.dtype.kind == "f"
        targets = values[:, None] if is_amount else 2.0 * (numbers[:, None] == np.arange(len(self.categories))) - 1
        rows, self.usual = self._rows(known), targets.mean(axis=0)
        self.landmarks = rows[np.random.default_rng(self.seed).permutation(len(rows))[:_LANDMARKS]]
        # Ridge regression on Nyström's features, solved for the landmarks' weights so that no root need be taken.
        with threadpool_limits(1):  # or the order of sums would depend on --jobs
            kernel = self._kernel(rows)
            self.centre = kernel.mean(axis=0)
            kernel -= self.centre
            penalty = _RIDGE * (self._kernel(self.landmarks) + 1e-6 * np.eye(len(self.landmarks)))
            self.weights = solve(kernel.T @ kernel + penalty, kernel.T @ (targets - self.usual), assume_a="sym")

    def predict(self, probes: Sequence[Blocks]) -> NDArray[Any]:
        from threadpoolctl import threadpool_limits

        with threadpool_limits(1):
            made = (self._kernel(self._rows(probes)) - self.centre) @ self.weights + self.usual
        return np.asarray(made[:, 0] if self.categories.dtype.kind == "f" else self.categories[made.argmax(axis=1)])

    def _kernel(self, rows: NDArray[np.float32]) -> NDArray[np.float64]:
        return np.asarray(np.exp(-_LOCALITY * kit.squared_distances(rows, self.landmarks)), np.float64)

    def _rows(self, encoded: Sequence[Blocks]) -> NDArray[np.float32]:
        return np.asarray(
            (np.array([np.concatenate(blocks) for blocks in encoded]) - self.origin) * self.scales, np.float32
        )
