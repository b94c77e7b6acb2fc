import os
import pickle

import numpy as np
import pytest

from harness import InputError
from harness_stress.wesad import Wesad

RATES = {"ACC": 32, "BVP": 64, "EDA": 4, "TEMP": 4}
TABLE = "subject,label,e4_start_s,e4_end_s\nS2,1,0,10\nS2,4,10,12\nS2,2,12.1,18\n"


def sensors():
    made = {
        name: np.arange(20.0 * rate)[:, None] / rate + [0, 1, 2][: 1 + 2 * (name == "ACC")]
        for name, rate in RATES.items()
    }
    made["TEMP"][:4] = 382.18
    return made


def write_export(root, table=TABLE):
    (root / "S2" / "S2_E4_Data").mkdir(parents=True)
    for name, samples in sensors().items():
        head = np.full((2, samples.shape[1]), [[1.5e9], [RATES[name]]])
        np.savetxt(root / "S2" / "S2_E4_Data" / f"{name}.csv", np.vstack([head, samples]), delimiter=",")
    (root / "segments.csv").write_text(table, encoding="utf-8")
    (root / "S2" / "S2_readme.txt").write_text("Age: 27\r\nGender: male\r\n")


def write_pickle(root, content=None):
    labels = np.repeat([1, 4, 2, 0], [7000, 1470, 4130, 1400])
    (root / "S2").mkdir(parents=True)
    written = pickle.dumps(content or {"signal": {"wrist": sensors()}, "label": labels, "subject": "S2"}, 2)
    (root / "S2" / "S2.pkl").write_bytes(written.replace(b"numpy._core", b"numpy.core"))


def recordings(root):
    return [one for one in Wesad(path=root).load() if not isinstance(one, str)]


def test_the_export_and_the_pickle_give_the_same_aligned_signals(tmp_path):
    write_export(tmp_path / "raw")
    write_pickle(tmp_path / "download" / "WESAD")
    (calm, stress), pickled = recordings(tmp_path / "raw"), recordings(tmp_path / "download")
    assert (calm.label, stress.label, calm.attributes) == ("baseline", "stress", {"age": 27, "sex": "male"})
    assert (calm.trace.seconds, stress.trace.seconds) == (9, 5.75)  # without the thermometer's first second
    # Every sensor records the time, so all agree at the first whole EDA sample of the condition.
    assert stress.trace.values[0].tolist() == [12.25 / 64, 13.25 / 64, 14.25 / 64, 12.25, 12.25, 12.25]
    assert stress.trace.values[15, 3:].tolist() == [12.25 + 15 / 64, 12.25, 12.25]
    for ours, theirs in zip((calm, stress), pickled, strict=True):
        np.testing.assert_array_equal(ours.trace.values, theirs.trace.values)


def test_a_table_saved_by_a_spreadsheet_gives_the_same(tmp_path):
    write_export(tmp_path, "\ufeffConditions\n\nSubject;Label;E4_start_s;E4_end_s\ns2;1;0;10\n;;;\ns2;2;12,1;18\n")
    assert [one.trace.seconds for one in recordings(tmp_path)] == [9, 5.75]


class Command:
    def __init__(self, folder):
        self.folder = folder

    def __reduce__(self):
        return os.mkdir, (self.folder,)


def test_a_pickle_cannot_run_code(tmp_path):
    write_pickle(tmp_path, {"label": Command(str(tmp_path / "ran"))})
    with pytest.raises(InputError, match=r"S2\.pkl.*only NumPy arrays"):
        recordings(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE + "S2,3,30,40\n", "cut short"),
        (TABLE + "S2,3,9,11\n", r"segments\.csv, line 5.*overlaps"),
        (TABLE + "S2,3,19,\n", r"segments\.csv, line 5"),
        (TABLE.replace("S2", "S3"), "no row for S2"),
    ],
)
def test_a_bad_table_is_named(tmp_path, table, message):
    write_export(tmp_path, table)
    with pytest.raises(InputError, match=message):
        recordings(tmp_path)


def test_missing_files_say_where_to_get_them(tmp_path):
    with pytest.raises(InputError, match="Download WESAD"):
        recordings(tmp_path)
    (tmp_path / "S2").mkdir()
    with pytest.raises(InputError, match=r"needs S2\.pkl"):
        recordings(tmp_path)
