from datetime import datetime

import numpy as np
import pytest

from harness import InputError
from harness_devices import Edf

STEPS = np.random.default_rng(0).integers(-2000, 2000, (3, 40))
MOTION = [(f"Acc {axis}", "mg", steps) for axis, steps in zip("XYZ", STEPS, strict=True)]


def edf(signals, onsets=None, recording="Startdate 02-MAR-2024 X X X"):
    """Four records of 2 s, as the specification lays them out. A physical value is half the digital one, plus 10."""
    rows = [(label, unit, np.reshape(steps, (4, -1)).astype("<i2")) for label, unit, steps in signals]
    if onsets:
        notes = b"".join(f"+{onset}\x14\x14".encode().ljust(16, b"\0") for onset in onsets)
        rows.append(("EDF Annotations", "", np.frombuffer(notes, "<i2").reshape(4, -1)))
    fixed = [0, "P1 F 01-JAN-1980 Name", recording, "02.03.24", "22.30.00", 256 * (len(rows) + 1)]
    fixed += ["EDF+D" if onsets else "", 4, 2, len(rows)]
    text = "".join(f"{one:<{width}}" for one, width in zip(fixed, [8, 80, 80, 8, 8, 8, 44, 8, 8, 4], strict=True))
    each = [(label, "", unit, -990, 1010, -2000, 2000, "", steps.shape[1], "") for label, unit, steps in rows]
    for place, width in enumerate([16, 80, 8, 8, 8, 8, 8, 80, 8, 32]):
        text += "".join(f"{one[place]:<{width}}" for one in each)
    return text.encode("latin-1") + np.hstack([steps for _, _, steps in rows]).tobytes()


def test_acceleration_comes_in_g_at_the_headers_time(read):
    got = read(Edf, edf(MOTION), signals=["Acc Z", "Acc X"])
    np.testing.assert_allclose(got.trace.values, (STEPS[[2, 0]].T / 2 + 10) / 1000, atol=1e-6)
    assert (got.trace.kind, got.trace.units, got.trace.rate, got.notes) == ("acceleration", "g", 5, [])
    assert got.recordings[0].start == datetime(2024, 3, 2, 22, 30)


def test_a_discontinuous_file_has_gaps(read):
    got = read(Edf, edf([("ECG II", "µV", STEPS[0])], onsets=[0.25, 2.25, 10.25, 12.25]), signals=["ECG II"])
    assert [(segment.length, segment.gap) for segment in got.trace.segments] == [(20, None), (20, 6)]
    assert (got.trace.kind, got.trace.units, got.recordings[0].start.microsecond) == ("ecg", "mV", 250_000)
    np.testing.assert_allclose(got.trace.values[:, 0], (STEPS[0] / 2 + 10) / 1000, atol=1e-6)


def test_a_slower_signal_is_interpolated(read):
    got = read(Edf, edf([("A", "%", STEPS[0]), ("B", "%", 4 * np.arange(20))]), signals=["A", "B"])
    assert got.trace.values[:39, 1].tolist() == list(range(10, 49))


def test_a_cut_and_a_removed_date_are_reported(read):
    got = read(Edf, edf(MOTION, recording="Startdate X X X X")[:-7], signals=["Acc X"])
    assert (len(got.trace.values), len(got.notes), got.recordings[0].start.hour) == (30, 2, 22)


@pytest.mark.parametrize("size", [0, 100, 600, 1024, 1030])
def test_a_file_without_a_whole_record_is_named(size, read):
    with pytest.raises(InputError, match=r"p1\.edf .*cut short"):
        read(Edf, edf(MOTION)[:size], signals=["Acc X"])


def test_a_misspelt_signal_gets_a_suggestion(read):
    with pytest.raises(InputError, match="Did you mean 'Acc X'"):
        read(Edf, edf(MOTION), signals=["AccX"])


def test_detection_chooses_the_motion_and_names_the_patient_field(tmp_path):
    for person in "ab":
        (tmp_path / f"{person}.edf").write_bytes(edf([("Light", "lx", STEPS[0]), *MOTION]))
    guess = Edf.detect(tmp_path)
    assert guess.parameters == {"path": str(tmp_path / "{subject}.edf"), "signals": ["Acc X", "Acc Y", "Acc Z"]}
    assert guess.identifiers == ["Patient identification"]
