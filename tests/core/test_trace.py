from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import Segment, Trace
from harness.probes import cut_probes


def counting(*lengths, **fields):
    edges = np.cumsum([0, *lengths]).tolist()
    segments = [Segment(a, b, recording=n, **fields) for n, (a, b) in enumerate(pairwise(edges))]
    return Trace(np.arange(edges[-1])[:, None], 10, segments=segments)


def test_values_are_read_only_float32_and_the_callers_array_stays_writable():
    mine = np.zeros((4, 2), np.float32)
    trace = Trace(mine, 1)
    with pytest.raises(ValueError, match="read-only"):
        trace.values[0] = 1
    assert mine.flags.writeable
    assert Trace(mine.astype(int), 1).values.dtype == np.float32


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"values": [[np.nan]]}, "NaN"),
        ({"values": [[1e300]]}, "infinity"),
        ({"values": [1.0, 2.0]}, "shape"),
        ({"values": np.empty((0, 3))}, "shape"),
        ({"rate": 0}, "positive rate"),
        ({"channels": ("x", "y")}, "channel names"),
        ({"segments": [Segment(0, 1)]}, "cover"),
    ],
)
def test_a_malformed_trace_is_refused(fields, message):
    with pytest.raises(ValueError, match=message):
        Trace(**{"values": [[1.0], [2.0]], "rate": 1} | fields)


@given(st.lists(st.integers(1, 40), min_size=1, max_size=6), st.integers(1, 5))
def test_breaks_follow_decimation_to_within_a_sample(lengths, factor):
    trace = counting(*lengths)
    slower = trace.replace(values=trace.values[::factor], rate=10 / factor)
    for segment in slower.segments:
        assert abs(segment.start - trace.segments[segment.recording].start / factor) < 2


def test_cutting_values_without_saying_where_the_breaks_went_is_refused():
    trace = counting(50, 50)
    with pytest.raises(ValueError, match="map_segments"):
        trace.replace(values=trace.values[:60])


def test_mapping_segments_drops_the_emptied_ones():
    trace = counting(5, 2, 4).map_segments(lambda values: values[3:])
    assert trace.values.ravel().tolist() == [3, 4, 10]
    assert [(s.start, s.stop, s.recording) for s in trace.segments] == [(0, 2, 0), (2, 3, 2)]


def test_probes_of_a_set_length_keep_their_breaks_and_leave_the_remainder():
    probes = cut_probes(counting(15, 30, time_of_day=100.0), 2.0)
    assert [probe.values.ravel().tolist() for probe in probes.values()] == [list(range(20)), list(range(20, 40))]
    assert [segment.length for segment in probes[0].segments] == [15, 5]
    assert probes[1].segments == (Segment(0, 20, time_of_day=100.5),)


def test_someone_with_less_than_the_probe_length_is_still_probed():
    assert len(cut_probes(counting(15), 60.0)[0].values) == 15


def test_a_probe_of_one_recording_does_not_tell_which_it_was():
    probes = cut_probes(counting(3, 3, 3, gap=7.0), "recording")
    assert [probe.segments for probe in probes.values()] == [(Segment(0, 3),)] * 3
