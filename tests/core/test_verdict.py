import re

import pytest

from harness.board import ranked
from harness.results import Estimate, Standing
from harness.verdict import verdict


def line(label, risk, high, utility, p_value=0.0005, flags=()):
    return Standing(
        label=label,
        defense=label,
        defense_params={},
        undefended=label == "none",
        status="ok",
        risk=Estimate(value=risk, low=0, high=high),
        utility=Estimate(value=utility, low=0, high=1),
        chance=0.02,
        people=50,
        p_value=p_value,
        flags=list(flags),
    )


NONE = line("none", 0.9, 0.96, 1)
FAILED = Standing(label="crashy", defense="crashy", defense_params={}, undefended=False, status="failed", note="x")
BOARD = [NONE, line("mild", 0.15, 0.3, 0.9), line("firm", 0.08, 0.18, 0.7), line("harsh", 0.02, 0.1, 0.2, p_value=0.6)]


@pytest.mark.parametrize(
    ("limits", "advice"),
    [
        ({"risk": 0.2}, "best candidate is firm"),  # mild is under the limit, but its interval is not
        ({"risk": 0.2, "utility": 0.8}, "No defense tested meets your limits"),
        ({"risk": 0.05}, "do not publish"),
        ({}, "destroy the data (the best, harsh"),
        ({"utility": 0.1}, "best candidate is harsh"),
    ],
)
def test_the_advice_follows_the_limits_in_two_sentences(limits, advice):
    text = verdict(NONE, ranked(BOARD), limits, "a minute")
    assert text.startswith("Without a defense, the best attack named the right person 90.0% of the time for 50 people")
    assert advice in text
    assert len(re.findall(r"\.( |$)", text)) == 2


def test_nothing_is_recommended_from_a_partial_or_failed_run():
    partial = line("none", 0.9, 0.96, 1, flags=["partial"])
    assert "run them all" in verdict(partial, ranked(BOARD), {"risk": 0.2}, "")
    assert "Do not publish" in verdict(FAILED, ranked(BOARD), {"risk": 0.2}, "")
    assert "Do not publish" in verdict(NONE, [FAILED], {"risk": 0.2}, "")


def test_the_pareto_front_holds_what_nothing_beats_on_both_counts():
    board = ranked([FAILED, *BOARD, line("wasteful", 0.15, 0.3, 0.5)])
    assert [(one.label, one.rank, one.pareto) for one in board] == [
        ("harsh", 1, True),
        ("firm", 2, True),
        ("mild", 3, True),
        ("wasteful", 4, False),
        ("none", 5, True),
        ("crashy", None, False),
    ]


def test_a_high_risk_is_not_recommended_because_too_few_people_make_it_insignificant():
    text = verdict(NONE, ranked([NONE, line("small", 0.5, 0.8, 1, p_value=0.2)]), {}, "")
    assert "best candidate" not in text
    assert "do not publish" in text


def test_undefended_data_is_not_recommended_when_a_defense_of_it_was_broken():
    weak = line("none", 0.1, 0.15, 1)
    assert "best candidate" not in verdict(weak, ranked([weak, line("coarse", 0.6, 0.7, 0.9)]), {"risk": 0.2}, "")
