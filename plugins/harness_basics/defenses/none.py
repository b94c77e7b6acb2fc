from collections.abc import Iterable, Sequence

import numpy as np

from harness import Defense, Trace


class NoDefense(Defense):
    """Release the data as it is."""

    name = "none"
    changes_nothing = True

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterable[Trace]:
        return traces
