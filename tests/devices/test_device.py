"""What all readers share."""

from pathlib import Path

import pytest

from harness import InputError
from harness_devices import (
    ActigraphEpochs,
    ActigraphGt3x,
    Axivity,
    GeneactivBin,
    GeneactivCsv,
    SensorLogger,
    harness_datasets,
)

# A sample, its path for a person, an identifier in it, and whether it is raw wrist acceleration
FORMATS = {
    Axivity: ("ax3_testfile.cwa", "{}.CWA", ["Device ID"], True),
    GeneactivBin: ("GENEActiv_testfile.bin", "{}.bin", ["Device Unique Serial Code"], True),
    GeneactivCsv: ("demo_data.csv", "{}.csv", ["Date of Birth"], False),
    ActigraphGt3x: ("*.gt3x", "{}.gt3x", ["DateOfBirth"], False),
    ActigraphEpochs: ("ActiGraph13.csv", "{}.csv", ["Serial Number"], False),
    SensorLogger: ("WristMotion.csv", "{}/WristMotion.csv", [], True),
}


def put(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    return file


@pytest.mark.parametrize("cls", FORMATS)
def test_only_its_own_reader_detects_a_study_and_then_reads_it(cls, sample, tmp_path, load):
    name, layout, identifiers, on_wrist = FORMATS[cls]
    files = [put(tmp_path / layout.format(f"p{n}_week{week}"), sample(name)) for n in (1, 2) for week in (1, 2)]
    put(tmp_path / "all_people.csv", b"id,age\np1,30\n")
    assert [other for other in harness_datasets() if other.detect(tmp_path)] == [cls]
    guess = cls.detect(tmp_path)
    assert cls.detect(files[0]) == guess
    assert set(identifiers) <= set(guess.identifiers)
    assert guess.parameters.get("non_wear", False) == on_wrist
    parameters = {**guess.parameters, "path": Path(guess.parameters["path"])}
    got = load(cls, **parameters)
    assert [(one.person, one.session) for one in got.recordings] == [
        (person, week) for person in ("p1", "p2") for week in ("week1", "week2")
    ]
    assert cls(**parameters).files() == files
    assert not any("p1" in note or "/" in note for note in got.notes)


@pytest.mark.parametrize("size", [0, 60, 150])
@pytest.mark.parametrize("cls", FORMATS)
def test_a_file_that_ends_before_its_samples_is_named(cls, size, sample, tmp_path, load):
    name, layout, *_ = FORMATS[cls]
    put(tmp_path / layout.format("p1"), sample(name))
    bad = put(tmp_path / layout.format("p2"), sample(name)[:size])
    with pytest.raises(InputError, match="cut short") as caught:
        load(cls, tmp_path / layout.format("{subject}").removesuffix("/WristMotion.csv"))
    assert str(caught.value).startswith(str(bad))


def test_files_of_two_rates_come_at_the_higher(tmp_path, load):
    for rate in (10, 20):
        rows = "".join(f"2024-03-01 10:00:00:{ms:03},1,0,0,0,0,25\n" for ms in range(0, 1000, 1000 // rate))
        header = f"Device Type,GENEActiv\nMeasurement Frequency,{rate} Hz" + "\n" * 99
        put(tmp_path / f"p{rate}.csv", (header + rows).encode())
    got = load(GeneactivCsv, tmp_path / "{subject}.csv")
    assert [len(one.trace.values) for one in got.recordings] == [20, 20]
    assert got.notes == ["Files resampled to 20 Hz: 1."]


@pytest.mark.parametrize(("names", "cause"), [(["a"], "two people"), (["a", "b/c"], "PERSON/SESSION.cwa")])
def test_detection_explains_a_folder_without_a_pattern(names, cause, sample, tmp_path):
    for name in names:
        put(tmp_path / f"{name}.cwa", sample("ax3_testfile.cwa"))
    with pytest.raises(InputError, match=cause):
        Axivity.detect(tmp_path)


@pytest.mark.parametrize("name", ["fitbit", "depresjon", "ecgiddb"])
def test_other_data_is_not_claimed(name, real_data):
    assert [cls for cls in harness_datasets() if cls.detect(real_data(name))] == []
