"""Finding the QRS complexes of an ECG with any number of leads, in recordings of a second or of days.

As in Pan and Tompkins 1985, a complex is a burst of steep slopes. Here every filter is centred and every threshold
comes from the neighbourhood on both sides, so there is no delay and no learning phase.
"""

import numpy as np
from numpy.typing import ArrayLike

from harness.kit.compiling import F32, I64, Mask, kernel, reads, subroutine, writes

# Seconds
_SMOOTHING, _SLOPE, _BURST = 0.014, 0.008, 0.08
_REFRACTORY, _WAVE, _STRETCH = 0.2, 0.36, 2.0
# Shares of the height of nearby complexes
_CLEAR, _FAINT, _DOUBTFUL, _OVERSHADOWED = 0.4, 0.15, 0.8, 0.7
_NEIGHBOURS = 4  # stretches, or intervals, on each side


def r_peaks(values: ArrayLike, rate: float) -> I64:
    """The sample at the centre of each QRS complex, from values of shape (samples, leads) in any one unit."""
    leads = np.asarray(values, np.float32)
    if leads.ndim != 2 or not leads.size or not rate > 0:
        raise ValueError(f"finding beats needs a positive rate and values of shape (samples, leads), not {leads.shape}")
    smoothing, slope, burst = (max(1, round(seconds * rate)) for seconds in (_SMOOTHING, _SLOPE, _BURST))
    energy = np.zeros(len(leads), np.float32)
    _add_slopes(np.ascontiguousarray(leads.T), smoothing, slope, energy)
    envelope = _envelope(energy, burst // 2)
    return _beats(envelope, rate)


@kernel(reads("float32", 2), int, int, writes("float32"))
def _add_slopes(leads: F32, smoothing: int, slope: int, energy: F32) -> None:
    """The squared difference between the sums over `smoothing` samples before and after each one."""
    reach = slope + smoothing // 2
    count = len(energy) - 2 * reach
    if count <= 0:
        return
    change = np.empty(min(count, 4096), np.float32)
    for lead in leads:
        for start in range(0, count, len(change)):
            size = min(len(change), count - start)
            change[:] = 0
            for tap in range(smoothing):
                before, after = lead[start + tap :], lead[start + 2 * reach - tap :]
                for index in range(size):
                    change[index] += after[index] - before[index]
            out = energy[start + reach :]
            for index in range(size):
                out[index] += change[index] * change[index]


@kernel(reads("float32"), int)
def _envelope(energy: F32, half: int) -> F32:
    """The root of the energy under a box, and then a narrower one, which leaves a burst a single summit."""
    length, quarter = len(energy), half // 2
    sums = np.zeros(length + 2 * half + 1)
    total = 0.0
    for index in range(length):
        total += energy[index]
        sums[index + half + 1] = total
    sums[length + half + 1 :] = total
    later = sums[2 * half + 1 :]
    boxed = np.zeros(length + 2 * quarter + 1)
    total, filled = 0.0, boxed[quarter + 1 :]
    for index in range(length):
        total += later[index] - sums[index]
        filled[index] = total
    boxed[length + quarter + 1 :] = total
    envelope, later = np.empty(length, np.float32), boxed[2 * quarter + 1 :]
    for index in range(length):
        envelope[index] = np.sqrt(np.float32(max(later[index] - boxed[index], 0.0)))
    return envelope


@subroutine
def _summits(envelope: F32, apart: int) -> I64:
    """Local maxima without a higher one within `apart` samples."""
    found, count = np.empty(len(envelope) // 2 + 1, np.int64), 0
    for index in range(1, len(envelope) - 1):
        if envelope[index - 1] < envelope[index] >= envelope[index + 1]:
            if not count or index - found[count - 1] >= apart:
                count += 1
            elif envelope[index] <= envelope[found[count - 1]]:
                continue
            found[count - 1] = index
    return found[:count]


@subroutine
def _quantile_around(values: F32, place: int, share: float) -> float:
    near = values[max(0, place - _NEIGHBOURS) : place + _NEIGHBOURS + 1].copy()
    for done in range(1, len(near)):
        while done and near[done - 1] > near[done]:
            near[done - 1], near[done] = near[done], near[done - 1]
            done -= 1
    return float(near[int((len(near) - 1) * share)])


@subroutine
def _relative_heights(envelope: F32, summits: I64, stretch: int) -> F32:
    """Each summit over the highest of a lowish stretch nearby, since ectopic beats and artefacts may dwarf the rest."""
    highest = np.zeros(max(1, len(envelope) // stretch), np.float32)
    for summit in summits:
        own = min(summit // stretch, len(highest) - 1)
        highest[own] = max(highest[own], envelope[summit])
    usual = np.empty_like(highest)
    for own in range(len(highest)):
        usual[own] = max(_quantile_around(highest, own, 0.25), 0.4 * _quantile_around(highest, own, 0.75))
        usual[own] = max(usual[own], 0.1 * highest[own])  # a lone beat in a flat line
    heights = np.empty(len(summits), np.float32)
    for number in range(len(summits)):
        heights[number] = envelope[summits[number]] / usual[min(summits[number] // stretch, len(usual) - 1)]
    return heights


@subroutine
def _intervals(summits: I64, is_beat: Mask) -> tuple[I64, F32]:
    beats = np.flatnonzero(is_beat)
    intervals = np.empty(max(0, len(beats) - 1), np.float32)
    for number in range(len(intervals)):
        intervals[number] = summits[beats[number + 1]] - summits[beats[number]]
    return beats, intervals


@kernel(reads("float32"), float)
def _beats(envelope: F32, rate: float) -> I64:
    summits = _summits(envelope, int(_REFRACTORY * rate))
    heights = _relative_heights(envelope, summits, int(_STRETCH * rate) + 1)
    is_beat = np.empty(len(summits), np.bool_)
    for own in range(len(summits)):
        is_beat[own] = heights[own] > _CLEAR
        for other in range(max(0, own - 1), min(len(summits), own + 2)):  # the P or T wave of a higher neighbour
            if abs(summits[own] - summits[other]) < _WAVE * rate and heights[own] < _OVERSHADOWED * heights[other]:
                is_beat[own] = False

    # A weak summit that halves an ordinary interval is noise or a T wave.
    beats, intervals = _intervals(summits, is_beat)
    for number in range(1, len(intervals)):
        before, own, after = beats[number - 1], beats[number], beats[number + 1]
        weak = heights[own] < _DOUBTFUL * min(heights[before], heights[after])
        if weak and summits[after] - summits[before] < 1.3 * _quantile_around(intervals, number, 0.5):
            is_beat[own], beats[number] = False, before

    # An interval that is far too long hides a faint beat.
    beats, intervals = _intervals(summits, is_beat)
    for number in range(len(intervals)):
        usual = _quantile_around(intervals, number, 0.5)
        best, margin = -1, max(_WAVE * rate, usual / 2)
        for own in range(beats[number] + 1, beats[number + 1] if intervals[number] > 1.6 * usual else 0):
            is_apart = summits[beats[number]] + margin < summits[own] < summits[beats[number + 1]] - margin
            if is_apart and heights[own] > (heights[best] if best >= 0 else _FAINT):
                best = own
        if best >= 0:
            is_beat[best] = True
    return summits[is_beat]
