"""How likely a probe's pace and its variation are for each person, within one sitting."""

from collections.abc import Sequence

import numpy as np

from harness_ecg.attacks.discriminant import Floats
from harness_ecg.waves import Waves

_DRIFT, _JITTER = 0.012, 0.008  # of the pace between the two sides, and of one interval's measurement, as shares
_TAILS, _SPREAD_DRIFT = 3, 0.6


def pace_of(found: Sequence[Waves]) -> Floats:
    """The mean and spread of the log intervals, and their number."""
    logs = np.log(np.concatenate([waves.intervals for waves in found]))
    return np.array([logs.mean(), np.hypot(logs.std(), _JITTER), len(logs)] if len(logs) else [0.0, 1, 1])


def pace_likelihoods(probes: Floats, known: Floats) -> Floats:
    """Their logarithms, as probes by people, from rows of `pace_of`."""
    (pace, spread, count), (known_pace, known_spread, known_count) = probes.T[..., None], known.T
    # The mean of a few irregular intervals is unsure, so a steady heart is found more sharply.
    variance = _DRIFT**2 + (spread**2 + known_spread**2) / 2 * (1 / count + 1 / known_count)
    scores = _student((pace - known_pace) ** 2 / variance) - np.log(variance) / 2
    return np.asarray(scores + _student((np.log(spread) - np.log(known_spread)) ** 2 / _SPREAD_DRIFT**2) * (count > 1))


def _student(squares: Floats) -> Floats:
    return np.asarray(-(_TAILS + 1) / 2 * np.log(1 + squares / _TAILS))
