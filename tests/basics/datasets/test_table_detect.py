"""What `harness init` is told about a table, and that the table then loads."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from harness import InputError
from harness_basics.datasets.table import Table

ROWS = np.arange(400)
WRIST = dict(zip("xyz", np.random.default_rng(0).normal([0, 0, 1], 0.1, (400, 3)).round(4).T, strict=True))
PEOPLE, SECONDS = np.repeat(["P1", "P2"], 200), ROWS % 200 / 20
TIMES = [datetime(2024, 3, 13) + timedelta(seconds=second) for second in SECONDS]
STUDY = {"id": PEOPLE, "time": SECONDS} | WRIST


def write(path, columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    frame = pl.DataFrame(columns)
    {".csv": frame.write_csv, ".parquet": frame.write_parquet, ".xlsx": frame.write_excel}[path.suffix](path)
    return path


@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx"])
def test_roles_are_found_and_identifiers_are_named_but_never_read(load, tmp_path, ending):
    private = {
        "Full Name": "Ann Secret",
        "contact": "ann@secret.org",
        "DateOfBirth": "1980-02-01",
        "phone": 7 * ROWS % 9,
    }
    columns = {"id": ROWS, "Participant ID": PEOPLE, "Visit": ROWS // 100 % 2, **private, "age": 30 + ROWS // 200}
    columns |= {"Timestamp": TIMES, "activity": "walk", "temperature": 30 + ROWS % 3, **WRIST}
    guess = Table.detect(path := write(tmp_path / f"a.{ending}", columns))
    roles = {"subject": "Participant ID", "session": "Visit", "time": "Timestamp", "label": "activity"}
    assert guess.parameters == roles | {"path": path, "signals": [*"xyz"], "kind": "acceleration", "units": "g"}
    assert (guess.identifiers, guess.is_generic) == (list(private), True)
    assert all(any(f"'{name}'" in said for said in guess.guessed) for name in [*roles.values(), "x", "temperature"])
    assert "ecret" not in repr(guess)
    assert len(load(Table(**guess.parameters)).recordings) == 4


@pytest.mark.parametrize(
    "times",
    [
        {"time": SECONDS},
        {"time": (1000 * SECONDS).round()},
        {"elapsed (ms)": (1000 * SECONDS).round()},
        {"timestamp": 1_700_000_000_000 + 50 * (ROWS % 200)},
        {"timestamp": 90_426_708_196_641 + 50_000_000 * (ROWS % 200)},
        {"timestamp": 1_700_000_000 + ROWS % 200 // 20},
        {"when": TIMES},
        {"time": 45_364 + SECONDS / 86_400},
        {"Date": "13.03.2024", "Time": [time.time() for time in TIMES]},
    ],
)
def test_any_form_of_time_gives_the_true_rate(load, tmp_path, times):
    guess = Table.detect(write(tmp_path / "a.csv", {"code": PEOPLE} | times | WRIST))
    assert guess.parameters["non_wear"]
    assert [(r.person, r.trace.rate, r.trace.seconds) for r in load(Table(**guess.parameters)).recordings] == [
        ("P1", 20, 10),
        ("P2", 20, 10),
    ]


@pytest.mark.parametrize("column", [{}, {"id": 1}])
def test_a_folder_gives_people_and_sessions_and_its_demographics_stay_out(load, tmp_path, column):
    for name in ("ann_1", "ann_2", "bob_1"):
        write(tmp_path / f"{name}.csv", {"time": ROWS / 20} | column | WRIST)
    write(tmp_path / "all_people.csv", {"id": ["ann", "bob"], "age": [30, 40]})
    recordings = load(Table(**Table.detect(tmp_path).parameters)).recordings
    assert [(r.person, r.session) for r in recordings] == [("ann", "1"), ("ann", "2"), ("bob", "1")]


def test_counts_are_no_label_whether_long_or_wide(load, tmp_path):
    counts = np.random.default_rng(0).integers(0, 40, (2, 24))
    counts[0, 0] = 0
    long = {"id": np.repeat(["a", "b"], 24), "hour": np.tile(range(24), 2), "activity": counts.ravel()}
    wide = {"id": ["a", "b"]} | {f"v{hour + 1}": own for hour, own in enumerate(counts.T)}
    for columns in (long, wide):
        recordings = load(Table(**Table.detect(write(tmp_path / "a.csv", columns)).parameters)).recordings
        assert [r.trace.values[:, 0].tolist() for r in recordings] == counts.tolist()
        assert {(r.trace.kind, r.trace.rate) for r in recordings} == {("counts", 1 / 3600)}


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        (STUDY | {"id": ROWS}, "whose each row is"),
        ({"id": PEOPLE} | WRIST, "no column of times"),
        ({"id": PEOPLE, "time": SECONDS, "serial": ROWS % 7}, "no column of numbers"),
        ({"1600": 1600, "A": "A", "0.5": SECONDS}, "no header"),
    ],
)
def test_what_cannot_be_told_is_named(tmp_path, columns, cause):
    with pytest.raises(InputError, match=cause):
        Table.detect(write(tmp_path / "a.csv", columns))


def test_other_files_are_not_claimed(tmp_path):
    (tmp_path / "a.cwa").write_bytes(b"MD")
    assert Table.detect(tmp_path) is Table.detect(tmp_path / "a.cwa") is None


def test_wisdm_saved_by_a_european_spreadsheet_is_recognised(real_data, load, tmp_path):
    files = sorted(real_data("wisdm").rglob("data_*_accel_watch.txt"))[:2]
    lines = [line for file in files for line in file.read_text().splitlines()[:5000]]
    body = "\r\n".join(lines).replace(";", "").replace(",", ";").replace(".", ",")
    (tmp_path / "a.csv").write_text(
        "Export, of today\r\nSubject;Activity;Timestamp;X;Y;Z\r\n" + body, encoding="utf-8-sig"
    )
    recordings = load(Table(**Table.detect(tmp_path / "a.csv").parameters)).recordings
    assert {(r.person, r.label) for r in recordings} == {tuple(line.split(",")[:2]) for line in lines}
    assert {(r.trace.rate, r.trace.units) for r in recordings} == {(20, "m/s2")}
