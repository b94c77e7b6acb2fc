from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from harness import InputError, Recording, Segment, Trace
from harness.protocol import Protocol
from harness.split import refuse_shared_samples, split, trace_of
from support import Planted, noise, store_of

cached_per_test = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)


def rows(bouts):
    return {row for bout in bouts for start, stop, _ in bout.spans for row in range(start, stop)}


def seen(store, sides, side, person=0):
    return trace_of(store, side[person], sides.disclosed, one_sitting=sides.name == "temporal")


@cached_per_test
@given(st.lists(st.lists(st.integers(30, 100), min_size=1, max_size=4), min_size=2, max_size=6))
def test_a_temporal_split_is_earlier_and_later_with_a_gap_and_equal_released_parts(lengths):
    store = store_of(
        Recording(f"{p}", noise(n, seed=p * 9 + i)) for p, own in enumerate(lengths) for i, n in enumerate(own)
    )
    sides = split(store, Protocol(split="temporal"), 0)
    assert len(sides.released) == len(lengths)
    assert len({bout.length for own in sides.released.values() for bout in own}) == 1
    for bout in store.bouts:
        known, released = (
            rows([bout]) & rows(sides.known[bout.person]),
            rows([bout]) & rows(sides.released[bout.person]),
        )
        assert not released or max(known) + len(released) / 10 < min(released)


def test_set_lengths_take_the_start_and_the_end():
    store = store_of(Recording(p, Trace(np.arange(1800)[:, None], 10)) for p in "ab")
    sides = split(store, Protocol(known_seconds=110, released_seconds=60), 0)
    assert seen(store, sides, sides.known).values.ravel().tolist() == list(range(1100))
    assert seen(store, sides, sides.released).values.ravel().tolist() == list(range(1200, 1800))


def test_the_number_of_recordings_does_not_match_across_a_temporal_split():
    store = store_of(Recording(f"{p}", noise(30, seed=p * 20 + i)) for p in range(8) for i in range(5 + p // 2))
    sides = split(store, Protocol(split="temporal"), 0)
    assert {len(own) for own in sides.released.values()} == {5}


def test_sessions_are_used_where_the_data_has_them_and_the_latest_are_released():
    store = store_of(Planted(people=3, sessions=12, offset=1, cohort=0).load())
    sides = split(store, Protocol(), 0)
    assert sides.name == "cross-session"
    assert {bout.session for bout in sides.released[0]} == {"v6", "v7", "v8", "v9", "v10", "v11"}
    named = split(store, Protocol(known_sessions=["v9"], released_sessions=["v1"]), 0)
    assert ({b.session for b in named.known[0]}, {b.session for b in named.released[0]}) == ({"v9"}, {"v1"})


def test_someone_with_one_session_stays_in_the_gallery_and_is_counted():
    visits = [("a", "1"), ("a", "2"), ("b", "1"), ("b", "2"), ("c", "1")]
    sides = split(store_of(Recording(p, noise(9, seed=i), v) for i, (p, v) in enumerate(visits)), Protocol(), 0)
    assert (sorted(sides.known), sorted(sides.released), sides.unscored) == ([0, 1, 2], [0, 1], 1)


@pytest.mark.parametrize("name", ["auto", "cross-session", "temporal"])
def test_a_week_long_recording_is_split_by_whole_days_whenever_it_began(name):
    starts = [datetime(2024, 3, 4, hour, 17) for hour in (8, 13, 20)]
    store = store_of(Recording(f"{i}", noise(7 * 86_400, i, 1 / 60), start=s) for i, s in enumerate(starts))
    sides = split(store, Protocol(split=name, disclose=["time_of_day", "weekday"]), 0)
    assert sides.disclosed == {"time_of_day"}
    for person in range(3):
        released = seen(store, sides, sides.released, person)
        assert [(s.length, s.time_of_day, s.weekday) for s in released.segments] == [(1440, 0, None) for _ in range(3)]


@pytest.mark.parametrize(("hour", "hours"), [(0, 24.3), (10, 30), (23, 25)])
def test_a_day_and_a_scrap_are_one_sitting_and_a_third_of_it_is_released(hour, hours):
    store = store_of(Recording(p, noise(hours * 3600, rate=1 / 60), start=datetime(2024, 3, 4, hour)) for p in "ab")
    sides = split(store, Protocol(), 0)
    assert (sides.name, sides.released[0][0].length) == ("temporal", pytest.approx(hours * 20, abs=1))


def test_scraps_and_a_few_people_with_little_data_do_not_shrink_the_release():
    def released(seconds_by_person, sessions=False):
        store = store_of(
            Recording(f"{p}", noise(seconds, p * 99 + i), f"{i}" if sessions else "")
            for p, own in enumerate(seconds_by_person)
            for i, seconds in enumerate(own)
        )
        return sum(bout.length for bout in split(store, Protocol(), 0).released[0]) / 10

    assert released([[600, 3, 3]] * 4) == 200
    assert released([[30] * 20] * 7 + [[30]] * 3) == 200
    assert released([[600, 600, 3]] * 4, sessions=True) == 600


@pytest.mark.parametrize("clock", ["dated", "seconds", "none", "days", "sessions"])
def test_no_known_sample_touches_a_released_one(clock):
    seconds = 86_400 if clock == "days" else 6000

    def start(part):
        return {"seconds": part * seconds, "none": None}.get(clock, datetime(2024, 3, 4) + timedelta(0, part * seconds))

    store = store_of(
        Recording(p, noise(seconds, part, 0.1), f"{part}" if clock == "sessions" else "", start=start(part))
        for p in "ab"
        for part in range(4)
    )
    sides = split(store, Protocol(), 0)
    known, released = (np.array(sorted(rows(side[0]))) for side in (sides.known, sides.released))
    assert np.abs(known[:, None] - released[np.diff(released, append=-9) != 1]).min() > 19
    assert np.abs(known[:, None] - released[np.diff(released, prepend=-9) != 1]).min() > 19


def test_an_evening_that_runs_past_midnight_is_one_sitting():
    store = store_of(Recording(p, noise(7200, rate=1), start=datetime(2024, 3, 4, 23)) for p in "ab")
    assert split(store, Protocol(), 0).name == "temporal"


def test_clock_and_attributes_show_only_where_disclosed_and_no_clock_within_one_sitting():
    store = store_of(Planted(people=2, sessions=2, offset=1, cohort=0).load())

    def released(**protocol):
        sides = split(store, Protocol(**protocol), 0)
        return seen(store, sides, sides.released)

    assert (released().attributes, released().segments[0]) == ({}, Segment(0, 300))
    everything = ["time_of_day", "weekday", "age"]
    assert released(disclose=everything).attributes == {"age": 20}
    assert released(disclose=everything).segments[1] == Segment(300, 600, 0, 1, 270, 9 * 3600 + 300, 0)
    for segment in released(disclose=everything, split="temporal").segments:
        assert (segment.gap, segment.time_of_day, segment.weekday) == (None, None, None)


def test_labels_filter_each_side():
    store = store_of(Planted(people=2, sessions=2, offset=1, cohort=0).load())
    sides = split(store, Protocol(known_labels=["calm"], released_labels=["busy"]), 0)
    assert ([b.label for b in sides.known[0]], [b.label for b in sides.released[0]]) == (["calm"], ["busy"])
    with pytest.raises(InputError, match="Did you mean 'calm'"):
        split(store, Protocol(labels=["Calm"]), 0)


def test_background_validation_absent_and_gallery_people_are_all_different():
    store = store_of(Planted(people=25, sessions=2, offset=1, cohort=0).load())
    sides = split(store, Protocol(background=0.2, absent=0.25, validation=0.2), 0)
    assert [len(group) for group in (sides.background, sides.released, sides.absent, sides.validation)] == [5, 20, 5, 4]
    assert not set(sides.background) & {*sides.known, *sides.released}
    assert not sides.absent & sides.validation


@pytest.mark.parametrize("copied", [slice(None), slice(137, 400)])
def test_the_same_samples_on_both_sides_are_an_error_even_if_shifted(copied):
    first = noise(100)
    second = first.replace(values=np.vstack([noise(5, seed=1).values, first.values[copied]]))
    others = [Recording("b", noise(100, seed=seed), f"{seed}") for seed in (2, 3)]
    store = store_of([Recording("a", first, "1"), Recording("a", second, "2"), *others])
    with pytest.raises(InputError, match="for 1 of 2 people, released samples are also on the known side"):
        refuse_shared_samples(store, split(store, Protocol(), 0))
    refuse_shared_samples(store, split(store, Protocol(split="same-recording"), 0))


def test_a_resting_sensor_is_not_mistaken_for_a_copy():
    rng = np.random.default_rng(0)
    rest = [Trace(rng.random((20_000, 3)) < 0.02, 10) for _ in range(4)]
    store = store_of(Recording("ab"[i // 2], trace, f"{i % 2}") for i, trace in enumerate(rest))
    assert refuse_shared_samples(store, split(store, Protocol(), 0)) is None


def test_the_digest_follows_content_and_not_reading_order():
    day = datetime(2024, 1, 1)
    recordings = [Recording("ab"[i // 2], noise(9, seed=i), start=day + timedelta(hours=i)) for i in range(4)]
    assert store_of(recordings).digest == store_of(recordings[::-1]).digest
    nudged = recordings[0].trace.values.copy()
    nudged[5, 1] = np.nextafter(nudged[5, 1], 9)
    assert (
        store_of([Recording("a", Trace(nudged, 10), start=day), *recordings[1:]]).digest != store_of(recordings).digest
    )


def test_a_random_share_of_each_persons_recordings_is_released_and_the_rest_known():
    store = store_of(
        Recording(str(p), noise(1, 100 * p + n)) for p, count in enumerate([10, 3, 1, 20]) for n in range(count)
    )
    sides, other = (split(store, Protocol(split="same-recording", released_share=0.2), seed) for seed in (0, 1))
    assert {person: len(own) for person, own in sides.released.items()} == {0: 2, 1: 1, 3: 4}
    assert {person: len(set(own) - set(sides.released.get(person, ()))) for person, own in sides.known.items()} == {
        0: 8,
        1: 2,
        2: 1,
        3: 16,
    }
    assert sides.released != other.released
