"""The E4's four sensors, as the channels of one trace."""

import numpy as np
from numpy.typing import NDArray

from harness import NotApplicable, Trace

KIND = "physiology"
RATE = 64.0
UNITS = "g, BVP units, µS, °C"
CHANNELS = ("acc_x", "acc_y", "acc_z", "bvp", "eda", "temp")
SENSOR_RATES = {"ACC": 32, "BVP": 64, "EDA": 4, "TEMP": 4}
SENSOR_OF = dict(zip(CHANNELS, ("ACC", "ACC", "ACC", "BVP", "EDA", "TEMP"), strict=True))

Floats = NDArray[np.float64]


def held(samples: Floats, sensor: str) -> Floats:
    """At `RATE`, each sample repeated. Interpolating a whole recording would let one window reach into the others."""
    return samples.repeat(int(RATE) // SENSOR_RATES[sensor], axis=0)


def as_recorded(window: Trace, channel: str) -> Floats:
    """One channel at its sensor's own rate again."""
    if channel not in window.channels:
        raise NotApplicable(f"it needs the channels {', '.join(CHANNELS)}")
    values = window.values[:, window.channels.index(channel)].astype(np.float64)
    count = max(1, round(window.seconds * SENSOR_RATES[SENSOR_OF[channel]]))
    if len(values) % count:
        return np.interp(np.linspace(0, len(values) - 1, count), np.arange(len(values)), values)
    return np.asarray(values.reshape(count, -1).mean(axis=1))
