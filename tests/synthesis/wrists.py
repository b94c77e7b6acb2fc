"""Simulated wrists whose intensity and cadence are known."""

import numpy as np

from harness import Segment, Trace

RATE = 20


def swinging(*bouts, seconds=60, seed=0, joined=False):
    """A recording for each (ENMO, cadence). The mean of the positive half of a sine is its height over π."""
    rng, times = np.random.default_rng(seed), np.arange(seconds * RATE) / RATE
    down = rng.normal([0, 0, 1], 0.2)
    sizes = np.concatenate([1 + np.pi * enmo * np.sin(2 * np.pi * cadence * times) for enmo, cadence in bouts])
    values = np.outer(sizes, down / np.linalg.norm(down)) + rng.normal(0, 0.002, (len(sizes), 3))
    segments = [Segment(n * len(times), (n + 1) * len(times), 0, n) for n in range(len(bouts))]
    return Trace(values, RATE, "acceleration", "g", tuple("xyz"), () if joined else segments)


def cohort(people, first=0):
    """Everyone rests and then walks, more briskly with their number."""
    return [swinging((0.002, 1.5), (0.1 + 0.01 * p, 1.6 + 0.03 * p), seed=first + p) for p in range(people)]


def prepared(defense, labels=("rest", "walk")):
    defense.prepare_labelled(cohort(8, first=100), np.arange(8), [labels] * 8)
    return defense


def released(defense, traces, seed=0):
    return list(defense.apply(traces, np.random.default_rng(seed)))


def enmo(values):
    return np.maximum(np.linalg.norm(values, axis=-1) - 1, 0).mean(axis=-1)
