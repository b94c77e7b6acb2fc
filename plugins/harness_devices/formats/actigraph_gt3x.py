"""ActiGraph GT3X, by the maker's specification at github.com/actigraph/GT3X-File-Format.

It is decoded here: actfast 1.3 ignores checksums and stops at the padding that the format allows.
"""

import struct
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from harness import InputError
from harness_devices.device import RawDevice
from harness_devices.reading import CORRUPT, CUT_SHORT, Header, Reading, Tally, fields, filled, from_blocks, no_samples

PERSONAL = ("Serial Number", "Subject Name", "DateOfBirth", "Age", "Sex", "Race", "Height", "Mass")
STEPS_IN_A_G = {"NEO": 341.0, "CLE": 341.0, "MOS": 256.0}  # by serial number, for files that do not say
SEPARATOR = 0x1E
RECORD = struct.Struct("<xBIH")  # type, local time, size; the payload and a checksum follow
PACKED, EVENT, PLAIN = 0x00, 0x03, 0x1A
FALLS_ASLEEP = b"\x08"


class ActigraphGt3x(RawDevice):
    """ActiGraph raw acceleration, from GT3X files."""

    name = "actigraph-gt3x"
    title, suffix, magic = "ActiGraph GT3X", ".gt3x", rb"PK\x03\x04"

    def header(self, file: Path) -> Header:
        said = _info(file)
        return Header(int(said["Sample Rate"]), filled(said, PERSONAL), said.get("Limb", ""))

    def read(self, file: Path, header: Header, tally: Tally) -> Reading:
        said, rate = _info(file), int(header.rate)
        scale = float(said.get("Acceleration Scale", "0").replace(",", ".")) or STEPS_IN_A_G[said["Serial Number"][:3]]
        sizes = {PACKED: (9 * rate + 1) // 2, PLAIN: 6 * rate}
        payloads = {kind: bytearray() for kind in sizes}
        starts, kinds = [], []
        with ZipFile(file) as archive:
            for kind, time, payload in _records(archive.read("log.bin"), tally):
                if len(payload) == sizes.get(kind):
                    payloads[kind] += payload
                    starts.append(time)
                    kinds.append(kind)
                elif kind in sizes:
                    tally[CORRUPT] += len(payload) > 1  # one byte marks a USB connection
                elif kind == EVENT:
                    tally["Stretches of idle sleep, which are gaps"] += payload == FALLS_ASLEEP
        if not starts:
            raise no_samples(file)
        values = np.empty((len(starts), rate, 3), np.float32)
        values[np.equal(kinds, PACKED)] = _unpacked(payloads[PACKED], sizes[PACKED], rate)
        values[np.equal(kinds, PLAIN)] = np.frombuffer(payloads[PLAIN], "<i2").reshape(-1, rate, 3)
        values /= scale
        return from_blocks(starts, rate, rate, values.reshape(-1, 3))


def _info(file: Path) -> dict[str, str]:
    with ZipFile(file) as archive:
        if "activity.bin" in archive.namelist():
            raise InputError(f"{file} has the GT3X format of firmware 2.5 and older. Export it as a table.")
        return fields(archive.read("info.txt"), ":")


def _records(log: bytes, tally: Tally) -> Iterator[tuple[int, int, bytes]]:
    """The type, time and payload of each record whose checksum holds."""
    parity = np.bitwise_xor.accumulate(np.frombuffer(log, np.uint8)).data
    done, at = 0, log.find(SEPARATOR)
    while 0 <= at < len(log) - RECORD.size:
        kind, time, size = RECORD.unpack_from(log, at)
        end = at + RECORD.size + size + 1
        is_sound = end <= len(log) and parity[end - 1] ^ parity[at] ^ SEPARATOR == 0xFF
        is_lost = is_sound and log.count(0, done, at) < at - done  # zeros between records are padding
        # Among damaged bytes a checksum holds by luck once in 256 times, so there another record must follow.
        if is_sound and (not is_lost or end == len(log) or log[end] == SEPARATOR):
            tally[CORRUPT] += is_lost
            yield kind, time, log[at + RECORD.size : end - 1]
            done = end
        at = log.find(SEPARATOR, max(done, at + 1))
    tally[CUT_SHORT] += any(log[done:])


def _unpacked(payloads: bytearray, size: int, rate: int) -> NDArray[np.int16]:
    """Seconds of 12-bit numbers in the order y, x, z, as (seconds, samples, xyz)."""
    seconds = np.frombuffer(payloads, np.uint8).reshape(-1, size)
    nibbles = 3 * np.arange(3 * rate).reshape(rate, 3)[:, [1, 0, 2]]
    words = seconds[:, nibbles // 2].astype(np.uint16) << 8 | seconds[:, nibbles // 2 + 1]
    words <<= (4 * (nibbles % 2)).astype(np.uint16)
    return words.view(np.int16) >> 4
