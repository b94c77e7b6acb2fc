"""The formats in which a recording is a folder: Empatica E4 and Sensor Logger."""

import shutil
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest

import harness
from harness import InputError
from harness_devices import EmpaticaE4, SensorLogger

JULY_NOON = 1_719_835_200  # 2024-07-01 in UTC
MOTION = np.random.default_rng(0).integers(-64, 64, (640, 3))


def write(file, header, rows):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("\n".join([*header, *(",".join(map(str, row)) for row in rows), ""]))


def e4(folder, steps=MOTION, start=JULY_NOON):
    write(folder / "ACC.csv", [", ".join([f"{start}.000000"] * 3), "32.000000, 32.000000, 32.000000"], steps)


@pytest.mark.parametrize(("signal", "scale", "rate"), [("acc", 64, 32), ("eda", 1, 4), ("temp", 1, 4)])
def test_an_e4_signal_agrees_with_its_file(signal, scale, rate, real_data, tmp_path, load):
    source = real_data("wesad") / "S7" / "S7_E4_Data" / f"{signal.upper()}.csv"
    (tmp_path / "p1").mkdir()
    rows = np.loadtxt(shutil.copy(source, tmp_path / "p1"), delimiter=",", ndmin=2)
    skipped = 4 * (signal == "temp")  # the sensor's start-up values
    got = load(EmpaticaE4, tmp_path / "{subject}", signal=signal, time_zone="Europe/Berlin")
    assert np.array_equal(got.trace.values, (rows[2 + skipped :] / scale).astype(np.float32))
    assert (got.trace.rate, got.times[0]) == (rate, rows[0, 0] + 7200 + skipped / rate)


def test_a_doubled_file_is_read_once_and_utc_is_noted(tmp_path, load):
    e4(tmp_path / "p1", np.tile(MOTION, (2, 1)))
    got = load(EmpaticaE4, tmp_path / "{subject}")
    assert np.array_equal(got.trace.values, MOTION / 64)
    assert (got.recordings[0].start, len(got.notes)) == (datetime(2024, 7, 1, 12), 2)


def test_still_hours_become_a_gap_on_request(tmp_path, load):
    moving = np.random.default_rng(0).integers(-64, 64, (900 * 32, 3))
    e4(tmp_path / "p1", np.concatenate([moving, np.zeros((3600 * 32, 3), int), moving[::-1]]).tolist())
    got = load(EmpaticaE4, tmp_path / "{subject}", non_wear=True, rate=8)
    assert [(segment.length, segment.gap) for segment in got.trace.segments] == [(7200, None), (7200, 3600)]
    np.testing.assert_allclose(got.trace.values[:7200], moving.reshape(-1, 4, 3).mean(axis=1) / 64, atol=1e-6)
    assert "Minutes left out as not worn: 60." in got.notes


@pytest.mark.parametrize(
    ("folder", "pattern", "people"),
    [("Wearable_Dataset/STRESS", "{subject}", 36), ("", "Wearable_Dataset/{session}/{subject}", 36)],
)
def test_the_parts_of_a_published_session_are_one_person(folder, pattern, people, real_data):
    root = real_data("e4-sessions") / folder
    guess = EmpaticaE4.detect(root)
    assert guess.parameters == {"path": str(root / pattern), "join_parts": True, "signal": "acc", "non_wear": True}
    assert f"{people} people" in guess.guessed[0]


@pytest.mark.parametrize(
    ("names", "people"), [(["p1", "p2_a", "p2_b"], ["p1", "p2", "p2"]), (["twin_a", "twin_b"], ["twin_a", "twin_b"])]
)
def test_a_plain_folder_of_exports_is_read_as_detected(names, people, tmp_path, load):
    for name in names:
        e4(tmp_path / name)
    (tmp_path / "protocols").mkdir()
    parameters = dict(EmpaticaE4.detect(tmp_path).parameters)
    got = load(EmpaticaE4, Path(parameters.pop("path")), **parameters)
    assert [one.person for one in got.recordings] == people
    assert "protocols holds no such recording" in got.warnings[0]


@pytest.mark.parametrize(
    ("setting", "cause"),
    [("path: data/*", "whose each recording is"), ("path: '{subject}'\n  time_zone: Berlin", "no time zone")],
)
def test_a_scenario_must_state_the_person_and_a_real_zone(setting, cause, tmp_path):
    (tmp_path / "s.yaml").write_text(f"dataset:\n  name: empatica-e4\n  {setting}\nattacks: [features]\n")
    with pytest.raises(InputError, match=cause):
        harness.run(tmp_path / "s.yaml")


@pytest.mark.parametrize("unit", [1, 9.80665])
def test_a_watch_gives_motion_plus_gravity_in_g(unit, sample, tmp_path, load):
    names, *lines = sample("WristMotion.csv").decode().splitlines()
    rows = np.loadtxt(lines, delimiter=",")
    times, total = rows[:, 0] / 1e9, rows[:, 5:8] + rows[:, 8:11]
    rows[:, 5:11] *= unit
    write(tmp_path / "p1" / "WristMotion.csv", [names], rows)
    got = load(SensorLogger, tmp_path / "{subject}")
    assert [segment.gap for segment in got.trace.segments] == [None, pytest.approx(np.diff(times).max(), abs=0.02)]
    assert len(got.times) == pytest.approx(len(rows), rel=0.01)
    expected = np.column_stack([np.interp(got.times, times, axis) for axis in total.T])
    np.testing.assert_allclose(got.trace.values, expected, atol=1e-3)


@pytest.mark.parametrize("files", [{"TotalAcceleration": 3, "Accelerometer": 1}, {"Accelerometer": 1, "Gravity": 2}])
def test_a_phone_gives_the_same_on_either_system_in_its_own_zone(files, tmp_path, load):
    for person in ("p1", "p2"):
        for name, share in files.items():
            rows = [(JULY_NOON * 10**9 + n * 20_000_000, 0, *MOTION[n, ::-1] * share * 9.80665) for n in range(50)]
            write(tmp_path / person / f"{name}.csv", ["time,seconds_elapsed,z,y,x"], rows[25:] + rows[:25])
        write(tmp_path / person / "Metadata.csv", ["device id,recording timezone"], [("1", "Asia/Tokyo")])
    guess = SensorLogger.detect(tmp_path)
    assert guess.parameters == {"path": str(tmp_path / "{subject}"), "sensor": "phone"}
    assert guess.identifiers == ["device id"]
    got = load(SensorLogger, tmp_path / "{subject}", sensor="phone")
    np.testing.assert_allclose(got.trace.values, 3 * MOTION[:50], atol=1e-3)
    assert (got.trace.rate, got.recordings[0].start) == (50, datetime(2024, 7, 1, 21))
