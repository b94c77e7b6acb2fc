import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import kit


def test_generalised_values_by_hand():
    assert kit.generalised([31.0, 39, 35.5]) == "31..39"
    assert kit.generalised(["-3..2", 7]) == "-3..7"
    assert kit.generalised(["40-44", "35-39|45-49"]) == "35-39|40-44|45-49"
    assert kit.generalised(["female", "female"]) == "female"


def test_mismatch_by_hand():
    people = [{"age": 30.0, "sex": "f"}, {"age": 40.0, "sex": "m"}]  # the ages' standard deviation is 5
    probes = [{"sex": "f", "age": 30}, {"age": "25..35", "sex": "f|m"}, {}, {"age": 50, "sex": "x"}]
    assert kit.AttributeMatcher(people, [0, 1]).mismatch(probes).tolist() == [[0, 5], [1, 3], [1, 1], [7, 5]]


def test_the_nearest_of_a_persons_sets_counts_and_a_missing_attribute_contradicts_nothing():
    matcher = kit.AttributeMatcher([{"sex": "m"}, {}, {"sex": "f"}, {"sex": "m"}], [0, 1, 0, 2])
    assert matcher.mismatch([{"sex": "f"}, {}]).tolist() == [[0, 1, 3], [1, 0, 1]]


@pytest.mark.parametrize(
    "values", [st.floats(-1e9, 1e9), st.text("ab|.-1", max_size=4), st.sampled_from([1.0, "x", 2.5])]
)
@given(data=st.data())
def test_a_generalised_value_fits_all_that_it_stands_for(values, data):
    own = data.draw(st.lists(values, min_size=1, max_size=5))
    matcher = kit.AttributeMatcher([{"a": value} for value in own], range(len(own)))
    assert matcher.mismatch([{"a": kit.generalised(own)}]).max() <= 1
