"""Resampling, windowing and features together, beside NumPy/SciPy. Run with --benchmark-only."""

import time

import numpy as np
import pytest

from harness import Trace, kit
from kit import numpy_peer

RATE, LENGTH, STEP, MIN_COVERAGE = 50.0, 128, 64, 0.85
NAMES = kit.feature_names(3, LENGTH)
ROUNDS = {10**6: 15, 10**7: 5, 10**8: 2}


def wrist_recording(rows):
    """Gait-like motion at Unix times with jitter. It loses bursts of samples, and pauses every ten minutes or so."""
    rng = np.random.default_rng(0)
    times, values, now = np.empty(rows), np.empty((rows, 3), np.float32), 1.7e9
    for start in range(0, rows, 10**6):
        steps = rng.uniform(0.94, 1.04, 10**6) / RATE  # a little fast, so all agree that 1 / RATE is the longer period
        steps[(rng.integers(10**6 - 10, size=(100, 1)) + np.arange(10)).ravel()] = 3.9 / RATE
        steps[rng.integers(10**6, size=33)] += 30
        own = times[start : start + 10**6] = now + steps.cumsum()
        motion = np.sin(2 * np.pi * own[:, None] * [0.9, 1.8, 2.7]) * [0.4, 0.3, 0.2] + [0.1, -0.5, 0.8]
        values[start : start + 10**6], now = motion + rng.normal(0, 0.1, motion.shape), own[-1]
    return times, values


def with_kit(times, values):
    even = kit.resample(times, values, RATE)
    trace = Trace(even.values, RATE, segments=even.segments)
    starts = kit.window_starts(trace, LENGTH, STEP, observed=even.observed, min_coverage=MIN_COVERAGE)
    return starts, kit.window_features(trace.values, starts, LENGTH, RATE)


def with_numpy(times, values):
    even, edges, observed = numpy_peer.resample(times, values, RATE)
    starts = numpy_peer.window_starts(edges, LENGTH, STEP, observed, MIN_COVERAGE)
    return starts, numpy_peer.window_features(even, starts, LENGTH, RATE)


def seconds_for(pipeline, recording):
    start = time.perf_counter()
    pipeline(*recording)
    return time.perf_counter() - start


@pytest.fixture(scope="module", params=ROUNDS, ids=lambda rows: f"1e{len(str(rows)) - 1}")
def recording(request):
    return wrist_recording(request.param)


def test_the_kit_is_twice_as_fast_as_its_peer_with_equal_results(benchmark, capsys, recording):
    (starts, features), (peer_starts, peer_features) = with_kit(*recording), with_numpy(*recording)
    np.testing.assert_array_equal(starts, peer_starts)
    numpy_peer.assert_same_features(features, peer_features, NAMES)
    del features, peer_features

    # The peer runs before each of the kit's rounds, so a change in the machine's load falls on both.
    rows, peer_times = len(recording[0]), []
    benchmark.group = f"resample, window and describe {rows:,} samples"
    benchmark.pedantic(
        lambda: seconds_for(with_kit, recording),
        setup=lambda: peer_times.append(seconds_for(with_numpy, recording)),
        rounds=ROUNDS[rows],
    )
    ours, theirs, name = benchmark.stats["min"], min(peer_times), "numpy"
    benchmark.extra_info.update(peer=name, peer_seconds=theirs, ratio=theirs / ours)
    with capsys.disabled():
        print(f"\n{rows:,} samples: kit {ours:.4f} s, {name} {theirs:.4f} s, ratio {theirs / ours:.2f}")
    assert theirs / ours >= 2
