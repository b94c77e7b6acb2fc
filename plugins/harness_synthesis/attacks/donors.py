import numpy as np

from harness import Sample, Trace, kit
from harness_synthesis.blocks import ACCELERATION, Floats, described, edges, window_length

_WINDOWS = 600  # of a trace


class MotionDonors(kit.DonorLikeness):
    """Tell whose motion a defense learned from, by copies of their windows or by their pull on its averages."""

    name = "motion-donors"
    kinds = (ACCELERATION,)

    @classmethod
    def sample(cls) -> Sample:
        from harness_synthesis.defenses.resynthesize import Resynthesize

        return Sample(defense=Resynthesize(seconds=20))

    def rows(self, trace: Trace) -> Floats:
        length = window_length(trace)
        starts = edges(trace, max(length / trace.rate, trace.seconds / _WINDOWS))[0]
        return np.asarray(np.arcsinh(described(trace, starts, length)), np.float64)
