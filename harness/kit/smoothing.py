"""Robust local regression and non-local means, on each channel of evenly spaced samples."""

import numpy as np
from numpy.typing import ArrayLike

from harness.kit.compiling import F32, F64, I64, in_parallel, kernel, reads, subroutine, writes

_CHANNEL_SAMPLES_IN_A_JOB = 1 << 18
_BLOCK = 1024  # samples, whose working arrays stay in the processor's nearest cache
_FAR = 30.0  # a patch distance at which the weight is nothing


def lowess(values: ArrayLike, span: int, *, step: int = 1, iterations: int = 3) -> F32:
    """Cleveland's robust LOWESS over the nearest `span` samples, fitted at every `step`-th and interpolated between."""
    channels = _channels(values)
    if span < 1 or step < 1 or iterations < 0:
        raise ValueError(f"LOWESS needs a positive span and step, not {span} and {step}, and no negative iterations")
    length, smooth = channels.shape[1], np.empty_like(channels)
    knots = np.unique(np.append(np.arange(0, length, step), length - 1))

    def work(first: int, last: int) -> None:
        rows = channels[first:last].astype(np.float64)
        weights, fitted = np.ones_like(rows), np.empty_like(rows)
        for remaining in range(iterations, -1, -1):
            _fit_lines(rows, weights, knots, min(span, length), fitted)
            if remaining:
                errors = np.abs(rows - fitted)
                limits = 6 * row_medians(errors.astype(np.float32)).astype(np.float64)
                _bisquare(errors, limits, weights)
        smooth[first:last] = fitted

    in_parallel(work, len(channels), _CHANNEL_SAMPLES_IN_A_JOB // length + 1)
    return np.ascontiguousarray(smooth.T)


def nonlocal_means(values: ArrayLike, half_width: int, search: int, bandwidths: ArrayLike) -> F32:
    """Each sample as a mean of those within `search`, weighted by exp(-d / 2h²) for its channel's bandwidth h.

    d is the mean squared difference of their patches, under a Gaussian that has fallen to e⁻² at `half_width`.
    """
    channels = _channels(values)
    widths = np.broadcast_to(np.asarray(bandwidths, np.float64), len(channels))
    if half_width < 1 or search < 0 or not (widths >= 0).all():
        raise ValueError("non-local means needs a positive half-width, and no negative search or bandwidth")
    taper = np.exp(-2 * (np.arange(-half_width, half_width + 1) / half_width) ** 2)
    taps = (taper / taper.sum()).astype(np.float32)
    padded = np.pad(channels, [(0, 0), (half_width, half_width)], "reflect")
    smooth = channels.copy()

    def work(first: int, last: int) -> None:
        for row in range(first, last):
            if widths[row] > 1e-15:
                _average_alike(padded[row], taps, search, 1 / (np.sqrt(2) * widths[row]), smooth[row])

    in_parallel(work, len(channels), _CHANNEL_SAMPLES_IN_A_JOB // channels.shape[1] + 1)
    return np.ascontiguousarray(smooth.T)


def row_medians(table: F32) -> F32:
    """Several times faster than `np.median`, whose selection of two ranks is not vectorised."""
    middle = table.shape[1] // 2
    parted = np.partition(table, middle, axis=1)
    return np.asarray(
        parted[:, middle] if table.shape[1] % 2 else (parted[:, :middle].max(axis=1) + parted[:, middle]) / 2
    )


def _channels(values: ArrayLike) -> F32:
    table = np.asarray(values, np.float32)
    if table.ndim != 2 or not table.size or not np.isfinite(table).all():
        raise ValueError(f"smoothing needs finite values of shape (samples, channels), not {table.shape}")
    return np.ascontiguousarray(table.T)


@kernel(reads("float64", 2), reads("float64", 2), reads("int64"), int, writes("float64", 2), reorders_sums=True)
def _fit_lines(rows: F64, robust: F64, knots: I64, span: int, fitted: F64) -> None:
    length = rows.shape[1]
    tricube, offsets, place = np.empty(span), np.empty(span), -1
    for number in range(len(knots)):
        knot = knots[number]
        first = min(max(knot - span // 2, 0), length - span)
        if knot - first != place:  # it is the same for all knots away from the ends
            place = knot - first
            reach = max(place, span - 1 - place, 1)
            for index in range(span):
                near = 1 - (abs(index - place) / reach) ** 3
                tricube[index], offsets[index] = near * near * near, index - place
        for row in range(len(rows)):
            values, trust = rows[row, first : first + span], robust[row, first : first + span]
            mass = moment = inertia = level = tilt = 0.0
            for index in range(span):
                weight, offset = tricube[index] * trust[index], offsets[index]
                lever = weight * offset
                mass += weight
                moment += lever
                inertia += lever * offset
                level += weight * values[index]
                tilt += lever * values[index]
            spread = mass * inertia - moment * moment
            lined = spread > 1e-12 * mass * mass and mass > 1e-12
            fitted[row, knot] = (inertia * level - moment * tilt) / spread if lined else rows[row, knot]
            if number:
                between = fitted[row, knots[number - 1] : knot + 1]
                start, slope = between[0], (between[-1] - between[0]) / (len(between) - 1)
                for index in range(1, len(between) - 1):
                    between[index] = start + slope * index


@kernel(reads("float64", 2), reads("float64"), writes("float64", 2))
def _bisquare(errors: F64, limits: F64, weights: F64) -> None:
    for row in range(len(errors)):
        scale = 1 / max(limits[row], 1e-100)
        for index in range(errors.shape[1]):
            near = 1 - min(errors[row, index] * scale, 1.0) ** 2
            weights[row, index] = near * near


@subroutine
def _decay(distances: F32) -> None:
    """exp(-x) in place, as a short series for x / 64 that is squared six times. A call to `exp` would not vectorise."""
    one = np.float32(1)
    for index in range(len(distances)):
        x = min(distances[index], np.float32(_FAR)) * np.float32(1 / 64)
        power = one - x * (one - x * (np.float32(1 / 2) - x * np.float32(1 / 6)))
        for _ in range(6):
            power *= power
        distances[index] = power


@kernel(reads("float32"), reads("float32"), int, float, writes("float32"))
def _average_alike(padded: F32, taps: F32, search: int, scale: float, smooth: F32) -> None:
    length, half = len(smooth), len(taps) // 2
    pulls, masses = np.zeros(length, np.float32), np.ones(length, np.float32)
    squares, all_weights = np.empty(_BLOCK + 2 * half, np.float32), np.empty(_BLOCK, np.float32)
    for start in range(0, length, _BLOCK):
        for shift in range(1, min(search + 1, length - start)):
            count = min(_BLOCK, length - shift - start)
            here, there, weights = padded[start:], padded[start + shift :], all_weights[:count]
            for index in range(count + 2 * half):
                squares[index] = ((here[index] - there[index]) * np.float32(scale)) ** 2
            middle = squares[half:]
            for index in range(count):
                weights[index] = taps[half] * middle[index]
            for tap in range(half):
                share, left, right = taps[tap], squares[tap:], squares[2 * half - tap :]
                for index in range(count):
                    weights[index] += share * (left[index] + right[index])
            _decay(weights)
            # Two samples weigh the same for each other, so one pass over the patches serves both.
            for own, other in ((start, start + shift), (start + shift, start)):
                pull, mass, source, target = pulls[own:], masses[own:], padded[other + half :], padded[own + half :]
                for index in range(count):
                    pull[index] += weights[index] * (source[index] - target[index])
                    mass[index] += weights[index]
    for index in range(length):
        smooth[index] += pulls[index] / masses[index]
