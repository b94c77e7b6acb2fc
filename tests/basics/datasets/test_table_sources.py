"""Path patterns, workbooks, wide tables, DataFrames and non-wear."""

import sys
from datetime import datetime, time, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

import harness
from harness import InputError
from harness.registry import discover
from harness.scenario import Reader
from harness_basics.datasets.table import Table
from support import Mean, write_table

NOON = datetime(2024, 3, 13, 12)


def summary(loaded):
    return [(r.person, r.session, r.start, r.trace.values[:, 0].tolist()) for r in loaded.recordings]


def test_a_path_gives_the_person_session_and_label(read, tmp_path):
    for number, name in enumerate(["007/a_sit", "007/b_run", "7/a_sit", "7/old_sit"]):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.csv").write_text(f"t,x\n0,{number}\n1,9\n")
    loaded = read(path=tmp_path / "{subject}/{session}_{label}.csv", subject=None, exclude=["old*"])
    assert summary(loaded) == [("007", "a", 0, [0, 9]), ("007", "b", 0, [1, 9]), ("7", "a", 0, [2, 9])]
    assert [r.label for r in loaded.recordings] == ["sit", "run", "sit"]
    with pytest.raises(ValueError, match="remove one"):
        read(path=tmp_path / "{subject}/*.csv")
    with pytest.raises(ValueError, match="who is who"):
        read(path=tmp_path / "*/*.csv", subject=None)


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd hh:mm:ss"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return path


def test_a_workbook_keeps_its_ids_digits_and_times(read, tmp_path):
    times = [NOON + timedelta(seconds=i / 20) for i in range(3)]
    rows = [(who, t, x) for who in ("007", 7) for t, x in zip(times, (1.234, 3e-12, "5"), strict=True)]
    book = workbook(tmp_path / "a.xlsx", Notes=[["About", "us"]], Data=[[], ["Study"], ["ID", "t", "x"], *rows, []])
    values = np.float32([1.234, 3e-12, 5]).tolist()
    assert summary(read(path=book)) == [("007", "", NOON, values), ("7", "", NOON, values)]


def test_a_workbook_is_never_read_in_part(read, tmp_path, monkeypatch):
    sheets = {
        who: [["id", "t", "x"], [who, time(1), 1], [who, time(1, 0, 1), x]] for who, x in {"a": 2, "b": 3}.items()
    }
    book = workbook(tmp_path / "a.xlsx", **sheets, c=[["id", "t", "x"], ["c", 0, 1], ["c", 1, "oops"]])
    assert summary(read(path=book, sheet=["a", "b"])) == [("a", "", 3600, [1, 2]), ("b", "", 3600, [1, 3])]
    for sheet, message in {"": "`sheet`", "c": "sheet 'c', row 3, column 'x'", "d": "no sheet 'd'"}.items():
        with pytest.raises(InputError, match=message):
            read(path=book, sheet=sheet.split())
    monkeypatch.setitem(sys.modules, "fastexcel", None)
    with pytest.raises(InputError, match=r"pip install '\.\[excel\]'"):
        read(path=book)


@pytest.mark.parametrize(
    ("names", "step"),
    [("00:00,08:00,16:00", None), ("12:00 AM,8:00 AM,4:00 PM", None), ("X1,X2,X3", 28_800)],
)
def test_a_row_a_day_reads_like_the_long_table(read, names, step):
    wide = f"id,t,{names},total\na,2024-03-14,4,5,6,15\na,2024-03-13,1,2,3,6\n,,,,,\nb,2024-03-13,,8,9,17\n"
    cells = [("a", i, i + 1) for i in range(6)] + [("b", 1, 8), ("b", 2, 9)]
    long = read([(who, datetime(2024, 3, 13) + timedelta(hours=8 * i), x) for who, i, x in cells])
    assert read(wide, wide=names.split(",")[::2], step=step).content() == long.content()


def test_a_row_a_person_may_have_dates_or_cross_midnight(read):
    dates = read("id,12/3/2024,13/3/2024,14/3/2024\na,1,2,3\n", time=None, wide=["12/3/2024", "14/3/2024"])
    assert summary(dates) == [("a", "", datetime(2024, 3, 12), [1, 2, 3])]
    night = read("id,23:00,00:00,01:00\na,1,2,3\n", time=None, wide=["23:00", "01:00"])
    assert summary(night) == [("a", "", 23 * 3600, [1, 2, 3])]


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("id,t,m1,m2,m3\na,0,1,2,3\n", {}, "Set `step`"),
        ("id,t,m1,y1,m3\na,0,1,2,3\n", {"step": 60}, "not one signal"),
        ("id,t,m1,m2,m3\na,1,1,2,3\na,2,1,2,3\n", {"step": 60}, "line 3 overlaps.*`time_unit`"),
        ("id,t,m1,m2,m3\na,1,1,2,3\na,2,1,2,3\n", {"step": 60, "time": None}, "line 3 overlaps.*`time`"),
        ("id,t,m1,m2,m3\na,0,1,x,3\n", {"step": 60}, "line 2, column 'm2'"),
    ],
)
def test_an_unclear_wide_table_names_the_setting(read, text, settings, message):
    with pytest.raises(InputError, match=message):
        read(text, wide=["m1", "m3"], **settings)


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_dataframes_read_like_files(read, zone):
    times = pd.date_range(NOON, periods=4, freq="1s", tz=zone, name="t")
    frame = pd.DataFrame({"id": pd.Categorical(["007"] * 4), "x": pd.array([1, None, 3, 4], "Int64")}, times)
    ours = pl.DataFrame({"id": "007", "t": list(times.to_pydatetime()), "x": [1, None, 3, 4]})
    for given in (frame, ours, ours.lazy()):
        assert summary(read(frame=given)) == [("007", "", NOON, [1, 2, 3, 4])]


def test_a_dataframe_is_keyed_by_its_content_and_never_published(tmp_path):
    write_table(tmp_path / "study.csv")
    table = {"name": "table", "subject": "who", "session": "visit", "time": "t", "signals": ["x", "y", "z"]}
    frame = pd.read_csv(tmp_path / "study.csv")
    changed = frame.copy()
    changed.loc[600, "x"] += 1
    first, same, other = (
        Reader.open({"dataset": table | {"frame": own}}, discover()).read().dataset.key
        for own in (frame, frame.copy(), changed)
    )
    assert first == same != other
    results, from_file = (
        harness.run({"dataset": table | source, "attacks": ["mean"]}, plugins=[Mean], jobs=1, out=tmp_path / "out")
        for source in ({"frame": frame}, {"path": tmp_path / "study.csv"})
    )
    assert results.data.digest == from_file.data.digest
    assert "secret" not in results.model_dump_json()
    assert "Frame(" not in results.model_dump_json()
    with pytest.raises(InputError, match="pandas DataFrame from Python"):
        harness.run({"dataset": table | {"frame": "study.csv"}})


def test_still_hours_become_gaps_only_on_request(load):
    values = np.random.default_rng(0).normal([0, 0, 1], 0.1, (2, 4 * 3600, 3))
    values[0, 3600:10_800] = values[1] = [0, 0, 1]
    frame = pl.DataFrame(values.reshape(-1, 3), schema=[*"xyz"]).with_columns(id=np.repeat(["a", "b"], 4 * 3600))
    settings = {"frame": frame, "subject": "id", "signals": [*"xyz"], "rate": 1}
    assert [r.trace.seconds for r in load(Table(**settings)).recordings] == [4 * 3600] * 2
    [recording], notes = load(Table(**settings, non_wear=True))
    assert [(s.length, s.gap) for s in recording.trace.segments] == [(3600, None), (3600, 7200)]
    assert "not worn: 6." in notes
    assert "never worn: 1." in notes
    with pytest.raises(InputError, match="`non_wear` needs"):
        load(Table(**settings, non_wear=True, kind="signal"))
