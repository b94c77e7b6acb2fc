"""What another visit may do to an average beat. Few galleries hold anyone twice, so attacks learn this from simulation.

The sizes are round guesses from how an ECG is taken, and were fitted to no data.
"""

from collections.abc import Sequence

import numpy as np

from harness_ecg.beats import Samples
from harness_ecg.leads import STANDARD
from harness_ecg.waves import QRS, TIMES

_LIMB, _CHEST = STANDARD[:6], STANDARD[6:]
# How much of each time belongs to the P wave and to the T wave
_P, _T = (np.clip((sign * TIMES - QRS + 0.02) / 0.04, 0, 1).astype(np.float32) for sign in (-1, 1))


class Visits:
    def __init__(self, beats: Samples, leads: Sequence[str]) -> None:
        """`beats` show how the leads vary together."""
        self.size = float(np.sqrt(np.mean(np.square(beats), dtype=np.float64))) or 1.0
        rows = beats.reshape(-1, len(leads)).astype(np.float64) / self.size
        products = rows.T @ rows / len(rows)
        self.chest = [leads.index(lead) for lead in _CHEST if lead in leads]
        limb = np.array([lead in _LIMB for lead in leads])
        self.heart = _axes(products, 3)
        self.frontal = _axes(products * np.outer(limb, limb), 2)
        self.noise = _axes(products, len(leads))[1]
        self.noise *= np.linalg.norm(self.noise, axis=1, keepdims=True) ** -0.5  # flatter than the signal's spectrum

    def __call__(self, beats: Samples, rng: np.random.Generator) -> Samples:
        """One new visit for each of (beats, times, leads)."""
        count, _, leads = beats.shape

        def draw(size: float, *shape: int) -> Samples:
            return np.float32(size) * rng.standard_normal((count, *shape), np.float32)

        def turn(axes: tuple[Samples, Samples], size: float) -> Samples:
            return axes[0] @ draw(size, len(axes[1]), len(axes[1])) @ axes[1]

        # The P and T waves move in time and change their size and direction, far more than the complex does.
        delays = draw(0.002, 1) + draw(0.02, 1) * TIMES + draw(0.008, 1) * _P + draw(0.015, 1) * _T
        places = np.interp(TIMES + delays, TIMES, np.arange(len(TIMES)))
        before = np.minimum(places.astype(np.int64), len(TIMES) - 2)
        share, rows = (places - before).astype(np.float32)[..., None], np.arange(count)[:, None]
        beats = (1 - share) * beats[rows, before] + share * beats[rows, before + 1]
        same = np.eye(leads, dtype=np.float32)
        for wave, size in ((_P, 0.2), (_T, 0.25)):
            beats = beats + wave[:, None] * (beats @ (draw(size, 1, 1) * same + turn(self.heart, size)))

        # Posture turns the heart, and chest electrodes land beside where they were: often all to one side.
        mixing = same + turn(self.heart, 0.07) + turn(self.frontal, 0.07)
        if len(self.chest) > 1:
            along = np.zeros((leads, leads), np.float32)
            along[np.ix_(self.chest, self.chest)] = np.transpose(np.gradient(np.eye(len(self.chest)), axis=0))
            mixing += along * (draw(0.2, 1, 1) + draw(0.2, 1, leads))
        mixing[:, :, self.chest] *= np.exp(draw(0.08, 1, 1) + draw(0.12, 1, len(self.chest)))
        beats = beats @ (mixing * np.exp(draw(0.08, 1, 1)))

        wander = draw(0.05, 1, len(self.noise)) + draw(0.15, 1, len(self.noise)) * TIMES[:, None].astype(np.float32)
        return np.asarray(beats + self.size * (wander + draw(0.015, len(TIMES), len(self.noise))) @ self.noise)


def _axes(products: np.ndarray, most: int) -> tuple[Samples, Samples]:
    """From leads to their main components at unit size, and back. Leads that are sums of others stay so."""
    variances, vectors = np.linalg.eigh(products)
    kept = np.flatnonzero(variances > 1e-4 * max(variances[-1], 1e-12))[-most:]
    sizes = np.sqrt(variances[kept])
    return np.asarray(vectors[:, kept] / sizes, np.float32), np.asarray((vectors[:, kept] * sizes).T, np.float32)
