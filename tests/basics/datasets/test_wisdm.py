import numpy as np
import pytest

from harness import InputError
from harness_basics.datasets.wisdm import Wisdm

G = 9.80665


def bout(person, activity, *, start=1000, rate=20, seconds=3):
    """Lines in which x, in g, is the seconds since the bout began, and y tells people apart."""
    times = np.arange(seconds * rate + 1) / rate
    return "".join(
        f"{person},{activity},{round((start + t) * 1e9)},{t * G},{person / 1000},{ord(activity)};\n" for t in times
    )


def write(folder, person, text, device="watch", sensor="accel"):
    file = folder / "wisdm-dataset" / "raw" / device / sensor / f"data_{person}_{sensor}_{device}.txt"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def test_only_the_watch_accelerometer_of_a_full_download_is_read(tmp_path, load):
    folder = tmp_path / "wisdm [uci]" / "unzipped"
    wanted = write(folder, 1600, bout(1600, "B", start=1002) + bout(1600, "A"))
    write(folder, 1600, bout(1600, "C"), sensor="gyro")
    write(folder, 1601, bout(1601, "C"), device="phone")
    dataset = Wisdm(path=folder.parent)
    assert dataset.files() == [wanted]
    assert [(r.person, r.label, r.start) for r in load(dataset).recordings] == [
        ("1600", "jogging", None),
        ("1600", "walking", None),
    ]


@pytest.mark.parametrize("rate", [20, 50, 100])
def test_any_rate_comes_out_at_20_hz_in_g(tmp_path, load, rate):
    write(tmp_path, 1637, bout(1637, "A", rate=rate))
    [recording] = load(Wisdm(path=tmp_path)).recordings
    assert recording.trace.values[:, 0] == pytest.approx(np.arange(61) / 20, abs=1e-6)


@pytest.mark.parametrize("order", ["AABB", "ABAB"])
@pytest.mark.parametrize("shift", [0, -500])
def test_repeated_bouts_are_loaded_once(tmp_path, load, order, shift):
    text = "".join(bout(1629, a, start=1000 + shift * (a in order[:n])) for n, a in enumerate(order))
    write(tmp_path, 1629, text)
    loaded = load(Wisdm(path=tmp_path))
    assert [(r.label, len(r.trace.values)) for r in loaded.recordings] == [("walking", 61), ("jogging", 61)]
    assert "dropped" in loaded.notes


def test_a_pause_is_a_gap(tmp_path, load):
    write(tmp_path, 1649, bout(1649, "M") + bout(1649, "M", start=1060))
    [recording] = load(Wisdm(path=tmp_path)).recordings
    assert [segment.gap for segment in recording.trace.segments] == [None, pytest.approx(56.95)]


def test_five_classes_relabel_the_bouts_without_joining_them(tmp_path, load):
    write(tmp_path, 1600, "".join(bout(1600, activity) for activity in "ABCDEFGHIJKLMOPQRS"))
    labels = [recording.label for recording in load(Wisdm(path=tmp_path, classes="five")).recordings]
    assert labels == ["walking", "exercise", "stairs", *["stationary"] * 9, *["sports"] * 3, *["stationary"] * 3]


def test_people_are_pinned(tmp_path, load):
    for person in (1600, 1601):
        write(tmp_path, person, bout(person, "A"))
    assert [r.person for r in load(Wisdm(path=tmp_path, people=["1601"])).recordings] == ["1601"]
    with pytest.raises(InputError, match="no watch accelerometer file for 1629"):
        Wisdm(path=tmp_path, people=["1600", "1629"]).files()


def test_missing_data_says_where_to_get_it_and_on_what_terms(tmp_path, monkeypatch):
    monkeypatch.delenv("HARNESS_DATA", raising=False)
    for dataset in (Wisdm(), Wisdm(path=tmp_path), Wisdm(path=tmp_path / "absent")):
        with pytest.raises(InputError, match=r"archive\.ics\.uci\.edu.*CC BY 4\.0"):
            dataset.files()


@pytest.mark.parametrize(("text", "message"), [("", "is empty"), (bout(1600, "A") + "1600,A,12", "line 62")])
def test_a_damaged_file_is_named(tmp_path, load, text, message):
    write(tmp_path, 1600, text)
    with pytest.raises(InputError, match=f"data_1600_accel_watch.txt.*{message}"):
        load(Wisdm(path=tmp_path))


def test_real_bouts_last_three_minutes_whatever_their_rate(real_data, load):
    real_data("wisdm")
    recordings = load(Wisdm(people=["1616", "1628", "1642", "1649"])).recordings
    assert len(recordings) == 4 * 18 - 3
    assert [(r.person, r.label) for r in recordings if len(r.trace.segments) > 1] == [("1649", "kicking")]
    for recording in recordings:
        if len(recording.trace.segments) == 1:
            assert recording.trace.seconds == pytest.approx(180, abs=1)
        if recording.label == "sitting":
            assert np.median(np.linalg.norm(recording.trace.values, axis=1)) == pytest.approx(1, abs=0.05)


def test_rows_listed_under_two_activities_belong_to_the_later_one(tmp_path, load):
    catch = bout(1649, "O", start=1100)
    write(tmp_path, 1649, bout(1649, "M") + catch.replace(",O,", ",M,") + catch)
    recordings = load(Wisdm(path=tmp_path)).recordings
    assert [(r.label, len(r.trace.values)) for r in recordings] == [("kicking", 61), ("catch", 61)]
