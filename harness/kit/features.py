"""Time, spectral and orientation-free features of windows. `columns.py` gives their order.

Windows are handled a block at a time, in arrays whose last axis is the window `w`. Every inner loop runs along that
axis, so it becomes SIMD without reordering any sum, and a window's features do not depend on its neighbours.
"""

import functools
import math
import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.kit import columns
from harness.kit.compiling import F32, F64, I64, in_parallel, kernel, reads, subroutine, writes
from harness.kit.spectra import Transform, log, plan_transform, power_spectrum

MEAN, STD, MIN, MAX, SKEW, KURTOSIS, MEAN_ABS_DIFF, PEAK, CENTROID, ENTROPY, AUTOCORR = range(
    len(columns.STATISTICS) + 1
)
LANES = 80  # windows in a block; with a power of two, rows would compete for the same cache sets
_VECTOR = 8  # lanes that one instruction handles
ACCUMULATORS = 4  # scratch rows for running sums: `sums` in float32, `wide` in float64
LARGEST = float(np.finfo(np.float32).max)
TINY = 1e-30  # added to divisors that are zero for a constant window and otherwise far larger
RELATIVE_FLOOR = 1e-9  # of a signal's variance; band power below it is rounding error
ABSOLUTE_FLOOR = 1e-20  # keeps the logarithm finite for a constant window


def window_features(values: ArrayLike, starts: ArrayLike, length: int, rate: float) -> F32:
    """One row of finite features for each window `values[start : start + length]`; see `feature_names`."""
    samples, firsts, length = np.ascontiguousarray(values, np.float32), np.asarray(starts), operator.index(length)
    if samples.ndim != 2:
        raise ValueError(f"features need values of shape (samples, channels), not {samples.shape}")
    if firsts.ndim != 1 or (len(firsts) and firsts.dtype.kind not in "iu"):
        raise ValueError("`starts` must be a list of sample numbers, such as `window_starts` returns")
    if not 0 < rate < math.inf:
        raise ValueError(f"the rate must be positive, not {rate}")
    width, signals, padded, lags, edges, pairs, transform = _plan(samples.shape[1], length)
    if len(firsts) and (firsts.min() < 0 or firsts.max() > len(samples) - length):
        raise ValueError(f"a window of {length} samples reaches outside the {len(samples)} samples given")
    firsts = np.ascontiguousarray(firsts, np.int64)
    out = np.empty((len(firsts), width), np.float32)
    most_lanes = min(LANES, (1 << 22) // (signals * padded) + 1)  # bounds the memory that very long windows take

    def describe(start: int, stop: int) -> bool:
        blocks = -(-(stop - start) // most_lanes)
        lanes = min(most_lanes, -(-(stop - start) // (blocks * _VECTOR)) * _VECTOR)
        block = _scratch(signals * length, lanes, np.float32).reshape(signals, length, lanes)
        narrow = _scratch(ACCUMULATORS + padded // 2 + padded, lanes, np.float32)
        wide = _scratch(ACCUMULATORS + width + columns.BANDS, lanes, np.float64)  # a lone channel's totals go unused
        own = slice(start, stop)
        return _describe(samples, firsts[own], rate, lags, edges, pairs, *transform, block, narrow, wide, out[own])

    if not all(in_parallel(describe, len(out), most_lanes * max(1, (1 << 14) // (signals * padded)))):
        raise ValueError("a window holds NaN or infinity; leave missing samples out, as a gap")
    return out


@functools.lru_cache(maxsize=16)
def _plan(channels: int, length: int) -> tuple[int, int, int, I64, I64, I64, Transform]:
    return (
        len(columns.feature_names(channels, length)),
        len(columns.signal_names(channels)),
        columns.padded_length(length),
        np.array(columns.lags(length), np.int64),
        np.array(columns.band_edges(length), np.int64),
        np.array(columns.correlations(channels, length), np.int64).reshape(-1, 3),
        plan_transform(length),
    )


def _scratch(rows: int, lanes: int, dtype: type[np.floating[Any]]) -> NDArray[Any]:
    """An empty array that starts on a cache line, which NumPy does not promise and wide SIMD loads need."""
    spare = np.empty(rows * lanes + 16, dtype)
    skip = -spare.ctypes.data % 64 // spare.itemsize
    return spare[skip : skip + rows * lanes].reshape(rows, lanes)


@subroutine
def _saturate(x: float) -> float:
    return min(max(x, -LARGEST), LARGEST)


@subroutine
def _derive(block: F32, channels: int, wide: F64) -> None:
    """After the channels come their magnitude and, for three, the parts along and across the window's mean vector."""
    _, length, lanes = block.shape
    for t in range(length):
        for w in range(lanes):
            wide[0, w] = 0
        for channel in range(channels):
            for w in range(lanes):
                wide[0, w] += np.float64(block[channel, t, w]) * block[channel, t, w]
        for w in range(lanes):
            block[channels, t, w] = _saturate(math.sqrt(wide[0, w]))
    if channels != 3:
        return
    for channel in range(3):
        for w in range(lanes):
            wide[channel, w] = 0
        for t in range(length):
            for w in range(lanes):
                wide[channel, w] += block[channel, t, w]
    for w in range(lanes):
        gx, gy, gz = wide[0, w], wide[1, w], wide[2, w]
        scale = 1 / (math.sqrt(gx * gx + gy * gy + gz * gz) + 1e-100)
        wide[0, w], wide[1, w], wide[2, w] = gx * scale, gy * scale, gz * scale
    for t in range(length):
        for w in range(lanes):
            x, y, z, gx, gy, gz = block[0, t, w], block[1, t, w], block[2, t, w], wide[0, w], wide[1, w], wide[2, w]
            along = x * gx + y * gy + z * gz
            dx, dy, dz = x - along * gx, y - along * gy, z - along * gz
            block[4, t, w], block[5, t, w] = _saturate(along), _saturate(math.sqrt(dx * dx + dy * dy + dz * dz))


@subroutine
def _moments(x: F32, sums: F32, wide: F64, found: F64) -> None:
    """Also centres `x` and divides it by its range, so that no later product can overflow or vanish."""
    length, lanes = x.shape
    for w in range(lanes):
        sums[0, w], sums[1, w], wide[0, w] = x[0, w], x[0, w], 0
    for t in range(length):
        for w in range(lanes):
            value = x[t, w]
            sums[0, w], sums[1, w], wide[0, w] = min(sums[0, w], value), max(sums[1, w], value), wide[0, w] + value
    for w in range(lanes):
        low, high = np.float64(sums[0, w]), np.float64(sums[1, w])
        found[MEAN, w], found[MIN, w], found[MAX, w] = wide[0, w] / length, low, high
        wide[0, w] = 1 / (high - low) if high > low else 0
        sums[0, w] = sums[1, w] = sums[2, w] = sums[3, w] = 0
    for t in range(length):
        for w in range(lanes):
            x[t, w] = (x[t, w] - found[MEAN, w]) * wide[0, w]
    for t in range(length):
        before = max(t - 1, 0)
        for w in range(lanes):
            value, change = x[t, w], abs(x[t, w] - x[before, w])
            square = value * value
            sums[0, w] += square
            sums[1, w] += square * value
            sums[2, w] += square * square
            sums[3, w] += change
    for w in range(lanes):
        spread, variance = found[MAX, w] - found[MIN, w], sums[0, w] / length
        std = math.sqrt(variance)
        found[STD, w] = std * spread
        found[SKEW, w] = sums[1, w] / length / (variance * std + TINY)
        found[KURTOSIS, w] = sums[2, w] / length / (variance * variance + TINY) - 3 * (spread > 0)
        found[MEAN_ABS_DIFF, w] = sums[3, w] / max(length - 1, 1) * spread


@subroutine
def _correlate(x: F32, y: F32, x_found: F64, y_found: F64, sums: F32, out: F64) -> None:
    """Correlate signals that `_moments` has scaled. `y` may be the later part of one, for a lag."""
    lanes = x.shape[1]
    for w in range(lanes):
        sums[0, w] = 0
    for quad in range(len(y) // 4):  # four terms at a time, or the loop waits on its own sums
        a, b, c, d = 4 * quad, 4 * quad + 1, 4 * quad + 2, 4 * quad + 3
        for w in range(lanes):
            sums[0, w] += (x[a, w] * y[a, w] + x[b, w] * y[b, w]) + (x[c, w] * y[c, w] + x[d, w] * y[d, w])
    for t in range(len(y) // 4 * 4, len(y)):
        for w in range(lanes):
            sums[0, w] += x[t, w] * y[t, w]
    for w in range(lanes):
        spreads = (x_found[MAX, w] - x_found[MIN, w]) * (y_found[MAX, w] - y_found[MIN, w])
        out[w] = sums[0, w] * spreads / (len(x) * x_found[STD, w] * y_found[STD, w] + 1e-200)


@subroutine
def _spectral(power: F32, edges: I64, rate: float, sums: F32, wide: F64, found: F64, bands: F64) -> None:
    """The spectrum's shape, and the power in each band in the signal's units squared."""
    bins, lanes = power.shape
    for w in range(lanes):
        wide[0, w] = wide[1, w] = wide[2, w] = sums[0, w] = sums[1, w] = 0
    for band in range(len(edges) - 1):
        for w in range(lanes):
            bands[band, w] = 0
        for k in range(edges[band], edges[band + 1]):
            number = np.float32(k + 1)
            for w in range(lanes):
                p, best, peak = power[k, w], sums[0, w], sums[1, w]
                sums[0, w], sums[1, w] = max(best, p), number if p > best else peak
            for w in range(lanes):
                p = power[k, w]
                bands[band, w] += p
                wide[1, w] += p * number
                wide[2, w] += p * log(p + TINY)
        for w in range(lanes):
            spread, std = found[MAX, w] - found[MIN, w], found[STD, w]
            wide[0, w] += bands[band, w]
            bands[band, w] = bands[band, w] * spread * spread + RELATIVE_FLOOR * std * std
    hertz, most = rate / (2 * bins), math.log(max(bins, 2))
    for w in range(lanes):
        total = wide[0, w] + TINY
        found[PEAK, w], found[CENTROID, w] = sums[1, w] * hertz, wide[1, w] / total * hertz
        found[ENTROPY, w] = (wide[0, w] * log(total) - wide[2, w]) / (total * most)


@subroutine
def _principal_stds(found: F64, per_signal: int, correlations: F64, out: F64) -> None:
    """Square roots of the 3 × 3 covariance's eigenvalues, largest first, by the trigonometric solution of the cubic."""
    for w in range(found.shape[1]):
        x, y, z = found[STD, w], found[per_signal + STD, w], found[2 * per_signal + STD, w]
        xy, yz, xz = correlations[0, w] * x * y, correlations[1, w] * y * z, correlations[2, w] * x * z
        centre = (x * x + y * y + z * z) / 3
        xx, yy, zz = x * x - centre, y * y - centre, z * z - centre
        radius = math.sqrt((xx * xx + yy * yy + zz * zz + 2 * (xy * xy + yz * yz + xz * xz)) / 6)
        determinant = xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz)
        angle = math.acos(min(max(determinant / (2 * radius * radius * radius + 1e-300), -1.0), 1.0)) / 3
        for axis in range(3):
            out[axis, w] = math.sqrt(max(centre + 2 * radius * math.cos(angle - axis * 2 * math.pi / 3), 0.0))


@kernel(
    *(reads("float32", 2), reads("int64"), float, reads("int64"), reads("int64"), reads("int64", 2)),
    *(reads("float32"), reads("int64"), reads("float32", 2), writes("float32", 3), writes("float32", 2)),
    *(writes("float64", 2), writes("float32", 2)),
)
def _describe(
    values: F32,
    starts: I64,
    rate: float,
    lags: I64,
    edges: I64,
    pairs: I64,
    taper: F32,
    order: I64,
    twiddles: F32,
    block: F32,
    narrow: F32,
    wide: F64,
    out: F32,
) -> bool:
    """Fill `out`, and say whether the windows were finite. `block`, `narrow` and `wide` are scratch space."""
    signals, length, lanes = block.shape
    channels, band_count = values.shape[1], len(edges) - 1
    per_signal = AUTOCORR + len(lags) + band_count
    sums, found = narrow[:ACCUMULATORS], wide[ACCUMULATORS:]  # `found` has a row for each column of `out`
    power, z = narrow[ACCUMULATORS : ACCUMULATORS + len(order)], narrow[ACCUMULATORS + len(order) :]
    correlations = found[signals * per_signal :]
    totals = correlations[len(pairs) :]
    for first in range(0, len(starts), lanes):
        for w in range(lanes):
            window = values[starts[min(first + w, len(starts) - 1)] :]  # the last one fills spare lanes
            for channel in range(channels):
                for t in range(length):
                    block[channel, t, w] = window[t, channel]
        _derive(block, channels, wide)
        for signal in range(signals):
            x, own = block[signal], found[signal * per_signal :]
            bands = own[AUTOCORR + len(lags) :]
            _moments(x, sums, wide, own)
            for w in range(lanes):
                if not abs(own[MEAN, w]) < np.inf:
                    return False
            for i in range(len(lags)):
                _correlate(x, x[lags[i] :], own, own, sums, own[AUTOCORR + i])
            power_spectrum(x, taper, order, twiddles, z, power)
            _spectral(power, edges, rate, sums, wide, own, bands)
            for band in range(band_count):
                if signal < channels:
                    for w in range(lanes):
                        totals[band, w] = bands[band, w] + (totals[band, w] if signal else 0)
                for w in range(lanes):
                    bands[band, w] = log(bands[band, w] + ABSOLUTE_FLOOR)
        for band in range(band_count):
            for w in range(lanes):
                totals[band, w] = log(totals[band, w] + ABSOLUTE_FLOOR)
        for i in range(len(pairs)):
            a, b, lag = pairs[i, 0], pairs[i, 1], pairs[i, 2]
            _correlate(
                block[a], block[b][lag:], found[a * per_signal :], found[b * per_signal :], sums, correlations[i]
            )
        if channels == 3:
            _principal_stds(found, per_signal, correlations, totals[band_count:])
        for w in range(min(lanes, len(starts) - first)):
            for column in range(out.shape[1]):
                out[first + w, column] = _saturate(found[column, w])
    return True
