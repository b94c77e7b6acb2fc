"""Taking out how tall and how fast a person's beats are."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from harness import Defense, Outline, Sample, Trace, kit
from harness_ecg.beats import Samples, find_beats, quantiles
from harness_ecg.preparation import BEATS, ECG, at_places


class NormalizeAmplitude(Defense):
    """Centre each lead of each recording on its median, and scale it so that its tallest waves reach 1."""

    name = "normalize-amplitude"
    kinds = (ECG, BEATS)

    per: Annotated[
        Literal["lead", "recording"], Field(description="`recording` uses one factor, and keeps the leads' proportions")
    ] = "lead"

    @classmethod
    def propose(cls, outline: Outline) -> list[dict[str, Any]]:
        return [{}]

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterator[Trace]:
        return (trace.map_segments(self._scaled) for trace in traces)

    def _scaled(self, values: Samples) -> Samples:
        leads = np.ascontiguousarray(values.T)
        centred = leads - kit.row_medians(leads)[:, None]
        [heights] = quantiles(np.abs(centred), [0.995])
        heights = heights if self.per == "lead" else heights.max()
        return np.asarray(centred.T / np.where(heights > 0, heights, 1))


class NormalizeRate(Defense):
    """Stretch every R-to-R interval to one length. Each end stretches like the interval beside it."""

    name = "normalize-rate"
    kinds = (ECG,)

    bpm: Annotated[float, Field(ge=20, le=300, description="The heart rate that everyone gets")] = 70

    @classmethod
    def sample(cls) -> Sample:
        from harness_ecg.samples import ecg_sample

        return ecg_sample()

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterator[Trace]:
        for trace in traces:
            yield trace.map_segments(partial(self._stretched, rate=trace.rate))

    def _stretched(self, values: Samples, rate: float) -> Samples:
        """With fewer than two peaks there is no rate to take out."""
        peaks = find_beats(values, rate)
        if len(peaks) < 2:
            return values
        intervals, length = np.diff(peaks), 60 * rate / self.bpm
        before, after = peaks[0] / intervals[0], (len(values) - 1 - peaks[-1]) / intervals[-1]
        beats = np.concatenate([[-before], np.arange(len(peaks)), [len(intervals) + after]])
        times = np.arange(int(-before * length), int(beats[-1] * length) + 1) / length
        return at_places(values, np.interp(times, beats, [0, *peaks, len(values) - 1]))
