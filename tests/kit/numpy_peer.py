"""The kit's pipeline in vectorised NumPy and SciPy: the reference for its tests, and the peer in its benchmark.

It shares no code with the kit. It works in the precision of its input, in cache-sized chunks, on as many threads.
"""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numba
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from threadpoolctl import ThreadpoolController

THREADS = numba.config.NUMBA_NUM_THREADS
POOLS = ThreadpoolController()
CHUNK = 1 << 17  # samples of one channel; the fastest power of two


def in_threads(work, items):
    # BLAS threads on top of these would nearly double the time.
    with POOLS.limit(limits=1, user_api="blas"), ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(work, items))


def resample(times, values, rate):
    """Values, segment edges and the observed mask, for finite rows at increasing times."""
    steps = np.diff(times)
    period = max(np.median(steps[:4096]), 1 / rate)
    slack = 4 * np.spacing(np.abs(times[[0, -1]]).max()) + 2e-6
    rows = np.concatenate([[0], np.flatnonzero(steps > 4.5 * period + slack) + 1, [len(times)]])
    lengths = ((times[rows[1:] - 1] - times[rows[:-1]] + slack) * rate).astype(int) + 1
    edges = np.concatenate([[0], lengths.cumsum()])
    out, observed = np.empty((edges[-1], values.shape[1]), values.dtype), np.empty(edges[-1], bool)

    def fill(run):
        own, target = slice(rows[run], rows[run + 1]), slice(edges[run], edges[run + 1])
        source, grid = times[own] - times[own][0], np.arange(lengths[run]) / rate
        row = np.interp(grid + slack, source, np.arange(len(source), dtype=float)).astype(int)  # beats searchsorted
        since, step = grid - source.take(row), steps.take(row + rows[run], mode="clip")
        weight = (since / step * (since > slack)).astype(values.dtype).repeat(values.shape[1])
        before, change = values[own].take(row, axis=0), values[own].take(row + 1, axis=0, mode="clip")
        change -= before
        change *= weight.reshape(change.shape)
        np.add(before, change, out=out[target])
        observed[target] = (step <= 1.5 * period) | (np.minimum(since, step - since) <= period / 2)

    in_threads(fill, range(len(lengths)))
    return out, edges, observed


def window_starts(edges, length, step, observed, min_coverage):
    starts = np.concatenate([np.arange(a, b - length + 1, step) for a, b in pairwise(edges)])
    bridged = np.flatnonzero(~observed)
    missing = bridged.searchsorted(starts + length) - bridged.searchsorted(starts)
    return starts[(length - missing) / length >= min_coverage]


def window_features(values, starts, length, rate):
    view = sliding_window_view(values, length, axis=0)
    return describe_all(lambda part: view[starts[part]].swapaxes(0, 1), len(starts), length, rate)


def describe_all(windows_at, count, length, rate):
    """`windows_at(slice)` gives those windows' channels, each of shape (windows, length)."""
    size = CHUNK // length + 1
    first = describe(windows_at(slice(0, 1)), rate)
    out = np.empty((count, first.shape[1]), first.dtype)

    def fill(start):
        out[start : start + size] = describe(windows_at(slice(start, start + size)), rate)

    in_threads(fill, range(0, count, size))
    return out


def describe(channels, rate):
    count, (windows, length), dtype = len(channels), channels[0].shape, channels[0].dtype
    x = np.empty((count + (3 if count == 3 else 1), windows, length), dtype)
    for number, channel in enumerate(channels):
        x[number] = channel
    ones = np.ones(length, dtype)
    np.sqrt(np.einsum("cwt,cwt->wt", x[:count], x[:count]), out=x[count])
    if count == 3:
        gravity = x[:3] @ ones
        gravity = ratio(gravity, np.sqrt((gravity**2).sum(axis=0)))
        np.einsum("cwt,cw->wt", x[:3], gravity, out=x[4])
        rest = np.einsum("wt,cw->cwt", x[4], gravity)
        rest -= x[:3]
        np.sqrt(np.einsum("cwt,cwt->wt", rest, rest), out=x[5])

    rows = np.arange(0, x.size, length)  # reduceat beats min(axis=-1) on short rows
    low, high = (extreme.reduceat(x.ravel(), rows).reshape(x.shape[:2]) for extreme in (np.minimum, np.maximum))
    mean = np.clip(x @ ones / length, low, high)
    x -= mean[..., None]
    work = x * x
    variance = work @ ones / length
    std = np.sqrt(variance)
    skew = ratio(np.vecdot(work, x) / length, variance * std)
    kurtosis = ratio(np.vecdot(work, work) / length, variance**2) - 3 * np.sign(variance)
    np.abs(np.subtract(x.ravel()[1:], x.ravel()[:-1], out=work.ravel()[:-1]), out=work.ravel()[:-1])
    change = work[..., :-1] @ ones[1:] / max(length - 1, 1)
    lags = [lag for lag in (1, 2, 4, 8, 16, 32) if 2 * lag <= length]

    def correlation(a, b, lag):
        return ratio(np.vecdot(x[a, :, : length - lag], x[b, :, lag:]) / length, std[a] * std[b])

    shape, bands = spectral(x, rate, work)
    bands += 1e-9 * variance[..., None]
    autocorrelations = [correlation(slice(None), slice(None), lag) for lag in lags]
    each = np.stack([mean, std, low, high, skew, kurtosis, change, *shape, *autocorrelations], axis=2)
    parts = [part for signal in zip(each, np.log(bands + 1e-20), strict=True) for part in signal]

    pairs = sorted(zip(*np.triu_indices(count, 1), strict=True), key=lambda pair: pair[1] - pair[0])[:66]
    pairs += [(4, 5)] if count == 3 else []
    between = [correlation(a, b, 0) for a, b in pairs]
    if count <= 4:
        between += [correlation(*ends, lag) for a, b in pairs for ends in ((a, b), (b, a)) for lag in lags[:3]]
    if count > 1:
        parts += [np.stack(between, axis=1), np.log(bands[:count].sum(axis=0) + 1e-20)]
    if count == 3:
        parts.append(principal_stds(std[:3].astype(float), between[:3]).astype(dtype))
    return np.concatenate(parts, axis=1)


def spectral(x, rate, work):
    length = x.shape[2]
    padded = max(2, 2 ** int(np.ceil(np.log2(length))))
    position = (np.arange(length) + 0.5) / length
    taper = (1 - np.cos(np.pi * np.clip(8 * np.minimum(position, 1 - position), 0, 1))) / 2
    taper = (taper * np.sqrt(2 / padded / (taper @ taper))).astype(x.dtype)
    power = np.abs(fft.rfft(np.multiply(x, taper, out=work), padded))  # the chunks already occupy every thread
    power *= power
    power[..., 0] = 0
    power[..., -1] /= 2

    bins, number = padded // 2, np.arange(padded // 2 + 1)
    band = np.arange(min(16, bins) + 1)
    edges = np.maximum(band, bins * band**2 // band[-1] ** 2)
    members = (edges[:-1] < number[:, None]) & (number[:, None] <= edges[1:])
    sums = power @ np.column_stack([members, number > 0, number * rate / padded]).astype(x.dtype)
    total = sums[..., -2]
    peak = (power.argmax(axis=2) * rate / padded).astype(x.dtype)
    entropy = ratio(total * np.log(total + 1e-37) - np.vecdot(power, np.log(power + 1e-37)), total)
    return (peak, ratio(sums[..., -1], total), entropy / float(np.log(max(bins, 2)))), sums[..., :-2]


def principal_stds(std, correlations):
    """In closed form, which is several times faster than `eigvalsh`."""
    xy, yz, xz = correlations * std[[0, 1, 0]] * std[[1, 2, 2]]
    centre = (std**2).mean(axis=0)
    xx, yy, zz = std**2 - centre
    radius = np.sqrt((xx**2 + yy**2 + zz**2 + 2 * (xy**2 + yz**2 + xz**2)) / 6)
    determinant = xx * yy * zz + 2 * xy * yz * xz - xx * yz**2 - yy * xz**2 - zz * xy**2
    angle = np.arccos(ratio(determinant, 2 * radius * radius**2).clip(-1, 1))
    return np.sqrt((centre + 2 * radius * np.cos((angle - 2 * np.pi * np.arange(3)[:, None]) / 3)).clip(0)).T


def ratio(top, bottom):
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)


def assert_same_features(actual, expected, names, tolerance=1e-3):
    """Equal to `tolerance`, absolute plus relative, with two allowances for rounding in float32.

    Bands are compared as amplitudes, since a logarithm magnifies the rounding of a nearly empty band. One peak
    frequency in 10,000 may differ, since two bins can tie.
    """
    assert actual.shape == expected.shape == (len(actual), len(names))
    bands, peaks = (np.array([word in name for name in names]) for word in (".band", ".peak_hz"))
    wrong = np.zeros(len(names), int)
    for start in range(0, len(actual), 10_000):
        ours, theirs = actual[start : start + 10_000].astype(float), expected[start : start + 10_000].astype(float)
        for table in (ours, theirs):
            table[:, bands] = 100 * np.exp(table[:, bands] / 2)  # so the absolute tolerance is 100 times tighter
        wrong += (~np.isclose(ours, theirs, rtol=tolerance, atol=tolerance)).sum(axis=0)
    assert not {name: count for name, count, peak in zip(names, wrong, peaks, strict=True) if count and not peak}
    assert wrong[peaks].sum() <= len(actual) * peaks.sum() / 10_000
