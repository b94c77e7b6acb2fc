"""GENEActiv BIN and CSV. BIN is decoded here: actfast 1.3 loses every page after a damaged line break."""

import mmap
import re
from binascii import unhexlify
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from harness import InputError
from harness_devices.device import RawDevice
from harness_devices.reading import (
    CORRUPT,
    CUT_SHORT,
    EPOCH,
    Header,
    Reading,
    Tally,
    fields,
    filled,
    from_blocks,
    head,
    no_samples,
)

PERSONAL = ("Device Unique Serial Code", "Subject Code", "Date of Birth", "Sex", "Height", "Weight", "Subject Notes")
PAGE_SAMPLES, SAMPLE_DIGITS, PAGE_BYTES = 300, 12, 3800  # the last is approximate
# A page's time, five more short lines, and its samples, of which the end of the file may have cut some off.
PAGE = re.compile(rb"Page Time:([\d :-]+)\r?\n(?:[^\n]{0,80}\n){5}([0-9A-F]{3600}(?![0-9A-F])|[0-9A-F]{12,3600}\Z)")
CSV_HEADER_LINES, CSV_COLUMNS = 100, 7


def _fields(file: Path, separator: str) -> dict[str, str]:
    return fields(head(file, 8192), separator)


def _header(said: dict[str, str]) -> Header:
    written = float(said["Measurement Frequency"].removesuffix("Hz").replace(",", "."))
    rate = {85.7: 600 / 7, 66.7: 200 / 3}.get(written, written)  # pages last 3.5 and 4.5 s
    return Header(rate, filled(said, PERSONAL), said.get("Device Location Code", ""))


class GeneactivBin(RawDevice):
    """GENEActiv acceleration, from the device's BIN files."""

    name = "geneactiv-bin"
    title, suffix, magic = "GENEActiv BIN", ".bin", rb"Device Identity"

    def header(self, file: Path) -> Header:
        return _header(_fields(file, ":"))

    def read(self, file: Path, header: Header, tally: Tally) -> Reading:
        said = _fields(file, ":")
        starts, packed = [], bytearray()
        with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as text:
            done, lost = text.find(b"Number of Pages"), 0
            for page in PAGE.finditer(text):
                try:
                    starts.append((datetime.strptime(page[1].decode(), "%Y-%m-%d %H:%M:%S:%f") - EPOCH).total_seconds())
                except ValueError:
                    continue
                lost += round((page.start() - done) / PAGE_BYTES)
                digits, done = page[2], page.end()
                packed += unhexlify(digits[: len(digits) - len(digits) % SAMPLE_DIGITS])
            lost += round((len(text) - done) / PAGE_BYTES)
        if not starts:
            raise no_samples(file)
        # 48 bits a sample: x, y and z of 12 each, then light and the button.
        words = np.frombuffer(packed, ">u2").reshape(-1, 3)
        tally[CORRUPT] += lost
        tally[CUT_SHORT] += len(starts) + lost < int(said["Number of Pages"]) or len(words) % PAGE_SAMPLES > 0
        tops = words[:, 0], words[:, 0] << 12 | words[:, 1] >> 4, words[:, 1] << 8 | words[:, 2] >> 8
        values = np.empty((len(words), 3), np.float32)
        for column, (axis, top) in enumerate(zip("xyz", tops, strict=True)):
            steps = (top.astype(np.int16) >> 4).astype(np.float32)
            values[:, column] = (steps * 100 - int(said[f"{axis} offset"])) * (1 / int(said[f"{axis} gain"]))
        return from_blocks(starts, PAGE_SAMPLES, header.rate, values)


class GeneactivCsv(RawDevice):
    """GENEActiv acceleration, from the raw CSV files of its PC software."""

    name = "geneactiv-csv"
    title, suffix, magic = "GENEActiv CSV", ".csv", rb"(\xef\xbb\xbf)?Device Type,GENEActiv"

    def header(self, file: Path) -> Header:
        return _header(_fields(file, ","))

    def read(self, file: Path, header: Header, tally: Tally) -> Reading:
        import polars as pl

        from harness_devices import rows

        first = "".join(rows.lines_of(file, CSV_HEADER_LINES + 1)[CSV_HEADER_LINES:])
        if len(rows.cells_of(first)) > CSV_COLUMNS:
            raise InputError(
                f"{file} holds epochs or decimal commas, and not the {CSV_COLUMNS} columns of a raw export. "
                "Read the BIN file with `geneactiv-bin`."
            )
        time = rows.clock(pl.nth(0), ["%Y-%m-%d %H:%M:%S:%3f"])
        stamps, values = rows.read_rows(file, CSV_HEADER_LINES, time, [rows.number(n) for n in (1, 2, 3)], tally)
        rows.check_rate(file, stamps, header.rate)
        # Times are cut to milliseconds. Put back on the device's grid, samples need no interpolation.
        times = stamps - stamps[0]
        grid = np.round(times * header.rate) / header.rate
        return Reading(EPOCH + timedelta(seconds=stamps[0]), np.where(abs(grid - times) < 1.1e-3, grid, times), values)
