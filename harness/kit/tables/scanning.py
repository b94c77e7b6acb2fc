"""The quick way through a long text file: one compiled pass over each tidy block of rows.

It never splits out a cell as text, which is most of a general parser's time. It declines a block with anything unusual
in it, and polars reads that one, so that it changes neither a value nor an error.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from harness.kit.compiling import F32, F64, I64, kernel, reads, subroutine, writes
from harness.kit.tables.batches import Scanned
from harness.kit.tables.sources import TextSource

Bytes = NDArray[np.uint8]

_UNREAD, _NAME, _SIGNAL, _TIME = range(4)
_LF, _CR, _SPACE, _QUOTE, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _COLON, _E, _T = b'\n\r "+-.09:eT'
_TENS = np.array([float(10**power) for power in range(23)])  # all exact
_MONTH_STARTS = np.arange("1970-01", "2200-02", dtype="M8[M]").astype("M8[D]").astype(np.int64)
_SHORTEST_RUN = 32  # bytes of the block for each run of names; shuffled rows are quicker in polars
_u = np.uint64  # an unsigned index spares numba its check for a negative one


def scan(
    block: bytes, source: TextSource, signals: Sequence[str], time: str | None, mark: str | None
) -> Scanned | None:
    """None unless every row has all its cells, each number is plain, and date-times are like 2024-01-31 13:05:09.25."""
    if not block.endswith(b"\n") or mark == source.separator:
        return None
    if not block.isascii() and "\ufffd" in block.decode(errors="replace"):
        return None
    names = [name for name in source.places if name != time and name not in signals]
    roles = np.zeros((source.width, 2), np.int64)
    for role, columns in {_NAME: names, _SIGNAL: signals, _TIME: [time] if time else []}.items():
        for slot, name in enumerate(columns):
            roles[source.places[name]] = role, slot
    text = np.frombuffer(block, np.uint8)
    rows = np.count_nonzero(text == _LF)
    values, times = np.empty((rows, len(signals)), np.float32), np.empty(rows)
    runs, counts = np.empty((len(names), len(block) // _SHORTEST_RUN + 2, 3), np.int64), np.zeros(len(names), np.int64)
    dated = _scan(text, ord(source.separator), ord(mark) if mark else -1, roles, values, times, runs, counts)
    if dated not in (0, rows):
        return None
    found = {}
    for name, own, count in zip(names, runs, counts, strict=True):
        cells = [block[start:stop].decode() for start, stop in own[:count, 1:].tolist()]
        found[name] = cells, np.diff(own[:count, 0], append=rows)
    moments = pl.Series(time, times.astype(np.int64).view("M8[us]") if dated else times)
    return Scanned(values, moments if time else None, found)


@subroutine
def _digits(text: Bytes, at: int, number: int) -> tuple[int, int]:
    """Where the digits end, and `number` with them appended; or -1 for it, if that is too large."""
    while _ZERO <= text[_u(at)] <= _NINE:
        if number > 9 * 10**17:
            return at, -1
        number, at = number * 10 + int(text[_u(at)]) - _ZERO, at + 1
    return at, number


@subroutine
def _number(text: Bytes, at: int, mark: int, is_sample: bool) -> tuple[int, float]:
    """Where it ends, and its value; NaN unless that is sure to be the correctly rounded one."""
    negative = int(text[_u(at)] == _MINUS)
    start, power = at + negative, 0
    at, whole = _digits(text, start, 0)
    if at == start or whole < 0:
        return at, np.nan
    if text[_u(at)] == mark:
        start = at + 1
        at, whole = _digits(text, start, whole)
        power = start - at
    if text[_u(at)] | 32 == _E and whole >= 0:
        sign = text[_u(at + 1)]
        start = at + 1 + (sign == _MINUS) + (sign == _PLUS)
        at, exponent = _digits(text, start, 0)
        power = 99 if not 0 < at - start < 4 else power - exponent if sign == _MINUS else power + exponent
    if whole < 0 or abs(power) > 22:
        return at, np.nan
    # One operation on two exact floats rounds correctly (Clinger 1990). A longer sample need only round to float32.
    value = whole / _TENS[_u(-power)] if power < 0 else whole * _TENS[_u(power)]
    if (
        whole > 2**53
        and power
        and not (is_sample and np.float32(value * (1 - 1e-15)) == np.float32(value * (1 + 1e-15)))
    ):
        return at, np.nan
    return at, value * (1 - 2 * negative)


@subroutine
def _date_time(text: Bytes, at: int) -> tuple[int, float]:
    """Where it ends, and microseconds since 1970; or NaN."""
    packed = 0
    for width, joint in ((4, _MINUS), (2, _MINUS), (2, _T), (2, _COLON), (2, _COLON), (2, 0)):
        end, packed = _digits(text, at, packed)
        if end - at != width or (joint and text[end] != joint and not (joint == _T and text[end] == _SPACE)):
            return end, np.nan
        at = end + 1
    month, day = packed // 10**8 % 100, packed // 10**6 % 100
    hour, minute, second = packed // 10**4 % 100, packed // 100 % 100, packed % 100
    months = (packed // 10**10 - 1970) * 12 + month - 1
    if not (1 <= month <= 12 and 0 <= months < len(_MONTH_STARTS) - 1 and hour < 24 and max(minute, second) < 60):
        return end, np.nan
    days, micro = _MONTH_STARTS[months] + day - 1, 0.0
    if text[end] == _POINT:
        end, fraction = _digits(text, at, 0)
        micro = fraction * _TENS[6 - (end - at)] if 0 < end - at <= 6 else np.nan
    if not _MONTH_STARTS[months] <= days < _MONTH_STARTS[months + 1]:
        return end, np.nan
    return end, (((days * 24 + hour) * 60 + minute) * 60 + second) * 1e6 + micro


@kernel(
    *(reads("uint8"), int, int, reads("int64", 2)),
    *(writes("float32", 2), writes("float64"), writes("int64", 3), writes("int64")),
)
def _scan(text: Bytes, separator: int, mark: int, roles: I64, values: F32, times: F64, runs: I64, counts: I64) -> int:
    """How many of the times are date-times, or -1 to decline. No loop passes a line's end, and the text ends in one."""
    at = dated = 0
    for row in range(len(times)):
        for place in range(len(roles)):
            role, slot, start = roles[place, 0], _u(roles[place, 1]), at
            if role == _SIGNAL and (text[_u(at)] == separator or text[_u(at)] == _LF or text[_u(at)] == _CR):
                values[row, slot] = np.nan
            elif role >= _SIGNAL:
                at, value = _number(text, at, mark, role == _SIGNAL)
                if role == _TIME and text[_u(at)] == _MINUS:
                    at, value = _date_time(text, start)
                    dated += 1
                if np.isnan(value):
                    return -1
                if role == _SIGNAL:
                    values[row, slot] = value
                else:
                    times[row] = value
            else:
                quoted = text[_u(at)] == _QUOTE
                start += quoted
                at = start
                stop = _QUOTE if quoted else separator
                byte = text[_u(at)]
                while byte != stop and byte != _LF and byte != _CR and byte != _QUOTE:
                    at += 1
                    byte = text[_u(at)]
                if quoted and byte != _QUOTE:
                    return -1
                if role == _NAME:
                    count = counts[slot]
                    same = count > 0 and runs[slot, _u(count - 1), 2] - runs[slot, _u(count - 1), 1] == at - start
                    if same:
                        before = runs[slot, _u(count - 1), 1]
                        for step in range(at - start):
                            if text[_u(before + step)] != text[_u(start + step)]:
                                same = False
                                break
                    if not same:
                        if count == runs.shape[1]:
                            return -1
                        runs[slot, count, 0], runs[slot, count, 1], runs[slot, count, 2] = row, start, at
                        counts[slot] += 1
                at += quoted
            last = place == len(roles) - 1
            if last and text[_u(at)] == _CR:
                at += 1
            if text[_u(at)] != (_LF if last else separator):
                return -1
            at += 1
    return dated
