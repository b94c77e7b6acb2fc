"""Which features a window has, and in what order."""

import numpy as np
from numpy.typing import NDArray

STATISTICS = ("mean", "std", "min", "max", "skew", "kurtosis", "mean_abs_diff", "peak_hz", "centroid_hz", "entropy")
LAGS = (1, 2, 4, 8, 16, 32)
CROSS_LAGS = 3  # how many of them are also taken between two signals
BANDS = 16
MAX_PAIRS = 66  # all the pairs of a 12-lead ECG


def feature_names(channels: int, length: int) -> list[str]:
    """The name of each column of `window_features`, as `signal.feature`."""
    if channels < 1 or length < 1:
        raise ValueError(f"a window needs at least one channel and one sample, not {channels} and {length}")
    signals = signal_names(channels)
    bands = [f"band{band}" for band in range(len(band_edges(length)) - 1)]
    features = [*STATISTICS, *(f"autocorr{lag}" for lag in lags(length)), *bands]
    names = [f"{signal}.{feature}" for signal in signals for feature in features]
    names += [f"{signals[a]}.corr{lag}_{signals[b]}" for a, b, lag in correlations(channels, length)]
    if channels > 1:
        names += [f"total.{band}" for band in bands]
    if channels == 3:
        names += [f"principal.std{axis}" for axis in range(3)]
    return names


def orientation_free(channels: int, length: int) -> NDArray[np.bool_]:
    """A mask of the columns that stay the same when the sensor's axes are rotated or mirrored."""
    return np.array([not name.startswith("ch") for name in feature_names(channels, length)])


def signal_names(channels: int) -> list[str]:
    return [*(f"ch{channel}" for channel in range(channels)), "magnitude", *(["along", "across"] * (channels == 3))]


def correlations(channels: int, length: int) -> list[tuple[int, int, int]]:
    """Signal a, signal b and the lag of b. Neighbouring channels come first, as they usually belong to one sensor."""
    nearest = [(a, a + apart) for apart in range(1, channels) for a in range(min(channels - apart, MAX_PAIRS))]
    pairs = nearest[:MAX_PAIRS] + [(4, 5)] * (channels == 3)  # along and across
    # Lags show which axis leads, which power spectra cannot. Beyond one sensor's channels they would be too many.
    delays = lags(length)[:CROSS_LAGS] if channels <= 4 else []
    lagged = [(a, b, lag) for pair in pairs for a, b in (pair, pair[::-1]) for lag in delays]
    return [(a, b, 0) for a, b in pairs] + lagged


def lags(length: int) -> list[int]:
    return [lag for lag in LAGS if lag <= length // 2]


def padded_length(length: int) -> int:
    """The power of two to which a window is padded for its Fourier transform."""
    return max(2, 1 << (int(length) - 1).bit_length())


def band_edges(length: int) -> list[int]:
    """Band b holds the Fourier bins above `edges[b]`, up to `edges[b + 1]`. Square-law spacing resolves gait."""
    bins = padded_length(length) // 2
    count = min(BANDS, bins)
    return [max(band, bins * band**2 // count**2) for band in range(count + 1)]
