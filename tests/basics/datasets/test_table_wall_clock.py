"""Across daylight saving, the clock that attacks see and the midnights that end days are those on the wall."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from harness.sides import by_person, visits_of
from harness.split import trace_of
from support import store_of

OSLO = ZoneInfo("Europe/Oslo")
CHANGES = {"spring": datetime(2024, 3, 31), "autumn": datetime(2024, 10, 27)}


def four_days(season, minutes):
    """From the midnight before the day of the change. Each sample holds its own minute of the day, nearly."""
    first, last = ((CHANGES[season] + timedelta(days)).replace(tzinfo=OSLO).astimezone(UTC) for days in (-1, 3))
    step = timedelta(minutes=minutes)
    times = [(first + i * step).astimezone(OSLO) for i in range((last - first) // step)]
    return [(time, 60 * time.hour + time.minute + time.fold / 8) for time in times]


def days_of(loaded):
    store = store_of(loaded.recordings)
    visits = visits_of(by_person(store.bouts)[0], store.rate)
    return [trace_of(store, day, frozenset({"time_of_day", "weekday"}), one_sitting=False) for day in visits]


def clock_minutes(trace):
    return np.concatenate([s.time_of_day + np.arange(s.length) / trace.rate for s in trace.segments]) / 60


@pytest.mark.parametrize("minutes", [1, 15, 20, 60])
@pytest.mark.parametrize("spelling", ["zoned", "local", "local, sorted"])
@pytest.mark.parametrize("season", CHANGES)
def test_time_of_day_and_midnights_follow_the_wall_clock(read, season, spelling, minutes):
    rows = [
        (person, (time if spelling == "zoned" else time.replace(tzinfo=None)).isoformat(), value)
        for person in "ab"
        for time, value in four_days(season, minutes)
    ]
    days = days_of(read(sorted(rows) if "sorted" in spelling else rows))
    assert [day.segments[0].weekday for day in days] == [5, 6, 0, 1]
    for day in days:
        assert clock_minutes(day) == pytest.approx(day.values[:, 0], abs=0.2)
        assert clock_minutes(day)[[0, -1]] == pytest.approx([0, 1440 - minutes])
    assert [day.seconds for day in (days[0], *days[2:])] == pytest.approx([86_400] * 3)


@pytest.mark.parametrize(("season", "hours", "gap"), [("spring", 23, 3600), ("autumn", 25, 0)])
@pytest.mark.parametrize("zoned", [True, False])
def test_the_day_of_the_change_keeps_every_sample(read, season, hours, gap, zoned):
    rows = [(p, t if zoned else t.replace(tzinfo=None), x) for p in "ab" for t, x in four_days(season, 1)]
    day = days_of(read(rows))[1]
    assert day.seconds == pytest.approx(hours * 3600)
    assert [segment.gap for segment in day.segments] == [None, gap]


def test_daily_totals_with_a_zone_stay_one_a_day(read):
    dates = [datetime(2024, 3, 20, tzinfo=OSLO) + timedelta(days) for days in range(30)]
    recordings = read([("a", date.isoformat(), date.day) for date in dates]).recordings
    assert {r.trace.rate for r in recordings} == {1 / 86_400}
    assert [r.start for r in recordings] == [datetime(2024, 3, 20), datetime(2024, 4, 1)]
    assert [x for r in recordings for x in r.trace.values[:, 0]] == [date.day for date in dates]


def test_rows_written_in_two_zones_by_turns_stay_one_recording(read):
    times = [datetime(2024, 6, 1, tzinfo=UTC) + timedelta(minutes=i) for i in range(60)]
    [recording] = read([("a", t.astimezone(UTC if i % 2 else OSLO), i) for i, t in enumerate(times)]).recordings
    assert (recording.start, len(recording.trace.values)) == (datetime(2024, 6, 1, 2), 60)
