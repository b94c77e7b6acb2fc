import math
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from harness import kit
from harness_linkage.attacks.grouped import GroupedLinkage
from harness_linkage.attacks.grouped_training import Training, cross_validated

_CANDIDATES = (1, 0.25, 0.5, 2)  # times the square root of the number of features; the first is the usual choice
_TRIAL_TREES, _TRIAL_ROWS = 100, 3000
_SPARE_VOTES = 0.005  # a share of the trees, given to everyone, so that one day without a vote rules nobody out


class LinkageForest(GroupedLinkage):
    """A random forest on days of binned activity, for each combination of disclosed attributes."""

    name = "linkage-rf"
    reimplements = True

    trees: Annotated[int, Field(ge=1, description="Trees in each forest")] = 500
    candidates: Annotated[
        int | None, Field(ge=1, description="Features tried at each split; by default chosen by cross-validation")
    ] = None

    def train(self, training: Training) -> Votes:
        root = math.sqrt(training.rows.shape[1])
        settings = [self.candidates] if self.candidates else [max(1, int(root * times)) for times in _CANDIDATES]
        self.chosen = cross_validated(
            list(dict.fromkeys(settings)),
            lambda part, candidates: Votes(part, min(self.trees, _TRIAL_TREES), candidates, self.seed),
            training,
            _TRIAL_ROWS,
            np.random.default_rng(self.seed),
        )
        return Votes(training, self.trees, self.chosen, self.seed)


class Votes:
    def __init__(self, training: Training, trees: int, candidates: int, seed: int) -> None:
        sizes = np.bincount(training.groups)
        self.forests = kit.Forests(
            training.rows, training.classes, sizes, trees=trees, candidates=candidates, seed=seed
        )

    def evidence(self, rows: NDArray[np.uint8], group: int) -> NDArray[np.float32]:
        return np.asarray(np.log(self.forests.votes(rows, group) + np.float32(_SPARE_VOTES * self.forests.trees)))
