from pathlib import Path

import pytest

from harness import InputError, kit


def touch(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return [folder / name for name in names]


def test_paths_say_whose_each_file_is_in_natural_order(tmp_path):
    folder = tmp_path / "study [1] {x}"
    touch(folder, ["p10/a_sit.csv", "p2/b_run.csv", "p2/.b_run.csv", "p2/~$b_run.csv", "p2/notes.txt", "李/a_x_y.csv"])
    assert list(kit.matching_files(folder / "{person}/{session}_{label}.csv").values()) == [
        {"subject": "p2", "session": "b", "label": "run"},
        {"subject": "p10", "session": "a", "label": "sit"},
        {"subject": "李", "session": "a", "label": "x_y"},
    ]
    assert len(kit.matching_files(folder / "{subject}", folders=True)) == 3
    assert kit.placeholders(folder / "{person}/{label}") == {"subject", "label"}
    with pytest.raises(InputError, match="matches no file"):
        kit.matching_files(folder / "{subject}.csv")


def test_a_repeated_placeholder_must_agree_and_folders_may_be_skipped(tmp_path):
    kept, deep, _ = touch(tmp_path, ["a/a_1.csv", "x/y/b/b_2.csv", "a/b_1.csv"])
    assert kit.matching_files(tmp_path / "**/{subject}/{subject}_?.csv") == {
        kept: {"subject": "a"},
        deep: {"subject": "b"},
    }


@pytest.mark.parametrize(
    ("names", "pattern"),
    [
        ("ann.csv bob.csv", "{subject}.csv"),
        ("p1.2.csv.gz p1.3.csv.gz", "{subject}.csv.gz"),
        ("ann/acc.csv bob/acc.csv", "{subject}/acc.csv"),
        ("p1/day1.csv p1/day2.csv p1/day3.csv p2/day1.csv", "{subject}/{session}.csv"),
        ("a/ann.csv a/bob.csv a/cy.csv b/ann.csv", "{session}/{subject}.csv"),
        ("pre/ann.csv post/bob.csv", "{session}/{subject}.csv"),
        ("ann/ann_1.csv ann/ann_2.csv bob/bob_1.csv", "{subject}/{session}.csv"),
        ("p01_day1.csv p01_day2.csv p02_day1.csv", "{subject}_{session}.csv"),
        ("sub-01_a.csv sub-01_b.csv sub-02_a.csv", "sub-{subject}_{session}.csv"),
        ("acc_01_a.csv acc_01_b.csv acc_02_a.csv", "acc_{subject}_{session}.csv"),
        ("visit1_ann.csv visit2_ann.csv visit1_bob.csv", "{session}_{subject}.csv"),
        ("case_1.csv control_2.csv control_3.csv control_4.csv control_5.csv", "{subject}.csv"),
        ("case/case_1.csv control/control_1.csv control/control_2.csv", "*/{subject}.csv"),
        ("A/A_1/x.csv A/A_1/y.csv A/A_2/x.csv B/B_1/x.csv", "{subject}/{session}/*.csv"),
        ("P01day1.csv P01day2.csv P02day1.csv", "{subject}day{session}.csv"),
        ("P01a.csv P01b.csv P02a.csv", "{subject}?.csv"),
        ("P01.1.csv P01.2.csv P02.1.csv", "{subject}.{session}.csv"),
        ("site1_P01_day1.csv site1_P01_day2.csv site2_P02_day1.csv", "*_{subject}_{session}.csv"),
        ("site1/1001.csv site1/1002.csv site2/2001.csv", "*/{subject}.csv"),
        ("left_1001.csv right_1001.csv left_1002.csv", "{session}_{subject}.csv"),
        ("a.csv", None),
        ("a.csv b/c.csv", None),
    ],
)
def test_a_guessed_pattern_neither_splits_nor_merges_people(tmp_path, names, pattern):
    files = touch(tmp_path, names.split())
    assert kit.pattern_for(files, tmp_path) == (pattern and tmp_path / Path(pattern))
    assert not pattern or set(kit.matching_files(tmp_path / pattern)) == set(files)
