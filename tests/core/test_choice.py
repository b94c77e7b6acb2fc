import pytest

import harness
from harness import Task
from support import row, run

CHOOSE = {"parameter": "by", "among": [9, 7, 5, 3, 1], "task": "drift", "limit": 4}


def chosen(*defenses, **options):
    class Drift(Task):
        name = "drift"
        metric = "error"
        worst, best = 10.0, 0.0

        def tally(self, example):
            return abs(example.released.values.mean() - example.clean.values.mean())

    results = run(Drift, defenses=list(defenses), tasks=["drift"], options=options)
    return results, {one.label: "chosen" in one.flags for one in results.boards[0].standings}


def test_the_strongest_setting_within_the_limit_is_marked_and_attacked_alone():
    results, lines = chosen({"name": "shift", "by": 9}, {"name": "shift", "choose": CHOOSE})
    assert lines == {"shift by=9": False, "shift by=3": True}
    assert "chosen" in row(results, "risk", defense_params={"by": 3}).flags
    assert "at most 4 (3" in results.notes[0]
    assert "no ε covers" in results._repr_html_()


def test_a_listed_setting_that_is_chosen_stands_once():
    _, lines = chosen({"name": "shift", "choose": CHOOSE}, {"name": "shift", "by": [3, 5]})
    assert lines == {"shift by=3": True, "shift by=5": False}


def test_a_step_of_a_chain_is_chosen_by_the_share_of_utility_kept():
    step = {"name": "shift", "choose": {"parameter": "by", "among": [7, 5, 3, 1], "limit": 0.45}}
    _, lines = chosen({"chain": [{"name": "shift", "by": 1}, step]}, defenses="shift+shift")
    assert lines == {"shift by=1 + shift by=3": True}


def test_nothing_is_chosen_where_no_setting_is_useful_enough():
    results, lines = chosen({"name": "shift", "choose": CHOOSE | {"limit": 0.5}})
    assert lines == {"none": False}
    assert "none was chosen" in results.notes[0]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"choose": CHOOSE | {"task": "drfit"}}, "tasks, which are: 'drift'"),
        ({"choose": CHOOSE | {"parameter": "buy"}}, "no parameter 'buy'"),
        ({"choose": CHOOSE | {"among": [1, 2, 3, 9]}}, "from the strongest to the weakest"),
        ({"choose": {"parameter": "by", "limit": 0.5}}, "give the values as `among`"),
        ({"choose": CHOOSE, "by": 2}, "both given and chosen"),
        ({"choose": "by"}, "write it once"),
        ({"choose": {"parameter": "by", "among": [2, 1], "limit": 80}}, "from 0 to 1"),
    ],
)
def test_a_choice_that_cannot_be_made_says_why(entry, message):
    with pytest.raises(harness.InputError, match=message):
        chosen({"name": "shift"} | entry)
