"""The paper's input (section 4.4): for each signal, 210 points of its spectrum, averaged over subwindows."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, signal

from harness import Trace
from harness_stress.signals import CHANNELS, RATE, SENSOR_OF, Floats, as_recorded

POINTS = 210
SUBWINDOWS = {"ACC": 7, "BVP": 30, "EDA": 30, "TEMP": 35}  # seconds
SHIFT = 0.25

# Round amplitudes at 0 Hz and above it. The pulse peaks near 1 Hz, and the other signals fall off with frequency.
_STEPS = np.arange(1, POINTS)
_PULSE = 3 * np.minimum((_STEPS / 30) ** 0.6, (_STEPS / 30) ** -1.4)
_MOTION = 0.01 / _STEPS**0.7 / np.where(_STEPS / SUBWINDOWS["ACC"] > 16, 5, 1)  # the sensor ends at 16 Hz
TYPICAL = np.column_stack([[0.5, 0.5, 0.5, 0.5, 1, 33], [*[_MOTION] * 3, _PULSE, *[0.01 / _STEPS] * 2]])


def spectra_of(window: Trace) -> Floats:
    """Amplitudes in each signal's own units, of shape (6, 210)."""
    rows = []
    for channel in CHANNELS:
        values = upsampled(as_recorded(window, channel), round(window.seconds * RATE))
        length = int(SUBWINDOWS[SENSOR_OF[channel]] * RATE)
        subwindows = sliding_window_view(values, length)[:: int(SHIFT * RATE)]
        rows.append(np.abs(fft.rfft(subwindows)[:, :POINTS]).mean(axis=0) / length)
    return np.array(rows)


def upsampled(values: Floats, count: int) -> Floats:
    """Fourier's method, within the window alone. It takes the window for a loop, so the drift is set aside first."""
    drift = (values[-1] - values[0]) * len(values) / (len(values) - 1)
    level = values - drift * np.arange(len(values)) / len(values)
    return np.asarray(signal.resample(level, count) + drift * np.arange(count) / count)
