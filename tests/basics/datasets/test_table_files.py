"""Files as people save them."""

import gzip
import re

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import InputError
from harness.kit.tables import sources
from harness_basics.datasets.table import Table

HEADER = "id,t,x\n"
BODY = "007,0.0,1.5\n007,0.5,-2.25\n007,1.0,1234.5\n7,0.0,4.0\n7,0.5,5.0\nZoë,0.0,6.0\nZoë,0.5,7.0\n"
CLEAN = HEADER + BODY
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
EXPECTED = {"007": [1.5, -2.25, 1234.5], "7": [4, 5], "Zoë": [6, 7]}

FORMS = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "thousands points": EUROPEAN.replace("1234", "1.234"),
    "thousands spaces": EUROPEAN.replace("1234", "1\u00a0234"),
    "minus sign": CLEAN.replace("-", "−"),
    "header case": " ID ,T, X\n" + BODY,
    "padding": CLEAN.replace(",", " , "),
    "quotes": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "title rows": "Study 4, export\nsep=,\n\n" + CLEAN,
    "empty rows": HEADER + "\n" + BODY.replace("\n", "\n\n,,\nNA,NA,NA\n"),
    "footer": CLEAN + "Exported today,by the lab\n",
    "trailing separators": HEADER + BODY.replace("\n", ",\n"),
    "repeated rows and header": CLEAN + CLEAN,
    "reversed rows": HEADER + "".join(reversed(BODY.splitlines(keepends=True))),
    "combining accent": CLEAN.replace("ë", "e\u0308", 1),
    "gzip": gzip.compress(CLEAN.encode()),
}


def by_person(loaded):
    assert {r.trace.rate for r in loaded.recordings} == {2}
    assert len({r.person for r in loaded.recordings}) == len(loaded.recordings)
    return {r.person: r.trace.values[:, 0].tolist() for r in loaded.recordings}


@pytest.mark.parametrize("batch", [10, 1 << 20])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_like_the_clean_one(read, monkeypatch, form, batch):
    monkeypatch.setattr(sources, "BATCH_CHARACTERS", batch)
    assert by_person(read(FORMS[form])) == EXPECTED


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_stated(read, encoding):
    with pytest.raises(InputError, match="set `encoding`"):
        read(CLEAN.encode(encoding))
    assert by_person(read(CLEAN.encode(encoding), encoding=encoding)) == EXPECTED


@pytest.mark.parametrize("dtype", [pl.Float32, pl.String])
def test_parquet_reads_like_csv(read, tmp_path, dtype):
    frame = pl.read_csv(CLEAN.encode(), schema={"id": pl.Categorical, "t": dtype, "x": dtype})
    frame.write_parquet(tmp_path / "study.parquet")
    assert by_person(read(path=tmp_path / "study.parquet")) == EXPECTED


def test_headers_and_ids_may_be_in_any_script_and_spacing(read):
    text = "Участник,TIME  Stamp,步数\n" + "".join(
        f"{who},{t / 2},{t}\n" for who in ("李", "محمد", "Ζωή") for t in (0, 1)
    )
    loaded = read(text, subject="участник", time="time_stamp", signals=["步数"])
    assert by_person(loaded) == {"李": [0, 1], "محمد": [0, 1], "Ζωή": [0, 1]}


def test_a_fault_far_into_a_file_is_named_by_its_line(read, monkeypatch):
    monkeypatch.setattr(sources, "BATCH_CHARACTERS", 100)
    with pytest.raises(InputError, match="line 82, column 'x'"):
        read([("a", t, "oops" if t == 80 else t / 4) for t in range(100)])


def test_a_mark_that_may_group_thousands_must_be_stated(read):
    text = "id;t;x\na;0;1,234\na;1;987\n"
    with pytest.raises(InputError, match=r"line 2, column 'x'.*`decimal`"):
        read(text)
    assert read(text, decimal=".").recordings[0].trace.values[0, 0] == 1234
    assert read(text, decimal=",").recordings[0].trace.values[0, 0] == pytest.approx(1.234)
    assert read(text + "a;2;0,5\n").recordings[0].trace.values[0, 0] == pytest.approx(1.234)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (HEADER, "header but no rows"),
        (HEADER + "\n\n", "no values in the column 'x'"),
        ("idd,t,x\n" + BODY, "line 1, has no column 'id'. Did you mean 'idd'"),
        ("id,t,x,x\n" + BODY, "2 columns named 'x'"),
        ("Title\n" + HEADER + '"a\nb",0,1\n\na,1,oops\n', "line 6, column 'x': 'oops' is not a number"),
        (HEADER + "a,0,1,5\n", "line 2 has more cells than the header"),
        (EUROPEAN + "7;1,0;0.5\n", "line 9, column 'x'.*another decimal mark"),
        (HEADER + "a,0,1\n,1,2\n,2,3\n,3,4\n", "line 3, column 'id'.*merged cells"),
        (HEADER + "a,noon,1\n", "line 2, column 't': 'noon' cannot be read as a time"),
        (HEADER + "a,0,1\nb,0,2\n", "nobody has two different times"),
        (HEADER + 'a,0,1\n"a,1,2\na,2,3\n', "quotation marks"),
        (b"PK\x03\x04", "workbook"),
        (b"PAR1 cut short", "cannot be read"),
        (FORMS["gzip"][:-12], "cannot be read"),
    ],
)
def test_bad_input_gives_one_line_with_the_file_and_cause(read, content, message):
    with pytest.raises(InputError, match=rf"study\.csv.*{message}") as caught:
        read(content)
    assert "\n" not in str(caught.value)


CELLS = ["a", "", "NA", "0", "1", "0.5", "1,5", '"', "inf", "1e40", "-1", "2024-01-31", "1/2/24 3:04", "\0", "\n", "\n"]


@given(st.lists(st.lists(st.sampled_from(CELLS), min_size=2, max_size=3), max_size=5), st.sampled_from(",;"))
def test_no_file_gives_a_traceback(read, rows, separator):
    try:
        assert read("\n".join(separator.join(row) for row in [["id", "t", "x"], *rows])).recordings
    except InputError as error:
        assert "study.csv" in str(error)


def test_missing_values_are_counted_and_long_runs_become_gaps(read):
    cells = [0, "NA", 2, 3, 4, *[""] * 10, 15, 16, 17]
    loaded = read([("a", t, x) for t, x in enumerate(cells)])
    trace = loaded.recordings[0].trace
    assert trace.values[:, 0].tolist() == [0, 1, 2, 3, 4, 15, 16, 17]
    assert [segment.gap for segment in trace.segments] == [None, 10]
    assert "missing signal value: 11." in loaded.notes


def test_na_is_a_person_only_with_a_persons_share_of_rows(read):
    rows = [(person, t, t) for person in "ab" for t in range(40)]
    assert [r.person for r in read([*rows, ("NA", 0, 1)]).recordings] == ["a", "b"]
    assert [r.person for r in read(rows + [("NA", t, t) for t in range(30)]).recordings] == ["NA", "a", "b"]


def test_lookalike_ids_are_noted_without_being_named(read):
    notes = read(CLEAN).notes
    assert "leading zeros: 1." in notes
    assert "007" not in notes


def test_a_glob_works_in_a_folder_with_brackets(read, tmp_path):
    folder = tmp_path / "study [2024]"
    folder.mkdir()
    (folder / "a.csv").write_text("id,t,x\na,0,1\na,0.5,2\n")
    (folder / "b.csv").write_text("x;id;t\n3,5;a;1\n")
    (folder / "._a.csv").write_bytes(b"\xff")
    assert by_person(read(path=folder / "*.csv")) == {"a": [1, 2, 3.5]}
    assert by_person(read(path=folder / "a.csv")) == {"a": [1, 2]}
    for name, message in {"aa.csv": "does not exist.*'a.csv'", "*.tsv": "No file", "": "is a folder"}.items():
        with pytest.raises(InputError, match=message):
            read(path=folder / name)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({}, "`rate`"), ({"time": "x"}, "named twice"), ({"rate": 1, "encoding": "ansi-ish"}, "not an encoding")],
)
def test_settings_that_do_not_fit_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        Table(subject="id", signals=["x"], **settings).check()


def wrist(read, scales, gravity=1, **settings):
    rng = np.random.default_rng(0)
    rows = [(p, t / 20, *rng.normal([0, 0, gravity], 0.1) * scale) for p, scale in enumerate(scales) for t in range(40)]
    return read("id,t,x,y,z\n" + "\n".join(",".join(map(str, row)) for row in rows), signals=[*"xyz"], **settings)


@pytest.mark.parametrize(
    ("scale", "kind", "units"), [(1, "acceleration", "g"), (9.81, "acceleration", "m/s2"), (64, "signal", "")]
)
def test_gravity_shows_the_kind_and_units(read, scale, kind, units):
    loaded = wrist(read, [scale] * 2)
    trace = loaded.recordings[0].trace
    assert (trace.kind, trace.units) == (kind, units)
    assert trace.values[:, 2].mean() == pytest.approx(scale, rel=0.1)
    assert (f"acceleration in {units}" in loaded.notes) == bool(units)


@pytest.mark.parametrize(("scales", "units"), [([9.81], "g"), ([1], "m/s^2"), ([1, 1, 9.81], None)])
def test_units_that_contradict_gravity_are_caught(read, scales, units):
    with pytest.raises(InputError, match="gravity is"):
        wrist(read, scales, units=units)


def test_signals_without_gravity_keep_their_stated_kind_and_units(read):
    assert wrist(read, [6], gravity=0, units="m/s2").recordings[0].trace.kind == "acceleration"
    assert wrist(read, [1], kind="pose").recordings[0].trace.units == ""


@pytest.mark.parametrize(("name", "given", "kind"), [("aVR", None, "ecg"), ("V1", None, "signal"), ("x", "ECG", "ecg")])
def test_an_ecg_is_known_by_its_leads_or_its_kind_in_any_case(read, name, given, kind):
    [recording] = read(f"id,t,{name}\na,0,1\na,1,2\na,2,1\n", signals=[name], kind=given).recordings
    assert recording.trace.kind == kind
