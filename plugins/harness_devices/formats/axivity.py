"""Axivity CWA: a header, then sectors of 512 bytes with a checksum each, which actfast decodes."""

import struct
from datetime import timedelta
from pathlib import Path
from urllib.parse import parse_qsl

import numpy as np
from numpy.typing import NDArray

from harness import InputError
from harness_devices.device import RawDevice
from harness_devices.reading import CORRUPT, CUT_SHORT, EPOCH, Header, Reading, Tally, Times, head, no_samples

SECTOR = 512
PERSONAL = {"_sc": "Subject code", "_se": "Sex", "_h": "Height", "_w": "Weight", "_sn": "Subject notes"}


class Axivity(RawDevice):
    """Axivity AX3 and AX6 acceleration, from CWA files."""

    name = "axivity"
    title, suffix, magic = "Axivity CWA", ".cwa", rb"MD\xfc\x03"

    def header(self, file: Path) -> Header:
        mark, code, annotation = struct.unpack("<2s34xB27x448s512x", head(file, 2 * SECTOR))
        if mark != b"MD":
            raise ValueError("no CWA header")
        said = dict(parse_qsl(annotation.rstrip(b"\0\xff ").decode("latin-1")))
        personal = [name for key, name in PERSONAL.items() if key in said]
        return Header(3200 / 2 ** (15 - code % 16), ["Device ID", *personal], said.get("_p", ""))

    def read(self, file: Path, header: Header, tally: Tally) -> Reading:
        try:
            import actfast
        except ImportError:
            raise InputError(
                "Reading CWA files needs actfast. Run `pip install '.[axivity]'` in your clone of the harness."
            ) from None

        result = actfast.read(file, lenient=True)
        samples, sectors = (result["timeseries"][name] for name in ("high_frequency", "low_frequency"))
        if not len(stamps := samples["datetime"]):
            raise no_samples(file)
        tally[CORRUPT] += len(result["warnings"])
        tally[CUT_SHORT] += file.stat().st_size % SECTOR > 0
        times = _spread(stamps, 1 / header.rate, len(stamps) / len(sectors["datetime"]))
        return Reading(EPOCH + timedelta(microseconds=int(stamps[0]) / 1e3), times, samples["acceleration"])


def _spread(stamps: NDArray[np.int64], period: float, per_sector: float) -> Times:
    """Seconds since the first sample, with each sector's samples spread up to the next sector.

    actfast spaces them by the nominal period. The sensor runs some per cent off it, which would leave a hole or an
    overlap after every sector.
    """
    firsts = np.flatnonzero(np.append(True, np.abs(np.diff(stamps) - round(period * 1e9)) > 1000))
    counts = np.diff(firsts, append=len(stamps))
    starts = (stamps[firsts] - stamps[0]) / 1e9
    spans = np.diff(starts, append=np.inf)
    adjoins = np.abs(spans - counts * period) < period * per_sector / 4
    usual = spans[adjoins].sum() / counts[adjoins].sum() if adjoins.any() else period
    steps = np.where(adjoins, spans / counts, usual)
    times: Times = steps.repeat(counts)
    times *= np.arange(len(stamps))
    times += (starts - firsts * steps).repeat(counts)
    return times
