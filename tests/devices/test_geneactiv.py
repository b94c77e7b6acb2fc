from datetime import datetime

import actfast
import numpy as np
import pytest

from harness import InputError
from harness_devices import GeneactivBin, GeneactivCsv

BIN = "GENEActiv_testfile.bin"


def csv(rate, rows, cells="0,0,25.0"):
    header = ["Device Type,GENEActiv", f"Measurement Frequency,{rate} Hz", *[""] * 98]
    lines = [f"2024-03-01 10:00:{ms // 1000:02}:{ms % 1000:03},{x},0.5,-1,{cells}" for ms, x in rows]
    return "\r\n".join(header + lines).encode()


def test_a_bin_file_agrees_with_actfast_and_its_truncation_is_reported(sample, read, tmp_path):
    got = read(GeneactivBin, sample(BIN))
    other = actfast.read(tmp_path / "p1.bin")["timeseries"]["high_frequency"]
    np.testing.assert_allclose(got.trace.values, other["acceleration"], atol=1e-6)
    np.testing.assert_allclose(got.times, other["datetime"] / 1e9, rtol=0, atol=1e-3)
    assert got.notes == ["Files cut short, read up to the cut: 1."]


@pytest.mark.parametrize(
    ("damage", "pages"), [(b"ZZ", 1), (b"\xff\xfe", 1), (bytes(4000), 2)], ids=["digits", "bytes", "zeros"]
)
def test_damage_costs_only_its_own_pages(damage, pages, sample, read):
    content = sample(BIN).replace(b"Notes:Notes", b"Notes:Zo\xeb's")
    whole = read(GeneactivBin, content).trace.values
    got = read(GeneactivBin, content[:9000] + damage + content[9000 + len(damage) :])
    assert np.array_equal(got.trace.values, np.delete(whole, np.s_[300 : 300 + 300 * pages], axis=0))
    assert got.trace.segments[1].gap == pytest.approx(3.5 * pages)
    assert f"Corrupt blocks left out: {pages}." in got.notes


def test_a_csv_file_agrees_with_its_rows(sample, read):
    rows = [line.split(",") for line in sample("demo_data.csv").decode().splitlines()[100:]]
    times = [(datetime.strptime(row[0], "%Y-%m-%d %H:%M:%S:%f") - datetime(1970, 1, 1)).total_seconds() for row in rows]
    got = read(GeneactivCsv, sample("demo_data.csv"))
    assert np.array_equal(got.trace.values, np.array([row[1:4] for row in rows], np.float32))
    np.testing.assert_allclose(got.times, times, rtol=0, atol=1e-5)


def test_times_cut_to_milliseconds_change_no_value(read):
    got = read(GeneactivCsv, csv(85.7, [(n * 7000 // 600, n % 2) for n in range(600)]))
    assert got.trace.values[:, 0].tolist() == [0, 1] * 300


def test_an_unreadable_row_is_a_gap_and_half_a_row_is_dropped(read):
    got = read(GeneactivCsv, csv(10, [(100 * n, "?" if n == 4 else n) for n in range(10)])[:-10])
    assert got.trace.values[:, 0].tolist() == [0, 1, 2, 3, 5, 6, 7, 8]
    assert {"Unreadable rows left out: 1.", "Files cut short, read up to the cut: 1."} < set(got.notes)


def test_rows_are_whole_across_batches(read, monkeypatch):
    monkeypatch.setattr("harness_devices.rows.BATCH", 100)
    got = read(GeneactivCsv, csv(10, [(100 * n, n) for n in range(20)]))
    assert (got.trace.values[:, 0].tolist(), got.notes) == (list(range(20)), [])


def test_a_clock_that_steps_back_starts_a_new_recording(read):
    got = read(GeneactivCsv, csv(10, [(100 * (n % 10), n) for n in range(20)]))
    assert [one.trace.values[0, 0] for one in got.recordings] == [0, 10]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(csv(100, [(0, 1), (1000, 1)], "0,0,25,1,1,1,1,1"), "epochs"), (csv(100, [(0, 1), (20, 1)]), "0.02 s apart")],
    ids=["epochs", "rate"],
)
def test_a_csv_file_that_is_not_what_its_header_says_is_refused(content, cause, read):
    with pytest.raises(InputError, match=cause):
        read(GeneactivCsv, content)
