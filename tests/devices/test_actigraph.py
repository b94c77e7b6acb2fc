import io
import struct
import zipfile
from datetime import datetime
from functools import reduce
from operator import xor

import actfast
import numpy as np
import pytest

from harness import InputError
from harness_devices import ActigraphEpochs, ActigraphGt3x

NOON = 1_700_000_000 // 86400 * 86400 + 43200
STEPS = np.random.default_rng(0).integers(-2048, 2048, (6, 5, 3))  # an odd rate leaves half a byte over


def record(kind, second, payload):
    body = struct.pack("<BBIH", 0x1E, kind, NOON + second, len(payload)) + payload
    return body + bytes([reduce(xor, body) ^ 0xFF])


def plain(second):
    return record(0x1A, second, STEPS[second].astype("<i2").tobytes())


def packed(second):
    return record(0, second, bytes.fromhex("".join(f"{n & 0xFFF:03x}" for n in STEPS[second][:, [1, 0, 2]].flat) + "0"))


def gt3x(*log, info="Serial Number: TAS1\r\nAcceleration Scale: 256,0"):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("log.bin", b"".join(log))
        archive.writestr("info.txt", f"{info}\r\nSample Rate: 5\r\n")
    return content.getvalue()


def test_a_gt3x_file_agrees_with_actfast_and_idle_sleep_becomes_gaps(sample, read, tmp_path):
    got = read(ActigraphGt3x, sample("*.gt3x"))
    other = actfast.read(tmp_path / "p1.gt3x")["timeseries"]["acceleration"]
    assert np.array_equal(got.trace.values, other["acceleration"])
    np.testing.assert_allclose(got.times, other["datetime"] / 1e9, rtol=0, atol=1e-5)
    assert {"Gaps inside recordings: 23.", "Stretches of idle sleep, which are gaps: 23."} < set(got.notes)
    assert got.warnings == []


@pytest.mark.parametrize("encode", [plain, packed])
def test_both_kinds_of_record_are_read_past_padding_and_usb_marks(encode, read):
    got = read(ActigraphGt3x, gt3x(encode(0), bytes(7), record(0x1A, 1, b"\1"), *map(encode, range(1, 6)), bytes(3)))
    assert np.array_equal(got.trace.values, STEPS.reshape(-1, 3) / 256)
    np.testing.assert_allclose(got.times, NOON + np.arange(30) / 5, rtol=0, atol=1e-5)
    assert got.notes == []


def test_the_serial_number_gives_the_scale_of_an_older_file(read):
    got = read(ActigraphGt3x, gt3x(packed(0), info="Serial Number: NEO1"))
    np.testing.assert_allclose(got.trace.values, STEPS[0] / 341, atol=1e-6)


@pytest.mark.parametrize("byte", [0, 6, 20])
def test_a_corrupt_record_is_a_gap_and_a_cut_one_is_reported(byte, read):
    damaged = bytearray(plain(2))
    damaged[byte] ^= 0x40
    got = read(ActigraphGt3x, gt3x(plain(0), plain(1), damaged, plain(3), plain(4), plain(5)[:-4]))
    assert np.array_equal(got.trace.values, STEPS[[0, 1, 3, 4]].reshape(-1, 3) / 256)
    assert {"Corrupt blocks left out: 1.", "Files cut short, read up to the cut: 1."} < set(got.notes)


def epochs(*rows, period="00:00:30", mode=13, day="dd/MM/yyyy", start="02/03/2024"):
    header = [
        f"------------ Data File Created By ActiGraph GT3X+ ActiLife v6.13.4 date format {day} Filter Normal ------",
        *("Serial Number: X", "Start Time 09:00:00", f"Start Date {start}", f"Epoch Period (hh:mm:ss) {period}"),
        *("Download Time", "Download Date", "Current Memory Address: 0", f"Voltage: 4.03     Mode = {mode}", "-" * 50),
    ]
    return "\r\n".join([*header, *rows, ""]).encode()


def test_an_epoch_file_agrees_with_its_rows(sample, read):
    counts = np.loadtxt(sample("ActiGraph13.csv").decode().splitlines()[10:], delimiter=",")
    got = read(ActigraphEpochs, sample("ActiGraph13.csv"))
    assert np.array_equal(got.trace.values, 4 * counts[:, :3])
    assert (got.trace.rate, got.trace.kind, got.trace.units, got.notes) == (1 / 15, "counts", "counts/min", [])
    assert got.recordings[0].start == datetime(2013, 8, 26, 9)
    minutes = read(ActigraphEpochs, sample("ActiGraph13.csv"), epoch=60).trace.values
    assert np.array_equal(minutes[:200], counts[:800, :3].reshape(200, 4, 3).sum(axis=1))


@pytest.mark.parametrize(
    "content",
    [
        epochs("1,2,3,9", "4,5,6,9"),
        epochs("1;2;3;9;;", "4;5;6;9;;", day="d.M.yyyy", start="2.3.2024"),
        epochs("Axis1,Axis2,Axis3,Steps", "1,2,3,9", "4,5,6,9"),
        epochs("02/03/2024,09:00:00,1,2,3,9", "02/03/2024,09:00:30,4,5,6,9"),
        epochs("Date, Time, Axis1,Axis2,Axis3", "2/3/2024,9:00:00 AM,1,2,3", "2/3/2024,9:00:30 AM,4,5,6"),
        epochs("TimeStamp,axis1,axis2,axis3,vm", "2024-03-02T09:00:00Z,1,2,3,3.7", "2024-03-02T09:00:30Z,4,5,6,8.8"),
    ],
    ids=["bare", "semicolons", "names", "times", "both", "iso"],
)
def test_every_layout_of_epochs_gives_the_same(content, read):
    got = read(ActigraphEpochs, content)
    assert (got.trace.values.tolist(), got.notes) == ([[2, 4, 6], [8, 10, 12]], [])
    assert got.recordings[0].start == datetime(2024, 3, 2, 9)


def test_steps_are_not_taken_for_an_axis(read):
    assert read(ActigraphEpochs, epochs("1,9", "2,9", mode=1)).trace.values.tolist() == [[2], [4]]


def test_removed_epochs_are_a_gap(read):
    got = read(ActigraphEpochs, epochs(*(f"02/03/2024,09:0{n}:00,1,2,3,9" for n in (0, 1, 2, 4)), period="00:01:00"))
    assert [segment.gap for segment in got.trace.segments] == [None, 60]


def test_raw_exports_and_too_short_an_epoch_are_refused(read):
    with pytest.raises(InputError, match="matches no ActiGraph epoch CSV"):
        read(ActigraphEpochs, epochs("0.1,0.2,1", period="00:00:00"))
    with pytest.raises(InputError, match="30 s"):
        read(ActigraphEpochs, epochs("1,2,3,9"), epoch=10)
