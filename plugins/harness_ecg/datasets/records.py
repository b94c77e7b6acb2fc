"""Reading WFDB records at one rate and with the same leads, in mV. Imported only to load."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import wfdb

from harness import Trace, kit
from harness_ecg.leads import STANDARD, lead_name
from harness_ecg.preparation import ECG

_MILLIVOLTS = {"mv": 1.0, "uv": 1e-3, "μv": 1e-3, "v": 1e3}
CORRUPT = "that are corrupt"


class Unusable(Exception):
    """The reason, as it continues "Records ..."; and optionally a detail, which only the terminal shows."""


class Header(NamedTuple):
    rate: float
    leads: Sequence[str]
    comments: Sequence[str]
    parts: Sequence[str]  # the names of a multi-segment record's segments, which have headers of their own
    checksums: tuple[int | None, ...]  # equal for copies


def read_header(file: Path) -> Header:
    try:
        header = wfdb.read_header(file)
        parts = [segment.name for segment in getattr(header, "segments", ()) if segment.name != "~"]
        signals = (wfdb.read_header(file.with_name(f"{parts[0]}.hea")) if parts else header).signals
    except Exception as error:  # the library raises many kinds on a damaged file
        raise Unusable(CORRUPT, str(error)) from error
    return Header(
        float(header.fs),
        list(_voltages(signals)),
        header.comments or (),
        parts,
        tuple(signal.checksum for signal in signals),
    )


def common_leads(headers: Sequence[Header]) -> list[str]:
    """Those that most records have, or else the commonest. Where some are standard leads, only those."""
    counts = Counter(lead for header in headers for lead in header.leads)
    counts = Counter({lead: counts[lead] for lead in STANDARD if counts[lead]}) or counts
    shared = [lead for lead, count in counts.items() if 2 * count > len(headers)]
    return shared or [lead for lead, _ in counts.most_common(1)]


def read_trace(file: Path, leads: Sequence[str], rate: float) -> Trace:
    """Samples that the file marks as invalid become gaps."""
    try:
        record = wfdb.read_record(file, layout="uniform", resolution=32)
    except Exception as error:
        raise Unusable(CORRUPT, str(error)) from error
    found = _voltages(record.metadata.signals)
    if missing := [lead for lead in leads if lead not in found]:
        raise Unusable("that lack a lead", ", ".join(missing))
    columns, scales = zip(*(found[lead] for lead in leads), strict=True)
    values, own_rate = record.signals.values[:, list(columns)] * np.array(scales, np.float32), float(record.metadata.fs)
    if blank := [lead for lead, own in zip(leads, values.T, strict=True) if np.isnan(own).all()]:
        raise Unusable("that lack a lead", f"{', '.join(blank)} without a valid sample")
    if not np.isfinite(values).all(axis=1).any():
        raise Unusable(CORRUPT, "no sample is valid in every lead")
    even = kit.resample(np.arange(len(values)) / own_rate, values, own_rate)
    trace = Trace(even.values, own_rate, ECG, "mV", tuple(leads), even.segments)
    return (
        trace
        if own_rate == rate
        else trace.map_segments(lambda part: kit.band_limited(part, own_rate, rate), rate=rate)
    )


def _voltages(signals: Iterable[wfdb.SignalHeader]) -> dict[str, tuple[int, float]]:
    """Each lead's column and its unit in mV. Pressure, breathing and the like are no leads."""
    found: dict[str, tuple[int, float]] = {}
    for column, signal in enumerate(signals):
        if scale := _MILLIVOLTS.get((signal.units or "mV").casefold()):
            name = lead_name(signal.name or "ECG")
            found[f"{name} {column + 1}" if name in found else name] = column, scale
    return found
