import struct
import sys
from collections import Counter
from datetime import datetime

import numpy as np
import pytest

from harness import InputError
from harness_devices import Axivity

EPOCH = datetime(1970, 1, 1)


def by_specification(content):
    """Times and values of the sound sectors. Each says when one of its samples was taken; the rest lie between."""
    values, anchors = [], []
    for at in range(1024, len(content), 512):
        sector = content[at : at + 512]
        if sum(struct.unpack("<256H", sector)) % 65536:
            continue
        fraction, number, stamp, light, layout, offset, count = struct.unpack_from("<4xH4xIIH5xBhH", sector)
        parts = [
            stamp >> shift & (1 << bits) - 1 for shift, bits in [(26, 6), (22, 4), (17, 5), (12, 5), (6, 6), (0, 6)]
        ]
        fraction = (fraction & 0x7FFF) / 32768
        time = (datetime(2000 + parts[0], *parts[1:]) - EPOCH).total_seconds() + fraction
        anchors.append((number * count + offset + int(fraction * 100), time))
        for n in range(count):
            if layout == 0x30:
                [word] = struct.unpack_from("<I", sector, 30 + 4 * n)
                xyz = [(((word >> shift & 1023) ^ 512) - 512 << (word >> 30)) / 256 for shift in (0, 10, 20)]
            else:
                xyz = [step / 2 ** (8 + (light >> 13)) for step in struct.unpack_from("<3h", sector, 36 + 12 * n)]
            values.append((number * count + n, *xyz))
    values, anchors = np.array(values), np.array(anchors)
    slope, origin = np.polyfit(anchors[:, 0], anchors[:, 1] - anchors[0, 1], 1)
    return anchors[0, 1] + origin + slope * values[:, 0], values[:, 1:]


@pytest.mark.parametrize("name", ["ax3_testfile.cwa", "ax6_testfile.cwa", "ax3_testfile_corrupt*"])
def test_samples_and_times_follow_the_specification(name, sample, tmp_path):
    (file := tmp_path / "p.cwa").write_bytes(sample(name))
    times, values = by_specification(sample(name))
    reading = Axivity().read(file, Axivity().header(file), Counter())
    assert np.array_equal(reading.values, values)
    assert np.abs(reading.times + (reading.origin - EPOCH).total_seconds() - times).max() < 0.02
    steps = np.diff(reading.times)
    assert np.ptp(steps[steps < 1]) < 1e-3  # no hole after each sector


def test_a_recording_agrees_with_a_csv_export_of_the_same_file(sample, read):
    exported = np.loadtxt(sample("ax3_testfile_unix_timestamps.csv").decode().splitlines(), delimiter=",")
    got = read(Axivity, sample("ax3_testfile.cwa"))
    assert (got.trace.rate, got.trace.units, len(got.trace.segments), got.notes) == (100, "g", 1, [])
    assert got.times[0] == pytest.approx(exported[0, 0], abs=0.002)
    expected = np.column_stack([np.interp(got.times[:100], exported[:, 0], axis) for axis in exported.T[1:]])
    assert np.median(np.abs(got.trace.values[:100] - expected)) < 0.002


def test_corrupt_sectors_become_a_gap(sample, read):
    got = read(Axivity, sample("ax3_testfile_corrupt*"))
    assert [segment.gap for segment in got.trace.segments] == [None, pytest.approx(240 / 98.9, abs=0.03)]
    assert "Corrupt blocks left out: 6." in got.notes


def test_a_file_cut_short_is_read_up_to_the_cut(sample, read):
    got = read(Axivity, sample("ax3_testfile.cwa")[:3000])
    assert got.trace.seconds == pytest.approx(360 / 98.9, abs=0.02)
    assert got.notes == ["Files cut short, read up to the cut: 1."]
    assert "p1.cwa" in got.warnings[0]


def test_a_missing_library_names_its_install_command(sample, read, monkeypatch):
    monkeypatch.setitem(sys.modules, "actfast", None)
    with pytest.raises(InputError, match=r"pip install '\.\[axivity\]'"):
        read(Axivity, sample("ax3_testfile.cwa"))
