"""Depresjon and Fitbit: made-up files in the publishers' layouts, and then the real ones."""

import csv
import subprocess
import sys
from collections import Counter, defaultdict
from datetime import date, datetime, timedelta

import numpy as np
import pytest

from harness import InputError, Recording
from harness_linkage.datasets.depresjon import Depresjon
from harness_linkage.datasets.fitbit import Fitbit

MONDAY = datetime(2016, 4, 11)
WORN = [0] * 480 + [100 + minute % 7 for minute in range(960)]


def load(dataset):
    items = list(dataset.load())
    return {i.person: i for i in items if isinstance(i, Recording)}, [i for i in items if isinstance(i, str)]


def minutes(count, start=MONDAY, step=1):
    return [start + timedelta(minutes=step * i) for i in range(count)]


def on_the_clock(recording):
    """Each sample by the wall-clock time that its start and gaps imply."""
    found, time, trace = {}, recording.start, recording.trace
    step = timedelta(seconds=round(1 / trace.rate))
    for segment in trace.segments:
        time += timedelta(seconds=segment.gap or 0)
        for value in trace.values[segment.start : segment.stop, 0].tolist():
            found[time], time = value, time + step
    return found


def write(path, header, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header.split(","), *rows])
    return path


def depresjon(folder, **people):
    """Each person is counts from MONDAY on, or pairs of a time and a count."""
    scores = [[person, 1, 1 + number % 2, "35-39"] for number, person in enumerate(people)]
    write(folder / "scores.csv", "number,days,gender,age", scores)
    for person, own in people.items():
        pairs = own if isinstance(own[0], tuple) else zip(minutes(len(own)), own, strict=True)
        rows = [[time, time.date(), count] for time, count in pairs]
        write(folder / person.split("_")[0] / f"{person}.csv", "timestamp,date,activity", rows)
    return folder


@pytest.mark.parametrize("inner", ["", "data"])
def test_depresjon_gives_labels_attributes_and_a_dated_start(tmp_path, inner):
    depresjon(tmp_path / inner, condition_1=WORN, control_1=WORN)
    people, notes = load(Depresjon(path=tmp_path))
    assert [(r.label, r.attributes, r.start) for r in people.values()] == [
        ("patient", {"age": "35-39", "sex": "female"}, MONDAY),
        ("control", {"age": "35-39", "sex": "male"}, MONDAY),
    ]
    trace = people["control_1"].trace
    assert (trace.kind, trace.units, trace.rate, trace.values[:, 0].tolist()) == ("counts", "counts/min", 1 / 60, WORN)
    assert notes == []


@pytest.mark.parametrize("drawer", [[0] * 1440, [3, 5, 3, 9] * 360, [40] * 1440, [0] * 1381 + [500] * 59])
def test_a_day_in_a_drawer_is_a_gap_and_not_zeros(tmp_path, drawer):
    people, notes = load(Depresjon(path=depresjon(tmp_path, control_1=drawer + WORN + drawer + WORN)))
    assert people["control_1"].start == MONDAY + timedelta(days=1)
    assert [(s.length, s.gap) for s in people["control_1"].trace.segments] == [(1440, None), (1440, 86_400)]
    assert notes == ["Days dropped as not worn (under 60 minutes of movement a day): 2."]


@pytest.mark.parametrize(("moving", "kept"), [(14, 0), (15, 360)])
def test_a_quarter_of_a_day_needs_a_quarter_of_the_movement(tmp_path, moving, kept):
    people, _ = load(Depresjon(path=depresjon(tmp_path, control_1=WORN + [0] * (360 - moving) + [99] * moving)))
    assert len(people["control_1"].trace.values) == 1440 + kept


def test_people_without_wear_are_left_out_and_counted(tmp_path):
    people, notes = load(Depresjon(path=depresjon(tmp_path, control_1=WORN, control_2=[7] * 99, control_3=[0, 3] * 99)))
    assert list(people) == ["control_1"]
    assert "People left out because their data never varies: 1." in notes
    assert "People left out for lack of a day of wear: 1." in notes


def test_study_days_are_cut_only_on_request(tmp_path):
    depresjon(tmp_path, control_1=WORN * 2)
    traces = [load(Depresjon(path=tmp_path, study_days_only=cut))[0]["control_1"].trace for cut in (False, True)]
    assert [len(trace.values) for trace in traces] == [2880, 1440]


def test_a_skipped_hour_is_a_gap_and_a_repeated_one_is_averaged(tmp_path):
    day = list(zip(minutes(1440), WORN, strict=True))
    again = [(time, 10) for time, _ in day[120:180]]
    depresjon(tmp_path, control_1=day[:120] + day[180:], control_2=day[:180] + again + day[180:])
    people, notes = load(Depresjon(path=tmp_path))
    assert [s.gap for s in people["control_1"].trace.segments] == [None, 3600]
    assert on_the_clock(people["control_1"]) == dict(day[:120] + day[180:])
    assert on_the_clock(people["control_2"]) == dict(day) | {time: 5 for time, _ in again}
    assert notes == ["Rows averaged with another at the same clock time: 60."]


def test_a_damaged_depresjon_download_is_explained(tmp_path):
    with pytest.raises(InputError, match=r"holds no scores\.csv.*datasets\.simula\.no"):
        Depresjon(path=tmp_path).files()
    with pytest.raises(InputError, match=r"control_1\.csv, line 3, column 'activity': 'x' is not a number"):
        load(Depresjon(path=depresjon(tmp_path, control_1=[1, "x"])))
    with pytest.raises(InputError, match=r"scores\.csv has no row for control_1\.csv"):
        load(Depresjon(path=depresjon(tmp_path, condition_1=WORN)))


def american(time):
    return f"{time.month}/{time.day}/{time.year} {time.hour % 12 or 12}:{time:%M:%S} {'AM' if time.hour < 12 else 'PM'}"


def exports(folder, steps, start=MONDAY):
    """All five files for one person, from their steps a minute."""
    hours, times = np.reshape(steps, (-1, 60)), minutes(len(steps), start)
    narrow = [[7, american(time), count] for time, count in zip(times, steps, strict=True)]
    wide = [[7, f"{t.month}/{t.day}/{t.year} {t.hour}:00", *own] for t, own in zip(times[::60], hours, strict=True)]
    hourly = [[7, american(time), own.sum()] for time, own in zip(times[::60], hours, strict=True)]
    daily = [[7, american(times[i]).split()[0], sum(steps[i : i + 1440])] for i in range(0, len(steps), 1440)]
    each_minute = ",".join(f"Steps{minute:02}" for minute in range(60))
    return [
        write(folder / "minuteStepsNarrow_merged.csv", "Id,ActivityMinute,Steps", narrow),
        write(folder / "minuteStepsWide_merged.csv", f"Id,ActivityHour,{each_minute}", wide),
        write(folder / "hourlySteps_merged.csv", "Id,ActivityHour,StepTotal", hourly),
        write(folder / "dailySteps_merged.csv", "Id,ActivityDay,StepTotal", daily),
        write(folder / "dailyActivity_merged.csv", "Id,ActivityDate,TotalSteps", daily),
    ]


@pytest.mark.parametrize(("export", "period"), list(enumerate([1, 1, 60, 1440, 1440])))
def test_every_export_gives_mean_steps_a_minute_under_any_file_name(tmp_path, export, period):
    steps = WORN + [0] * 1435 + [9] * 5 + [0] * 1400 + [30] * 40
    file = exports(tmp_path, steps)[export].rename(tmp_path / "mine.txt")
    people, notes = load(Fitbit(path=file))
    means = zip(minutes(4320 // period, step=period), np.reshape(steps, (-1, period)).mean(axis=1), strict=True)
    assert on_the_clock(people["7"]) == pytest.approx({time: mean for time, mean in means if time.day != 12})
    assert (people["7"].trace.kind, people["7"].trace.units) == ("counts", "steps/min")
    assert "Days dropped as not worn (under 20 minutes of movement a day): 1." in notes


@pytest.mark.parametrize(("resolution", "period"), [(None, 1), ("hour", 60), ("day", 1440)])
def test_the_day_that_two_folders_share_is_counted_once_and_whole(tmp_path, resolution, period):
    steps = WORN + WORN[::-1] + [2 * count for count in WORN]
    exports(tmp_path / "Fitabase Data 3.12.16-4.11.16", steps[: 1440 + 600])
    exports(tmp_path / "Fitabase Data 4.12.16-5.12.16", steps[1440:], MONDAY + timedelta(days=1))
    trace = load(Fitbit(path=tmp_path, resolution=resolution))[0]["7"].trace
    assert trace.values[:, 0] == pytest.approx(np.reshape(steps, (-1, period)).mean(axis=1))


def test_fitbit_hours_keep_the_wall_clock(tmp_path):
    rows = [[7, american(time), 600] for time in minutes(48, step=60)]
    rows = [*rows[:2], *rows[3:26], [7, rows[25][1], 1200], *rows[26:]]
    found = on_the_clock(load(Fitbit(path=write(tmp_path / "a.csv", "Id,ActivityHour,StepTotal", rows)))[0]["7"])
    expected = dict.fromkeys(minutes(48, step=60), 10) | {datetime(2016, 4, 12, 1): 15}
    del expected[datetime(2016, 4, 11, 2)]
    assert found == expected


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        ('Id,ActivityDay,StepTotal\n7,4/11/2016,"1,440"\n7,4/12/2016,720\n', {}),
        ("Steps\n\nID;activityday;STEPTOTAL\n7;11.04.2016;1.440\n;;\n7;12.04.2016;720\n", {"day_first": True}),
        ("id,Activity Day,step_total\n7.0,2016-04-12,720.0\n7,2016-04-11,1440.0\n7,2016-04-13,NA\n", {}),
    ],
)
def test_an_export_survives_a_spreadsheet(tmp_path, content, settings):
    (tmp_path / "a.csv").write_text(content)
    found = on_the_clock(load(Fitbit(path=tmp_path / "a.csv", **settings))[0]["7"])
    assert found == {MONDAY: 1, MONDAY + timedelta(days=1): 0.5}


@pytest.mark.parametrize(
    ("second_row", "message"),
    [
        ("7,13/4/2016 1:00,5", "line 3, column 'ActivityHour'.*month first; see `day_first`"),
        ("7,4/12/2016 1:30,5", "line 3.*does not begin a period of 60 min"),
        ("7,4/12/2016 1:00,-999", "line 3.*cannot be a count"),
        ("7,,5", "line 3 has a count but no time"),
        (",4/12/2016 1:00,5", "line 3 has no id"),
        ("1.50E+09,4/12/2016 1:00,5", "line 3.*rounded by a spreadsheet"),
    ],
)
def test_a_bad_row_is_named(tmp_path, second_row, message):
    (tmp_path / "a.csv").write_text(f"Id,ActivityHour,StepTotal\n7,4/12/2016 0:00,1\n{second_row}\n")
    with pytest.raises(InputError, match=message):
        load(Fitbit(path=tmp_path / "a.csv"))


def test_a_missing_export_is_explained(tmp_path):
    with pytest.raises(InputError, match=r"holds no CSV file.*zenodo\.org"):
        Fitbit(path=tmp_path).files()
    with pytest.raises(InputError, match="has no column 'StepTotal'"):
        load(Fitbit(path=write(tmp_path / "a.csv", "Id,ActivityHour,Calories", [[7, "4/12/2016 0:00", 1]])))
    file = write(tmp_path / "hourlySteps.csv", "Id,ActivityHour,StepTotal", [[7, "4/12/2016 0:00", 1]])
    for path in (tmp_path, file):
        with pytest.raises(InputError, match="has steps by the hour, not by the minute"):
            load(Fitbit(path=path, resolution="minute"))


def test_finding_the_files_does_not_import_polars(tmp_path):
    exports(depresjon(tmp_path, control_1=WORN), WORN)
    code = (
        "import sys, pathlib; from harness_linkage.datasets import depresjon as d, fitbit as f;"
        "[c(path=pathlib.Path()).files() for c in (d.Depresjon, f.Fitbit)]; assert 'polars' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_real_depresjon_has_everyone_with_twelve_whole_days_on_the_files_clock(real_data):
    folder = real_data("depresjon")
    people, _ = load(Depresjon(path=folder))
    assert Counter(r.label for r in people.values()) == {"patient": 23, "control": 32}
    assert Counter(r.attributes["sex"] for r in people.values()) == {"female": 30, "male": 25}
    for recording in people.values():
        first = recording.trace.segments[0]
        assert first.length + sum(s.length for s in recording.trace.segments[1:2] if s.gap == 3600) >= 12 * 1440 - 60
    with next(folder.rglob("control_1.csv")).open() as file:  # one of those who cross daylight saving
        written = {datetime.fromisoformat(row["timestamp"]): float(row["activity"]) for row in csv.DictReader(file)}
    found = on_the_clock(people["control_1"])
    assert found.items() < written.items()
    assert sum(time.date() == date(2003, 3, 30) for time in found) == 23 * 60


def test_the_three_real_fitbit_files_agree(real_data):
    def totals(resolution, hours):
        people, _ = load(Fitbit(path=real_data("fitbit"), resolution=resolution))
        assert len(people) == 33
        found = defaultdict(float)
        for person, recording in people.items():
            for time, value in on_the_clock(recording).items():
                found[person, time.date(), time.hour // hours] += value / recording.trace.rate / 60
        return found

    def paired(one, other):
        return np.array([(one[key], other[key]) for key in one.keys() & other.keys()]).T

    by_minute, by_hour = paired(totals("minute", 1), totals("hour", 1))
    assert len(by_hour) > 19_000
    assert by_minute == pytest.approx(by_hour, abs=0.01)
    # The daily file also counts steps that never reached the finer ones.
    by_hour, by_day = paired(totals("hour", 24), totals("day", 24))
    assert len(by_day) > 800
    assert np.mean(np.abs(by_hour - by_day) < 0.5) > 0.8
    assert by_hour.sum() == pytest.approx(by_day.sum(), rel=0.01)
