from datetime import datetime

import numpy as np
import pytest

from harness import InputError, Recording, Segment, Trace, kit
from harness.shrinking import reduced, subsampled
from harness_basics.defenses.noise import Gaussian
from harness_linkage.defenses.aggregate import Aggregate
from harness_linkage.tasks.sleep import Sleep

START = datetime(2024, 5, 6, 9, 0, 20)


def wrist(*hours):
    """At 1 Hz: worn and lying still in turn, for so many hours each."""
    rng = np.random.default_rng(0)
    parts = [rng.normal([0, 0, 1], (0.1, 0.004)[turn % 2], (round(own * 3600), 3)) for turn, own in enumerate(hours)]
    return Recording("ann", Trace(np.concatenate(parts), 1, "acceleration", "g"), start=START)


def test_still_hours_become_gaps_and_a_short_rest_does_not():
    worn, removed = kit.without_non_wear(wrist(0, 2, 1, 0.5, 1, 3, 1.1))
    assert (removed / 3600, worn.start) == (5, datetime(2024, 5, 6, 11, 0, 20))
    assert [(segment.length, segment.gap) for segment in worn.trace.segments] == [(9000, None), (3960, 3 * 3600)]
    assert kit.without_non_wear(wrist(0, 2)) == (None, 7200)


def test_reducing_keeps_the_clock_and_gives_enmo_by_the_minute():
    recording = wrist(1)
    small = reduced(recording, Aggregate(minutes=1))
    assert small.start == datetime(2024, 5, 6, 9, 0)
    enmo = np.maximum(np.linalg.norm(recording.trace.values[40:100], axis=1) - 1, 0)
    assert small.trace.values[1, 0] == pytest.approx(1000 * enmo.mean(), rel=1e-4)
    with pytest.raises(InputError, match="no randomness"):
        reduced(recording, Gaussian(scale=1))


def test_a_subsample_has_the_first_people_and_seconds_at_the_rate():
    trace = Trace(np.ones((100, 1)), 10, segments=[Segment(0, 50), Segment(50, 100, gap=9)])
    found = subsampled([Recording(name, trace) for name in "abcab"], {"people": 2, "seconds": 12, "rate": 5})
    assert [(one.person, len(one.trace.values)) for one in found] == [("a", 50), ("b", 50), ("a", 10), ("b", 10)]


def test_eight_still_hours_are_about_that_much_sleep():
    day = np.where(np.arange(1440) < 480, 1.0, 60.0)
    assert Sleep().per_minute(day[None]).sum() == pytest.approx(480, abs=60)
