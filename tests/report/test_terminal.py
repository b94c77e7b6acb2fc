import io
import subprocess
import sys

import pytest
from rich.console import Console

from harness.report import print_results, render_text
from harness.results import FLAGS, Board


def shown(results, width=80, encoding="utf-8"):
    stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding)
    print_results(results, Console(file=stream, width=width, color_system=None))
    stream.seek(0)
    return stream.read()


def line_with(text, words):
    return next(line for line in text.splitlines() if words in line)


def flowed(text):
    return " ".join(text.split())


def test_at_80_columns_a_defense_takes_one_line_with_all_its_figures(results):
    text = shown(results)
    assert flowed(line_with(text, "rate=2")) == "2* downsample rate=2 54.3% (48.3–60.3%) features (informed) 2.2% 74.0%"
    assert line_with(text, "scale=0.5").startswith("3 ")
    assert max(map(len, text.splitlines())) <= 80


def test_a_wide_terminal_adds_the_tasks_and_the_utilitys_interval(results):
    text = shown(results, 120)
    assert "macro_f1" in text
    assert flowed(line_with(text, "rate=2")).endswith("74.0% (71.0–77.0%) 0.592 0.666")


@pytest.mark.parametrize("width", [30, 60, 80, 120])
def test_long_names_wrap_and_nothing_is_cut(results, standing, width):
    results.boards[0].standings[1] = standing("Q" * 90, 0.543, 0.74, strongest_attack="Z" * 40)
    text = shown(results, width)
    assert (text.count("Q"), text.count("Z")) == (90, 40)
    assert "54.3% (48.3–60.3%)" in text
    assert "74.0%" in text
    assert width < 80 or max(map(len, text.splitlines())) <= width


def test_a_failed_defense_shows_no_risk_and_says_why(results):
    text = shown(results)
    assert flowed(line_with(text, "rotate")) == "– rotate unknown (failed) – – –"
    assert "Not ranked: rotate: features returned NaN" in text
    assert "Failed: rotate, features (informed): scores hold NaN" in text


def test_caveats_stand_in_the_risk_column_and_are_explained(results):
    results.data.simulated = True
    results.flags.append("partial")
    results.boards[0].standings[0].flags = ["inconclusive"]
    text = shown(results)
    lines = text.splitlines()
    column = line_with(text, "Risk, 95%").index("Risk")
    assert lines[lines.index(line_with(text, "8.7%")) + 1].index("inconclusive") == column
    for flag in ("simulated", "partial", "inconclusive"):
        assert line_with(text, flag).index(flag) == column
        assert f"{flag}: {FLAGS[flag]}" in flowed(text)


def test_an_epsilon_comes_with_its_unit_delta_total_and_exclusions(results):
    guarantee = "ε = 2 per sample, δ = 1e-05; ε = 2,400 for a whole person. Not covered: lengths, gaps."
    assert guarantee in flowed(shown(results))


def test_the_verdict_comes_last_after_the_notes(results):
    text = flowed(render_text(results))
    assert text.endswith(results.verdict)
    assert "Risk is a lower bound" in text
    assert "5 people had too little data to score." in text


def test_each_board_is_shown_and_one_without_utility_has_no_such_column(results, standing):
    results.boards.append(Board(title="Same recording", standings=[standing("laplace", 0.612, None)]))
    second = shown(results).split("Same recording")[1]
    assert "61.2%" in second
    assert "Utility" not in second


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_output_is_respelled_for_a_narrow_encoding(results, encoding):
    results.name = "歩"
    text = shown(results, encoding=encoding)
    assert text.startswith(r"\u6b69 (wrists")
    assert "epsilon = 2 per sample, delta = 1e-05" in text
    assert max(map(len, text.splitlines())) <= 80


def test_markup_emoji_codes_and_escapes_stay_text(results):
    odd = "[/b]:cat:\x1b[2J"
    results.name = results.verdict = results.notes[0] = results.boards[0].standings[1].label = odd
    text = shown(results, 120)
    assert text.count(r"[/b]:cat:\x1b[2J") == 4
    assert "\x1b" not in text


def test_printing_imports_neither_matplotlib_nor_jinja(results, tmp_path):
    (tmp_path / "results.json").write_text(results.model_dump_json(), encoding="utf-8")
    script = (
        "import sys; from harness.results import Results; str(Results.load('.'));"
        "print([name for name in ('harness.report', 'matplotlib', 'jinja2') if name in sys.modules])"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.strip() == "['harness.report']"
