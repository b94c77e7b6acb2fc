import re

import pytest

from harness import InputError
from harness_ecg.datasets.folder import EcgArrhythmia, EcgId, PtbXl, Wfdb

READERS = (Wfdb, EcgArrhythmia, EcgId, PtbXl)


@pytest.mark.parametrize("name", ["ecgiddb", "ptb-xl", "ecg-arrhythmia"])
def test_only_its_preset_answers_for_a_public_folder(real_data, name):
    assert [reader.name for reader in READERS if reader.detect(real_data(name))] == [name]


def test_ptb_xl_without_its_table_is_refused(real_data):
    with pytest.raises(InputError, match=r"ptbxl_database\.csv"):
        Wfdb.detect(real_data("ptb-xl") / "records100")


@pytest.mark.parametrize(
    ("records", "people"),
    [("a/1 a/2 b/1", "a a b"), ("p1_v1 p1_v2 p2_v1", "p1 p1 p2"), ("100 101 102", "100 101 102")],
)
def test_a_patients_records_are_kept_together(tmp_path, records, people):
    assert Wfdb.detect(tmp_path) is None
    for record in records.split():
        (tmp_path / record).parent.mkdir(exist_ok=True)
        (tmp_path / f"{record}.hea").write_text("x 0 250\n# Age: 40\n# Patient name: Ann\n")
    [guess] = filter(None, (reader.detect(tmp_path) for reader in READERS))
    assert [re.search(guess.parameters.get("person", "(.*)"), r)[1] for r in records.split()] == people.split()
    assert guess.identifiers == ["Patient name"]
