"""Stages of cleaning, and the paper's beats from one R peak to the next."""

from collections.abc import Collection
from functools import cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from harness import Segment, Trace, kit
from harness_ecg.beats import Samples, find_beats

Stage = Literal["low-pass", "high-pass", "baseline", "non-local-means"]

STAGES: tuple[Stage, ...] = ("low-pass", "baseline", "non-local-means")  # the paper's
FILTERS: tuple[Stage, ...] = ("low-pass", "high-pass")  # as good for an average beat, and several times as fast
ECG, BEATS = "ecg", "ecg-beats"  # kinds of trace; in the second, each segment is one prepared beat
BEAT_SAMPLES = 300

PASS_HZ, STOP_HZ, WANDER_HZ = 50, 60, 0.7
# A tenth of the paper's ten seconds. A tenth of a short probe would take its T waves for baseline.
SPAN_SECONDS, KNOT_SECONDS = 1.0, 0.1
PATCH_SECONDS, SEARCH_SECONDS = 0.02, 0.04  # to either side: 10 and 20 samples at 500 Hz
BANDWIDTH = 1.5  # standard deviations of the noise


def cleaned(values: Samples, rate: float, stages: Collection[Stage] = STAGES) -> Samples:
    """One unbroken run of samples by leads."""
    if "low-pass" in stages and rate > 2 * STOP_HZ:
        values = kit.both_ways(paper_filter(rate), values)
    if "high-pass" in stages and rate > 2 * WANDER_HZ:
        values = kit.both_ways(high_pass(2, WANDER_HZ, rate), values, padding=round(rate), mirror=True)
    if "baseline" in stages:
        span, step = (max(1, round(seconds * rate)) for seconds in (SPAN_SECONDS, KNOT_SECONDS))
        values = values - kit.lowess(values, span, step=step)
    if "non-local-means" in stages and len(values) > 2:
        patch, search = (max(1, round(seconds * rate)) for seconds in (PATCH_SECONDS, SEARCH_SECONDS))
        values = kit.nonlocal_means(values, patch, search, BANDWIDTH * noise_level(values))
    return values


@cache
def paper_filter(rate: float) -> NDArray[np.float64]:
    """A Butterworth filter that loses at most 1 dB at 50 Hz and at least 2.5 dB at 60 Hz: of order 3 at 500 Hz."""
    from scipy.signal import butter, buttord

    return np.asarray(butter(*buttord(PASS_HZ, STOP_HZ, 1, 2.5, fs=rate), output="sos", fs=rate))


@cache
def high_pass(order: int, hz: float, rate: float) -> NDArray[np.float64]:
    from scipy.signal import butter

    return np.asarray(butter(order, hz, "highpass", output="sos", fs=rate))


def noise_level(values: Samples) -> NDArray[np.floating]:
    """Each lead's σ, from the median distance of a sample from its neighbours' mean, which the few beats don't move."""
    return np.asarray(1.4826 / np.sqrt(6) * kit.row_medians(np.abs(np.diff(np.ascontiguousarray(values.T), 2))))


def cleaned_runs(trace: Trace, stages: Collection[Stage]) -> list[tuple[Samples, NDArray[np.int64]]]:
    """Each segment, with the R peaks that are found in these very samples."""
    runs = [cleaned(trace.values[s.start : s.stop], trace.rate, stages) for s in trace.segments]
    return [(values, find_beats(values, trace.rate)) for values in runs]


def at_places(values: Samples, places: NDArray[np.floating]) -> Samples:
    """Rows at fractional places, by linear interpolation. The first and last rows continue beyond the ends."""
    places = places.clip(0, len(values) - 1)
    before = places.astype(np.int64)
    share = (places - before).astype(np.float32)[..., None]
    return np.asarray((1 - share) * values.take(before, axis=0) + share * values.take(before + 1, axis=0, mode="clip"))


def between_peaks(values: Samples, peaks: NDArray[np.int64]) -> Samples:
    """Beats by 300 by leads."""
    return at_places(values, peaks[:-1, None] + np.diff(peaks)[:, None] * np.linspace(0, 1, BEAT_SAMPLES))


def as_beats(beats: Samples, like: Trace) -> Trace:
    """A beat counts as a second, whatever it lasted."""
    segments = [Segment(start, start + BEAT_SAMPLES) for start in range(0, len(beats) * BEAT_SAMPLES, BEAT_SAMPLES)]
    return like.replace(values=np.concatenate(beats), rate=BEAT_SAMPLES, kind=BEATS, segments=segments)
