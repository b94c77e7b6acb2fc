import itertools
import re
from xml.etree import ElementTree

import matplotlib
import pytest

from harness.report.charts import board_chart, drawn
from harness.report.drawing import draw
from harness.results import Board


@pytest.mark.parametrize("count", [2, 12, 40])
def test_labels_do_not_collide_even_when_all_defenses_score_alike(results, standing, count):
    board = Board(title="", standings=[standing("noise", 1, 1, {"scale": i}, rank=i + 1) for i in range(count)])
    svg = ElementTree.fromstring(draw(board_chart(results, board)[0]))
    boxes = []
    for group in svg.findall(".//{*}g[{*}text]"):
        if re.fullmatch(r"#\d+|noise scale=\d+", group.findtext("{*}text")):
            corners = [float(value) for value in re.findall(r"[\d.]+", group.find(".//{*}path").get("d"))]
            boxes.append((min(corners[::2]), max(corners[::2]), min(corners[1::2]), max(corners[1::2])))
    assert len(boxes) == count
    for a, b in itertools.combinations(boxes, 2):
        assert a[1] <= b[0] or b[1] <= a[0] or a[3] <= b[2] or b[3] <= a[2]


def test_the_settings_of_one_defense_form_one_series_of_utility_against_risk(results):
    chart, _ = board_chart(results, results.boards[0])
    assert [(p.x[0], p.y[0]) for p in chart.series["laplace"]] == [(0.21, 0.087), (0.68, 0.826), (0.95, 0.935)]


def test_a_defense_whose_task_failed_is_named_instead_of_plotted(results):
    results.boards[0].standings[1].utility = None
    chart, left_out = board_chart(results, results.boards[0])
    assert left_out == ["downsample rate=2", "rotate"]
    assert "downsample" not in chart.series


def test_a_users_matplotlib_settings_neither_change_the_plot_nor_are_changed(results):
    chart, _ = board_chart(results, results.boards[0])
    expected = draw(chart)
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        assert draw(chart) == expected
        assert matplotlib.rcParams["text.usetex"]


def test_stored_results_are_drawn_where_the_cache_is_another_users(results, standing, monkeypatch):
    monkeypatch.setattr("os.geteuid", lambda: -1)
    chart = board_chart(results, Board(title="", standings=[standing("noise", 1, 1, {"scale": 1}, rank=1)]))[0]
    assert b"noise scale=1" in drawn(chart)
