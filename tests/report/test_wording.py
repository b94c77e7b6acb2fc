import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.report.wording import interval, number, percent, plain
from harness.results import Estimate


@pytest.mark.parametrize(
    ("rate", "shown"),
    [(0, "0%"), (1, "100%"), (1 / 46, "2.2%"), (0.0004, "0.04%"), (1 / 50_000, "0.002%"), (0.9996, "99.96%")],
)
def test_a_rate_gets_the_digits_it_needs(rate, shown):
    assert percent(rate) == shown


@given(st.floats(0, 1, exclude_min=True, exclude_max=True))
def test_some_people_never_read_as_nobody_or_everybody(rate):
    assert 0 < float(percent(rate).strip("<>%")) < 100


@pytest.mark.parametrize(
    ("value", "shown"), [(0.9999, "0.999"), (0.8, "0.800"), (1.0, "1"), (-0.25, "-0.250"), (24000.0, "24,000")]
)
def test_a_score_has_three_digits_and_is_not_rounded_to_perfect(value, shown):
    assert number(value) == shown


def test_a_negative_interval_is_not_written_with_a_dash():
    assert interval(Estimate(value=-0.1, low=-0.2, high=-0.05)) == "(-20.0 to -5.0%)"


def test_control_characters_are_spelled_out_and_other_scripts_are_kept():
    assert plain("Zoë 歩行\n\x1b[2J\u202e") == r"Zoë 歩行 \x1b[2J\u202e"
