"""Members are those on whom the model's loss is low (Yeom et al. 2018)."""

import numpy as np

from harness import MembershipAttack, Shadows
from harness_stress.signals import Floats


class LossThreshold(MembershipAttack):
    """Take a window, or a person, for a member where the model's loss is low."""

    name = "loss-threshold"
    reimplements = True
    citation = "Yeom, Giacomelli, Fredrikson and Jha 2018, IEEE CSF"

    def guess(self, margins: Floats, shadows: Shadows) -> Floats:
        losses = np.logaddexp(0, -margins)
        return -np.bincount(shadows.candidates, losses) / np.bincount(shadows.candidates)
