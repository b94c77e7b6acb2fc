"""The sampling rate that timestamps imply, and the even times that rounded ones stand for."""

import math
from itertools import chain
from typing import NamedTuple

import numpy as np

from harness_basics.datasets.tables.rows import Seconds

COMMON_RATES = (1, 2, 4, 5, 8, 10, 12.5, 16, 20, 25, 30, 32, 40, 50, 60, 64, 100, 125, 128, 200, 250, 256, 500, 512)
DRIFT = 0.02  # how far a device's clock strays from its nominal rate
NOISE = 1e-6  # seconds; float64 holds a Unix time a little better than this
ENOUGH_ROWS = 10_000  # to measure a rate
SERIAL_DATES = (36_000, 55_000)  # in a spreadsheet's count of days, about the years 2000 to 2050


class Pace(NamedTuple):
    rate: float  # between gaps
    mean_rate: float  # over all but the longest gaps
    steady: bool  # False if samples come in bursts or at random, so that `rate` says little


def usual_step(times: Seconds) -> float:
    """The lower median of the steps between different times, or 0 if there are none."""
    steps = np.diff(times[:ENOUGH_ROWS])
    steps = np.sort(steps[steps > 0])
    return float(steps[(len(steps) - 1) // 2]) if len(steps) else 0.0


def pace(times: Seconds, *, coarse: bool) -> Pace | None:
    if not (usual := usual_step(times)):
        return None
    steps = np.diff(times)
    if coarse:
        # The first and last timestamps may each hold only some of their samples.
        sizes = np.diff(np.flatnonzero(steps > 0))
        ticks = steps[steps > 0][1:]
        if not (unbroken := ticks < 2.5 * usual).any():
            return None
        rate = float(sizes[unbroken].sum() / ticks[unbroken].sum())
        return Pace(rate, rate, steady=True)
    mean_rate = 1 / float(steps[steps <= max(np.sort(steps)[int(0.99 * (len(steps) - 1))], usual)].mean())

    # Rounded times lie within one last digit of a line, whose slope is then known far better than any step.
    digit = _last_digit(times)
    edges = np.concatenate([[-1], np.flatnonzero(steps > max(1.5 * usual, usual + 1.5 * digit)), [len(steps)]])
    longest = np.diff(edges).argmax()
    run = times[edges[longest] + 1 : edges[longest + 1] + 1]
    if len(run) >= min(50, len(times)):
        span = run[-1] - run[0]
        if np.ptp(run - np.linspace(run[0], run[-1], len(run))) <= 1.5 * digit + NOISE:
            return Pace(_rounded((len(run) - 1) / span, 2 * digit / span), mean_rate, steady=True)
    regular = steps[np.abs(steps / usual - 1) < 0.75]
    steady = len(regular) > 0.7 * len(steps) and np.mean(steps > 10 * usual) < 0.02
    return Pace(_rounded(1 / float(regular.mean()), DRIFT), mean_rate, bool(steady) or len(steps) < 100)


def _rounded(rate: float, tolerance: float) -> float:
    """The plainest rate within the relative `tolerance`."""
    plainest = (
        min(COMMON_RATES, key=lambda common: abs(common - rate)),
        round(rate) if rate >= 1 else 1 / round(1 / rate),
    )
    finer = ((float(f"{rate:.{digits}g}"), 1 / float(f"{1 / rate:.{digits}g}")) for digits in range(2, 8))
    candidates = chain(plainest, chain.from_iterable(finer))
    return next((float(plain) for plain in candidates if abs(plain / rate - 1) <= tolerance), rate)


def _last_digit(times: Seconds) -> float:
    """The power of ten, in seconds, to which the times were rounded."""
    steps = np.diff(times[:1000])
    for digit in (1.0, 0.1, 0.01, 1e-3, 1e-4, 1e-5):
        if np.abs(steps - np.rint(steps / digit) * digit).max() < NOISE:
            return digit
    return NOISE


def unrounded(times: Seconds, rate: float) -> Seconds:
    """Seconds since the first row: on the rate's grid if they differ from it by rounding alone, else as they are.

    Interpolating between rounded times would blur samples that were even all along.
    """
    elapsed: Seconds = times - times[0]
    if len(times) < 2:
        return elapsed
    periods = elapsed * rate
    phase = np.angle(np.exp(2j * math.pi * periods[:200]).sum()) / (2 * math.pi)
    slots = np.rint(periods - phase)
    rounding = max((_last_digit(times) + NOISE) * rate, 0.01)
    if np.ptp(periods - slots) > rounding or not np.array_equal(np.diff(slots) > 0, np.diff(times) > 0):
        return elapsed
    even: Seconds = (slots - slots[0]) / rate
    return even


def spread(times: Seconds, rate: float, tick: float) -> Seconds:
    """Seconds since the first row, for coarse times: one period a row, and a gap only where a tick was skipped."""
    rows = np.arange(len(times))
    firsts = np.append(0, np.flatnonzero(np.diff(times) > max(1.5 * tick, 1.5 / rate)) + 1)
    # No sample is earlier than its timestamp, so the row that is furthest ahead of the count places its stretch.
    lead = np.maximum.accumulate(np.maximum.reduceat((times - times[0]) * rate - rows, firsts))
    even: Seconds = (rows + np.rint(lead - lead[0]).repeat(np.diff(firsts, append=len(times)))) / rate
    return even
