"""Risk by subgroup, and the chance of naming a person."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from attribute_plugins import Marked
from harness import InputError
from harness.subgroups import groupings
from support import Mean, row, run


def sizes(values):
    everyone = [{} if value is None else {"x": value} for value in values]
    found = groupings("x", everyone, range(len(values)))
    return {name: {label: len(group) for label, group in groups.items()} for name, groups, _ in found}


def test_ages_go_in_decades_and_thin_ones_join_their_neighbours():
    ages = [3, 15, *range(20, 30), *range(30, 40), *range(40, 50), 55, 89]
    assert sizes(ages) == {"x": {"0 to <30": 12, "30 to <40": 10, "40 to <90": 12}}


def test_a_list_counts_singly_and_jointly_and_rare_ones_do_not_show():
    assert sizes(["a;b"] * 6 + ["b; a"] * 5 + ["a"] * 12 + ["c"] * 9 + ["b;c"] * 3) == {
        "x": {"a": 23, "c": 12},  # b less a + b would leave three people
        "joint x": {"a": 12, "a + b": 11, "other": 12},
    }


def test_a_few_people_cannot_be_found_by_subtracting_the_groups_from_the_whole():
    assert sizes(["f"] * 30 + ["m"] * 20 + [None, "x"]) == {"x": {"f": 30, "m or other": 22}}


@given(
    st.lists(st.integers(0, 99) | st.none()) | st.lists(st.sampled_from(["a", "b", "a;b", "other", None]), min_size=15)
)
def test_no_group_is_under_ten_and_a_division_leaves_nobody_out(values):
    everyone = [{} if value is None else {"x": value} for value in values]
    *overlapping, division = groupings("x", everyone, range(len(values)))
    assert all(len(group) >= 10 for one in (*overlapping, division) for group in one.groups.values())
    members = Counter(person for group in division.groups.values() for person in group)
    assert members == Counter(range(len(values)) if len(values) >= 10 else ())


def test_each_group_has_its_own_risk_and_naming_is_risk_times_uniqueness():
    class Young(Mean):
        """Wrong about everyone from 50 up."""

        name = "young"

        def score(self, probes):
            return super().score(probes) * np.array([[1 if p.values.mean() < 49.5 else -1] for p in probes])

    analyses = {"subgroups": ["ward", "sex"], "naming": {"postcode": 0.2}}
    results = run(Marked, Young, dataset="marked", attacks=["young"], protocol={"probe": 2}, analyses=analyses)
    for where, risk, people in (({"ward": "a"}, 1, 30), ({"ward": "b"}, 0, 30), ({"sex": "f"}, 0.75, 40)):
        found = row(results, "risk", setting={"analysis": "subgroups"} | where)
        assert (found.value, found.n, found.high > found.low) == (risk, people, True)
    named = row(results, "naming_chance", setting={"analysis": "naming", "facts": "postcode"})
    assert (named.value, named.flags) == (0.1, ["assumes-independence"])
    assert row(results, "naming_chance", setting={"analysis": "naming", "facts": "postcode", "sex": "f"}).value == 0.15


def test_the_default_uniqueness_is_the_papers_table():
    results = run(analyses={"naming": True})
    assert max(r.value for r in results.rows if r.metric == "naming_chance") == 0.871 * row(results, "risk").value


def test_an_unknown_attribute_is_refused():
    with pytest.raises(InputError, match="no attribute 'aeg'"):
        run(analyses={"subgroups": ["aeg"]})
