"""Keeping when the heart beats and what rhythm it has, and drawing every beat from the background's averages."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from harness import Defense, NotApplicable, Outline, People, Sample, Trace
from harness_ecg.beats import Samples
from harness_ecg.description import by_recording, describe_rhythm, rhythm_trees
from harness_ecg.preparation import ECG
from harness_ecg.waves import QRS, TIMES, Waves, times_at

_FEWEST_DONORS = 5
_QUIVER_HZ, _QUIVER_WIDTH = 6.0, 1.5  # where fibrillating atria show
_FADE = np.minimum(1, np.minimum(TIMES - TIMES[0], TIMES[-1] - TIMES) / 0.04)[:, None]  # so that beats join smoothly


class ResynthesizeEcg(Defense):
    """Keep the intervals between beats and the class of rhythm, and give every beat that class's average shape."""

    name = "resynthesize-ecg"
    kinds = (ECG,)
    needs_background = has_donors = True
    caveat = (
        "Every beat has an average shape, whatever the patient's was. The intervals are their own, so whoever holds "
        "the original recording can match it."
    )

    step: Annotated[float, Field(gt=0, description="Seconds to which each interval is rounded")] = 0.02
    components: Annotated[int, Field(ge=0, description="Principal components of a person's own beat to keep")] = 0

    @classmethod
    def propose(cls, outline: Outline) -> list[dict[str, Any]]:
        return [{}]

    @classmethod
    def sample(cls) -> Sample:
        from harness_ecg.samples import ecg_sample

        return ecg_sample()

    def prepare_labelled(self, traces: Sequence[Trace], people: People, labels: Sequence[Sequence[str | None]]) -> None:
        from threadpoolctl import threadpool_limits

        found = [
            (waves, person, own[recording] or "")
            for trace, person, own in zip(traces, people, labels, strict=True)
            for recording, waves in by_recording(trace).items()
            if len(waves.beats) > 1
        ]
        if not found:
            raise NotApplicable("no background recording has two beats")
        sessions, donors, names = zip(*found, strict=True)
        classes = np.unique(names, return_inverse=True)[1]
        taught = np.flatnonzero(np.array(names) != "") if any(names) else np.arange(len(names))
        self.forest = rhythm_trees([describe_rhythm(sessions[i]) for i in taught], classes[taught], seed=self.seed)

        beats, quivers = np.array([one.average for one in sessions], np.float64), np.array(list(map(_quiver, sessions)))
        weights = 1 / np.bincount(donors)[list(donors)]
        self.beats, self.quivers = {}, {}
        for number in np.unique(classes):
            # The average of a few would be their own beat, so a rare class gets everyone's.
            own = weights * (classes == number)
            own = own if len(np.unique(np.array(donors)[own > 0])) >= _FEWEST_DONORS else weights
            self.beats[number] = np.average(beats, axis=0, weights=own)
            variances, axes = np.linalg.eigh(np.average(quivers, axis=0, weights=own))
            self.quivers[number] = (axes * np.sqrt(variances.clip(0))) @ axes.T
        departures = (beats - [self.beats[number] for number in classes]).reshape(len(beats), -1)
        with threadpool_limits(1):  # or the order of sums would depend on --jobs
            self.axes = np.linalg.svd(departures, full_matrices=False)[2][: self.components]

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterator[Trace]:
        found = [by_recording(trace) for trace in traces]
        classes = iter(
            self.forest.probabilities([describe_rhythm(one) for own in found for one in own.values()]).argmax(axis=1)
        )
        for trace, recordings in zip(traces, found, strict=True):
            parts: dict[int, Samples] = {}
            for recording, waves in recordings.items():
                number, segments = next(classes), [s for s in trace.segments if s.recording == recording]
                shape = self.beats[number]
                shape = shape + (self.axes @ (waves.average - shape).ravel() @ self.axes).reshape(shape.shape)
                for segment, peaks in zip(segments, waves.peaks, strict=True):
                    quiver = _band_noise(segment.length, len(trace.channels), trace.rate, rng) @ self.quivers[number]
                    parts[segment.start] = _with_beats(
                        quiver, shape, self._rounded(peaks, segment.length / trace.rate), trace.rate
                    )
            yield trace.replace(values=np.concatenate([parts[segment.start] for segment in trace.segments]))

    def _rounded(self, peaks: NDArray[np.float64], seconds: float) -> NDArray[np.float64]:
        """Rounding adds up in a steady rhythm. Where the beats would end early, the last intervals come again."""
        steps = np.round(np.diff(peaks, prepend=0) / self.step) * self.step
        steps[1:] = steps[1:].clip(self.step)
        if len(steps) > 2 and (early := peaks[-1] - steps.sum()) > 0:
            again = np.resize(steps[:0:-1], int(early / steps[1:].min()) + 1)
            steps = np.append(steps, again[again.cumsum() < early + again / 2])
        return np.asarray(steps.cumsum()[steps.cumsum() < seconds + QRS])


def _quiver(waves: Waves) -> NDArray[np.float64]:
    """How the leads vary together before the complex, from beat to beat. The worse half of the beats is artefact."""
    departures = np.nan_to_num(waves.beats - waves.average)[:, TIMES < -QRS].astype(np.float64)
    departures -= departures.mean(axis=1, keepdims=True)
    sizes = np.square(departures).sum(axis=(1, 2))
    rows = np.concatenate(departures[sizes <= np.median(sizes)])
    return np.asarray(rows.T @ rows / len(rows))


def _band_noise(length: int, leads: int, rate: float, rng: np.random.Generator) -> Samples:
    from scipy import fft

    hertz = fft.rfftfreq(length, 1 / rate)
    sizes = np.exp(-0.5 * ((hertz[hertz < 3 * _QUIVER_HZ] - _QUIVER_HZ) / _QUIVER_WIDTH) ** 2).astype(np.float32)
    made = fft.irfft(rng.standard_normal((leads, 2 * len(sizes)), np.float32).view(np.complex64) * sizes, length)
    return np.asarray((made / (made.std() + 1e-30)).T)


def _with_beats(values: Samples, shape: NDArray[np.float64], peaks: NDArray[np.float64], rate: float) -> Samples:
    """Adds the beat at each peak, with its P and T waves as near as they are at this pace."""
    from scipy.interpolate import make_interp_spline

    times = times_at(float(np.median(np.diff(peaks))) if len(peaks) > 1 else 1.0)
    offsets = np.arange(np.ceil(times[0] * rate), times[-1] * rate).astype(np.int64)
    beat = make_interp_spline(times, shape * _FADE, 2)(offsets / rate)
    for peak in np.round(peaks * rate).astype(np.int64):
        inside = (offsets >= -peak) & (offsets < len(values) - peak)
        values[peak + offsets[inside]] += beat[inside]
    return values.astype(np.float32)
