"""A model of wrist motion for each class, which holds only averages over the background people.

Acceleration is a magnitude times a direction. The magnitude is 1 g plus coloured noise with the class's spectrum and
distribution, scaled to the ENMO that is asked for. The direction wanders around a posture that is drawn for each block.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness import Trace, kit
from harness_synthesis.blocks import RHYTHMIC, Blocks, Floats, Integers, in_g, spectra
from harness_synthesis.defenses.crowds import Kept

_NORMAL = np.linspace(-3, 3, 25)  # standard scores, at which the magnitude's distribution is kept
_DONOR_BLOCKS = 30  # of a class
_JOIN_SECONDS = 0.5  # to either side of a block's edge
_PEAK_WIDTH = 0.06  # Hz
_VALUES_AT_ONCE = 1 << 20


class Style(NamedTuple):
    """One class. Each field is a mean over its donors."""

    log_power: Floats  # frequencies by the magnitude and the direction's three axes
    departures: Floats  # of the magnitude from 1 g at `_NORMAL`, in units of ENMO
    sway: Floats  # the standard deviation of each axis of the direction within a block
    posture: Floats
    posture_products: Floats
    enmo: Floats
    cadence: Floats  # 0 unless the class is a gait


class MotionModel:
    def __init__(self, traces: Sequence[Trace], blocks: Sequence[Blocks], classes: Sequence[Integers]) -> None:
        self.rate = traces[0].rate
        self.styles: list[Style] = []
        for number in range(max(int(own.max()) for own in classes) + 1):
            rows = [np.flatnonzero(own == number) for own in classes]
            donors = [
                (trace, cut, own[:: len(own) // _DONOR_BLOCKS + 1])
                for trace, cut, own in zip(traces, blocks, rows, strict=True)
                if len(own)
            ]
            rhythmic = np.mean([cut.rhythm[own].mean() for _, cut, own in donors]) >= RHYTHMIC
            cadence = float(np.mean([cut.cadence[own].mean() for _, cut, own in donors])) if rhythmic else None
            styles = [self._style(*donor, cadence) for donor in donors]
            self.styles.append(Style(*(np.mean(field, axis=0) for field in zip(*styles, strict=True))))

    def __call__(self, blocks: Blocks, kept: Kept, rng: np.random.Generator) -> NDArray[np.float32]:
        """Samples in g. Blocks of one segment fade into each other."""
        join, lengths = max(1, round(_JOIN_SECONDS * self.rate)), blocks.stops - blocks.starts
        size = int(lengths.max()) + 2 * join
        fade = np.sin(np.pi / 4 * (np.arange(2 * join) + 0.5) / join).astype(np.float32) ** 2
        joined = (blocks.segments[1:] == blocks.segments[:-1]) & (np.minimum(lengths[1:], lengths[:-1]) >= 2 * join)
        before, after = np.append(False, joined), np.append(joined, False)
        mixed = np.zeros((4, int(blocks.stops[-1])), np.float32)
        for number, style in enumerate(self.styles):
            rows = np.flatnonzero(kept.classes == number)
            for batch in np.array_split(rows, len(rows) * size // _VALUES_AT_ONCE + 1) if len(rows) else ():
                for row, made in zip(
                    batch, self._drawn(style, Kept._make(own[batch] for own in kept), size, rng), strict=True
                ):
                    made[0] *= kept.enmo[row] / max(np.maximum(made[0, join:][: lengths[row]], 0).mean(), 1e-3)
                    lead, tail = join * before[row], join * after[row]
                    part = made[:, join - lead : join + lengths[row] + tail]
                    part[:, : 2 * lead] *= fade[: 2 * lead]
                    part[:, part.shape[1] - 2 * tail :] *= fade[: 2 * tail][::-1]
                    mixed[:, blocks.starts[row] - lead : blocks.stops[row] + tail] += part
        scales = np.maximum(1 + mixed[0], 0.05) / (kit.magnitude(mixed[1:].T) + 1e-9)
        return np.asarray((mixed[1:] * scales).T)

    def _drawn(self, style: Style, kept: Kept, size: int, rng: np.random.Generator) -> NDArray[np.float32]:
        """Blocks by the magnitude's departure and the direction's axes by samples."""
        from scipy import fft

        size = fft.next_fast_len(size, real=True)
        hertz = fft.rfftfreq(size, 1 / self.rate)
        gaits, gait = np.unique(np.column_stack([kept.cadence, kept.rhythm]), axis=0, return_inverse=True)
        sizes = np.sqrt([_power(style, hertz, *own) for own in gaits]).astype(np.float32)
        noise = rng.standard_normal((len(gait), 4, 2 * len(hertz)), np.float32).view(np.complex64)
        made = fft.irfft(noise * sizes[gait], size)
        made /= made.std(axis=2, keepdims=True) + 1e-30
        made[:, 0] = np.interp(made[:, 0], _NORMAL, style.departures)
        scatter = style.posture_products - np.outer(style.posture, style.posture)
        postures = rng.multivariate_normal(style.posture, scatter, len(gait), check_valid="ignore")
        made[:, 1:] *= (style.sway * np.sqrt(kept.enmo / (style.enmo + 1e-9)).clip(max=1.5)[:, None])[..., None]
        made[:, 1:] += postures[..., None]
        return np.asarray(made)

    @staticmethod
    def _style(trace: Trace, blocks: Blocks, rows: Integers, cadence: float | None) -> Style:
        """One donor's. Spectra are moved to the class's cadence first, or their mean would have no peak."""
        from scipy.special import ndtr

        values, lengths = in_g(trace), (blocks.stops - blocks.starts)[rows]
        values = np.concatenate([values[blocks.starts[row] : blocks.stops[row]] for row in rows])
        magnitude = kit.magnitude(values)[:, None]
        signals, stops = np.hstack([magnitude - 1, values / (magnitude + 1e-9)]), lengths.cumsum()
        hertz, power = spectra(signals, stops - lengths, stops, trace.rate)
        power /= power.sum(axis=1).mean(axis=0) + 1e-30
        paces = blocks.cadence[rows] / cadence if cadence else np.ones(len(rows))
        moved = [
            [np.interp(hertz * pace, hertz, axis) for axis in own.T] for pace, own in zip(paces, power, strict=True)
        ]
        parts = np.split(signals, stops[:-1])
        departures = np.array([np.quantile(part[:, 0], ndtr(_NORMAL)) for part in parts])
        departures = np.median(departures / (departures.std(axis=1, keepdims=True) + 1e-9), axis=0)
        postures = np.array([part[:, 1:].mean(axis=0, dtype=np.float64) for part in parts])
        return Style(
            np.log(np.mean(moved, axis=0).T + 1e-9),
            departures - min(0, departures[len(_NORMAL) * 2 // 3]) + 1e-3 * _NORMAL,  # some of it must exceed 1 g
            np.mean([part[:, 1:].std(axis=0, dtype=np.float64) for part in parts], axis=0),
            postures.mean(axis=0),
            postures.T @ postures / len(postures),
            np.array(blocks.enmo[rows].mean()),
            np.array(cadence or 0.0),
        )


def _power(style: Style, hertz: Floats, cadence: float, rhythm: float) -> Floats:
    """A gait's spectrum is stretched to the cadence. Any other class gets a peak there, where one was kept."""
    known, pace = np.linspace(0, hertz[-1], len(style.log_power)), cadence / style.cadence if style.cadence else 1
    power = np.exp([np.interp(hertz / pace, known, axis) for axis in style.log_power.T]) * (hertz > 0)
    if not style.cadence and rhythm >= RHYTHMIC:
        peak = np.exp(-0.5 * ((hertz - cadence) / _PEAK_WIDTH) ** 2)
        power[0] = (1 - rhythm) * power[0] / power[0].sum() + rhythm * peak / (peak.sum() + 1e-30)
    return np.asarray(power)
