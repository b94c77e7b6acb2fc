import numpy as np
import pytest

from harness import InputError, Recording
from harness_wristprint.e4_sessions import E4Sessions

NOON = "2013-02-20 12:00:00"


def steps(seconds, seed=0):
    return np.random.default_rng(seed).integers(-100, 100, (32 * seconds, 3))


def write(folder, name, rows, start=NOON):
    file = folder / "Wearable_Dataset" / name / "ACC.csv"
    file.parent.mkdir(parents=True, exist_ok=True)
    lines = [[start] * 3, [32.0] * 3, *np.asarray(rows, float).tolist()]
    file.write_bytes("".join(",".join(map(str, line)) + "\r\n" for line in lines).encode())
    return file


def load(folder, **parameters):
    items = list(E4Sessions(**{"path": folder, "sessions": ["STRESS"]} | parameters).load())
    return [item for item in items if isinstance(item, Recording)], [item for item in items if isinstance(item, str)]


@pytest.mark.parametrize("start", [NOON, "1361361600.000000"])
def test_samples_come_out_in_g_without_a_date(tmp_path, start):
    write(tmp_path, "STRESS/S01", [[64, -32, 0], [0, 16, -128]], start)
    [recording], notes = load(tmp_path)
    trace = recording.trace
    assert trace.values.tolist() == [[1, -0.5, 0], [0, 0.25, -2]]
    assert (trace.rate, trace.kind, trace.units, trace.channels) == (32, "acceleration", "g", ("x", "y", "z"))
    assert (recording.person, recording.session, recording.start, notes) == ("S01", "STRESS", None, [])


def test_only_the_chosen_accelerometer_files_of_a_full_download_are_read(tmp_path):
    folder = tmp_path / "wearable [1.0.1]" / "unzipped"
    files = {name: write(folder, name, steps(1)) for name in ("AEROBIC/S01", "ANAEROBIC/S01", "STRESS/S01")}
    files["STRESS/S01"].with_name("BVP.csv").write_text("not read")
    write(folder, "STRESS/S02", steps(1))
    assert E4Sessions(path=tmp_path, people=["S01"]).files() == [files["AEROBIC/S01"], files["STRESS/S01"]]
    with pytest.raises(InputError, match="no AEROBIC session for S02"):
        E4Sessions(path=tmp_path, people=["S02"], sessions=["AEROBIC"]).files()


def test_two_parts_are_one_recording_with_a_gap(tmp_path):
    write(tmp_path, "STRESS/f14_a", steps(10))
    write(tmp_path, "STRESS/f14_b", steps(5, seed=1), "2013-02-20 12:01:00")
    [recording], _ = load(tmp_path)
    assert recording.person == "f14"
    assert [(segment.length, segment.gap) for segment in recording.trace.segments] == [(320, None), (160, 50)]
    write(tmp_path, "STRESS/f14_b", steps(5, seed=1), "2013-02-20 12:00:05")
    with pytest.raises(InputError, match="overlaps"):
        load(tmp_path)


def test_a_doubled_file_is_read_once(tmp_path):
    write(tmp_path, "STRESS/S02", [*steps(3), *steps(3)])
    [recording], notes = load(tmp_path)
    assert np.array_equal(recording.trace.values * 64, steps(3))
    assert notes == ["Doubled files read once: 1."]


def test_a_stuck_axis_is_a_gap_and_brief_clipping_stays(tmp_path):
    rows = steps(20)
    rows[10:40, 0], rows[64:384, 2] = -128, 127
    write(tmp_path, "STRESS/f09", rows)
    write(tmp_path, "STRESS/f10", rows[64:384])
    [recording], _ = load(tmp_path)
    assert [(segment.length, segment.gap) for segment in recording.trace.segments] == [(64, None), (256, 10)]


def test_two_sessions_of_one_visit_are_noted(tmp_path):
    for person, start in (("S01", "2013-02-20 12:45:00"), ("f01", "2013-02-21 12:45:00")):
        write(tmp_path, f"STRESS/{person}", steps(1))
        write(tmp_path, f"ANAEROBIC/{person}", steps(1, seed=1), start)
    assert load(tmp_path, sessions=["STRESS", "ANAEROBIC"])[1] == ["People with two sessions in one visit: 1."]


def test_copies_of_the_download_count_once_and_must_agree(tmp_path):
    for copy in "ab":
        write(tmp_path / copy, "STRESS/S01", steps(1))
    assert [len(recording.trace.values) for recording in load(tmp_path)[0]] == [32]
    write(tmp_path / "b", "STRESS/S01", steps(2))
    with pytest.raises(InputError, match="differ"):
        load(tmp_path)


def test_missing_data_says_where_to_get_it_and_on_what_terms(tmp_path, monkeypatch):
    monkeypatch.delenv("HARNESS_DATA", raising=False)
    for dataset in (E4Sessions(), E4Sessions(path=tmp_path), E4Sessions(path=tmp_path / "absent")):
        with pytest.raises(InputError, match=r"physionet\.org.*ODC-By"):
            dataset.files()


@pytest.mark.parametrize("rest", ["", "32\n", "32\n1,2,3\n1,2", "32\n1,2\n", "32\n1,nan,3", "4\n1,2,3", "32\n\xff"])
def test_a_damaged_file_is_named(tmp_path, rest):
    write(tmp_path, "STRESS/S01", steps(1)).write_bytes(f"{NOON}\n{rest}".encode("latin1"))
    with pytest.raises(InputError, match=r"S01.ACC\.csv.*damaged"):
        load(tmp_path)


def test_the_real_files_are_repaired_as_their_publisher_describes(real_data):
    sessions, people = ["STRESS", "AEROBIC", "ANAEROBIC"], ["S02", "S11", "f09"]
    recordings, notes = load(real_data("e4-sessions"), sessions=sessions, people=people)
    traces = {(recording.session, recording.person): recording.trace for recording in recordings}
    assert len(traces["STRESS", "S02"].values) == 49_545 - 1 - 2  # the copy's first row, less two lines of header
    assert len(traces["AEROBIC", "S11"].segments) == 2
    assert traces["ANAEROBIC", "f09"].seconds < 180
    assert "People with two sessions in one visit: 2." in notes
    for trace in traces.values():
        assert np.median(np.linalg.norm(trace.values, axis=1)) == pytest.approx(1, abs=0.05)
