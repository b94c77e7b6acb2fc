"""A member shows in what the model says of everyone, so all margins together tell more than the member's own."""

import numpy as np

from harness import MembershipAttack, Shadows
from harness_stress.signals import Floats


class ShadowRegression(MembershipAttack):
    """Learn from shadow models how each candidate's presence moves the margins of all windows."""

    name = "shadow-regression"

    def guess(self, margins: Floats, shadows: Shadows) -> Floats:
        from sklearn.linear_model import RidgeCV

        centre, spread = shadows.margins.mean(axis=0), shadows.margins.std(axis=0) + 1e-12
        known, target = (shadows.margins - centre) / spread, (margins - centre) / spread
        ridge = RidgeCV(len(margins) * np.geomspace(1e-4, 10, 11)).fit(known, shadows.inside.astype(np.float64))
        return np.asarray(ridge.predict(target[None])[0])
