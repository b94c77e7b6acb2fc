import polars as pl
import pytest

from harness import InputError, Recording
from harness_vr.datasets.xr_csv import XrCsv

POSES = pl.DataFrame({"time": [0.0, 0.02, 0.04, 0.06], "head_pos_x": 0.1, "head_pos_y": 1.7, "head_pos_z": 0.2})


def whose(guess):
    return [(r.person, r.session) for r in XrCsv(**guess.parameters).load() if isinstance(r, Recording)]


def test_people_come_from_the_paths(tmp_path):
    for name in ("ann_1", "ann_2", "bob_1"):
        POSES.with_columns(headset_serial=7).write_csv(tmp_path / f"{name}.csv")
    guess = XrCsv.detect(tmp_path)
    assert (whose(guess), guess.identifiers) == ([("ann", "1"), ("ann", "2"), ("bob", "1")], ["headset_serial"])
    with pytest.raises(InputError, match="whose they are"):
        XrCsv.detect(tmp_path / "ann_1.csv")


def test_people_come_from_a_column_and_other_tables_are_not_claimed(tmp_path):
    pl.concat(POSES.with_columns(Participant=who) for who in (1, 2)).write_csv(tmp_path / "a.csv")
    assert whose(XrCsv.detect(tmp_path / "a.csv")) == whose(XrCsv.detect(tmp_path)) == [("1", ""), ("2", "")]
    POSES.drop("head_pos_z").write_csv(tmp_path / "a.csv")
    assert XrCsv.detect(tmp_path) is None
