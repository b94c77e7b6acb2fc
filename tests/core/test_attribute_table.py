"""`attributes:` gives any dataset's people the values of a table."""

import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import InputError
from harness.attribute_table import AttributeJoin, AttributeTable, match_ids
from harness.registry import discover
from harness.scenario import Reader
from support import TABLE, Blind, Planted, row, run, write_table


@pytest.fixture
def join(tmp_path):
    def join(content, people="abc", **settings):
        path = tmp_path / "people.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        people = people if isinstance(people, dict) else {person: {} for person in people}
        joined = AttributeJoin(AttributeTable(path, **settings))
        joined.add_to(people)
        return people, joined

    return join


@pytest.mark.parametrize(
    "content",
    [
        "id,height,sex\na,1.5,female\nb,1.75,male\nc,,female\n",
        "\ufeffid;height;sex\r\na;1,5;female\r\nb;1,75;male\r\n;;\r\nc;NA;Female \r\n",
        "Our study\nExported,2024-01-31\n\nid, height, sex\na, 1.5, female\nb, 1.75, male\nc, n/a, female\n",
        "Our study;;\nid;height;sex\na;1,5;female\nb;1,75;male\nc;-;female\nMean;unknown;\n",
        ",sex,height,id\n0,female,1.5,A\n1,male,1.75,B\n2,female,None,C\n",
        '"","height","sex"\n"a",1.5,"female"\n"b",1.75,"male"\n"c",NA,"female"\n',
        "id\theight\tsex\na\t1.5\t\nb\t1.75\tmale\nid\theight\tsex\na\t1.50\tfemale\nc\t\tfemale\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(join, content):
    assert join(content)[0] == {
        "a": {"height": 1.5, "sex": "female"},
        "b": {"height": 1.75, "sex": "male"},
        "c": {"sex": "female"},
    }


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["None", "SSRI", "NA"], ["None", "SSRI", None]),
        (["None", "None", ""], ["None", "None", None]),
        (["007", "7", "070"], ["007", "7", "070"]),
        (["0", "0.5", "-1e3"], [0.0, 0.5, -1000.0]),
        (["x", "other", "x"], ["x", "other", "x"]),
        (["30-34", "35", "inf"], ["30-34", "35", "inf"]),
        (["9007199254740993", "9007199254740992", "1"], ["9007199254740993", "9007199254740992", "1"]),
        (["SOUTH  east", "South East", "South East"], ["South East"] * 3),
    ],
)
def test_a_column_is_all_numbers_or_all_text(join, cells, values):
    people, _ = join("id,x\n" + "".join(f"{person},{cell}\n" for person, cell in zip("abc", cells, strict=True)))
    assert [own.get("x") for own in people.values()] == values


def test_a_word_among_numbers_is_named_on_the_terminal(join):
    people, joined = join("id,age\na,30\nb,>89\nc,41\n")
    assert people["a"] == {"age": "30"}
    assert "'age' was read as text, not numbers, because of '>89'" in joined.warnings[0]


def test_thousands_are_numbers_only_where_some_cell_shows_the_decimal_mark(join):
    assert join("id;pay;height\na;52.000;1,7\nb;900;1,8\n")[0]["a"] == {"pay": 52_000, "height": 1.7}
    people, joined = join("id;pay\na;52.000\nb;900\n")
    assert people["a"] == {"pay": "52.000"}
    assert "read as text, not numbers, because of '52.000'" in joined.warnings[0]


def test_the_table_overrides_the_dataset_in_the_datasets_spelling(join):
    own = {"a": {"sex": "female", "site": "x"}, "b": {"sex": "male"}, "c": {"sex": "male"}}
    assert join("ID,Sex\na,MALE\nb,\n", own)[0] == {
        "a": {"sex": "male", "site": "x"},
        "b": {"sex": "male"},
        "c": {"sex": "male"},
    }


def test_only_the_named_columns_are_read_in_the_stated_encoding(join):
    content = "Nr,Weekday,Town\na,1,Tromsø\nb,2,Bodø\n".encode("cp1252")
    assert join(content, "ab", columns=["town"], encoding="cp1252")[0] == {
        "a": {"town": "Tromsø"},
        "b": {"town": "Bodø"},
    }


def test_parquet_with_ids_stored_as_floats(join, tmp_path):
    pl.DataFrame({"id": [7.0, 8.0, None], "age": [30, None, 1], "smokes": [True, False, None]}).write_parquet(
        tmp_path / "p.parquet"
    )
    people, joined = join((tmp_path / "p.parquet").read_bytes(), ["007", "008"])
    assert people == {"007": {"age": 30.0, "smokes": "true"}, "008": {"smokes": "false"}}
    assert "Rows of the attribute table without an id: 1." in joined.notes


@pytest.mark.parametrize(
    ("ids", "people", "matched"),
    [
        (["7", "p01", "8.0"], ["007", "P1", "8"], {"7": "007", "p01": "P1", "8.0": "8"}),
        (["7", "007"], ["7", "007"], {"7": "7", "007": "007"}),
        (["07"], ["7", "007"], {}),
        (["07", "007"], ["7"], {}),
        (["7", "07"], ["7"], {"7": "7"}),
        (["1.05", "70", "7.000"], ["1.5", "7"], {}),
    ],
)
def test_ids_match_exactly_or_where_only_one_looks_alike(ids, people, matched):
    assert match_ids(ids, people) == matched


@given(*[st.sets(st.text("07aA.", min_size=1, max_size=3))] * 2)
def test_no_person_gets_two_ids_and_exact_ones_always_match(ids, people):
    matched = match_ids(ids, people)
    assert len(set(matched.values())) == len(matched)
    assert all(matched[person] == person for person in ids & people)


def test_row_numbers_are_never_taken_for_ids(join):
    with pytest.raises(InputError, match="'row' and 'id' both hold ids"):
        join("row,id,age\n1,3,30\n2,1,40\n3,2,50\n", "123")
    assert join("row,id,age\n1,3,30\n2,1,40\n3,2,50\n", "123", subject="id")[0]["1"]["age"] == 40
    assert join(",id,age\n1,3,30\n2,1,40\n3,2,50\n", "123")[0]["1"] == {"age": 40}


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        ("id,age\nx,1\ny,2\n", {}, r"no id in the column 'id' \('x', 'y'\) is one of the dataset's \('a', 'b', 'c'\)"),
        ("id,age\na,30\nb,1\na,31\n", {}, r"line 4, column 'age': '31' contradicts '30' in an earlier row of 'a'"),
        ("id,Time of day\na,1\n", {}, "column 'Time of day'.*clock"),
        ("id,weekday\na,1\n", {}, "column 'weekday'.*clock"),
        ("id,age,age\na,1,2\n", {}, "2 columns named 'age'"),
        ("id,age\na,1\n", {"columns": ["ages"]}, "no column 'ages'. Did you mean 'age'"),
        ("id,age\na,1\n", {"encoding": "klingon"}, "not an encoding"),
        ("a,30\nb,31\nc,32\n", {}, "Add a header"),
        ("id\na\nb\n", {}, "no column of attributes"),
        ("id,age\n", {}, "no rows"),
        ("", {}, "is empty"),
    ],
)
def test_a_bad_table_is_one_clear_error(join, content, settings, message):
    with pytest.raises(InputError, match=rf"people\.csv.*{message}"):
        join(content, **settings)


@pytest.mark.parametrize(
    ("written", "message"),
    [("absent.csv", "absent.csv is not a file"), (["age"], "as a table's path"), ({"paht": "x"}, "mean 'path'")],
)
def test_a_bad_setting_is_refused_before_any_work(written, message):
    with pytest.raises(InputError, match=message):
        Reader.open({"dataset": {"name": "planted", "attributes": written}}, discover([Planted])).read()


def test_set_reaches_inside_a_bare_path():
    reader = Reader.open({"dataset": {"name": "planted", "attributes": __file__}}, discover([Planted]))
    reader.set("dataset.attributes.columns", "age")
    assert reader.read().dataset.attributes == AttributeTable(Path(__file__), columns=["age"])


class WithItsOwn(Planted):
    name = "with-its-own"

    attributes: int = 0


def test_a_dataset_with_a_parameter_of_that_name_keeps_it():
    spec = Reader.open({"dataset": {"name": "with-its-own", "attributes": 3}}, discover([WithItsOwn])).read().dataset
    assert (spec.build(0).attributes, spec.attributes) == (3, None)


def test_attacks_see_the_tables_current_content_and_ids_reach_only_the_terminal(tmp_path, caplog):
    class BySite(Blind):
        name = "by-site"

        def fit(self, gallery, people):
            self.sites = {person: trace.attributes.get("site") for trace, person in zip(gallery, people, strict=True)}

        def score(self, probes):
            return [[self.sites[p] == probe.attributes.get("site") for p in sorted(self.sites)] for probe in probes]

    def risk(sites):
        rows = "".join(f"secret-{person},{person % sites}\n" for person in range(1, 13))
        (tmp_path / "people.csv").write_text("id,site\n" + rows)
        caplog.clear()
        results = run(
            BySite,
            dataset={"name": "planted", "attributes": tmp_path / "people.csv"},
            protocol={"disclose": ["site"]},
            attacks=["by-site"],
            options={"out": tmp_path / "out"},
        )
        assert "without a row in the attribute table: 1 ('secret-0')" in caplog.text
        assert "without recordings: 1 ('secret-12')" in caplog.text
        assert "Ids in the attribute table without recordings: 1." in results.notes
        assert "People without a row in the attribute table: 1." in results.notes
        return row(results, "rank1", plugin="by-site", knowledge="naive").value, results.cells_computed > 0

    # Each group of equal people, like the one person without a site, yields one hit on average.
    assert risk(2) == (pytest.approx(3 / 12), True)
    assert risk(2) == (pytest.approx(3 / 12), False)
    assert risk(5) == (pytest.approx(6 / 12), True)
    assert not any(
        word in file.read_text() for file in (tmp_path / "out").iterdir() for word in ("secret", "people.csv")
    )


def test_a_cached_run_does_not_import_polars(tmp_path):
    write_table(tmp_path / "study.csv")
    (tmp_path / "people.csv").write_text("who,age\nsecret-1,30\n")
    (tmp_path / "s.yaml").write_text(TABLE.replace("}", ", attributes: people.csv}") + "attacks: [metadata]\n")
    code = "import sys, harness; harness.run(sys.argv[1], jobs=1); print({'polars', 'loky'} & set(sys.modules))"
    arguments = [sys.executable, "-c", code, tmp_path / "s.yaml"]
    first, second = (subprocess.run(arguments, capture_output=True, text=True, check=True) for _ in range(2))
    assert (first.stdout, second.stdout) == ("{'loky'}\n", "set()\n")
    assert "secret-0" in second.stderr
