"""The paper's attack on heat maps."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from harness import Attack, People, Sample, Trace
from harness_vr.maps import HEAT_MAP, maps_in
from harness_vr.poses import PAPER, Floats


class HeatMapCnn(Attack):
    """Two convolutions and three dense layers on each map. A probe's maps add their log-probabilities."""

    name = "heat-map-cnn"
    reimplements = True
    citation = PAPER
    kinds = (HEAT_MAP,)

    steps: Annotated[int, Field(ge=1, description="Training batches")] = 400

    @classmethod
    def sample(cls) -> Sample:
        from harness_vr.samples import map_sample

        return map_sample(steps=150)

    def fit(self, gallery: Sequence[Trace], people: People) -> None:
        from harness.kit import training
        from harness_vr.attacks.networks import map_network

        side, self.spread = maps_in(gallery[0]).shape[1], float(np.mean([t.values.std() for t in gallery])) + 1e-9
        self.network = training.train(
            lambda: map_network(side, int(people.max()) + 1),
            gallery,
            people,
            side,
            seed=self.seed,
            schedule=training.Schedule(self.steps, batch=32, holdout=0),
            augment=lambda maps: maps / self.spread,
        ).network

    def score(self, probes: Sequence[Trace]) -> Floats:
        from scipy.special import log_softmax

        from harness.kit import training

        logits = (training.predict(self.network, maps_in(probe) / self.spread) for probe in probes)
        return np.array([log_softmax(own, axis=1).sum(axis=0) for own in logits])
