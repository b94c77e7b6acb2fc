from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import NotApplicable, Trace, kit
from harness_linkage.defenses.generalize import Generalize
from linkage.worn_days import applied

CHOICES = {
    "age": st.integers(-3, 90).map(float),
    "band": st.sampled_from(["5-9", "35-39", "40-44", "80+"]),
    "mixed": st.sampled_from([1.0, 2.5, "2.5", "unknown"]),
}
COHORTS = st.lists(
    st.fixed_dictionaries(CHOICES) | st.fixed_dictionaries({}, optional=CHOICES), min_size=5, max_size=40
)
METHODS = st.sampled_from(["generalize", "suppress"])


def released(people, **parameters):
    traces = [Trace(np.ones((1, 1)), 1, attributes=own) for own in people]
    return [trace.attributes for trace in applied(Generalize(**parameters), *traces)]


@given(COHORTS, st.integers(1, 5), METHODS)
def test_every_combination_has_k_people_and_contradicts_none_of_them(people, k, method):
    shown = released(people, k=k, method=method)
    assert min(Counter(map(kit.combination, shown)).values()) >= k
    assert np.diag(kit.AttributeMatcher(people, np.arange(len(people))).mismatch(shown)).max() <= 1


@given(COHORTS, METHODS)
def test_the_order_of_people_changes_nothing(people, method):
    assert released(people[::-1], k=2, method=method)[::-1] == released(people, k=2, method=method)


def test_boxes_are_disjoint_and_no_larger_than_needed():
    people = [{"age": age, "height": height} for age, height in np.random.default_rng(0).random((200, 2)).tolist()]
    shown = released(people, k=5)
    fitting = (kit.AttributeMatcher(people, np.arange(200)).mismatch(shown) <= 1).sum(axis=1)
    assert fitting.tolist() == [shown.count(own) for own in shown]
    assert fitting.max() < 10


def test_age_bands_merge_with_their_neighbours():
    shown = released([{"age": band} for band in ("5-9", "40-44", "10-14", "100+")], k=2)
    assert [own["age"] for own in shown] == ["10-14|5-9", "100+|40-44"] * 2


def test_numbers_become_ranges_and_large_groups_stay_exact():
    shown = released([{"age": age} for age in (9.0, 10.0, 30.0, 30.0)], k=2)
    assert [own["age"] for own in shown] == ["9..10", "9..10", 30, 30]


def test_a_lone_blank_is_joined_by_the_smallest_group():
    shown = released([{"town": town} for town in "aaabbc"], k=2, method="suppress")
    assert shown == [{"town": "a"}] * 3 + [{}] * 3


@pytest.mark.parametrize("method", ["generalize", "suppress"])
def test_fewer_than_k_people_release_no_attributes(method):
    assert released([{"age": 1.0}, {"age": 2.0}], method=method) == [{}, {}]


def test_dropped_attributes_go_before_groups_are_counted():
    assert released([{"age": age, "sex": "f"} for age in (1.0, 2.0)], k=2, drop=["age"]) == [{"sex": "f"}] * 2
    with pytest.raises(NotApplicable, match="'agee'"):
        released([{"age": 1.0}], drop=["agee"])


def test_samples_of_any_kind_pass_untouched_even_without_attributes():
    trace = Trace(np.arange(6).reshape(3, 2), 500, "ecg")
    for own in applied(Generalize(), *[trace] * 6):
        assert np.array_equal(own.values, trace.values)
        assert (own.kind, own.attributes) == ("ecg", {})
