"""A few signs of arousal in one window of wrist signals."""

import math

import numpy as np
from scipy import signal

from harness import Trace
from harness_stress.signals import SENSOR_RATES, Floats, as_recorded

_PULSE_BAND = 0.7, 3.5  # Hz
_PULSE_RATE = SENSOR_RATES["BVP"]
_FILTER = signal.butter(2, _PULSE_BAND, "band", fs=_PULSE_RATE, output="sos")


def signs_of(window: Trace) -> list[float]:
    """Each less a round typical value and over a round spread, so that no statistic of the data is needed."""
    conductance = as_recorded(window, "eda")
    pulse = signal.sosfiltfilt(_FILTER, as_recorded(window, "bvp"))
    return [
        math.log(_responses(conductance) / 0.007),  # µS
        math.log(_heart_rate(pulse) / 80) / 0.15,
        (_regularity(pulse) - 0.1) / 0.025,
        math.log(max(conductance.mean(), 0) + 0.01),  # around 1 µS
        math.log(_movement(window) / 0.015),  # g
        (as_recorded(window, "temp").mean() - 33) / 1.5,
    ]


def _responses(conductance: Floats) -> float:
    """How much the skin's conductance bends from second to second, which ignores its drift."""
    second = SENSOR_RATES["EDA"]
    smooth = np.convolve(conductance, np.ones(second) / second, "valid")
    bends = smooth[2 * second :] - 2 * smooth[second:-second] + smooth[: -2 * second]
    return float(np.median(np.abs(bends))) + 1e-3


def _heart_rate(pulse: Floats) -> float:
    beats, _ = signal.find_peaks(pulse, distance=20, prominence=0.7 * np.median(np.abs(pulse)))
    return 60 * _PULSE_RATE / float(np.median(np.diff(beats))) if len(beats) > 1 else 80.0


def _regularity(pulse: Floats) -> float:
    """The strongest frequency's share of the power in 8 s: 1/6 for a pure tone. Speech and gesture lower it."""
    length = 8 * _PULSE_RATE
    frequencies, _, power = signal.spectrogram(pulse, _PULSE_RATE, "hann", length, length - _PULSE_RATE, 4 * length)
    power = power[(frequencies >= 0.75) & (frequencies <= 2.7)]
    return float(np.mean(power.max(axis=0) / (power.sum(axis=0) + 1e-12)))


def _movement(window: Trace) -> float:
    """In the typical second."""
    axes, second = np.array([as_recorded(window, f"acc_{axis}") for axis in "xyz"]), SENSOR_RATES["ACC"]
    seconds = axes[:, : axes.shape[1] // second * second].reshape(3, -1, second)
    return float(np.median(seconds.std(axis=2).sum(axis=0))) + 2e-3
