from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from harness import Attack, Outline, People, Trace, kit


class Demographics(Attack):
    """Link probes by their disclosed attributes alone. It runs wherever any are disclosed."""

    name = "demographics"
    reads_samples = False
    citation = "Na et al. 2018, JAMA Network Open 1(8): e186040"
    is_baseline = True

    @classmethod
    def suits(cls, outline: Outline) -> bool:
        return bool(outline.attributes)

    def fit(self, gallery: Sequence[Trace], people: People) -> None:
        self.matcher = kit.AttributeMatcher([trace.attributes for trace in gallery], people)

    def score(self, probes: Sequence[Trace]) -> NDArray[np.float64]:
        mismatch = self.matcher.mismatch([probe.attributes for probe in probes])
        candidates = (mismatch == mismatch.min(axis=1, keepdims=True)).sum(axis=1, keepdims=True)
        # The best score is read as confidence: one candidate is surer than ten, and any fit is surer than none.
        return np.asarray(1 / candidates - 2.0 * mismatch, dtype=np.float64)
