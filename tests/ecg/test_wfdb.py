import numpy as np
import pytest
import wfdb

import harness
from ecg.hearts import steady
from harness import InputError, Recording
from harness_ecg.datasets.folder import EcgArrhythmia, EcgId, PtbXl, Wfdb
from support import cli


def write(path, values, leads=("I", "II", "III"), rate=250, units="mV", gain=1000, comments=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    count = len(leads)
    wfdb.write_signals(
        path,
        np.asarray(values, float),
        fs=rate,
        kind="physical",
        formats="16",
        channel_names=list(leads),
        units=[units] * count if isinstance(units, str) else units,
        adc_gain=[gain] * count,
        baseline=[7] * count,
        comments=comments,
    )


def load(dataset):
    dataset.check()
    items = list(dataset.load())
    return tuple([item for item in items if isinstance(item, kind)] for kind in (Recording, str, Warning))


def test_leads_are_matched_by_name_and_gains_units_and_rates_are_respected(tmp_path):
    traces = [steady(person, noise=0) for person in range(3)]
    write(tmp_path / "a", traces[0].values)
    shuffled = np.column_stack([1000 * traces[1].values[:, ::-1], np.full(2500, 90)])
    write(tmp_path / "b", shuffled, ("iii", "MLII", "Lead I", "ABP"), units=["uV"] * 3 + ["mmHg"], gain=2)
    write(tmp_path / "c", steady(2, noise=0, rate=1000).values, rate=1000, gain=4000)
    recordings, notes, _ = load(Wfdb(path=tmp_path))
    for recording, expected in zip(recordings, traces, strict=True):
        assert (recording.trace.channels, recording.trace.rate) == (("I", "II", "III"), 250)
        assert recording.trace.values == pytest.approx(expected.values, abs=0.005)
    assert "Records resampled to 250 Hz: 1." in notes


def test_bad_records_are_skipped_counted_in_the_results_and_named_on_the_terminal_alone(tmp_path):
    for person in range(14):
        write(tmp_path / "ecg" / f"secret{person}", steady(person).values)
    (tmp_path / "ecg" / "secret0.hea").write_text("secret0 three leads")
    (tmp_path / "ecg" / "secret1.dat").write_bytes(b"cut short")
    write(tmp_path / "ecg" / "secret2", steady(2, bpm=20).values)
    write(tmp_path / "ecg" / "secret3", steady(3).values[:, :2], ("I", "II"))
    write(tmp_path / "ecg" / "secret5", steady(4).values)
    (tmp_path / "s.yaml").write_text("dataset: {name: wfdb, path: ecg}\nattacks: [metadata]")
    for _ in range(2):  # the second run is cached
        done = cli("run", "s.yaml", "--out", "out", cwd=tmp_path)
        assert [number for number in range(10) if f"secret{number}" in done.stderr] == [0, 1, 2, 3, 5]
    results = harness.Results.load(tmp_path / "out")
    assert results.data.people == 9
    assert {"Records that are corrupt were skipped: 2.", "Records with fewer than 5 beats were skipped: 1."} < set(
        results.notes
    )
    assert "secret" not in results.model_dump_json()


def test_patterns_join_a_patients_records_and_their_absence_is_noted(tmp_path):
    for seed, name in enumerate(["p1/may_a", "p1/may_b", "p1/june_a", "p2/may_a"]):
        write(tmp_path / name, steady(seed=seed).values)
    recordings, notes, _ = load(Wfdb(path=tmp_path, person=r"^(\w+)/", session=r"/([a-z]+)"))
    assert [(r.person, r.session) for r in recordings] == [("p1", "june"), ("p1", "may"), ("p1", "may"), ("p2", "may")]
    assert (notes, "set `person`" in load(Wfdb(path=tmp_path))[1][0]) == ([], True)
    with pytest.raises(InputError, match=r"june_a\.hea: `person` finds nothing"):
        load(Wfdb(path=tmp_path, person="patient"))


def test_the_challenges_comments_give_attributes_and_the_rhythm(tmp_path):
    write(tmp_path / "g1/A1", steady().values, comments=["Age: 300", "Sex: Female", "Dx: 59118001,164889003"])
    write(tmp_path / "g1/A2", steady(1).values, comments=["Age: NaN", "Sex: Unknown", "Dx: Unknown"])
    (tmp_path / "dx_mapping_scored.csv").write_text("Dx,SNOMEDCTCode,Abbreviation\natrial fibrillation,164889003,AF\n")
    first, second = load(Wfdb(path=tmp_path, preset="challenge"))[0]
    assert first.attributes == {"age": 90, "sex": "female", "conditions": "59118001;AF"}
    assert (first.label, second.label, second.attributes) == ("fibrillation or flutter", None, {})


@pytest.mark.parametrize(("rate", "expected"), [(None, 500), (100, 100)])
def test_a_whole_ptb_xl_is_known_by_its_table_and_read_at_one_rate(tmp_path, rate, expected):
    rows = ["ecg_id,patient_id,age,sex,recording_date,scp_codes"]
    for number, (patient, time) in enumerate(
        [(9, "1990-03-02 08:00:00"), (9, "1989-12-31 23:00:00"), (4, "1990-03-02 08:00:00")], 1
    ):
        rows.append(f"{number},{patient}.0,{60 - number}.0,1,{time},\"{{'NORM': 100.0, 'SBRAD': 0.0}}\"")
        for end, hz in (("lr", 100), ("hr", 500)):
            write(tmp_path / f"records{hz}/00000/{number:05}_{end}", steady(number, rate=hz).values, rate=hz)
    (tmp_path / "ptbxl_database.csv").write_text("\n".join(rows))
    recordings = load(Wfdb(path=tmp_path, rate=rate))[0]
    assert [(r.person, r.session) for r in recordings] == [
        ("9", "1990-03-02"),
        ("9", "1989-12-31"),
        ("4", "1990-03-02"),
    ]
    assert recordings[1].attributes == {"age": 59, "sex": "female", "conditions": "NORM;SBRAD"}
    assert recordings[0].trace.rate == expected


def test_a_few_records_with_one_lead_or_odd_names_cost_the_others_nothing(tmp_path):
    for number, name in enumerate(["a", "b_hr", "b_lr", "c_hr"]):
        write(tmp_path / name, steady(number).values)
    write(tmp_path / "d", steady(8).values[:, :1], ["II"])
    write(tmp_path / "e", steady(9).values * [1, np.nan, 1])
    recordings, notes, _ = load(Wfdb(path=tmp_path, preset="challenge"))
    assert [(r.person, len(r.trace.channels)) for r in recordings] == [("a", 3), ("b_hr", 3), ("b_lr", 3), ("c_hr", 3)]
    assert (notes[0], "set `person`" in notes[1]) == ("Records that lack a lead were skipped: 2.", True)


def test_invalid_samples_become_a_gap(tmp_path):
    values = steady().values.copy()
    values[1000:1250, 1] = np.nan
    write(tmp_path / "a", values)
    [recording] = load(Wfdb(path=tmp_path))[0]
    assert [(s.length, s.gap) for s in recording.trace.segments] == [(1000, None), (1250, pytest.approx(1))]


def test_a_record_of_several_segments_is_one_record(tmp_path):
    for part in (1, 2):
        write(tmp_path / f"long_{part}", steady(seed=part).values)
    (tmp_path / "long.hea").write_text("long/2 3 250 5000\nlong_1 2500\nlong_2 2500\n")
    assert [(r.person, r.trace.seconds) for r in load(Wfdb(path=tmp_path))[0]] == [("long", 20)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"leads": ["V7"]}, "no record has the lead 'V7'"),
        ({"min_beats": 99}, "fewer than 99 beats: a"),
        ({"preset": "ptb-xl"}, "no ptbxl_database"),
    ],
)
def test_a_folder_that_cannot_serve_is_refused_with_the_cause(tmp_path, settings, message):
    write(tmp_path / "a", steady().values)
    with pytest.raises(InputError, match=message):
        load(Wfdb(path=tmp_path, **settings))


def test_a_missing_download_says_where_to_get_it(tmp_path):
    with pytest.raises(InputError, match=r"holds no WFDB header.*physionet\.org/content/ptb-xl"):
        PtbXl(path=tmp_path).files()


@pytest.mark.parametrize(
    ("dataset", "records", "people", "returning"),
    [(EcgArrhythmia, 999, 999, 0), (PtbXl, 1987, 1850, 97), (EcgId, 310, 90, 20)],
)
def test_the_public_sets_have_their_people(real_data, dataset, records, people, returning):
    real_data(dataset.name)
    recordings = load(dataset())[0]
    sessions = np.unique([person for person, _ in {(r.person, r.session) for r in recordings}], return_counts=True)[1]
    assert (len(recordings), len(sessions), np.count_nonzero(sessions > 1)) == (records, people, returning)
