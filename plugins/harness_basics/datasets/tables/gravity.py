"""Recognise acceleration, and check its units, by the one thing that every accelerometer measures."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from harness import InputError
from harness_basics.datasets.table import Table

GRAVITY = {"g": 1.0, "m/s2": 9.80665, "mg": 1000.0}
SPELLINGS = {"G": "g", "m/s^2": "m/s2", "m/s²": "m/s2", "m/s/s": "m/s2", "m/s**2": "m/s2"}
_LEAD = re.compile(r"e[ck]g.*|(lead|ml)?[ _]?(i{1,3}|av[rlf]|v[1-6])", re.IGNORECASE)

Sizes = NDArray[np.float64]


def kind_and_units(table: Table, samples: Mapping[str, NDArray[np.float32]]) -> tuple[str, str]:
    """As stated, or else as some samples of each person show."""
    units, kind = SPELLINGS.get(table.units or "", table.units), table.kind and table.kind.strip().casefold()
    if not kind and is_ecg(table.signals):
        kind = "ecg"
    if len(table.signals) != 3 or kind not in (None, "acceleration") or units not in (None, *GRAVITY):
        return kind or "signal", units or ""
    sizes = {person: np.linalg.norm(values.astype(np.float64), axis=1) for person, values in samples.items()}
    if units is None:
        shown = Counter(filter(None, map(shown_units, sizes.values())))
        if 2 * shown.total() <= len(sizes):
            return kind or "signal", ""
        units = shown.most_common(1)[0][0]

    # One person in other units would be recognised for that alone.
    if wrong := dict(_contradictions(sizes, units)):
        person, size = next(iter(wrong.items()))
        expected = f"`units` is {units}" if table.units else f"others are in {units}"
        remedy = "Correct `units`" if len(wrong) == len(sizes) else "Convert everyone to the same units"
        raise InputError(
            f"{table.origin}: {expected}, in which gravity is {GRAVITY[units]:.4g}, but the signals of person "
            f"'{person}' have a typical magnitude of {size:.3g} ({len(wrong)} of {len(sizes)} people are that far "
            f"off). {remedy}, or set `kind: signal` if this is not acceleration."
        )
    return "acceleration", units


def is_ecg(signals: list[str]) -> bool:
    """V1, V2 and V3 alone are also R's names for any columns."""
    return all(map(_LEAD.fullmatch, signals)) and not all(name[0] in "vV" for name in signals)


def shown_units(sizes: Sizes, among: tuple[str, ...] = ("g", "m/s2")) -> str | None:
    """Those in which the typical magnitude is that of gravity."""
    low, median = np.quantile(sizes, [0.25, 0.5]) if len(sizes) else (0, 0)
    return next((unit for unit in among if 0.8 < median / GRAVITY[unit] < 1.5 and low / GRAVITY[unit] > 0.7), None)


def _contradictions(sizes: Mapping[str, Sizes], units: str) -> Iterator[tuple[str, float]]:
    """A small signal may just have had gravity filtered out, so it counts only if it dwells at another unit's."""
    for person, own in sizes.items():
        median = float(np.median(own))
        dwells = any(np.mean(np.abs(own / GRAVITY[unit] - 1) < 0.1) > 0.3 for unit in GRAVITY if unit != units)
        if median > 4 * GRAVITY[units] or (dwells and median < GRAVITY[units] / 4):
            yield person, median
