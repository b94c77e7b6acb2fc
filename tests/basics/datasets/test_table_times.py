"""Timestamps, rates, and the order of rows."""

import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import InputError
from harness_basics.datasets.wisdm import Wisdm


def samples(loaded):
    return [recording.trace.values[:, 0].tolist() for recording in loaded.recordings]


def ramp(first, count):
    return list(range(first, first + count))


@pytest.mark.parametrize("start", [0, 1_700_000_000.004])
@pytest.mark.parametrize("decimals", [2, 3, 6])
@pytest.mark.parametrize("rate", [1 / 60, 1, 12.5, 25.6, 30, 32, 52, 64, 80, 100])
def test_rounded_times_give_the_true_rate_and_untouched_samples(read, rate, decimals, start):
    loaded = read([("a", f"{start + i / rate:.{decimals}f}", i % 7) for i in range(600)])
    assert loaded.recordings[0].trace.rate == rate
    assert samples(loaded) == [[i % 7 for i in range(600)]]


@pytest.mark.parametrize("rate", [1, 10, 32, 50])
@pytest.mark.parametrize(("jitter", "loss"), [(0.2, 0), (0, 0.1), (0.05, 0.1)])
def test_jitter_and_lost_rows_do_not_change_the_rate(read, rate, jitter, loss):
    rng = np.random.default_rng(1)
    times = ((np.arange(2000) + rng.uniform(-jitter, jitter, 2000)) / rate)[rng.random(2000) >= loss]
    [recording] = read([("a", t, t) for t in times]).recordings
    assert recording.trace.rate == rate
    first = recording.trace.values[: recording.trace.segments[0].stop, 0]
    assert first == pytest.approx(times[0] + np.arange(len(first)) / rate, abs=1e-3)


def test_a_rate_that_contradicts_the_times_is_caught(read):
    with pytest.raises(InputError, match=r"`rate` is 50, but column 't' implies 20 "):
        read([("a", i / 20, i) for i in range(100)], rate=50)


def test_a_person_at_another_rate_is_resampled(read):
    rows = [
        (p, i / rate, 20 * i / rate) for p, rate in zip("abcd", (20, 20, 20, 40), strict=True) for i in range(rate + 1)
    ]
    loaded = read(rows)
    assert samples(loaded) == [ramp(0, 21)] * 4
    assert "another rate, resampled: 41." in loaded.notes


def test_samples_that_come_in_bursts_need_a_rate(read):
    rows = [("a", i // 4 * 0.2 + i % 4 * 0.001, i) for i in range(400)]
    with pytest.raises(InputError, match="too uneven"):
        read(rows)
    assert read(rows, rate=20).recordings[0].trace.seconds == pytest.approx(20, abs=0.2)


def test_coarse_times_need_a_rate_and_then_lose_nothing(read):
    kept = [*range(7, 215), *range(400, 600)]
    rows = [("a", i // 20, i // 2) for i in kept]  # equal neighbours are samples too
    with pytest.raises(InputError, match=r"coarser than the samples, set `rate` \(about 19"):
        read(rows)
    loaded = read(rows, rate=20)
    assert samples(loaded) == [[i // 2 for i in kept]]
    assert [segment.gap for segment in loaded.recordings[0].trace.segments] == [None, pytest.approx(185 / 20)]
    random.Random(0).shuffle(rows)
    with pytest.raises(InputError, match="sort the rows"):
        read(rows, rate=20)


def test_an_odd_conflict_is_averaged_and_noted(read):
    loaded = read([*(("a", i, i) for i in range(5)), ("a", 2, 4)])
    assert samples(loaded) == [[0, 1, 3, 3, 4]]
    assert "averaged with another at the same time: 1." in loaded.notes


def test_without_times_rows_are_taken_in_order(read):
    loaded = read("id,x,l\na,3,sit\nb,9,sit\na,1,sit\na,2,run\na,5,sit\n", time=None, rate=4, label="l")
    assert samples(loaded) == [[3, 1], [2], [5], [9]]
    assert {(r.start, r.trace.rate) for r in loaded.recordings} == {(None, 4)}


@given(st.randoms(use_true_random=True), st.sampled_from(["runs on", "restarts", "shares ends"]))
def test_a_recording_is_a_run_of_one_label_in_any_row_order(read, rng, clock):
    labels = ["run", "sit", "walk"] if clock == "restarts" else ["walk", "sit", "walk"]
    stride = {"runs on": 30, "restarts": 0, "shares ends": 29}[clock]
    rows = [
        (p, (stride * n + i) / 10, 100 * n + i, label)
        for p in "ab"
        for n, label in enumerate(labels)
        for i in range(30)
    ]
    in_order = read(rows)
    assert samples(in_order) == [ramp(0, 30), ramp(100, 30), ramp(200, 30)] * 2
    rows += rng.sample(rows, 20)
    rng.shuffle(rows)
    assert read(rows).content() == in_order.content()


def test_rows_sorted_by_value_are_put_back_in_time_order(read):
    values = np.random.default_rng(0).integers(0, 6, 600).tolist()
    assert samples(read(sorted((("a", t, x) for t, x in enumerate(values)), key=lambda row: row[2]))) == [values]


def test_labels_may_change_at_every_other_row(read):
    loaded = read([("a", t, t, "ab"[t // 2 % 2]) for t in reversed(range(40))])
    assert samples(loaded) == [ramp(t, 2) for t in range(0, 40, 2)]


@pytest.mark.parametrize("offset", [0, 0.03])
def test_time_that_restarts_never_mixes_bouts(read, tmp_path, offset):
    first, second = ([("a", i / 10 + n * offset, 100 * n + i) for i in range(30)] for n in (0, 1))
    for name, rows in {"1.csv": first, "2.csv": second}.items():
        (tmp_path / name).write_text("id,t,x\n" + "".join(f"{p},{t},{x}\n" for p, t, x in rows))
    for loaded in (read(first + second), read(path=tmp_path / "*.csv")):
        assert samples(loaded) == [ramp(0, 30), ramp(100, 30)]
        assert [r.start for r in loaded.recordings] == [None, None]
        assert "time starts again" in loaded.notes


def test_files_that_overlap_and_agree_are_one_recording(read, tmp_path):
    for name, times in {"late.csv": range(20, 60), "soon.csv": range(40)}.items():
        (tmp_path / name).write_text("id,t,x\n" + "".join(f"a,{t},{t}\n" for t in times))
    assert samples(read(path=tmp_path / "*.csv")) == [ramp(0, 60)]


def test_visits_sorted_into_each_other_need_a_session_column(read):
    rows = [("a", i / 10, 100 * visit + i, visit) for i in range(30) for visit in (1, 2)]
    with pytest.raises(InputError, match=r"line 3 .*`session`"):
        read(rows, label=None)
    loaded = read(rows, label=None, session="label")
    assert samples(loaded) == [ramp(100, 30), ramp(200, 30)]
    assert [(r.session, r.start) for r in loaded.recordings] == [("1", 0), ("2", 0)]


@pytest.mark.parametrize(("unit", "factor"), [("ms", 10**3), ("us", 10**6), ("ns", 10**9)])
def test_unix_times_in_small_units_need_the_unit(read, unit, factor):
    rows = [("a", 1_700_000_000 * factor + i * factor // 20, i) for i in range(50)]
    with pytest.raises(InputError, match=f"`time_unit`.* in {unit}"):
        read(rows)
    loaded = read(rows, time_unit=unit)
    assert samples(loaded) == [ramp(0, 50)]
    assert (loaded.recordings[0].trace.rate, loaded.recordings[0].start) == (20, pytest.approx(1.7e9, abs=1e-3))


def test_milliseconds_and_spreadsheet_days_do_not_pass_as_seconds(read):
    with pytest.raises(InputError, match="`time_unit` to ms"):
        read("id,t,x,y,z\n" + "".join(f"a,{50 * i},0,0,1\n" for i in range(20)), signals=[*"xyz"])
    days = [("a", f"{45365.5 + i / 1440:.10f}", i) for i in range(20)]
    with pytest.raises(InputError, match="`time_unit` to d"):
        read(days)
    assert samples(read(days, time_unit="d")) == [ramp(0, 20)]


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%dT%H:%M:%S",
        "%Y-%m-%d %H:%M:%S.%fZ",
        "%Y-%m-%d %H:%M:%S,%f",
        "%Y-%m-%d %H:%M:%S -0330",
        "%Y/%m/%d %H:%M",
        "%d.%m.%Y %H:%M:%S",
        "%d/%m/%y %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%d %b %Y %H:%M",
        "%d-%b-%y %H:%M",
        "%B %d, %Y %I:%M %p",
    ],
)
def test_date_spellings_agree(read, spelling):
    start = datetime(2024, 3, 12, 23, 58)  # only the later rows show which number is the day
    [recording] = read([("a", f'"{start + timedelta(minutes=i):{spelling}}"', i) for i in range(4)]).recordings
    assert (recording.start, recording.trace.rate, len(recording.trace.values)) == (start, 1 / 60, 4)


def test_an_unclear_date_needs_day_first(read):
    rows = [("a", f"01/02/2024 10:00:0{i}", i) for i in range(3)]
    with pytest.raises(InputError, match=r"line 2, column 't'.*`day_first`"):
        read(rows)
    assert read(rows, day_first=True).recordings[0].start == datetime(2024, 2, 1, 10)
    assert read(rows, day_first=False).recordings[0].start == datetime(2024, 1, 2, 10)


def test_times_of_day_are_seconds_since_midnight(read):
    [recording] = read([("a", f"1:00:0{i / 2}", i) for i in range(4)]).recordings
    assert (recording.start, recording.trace.rate) == (3600, 2)


def test_zoned_and_local_times_may_not_mix(read):
    with pytest.raises(InputError, match=r"line 3.*one way"):
        read([("a", "2024-01-31 10:00:00+01:00", 0), ("a", "2024-01-31 10:00:01", 1)])


@pytest.mark.parametrize(("day", "hours"), [((3, 31), [0, 3, 4]), ((10, 27), [1, 2, 3])])
def test_zoned_times_cross_daylight_saving_and_keep_the_wall_clock(read, tmp_path, day, hours):
    start = datetime(2024, *day, tzinfo=UTC) - timedelta(hours=1)
    times = [(start + timedelta(minutes=i)).astimezone(ZoneInfo("Europe/Oslo")) for i in range(200)]
    labels = ["asleep"] * 180 + ["awake"] * 20
    pl.DataFrame({"id": "a", "t": times, "x": range(200), "label": labels}).write_parquet(tmp_path / "a.parquet")
    text = read([("a", times[i].isoformat(), i, labels[i]) for i in range(200)])
    assert samples(text) == [ramp(0, 120), ramp(120, 60), ramp(180, 20)]
    assert [r.start for r in text.recordings] == [datetime(2024, *day, hour) for hour in hours]
    assert read(path=tmp_path / "a.parquet", label="label").content() == text.content()


def test_a_local_hour_that_repeats_keeps_its_samples(read):
    times = [datetime(2024, 10, 27) + timedelta(minutes=i - 60 * (i >= 180)) for i in range(300)]
    assert samples(read([("a", time, i) for i, time in enumerate(times)])) == [ramp(0, 180), ramp(180, 120)]


def test_wisdm_as_a_european_spreadsheet_matches_its_own_reader(real_data, read, load):
    wisdm = Wisdm(path=real_data("wisdm"), people=["1600", "1628"])
    body = "".join(file.read_text() for file in wisdm.files()).replace(";", "").replace(",", ";").replace(".", ",")
    table = read("ID;Label;T;X;Y;Z\n" + body, label="label", signals=[*"xyz"], time_unit="ns", max_gap=0.5).recordings
    own = load(wisdm).recordings
    assert {(r.trace.rate, r.trace.units) for r in table} == {(20, "m/s2")}
    assert len(table) == len(own)
    walks = [r for r in table if r.label == "A"], [r for r in own if r.label == "walking"]
    for as_table, as_wisdm in zip(*walks, strict=True):
        assert as_table.trace.values / 9.80665 == pytest.approx(as_wisdm.trace.values, abs=1e-3)


def test_stray_rows_far_apart_are_not_interpolated(read):
    loaded = read([*(("a", i / 20, i) for i in range(100)), ("b", 0, 1), ("b", 86_400, 2)])
    assert samples(loaded) == [ramp(0, 100), [1, 2]]


@pytest.mark.parametrize("period", [60, 3600, 86_400])
def test_a_missing_minute_hour_or_day_is_a_gap_and_is_not_invented(read, period):
    [recording] = read([("a", period * step, step) for step in range(40) if step != 20]).recordings
    assert [(segment.length, segment.gap) for segment in recording.trace.segments] == [
        (20, None),
        (19, pytest.approx(period)),
    ]
