import base64
import re
import subprocess
import sys
from html import unescape
from xml.etree import ElementTree

import pytest

from harness.report import render_fragment, render_page
from harness.report.page import environment
from harness.results import Board, Curve, Row


def words(html):
    return " ".join(unescape(re.sub(r"<style>.*?</style>|<[^>]+>", " ", html, flags=re.DOTALL)).split())


def plots(html):
    """The texts in each plot."""
    drawings = [ElementTree.fromstring(base64.b64decode(code)) for code in re.findall(r'base64,([^"]+)', html)]
    return [[text.text.strip() for text in svg.findall(".//{*}text")] for svg in drawings]


def test_the_page_leads_with_the_verdict_and_holds_every_part_of_the_run(results):
    page = render_page(results)
    parts = [
        results.verdict,
        "2 ★ downsample rate=2 54.3% (48.3–60.3%) features (informed) 2.2% 74.0% (71.0–77.0%) 0.592 0.666",
        "– rotate unknown (failed) features returned NaN",
        "Not plotted, because risk or utility is unknown: rotate.",
        "Risk is a lower bound",
        "laplace epsilon=2 2 per sample 1e-05 2,400 lengths, gaps",
        "features (informed) rank1 8.7% (2.7–14.7%) 2.2% 46",
        "activity macro_f1 0.168 (0.108–0.228) 46",
        "features (informed) rank1 failed features returned NaN",
        "CC BY 4.0",
        "split temporal",
        "Seeds 7, 11",
        "numpy 2.3.1",
        "Roe 2006, Trees",
    ]
    places = [words(page).index(part) for part in parts]
    assert places == sorted(places)
    assert all(address.startswith("data:") for address in re.findall(r'(?:src|href)="([^"]*)', page))
    assert "<script" not in page


def test_the_plot_names_ranked_defenses_and_its_reference_lines(results):
    (texts,) = plots(render_page(results))
    assert {"laplace scale=0.5", "none", "Pareto front", "chance", "risk limit", "utility limit"} <= set(texts)
    assert "rotate" not in texts


def test_caveats_stand_beside_the_risk_and_on_the_plot(results):
    results.data.simulated = True
    results.boards[0].standings[0].flags = ["inconclusive"]
    fragment = render_fragment(results)
    assert "8.7% (2.7–14.7%) simulated inconclusive" in words(fragment)
    assert "SIMULATED DATA · INCONCLUSIVE" in plots(fragment)[0]


def test_without_utility_the_plot_shows_risk_alone(results, standing):
    results.boards = [Board(title="Board", standings=[standing("laplace", 0.3, None), standing("none", 0.9, None)])]
    page = render_page(results)
    assert {"laplace", "none", "Risk: people identified (lower is better)"} <= set(plots(page)[0])
    assert not any("tility" in text for text in plots(page)[0])


def test_a_board_with_nothing_ranked_has_no_plot(results):
    del results.boards[0].standings[:-1]
    page = render_page(results)
    assert plots(page) == []
    assert "rotate unknown (failed)" in words(page)
    assert "summary risk 54.3%" in words(page)


def test_curves_and_swept_settings_get_their_own_plots(results):
    results.curves = [Curve(defense="none", attack="features (naive)", setting={}, far=[0, 1], tmr=[0.5, 1])]
    risk = {"defense": "none", "defense_params": {}, "kind": "summary", "metric": "risk"}
    results.rows += [
        Row(**risk, setting={"probe_seconds": 5}, value=0.4, low=0.3, high=0.5),
        Row(**risk, setting={"probe_seconds": 60}, value=0.9, low=0.8, high=0.95),
        Row(**risk, setting={"probe_seconds": 600}, status="not_applicable"),
    ]
    page = render_page(results)
    _, roc, sweep = plots(page)
    assert "none: features (naive)" in roc
    assert {"probe_seconds", "5", "60", "none"} <= set(sweep)
    assert "probe_seconds=600 none 40.0% (30.0–50.0%) 90.0% (80.0–95.0%) not applicable" in words(page)


@pytest.mark.filterwarnings("error")
def test_names_stay_text_in_the_page_and_the_plot(results, standing):
    odd = '_<script>"$\\x$歩'
    results.boards[0].standings[1] = standing(odd, 0.5, 0.5, tasks={odd: standing("", 0.5, None).risk})
    results.name = results.verdict = results.data.terms = results.rows[0].note = results.plugins[0]["name"] = odd
    results.notes = ["\x00"]
    page = render_page(results)
    assert "<script" not in page
    assert "\x00" not in page
    assert f"Terms {odd}" in words(page)
    assert plots(page)[0].count(odd) == 2  # the label and the legend


def test_the_fragments_styles_reach_nothing_outside_it_and_set_no_text_colour(results):
    fragment = render_fragment(results)
    rules = re.search(r"<style>(.*?)</style>", fragment, re.DOTALL)[1].strip().splitlines()
    selectors = [part for rule in rules for part in re.sub(r"\(.*?\)", "", rule.split("{")[0]).split(",")]
    assert all(selector.strip().startswith(".harness-report") for selector in selectors)
    assert set(re.findall(r" color: (\S+);", fragment)) <= {"inherit"}
    assert results.verdict in words(fragment)
    assert "<html" not in fragment


def test_an_unchanged_plot_needs_no_matplotlib(results, tmp_path):
    results.save(tmp_path)
    script = (
        "import sys; from harness.results import Results; Results.load('.').save('again');"
        "print('matplotlib' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip() == "False"
    assert (tmp_path / "again" / "report.html").read_bytes() == (tmp_path / "report.html").read_bytes()


def test_a_changed_figure_is_drawn_again(results, private_cache):
    render_page(results)
    results.boards[0].standings[0].risk.high = 0.3
    render_page(results)
    first, second = (private_cache / "plots").iterdir()
    assert first.read_bytes() != second.read_bytes()


def test_the_page_is_the_same_when_the_cache_cannot_be_used(results, tmp_path, monkeypatch):
    page = render_page(results)
    (tmp_path / "file").touch()
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / "file"))
    assert render_page(results) == page


def test_a_template_keeps_the_space_before_what_it_fills_in():
    assert environment("harness.report").from_string('<details{{ " open" }}>').render() == "<details open>"
