"""Draw a chart as SVG."""

import io
import itertools
import math
import textwrap
import warnings

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter
from matplotlib.transforms import Bbox

from harness.pictures import SHADES
from harness.report.charts import LONGEST_NAME, MOST_NAMED, Chart, Maps, Point
from harness.report.wording import WORST_CASE

# Okabe and Ito's palette, which survives colour blindness. Seven colours and eight shapes give 56 distinct pairs.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555"]
MARKERS = "os^DvPX<"
GREY, RED = "#666666", "#b3261e"
_MAPS_IN_A_ROW = 4
STYLE = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "harness",  # or else ids are random
    "font.size": 10,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#ececec",
    "legend.fontsize": 9,
    "legend.frameon": False,
}


def draw(chart: Chart) -> bytes:
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser sets the text, in its own fonts
        points = [point for series in chart.series.values() for point in series]
        size = 5.2, 4.4 if chart.kind == "tradeoff" and len(points) > MOST_NAMED else 3.6
        if chart.kind == "risk":
            lines = max(len(textwrap.wrap(point.label, LONGEST_NAME)) for point in points)
            size = 3.8, 0.5 + 0.15 * (lines + 1) * len(points)
        size = max(size[0], min(0.22 * len(chart.groups), 9)), size[1]
        figure = Figure(figsize=size, dpi=72)  # so that a pixel is a point
        FigureCanvasAgg(figure)
        axes = figure.add_axes((0, 0, 1, 1), xlabel=chart.x_label, ylabel=chart.y_label)
        axes.set_title(chart.warning, color=RED, fontsize=10, fontweight="bold")
        _frame(axes, chart, points)
        _series(axes, chart)
        _references(axes, chart, points)
        if chart.kind == "tradeoff":
            _label(axes, points)
        if labels := axes.get_legend_handles_labels()[1]:
            columns = max(1, min(3, 56 // (4 + max(map(len, labels)))))
            lowest = (axes.xaxis.get_tightbbox() or axes.bbox).y0 / axes.bbox.height  # of the ticks and their title
            axes.legend(loc="upper center", bbox_to_anchor=(0.5, lowest - 0.01), ncols=columns)
        return _svg(figure)


def draw_maps(maps: Maps) -> bytes:
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        rows, columns = math.ceil(len(maps.pictures) / _MAPS_IN_A_ROW), _MAPS_IN_A_ROW
        figure = Figure(figsize=(1.6 * columns, 1.8 * rows + 0.2), layout="constrained")
        figure.suptitle(maps.warning, color=RED, fontsize=10, fontweight="bold")
        figure.add_artist(Line2D([0, 1], [0.5, 0.5], lw=0))  # keeps a short row from being cropped and enlarged
        for place, (title, picture) in enumerate(maps.pictures.items(), 1):
            axes = figure.add_subplot(rows, columns, place, xticks=[], yticks=[])
            shades = [[int(digit, SHADES) for digit in row] for row in picture]
            axes.imshow(shades, "Blues", vmin=0, vmax=SHADES - 1, origin="lower", interpolation="none")
            axes.set_title(textwrap.fill(title, 22), fontsize=9)
            axes.spines[:].set(visible=True, color=GREY, lw=0.5)
        return _svg(figure)


def _svg(figure: Figure) -> bytes:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", bbox_inches="tight", metadata=dict.fromkeys(["Date", "Creator", "Type"]))
    return svg.getvalue()


def _frame(axes: Axes, chart: Chart, points: list[Point]) -> None:
    """Risk always runs from 0 to 100%, so that a small difference never looks large."""
    if chart.is_rate:
        axes.set_ylim(-0.04, 1.06)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    elif chart.kind == "sweep" and 0 < 100 * min(p.y[0] for p in points) < max(p.y[0] for p in points):
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
    if chart.kind == "groups":
        many = len(chart.groups) > 6
        names = [name if many else textwrap.fill(name, 12) for name in chart.groups]
        axes.set_xticks(range(len(names)), names, rotation=90 * many, fontsize=9)
        axes.set_xlim(-0.5, len(names) - 0.5)
        return
    if chart.kind == "sweep":
        ticks = sorted({point.x[0] for point in points})
        if 0 < 10 * ticks[0] < ticks[-1] and len(ticks) <= 12:
            axes.set_xscale("log")
            axes.minorticks_off()
        ticks = ticks[:: math.ceil(len(ticks) / 8)]
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        return
    if chart.kind == "roc":  # what matters happens at low FAR, and a plain log scale has no zero
        axes.set_xscale("symlog", linthresh=0.01, linscale=0.6)
        axes.set_xticks([0, 0.01, 0.03, 0.1, 0.3, 1], ["0%", "1%", "3%", "10%", "30%", "100%"])
        axes.set_xlim(-0.001, 1.1)
        return
    low, high = min([0, *(point.x[0] for point in points)]), max([1, *(point.x[0] for point in points)])
    axes.set_xlim(low - 0.04, high + (0.1 if chart.kind == "tradeoff" else 0.04))
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    if chart.kind == "risk":
        names = [textwrap.fill(point.label, LONGEST_NAME) for point in points]
        axes.set_yticks([point.y[0] for point in points], names, fontsize=9)
        axes.set_ylim(len(points) - 0.4, -0.6)


def _series(axes: Axes, chart: Chart) -> None:
    looks = zip(itertools.cycle(COLOURS), itertools.cycle(MARKERS), itertools.cycle(["-", "--", ":", "-."]))
    for (name, points), (colour, marker, dashes) in zip(chart.series.items(), looks, strict=False):
        xs, ys = [point.x[0] for point in points], [point.y[0] for point in points]
        label = textwrap.fill(f" {name}", 60)  # the space keeps matplotlib from hiding a name that starts with _
        if chart.kind == "roc":
            axes.plot(xs, ys, color=colour, linestyle=dashes, label=label)
            continue
        axes.hlines(ys, [point.x[1] for point in points], [point.x[2] for point in points], colour, alpha=0.35)
        axes.vlines(xs, [point.y[1] for point in points], [point.y[2] for point in points], colour, alpha=0.35)
        joined = len(points) > 1 and chart.kind not in ("risk", "groups")
        label = "" if chart.kind == "risk" else label
        if name == WORST_CASE:  # it runs along other lines, which would hide a thin one
            axes.plot(xs, ys, color=colour, lw=7, alpha=0.3, solid_capstyle="round", label=label)
        else:
            axes.plot(xs, ys, color=colour, marker=marker, ls="-" if joined else "", lw=1, label=label, zorder=3)


def _references(axes: Axes, chart: Chart, points: list[Point]) -> None:
    at_risk, between_risks = (axes.axvline, axes.axvspan) if chart.kind == "risk" else (axes.axhline, axes.axhspan)
    if front := sorted((point.x[0], point.y[0]) for point in points if point.front):
        xs, ys = zip(*front, strict=True)
        axes.plot(xs, ys, "o", markersize=13, fillstyle="none", color="#222222", mew=0.9, label=" Pareto front")
    if chart.chance:
        at_risk(chart.chance[0], color=GREY, linestyle=":", label=" chance")
        between_risks(chart.chance[0], chart.chance[-1], color=GREY, alpha=0.12, lw=0)
    if "risk" in chart.limits:
        at_risk(chart.limits["risk"], color=RED, linestyle="--", lw=1, label=" risk limit")
    if "utility" in chart.limits and chart.kind == "tradeoff":
        axes.axvline(chart.limits["utility"], color=RED, linestyle="-.", lw=1, label=" utility limit")


def _label(axes: Axes, points: list[Point]) -> None:
    """Give each label the nearest spot that is clear of markers and earlier labels, with a leader if it is far."""
    spots = [axes.transData.transform((point.x[0], point.y[0])) for point in points]
    taken = [Bbox.from_bounds(x - 6, y - 6, 12, 12) for x, y in spots]
    for point, (x, y) in zip(points, spots, strict=True):
        text = axes.text(0, 0, point.label, fontsize=8.5, ha="center", va="center", zorder=4)
        text.set_bbox({"facecolor": "white", "alpha": 0.8, "lw": 0, "pad": 0.5})
        width, height = text.get_window_extent().padded(1).size
        for distance, degrees in itertools.product(range(9, 300, 8), (0, 180, 315, 135, 45, 225, 270, 90)):
            across, up = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
            tip_x, tip_y = x + distance * across, y + distance * up
            centre = tip_x + round(across) * width / 2, tip_y + round(up) * height / 2
            box = Bbox.from_bounds(centre[0] - width / 2, centre[1] - height / 2, width, height)
            if axes.bbox.count_contains(box.corners()) == 4 and not box.count_overlaps(taken):
                break
        taken.append(box)
        position, tip = axes.transData.inverted().transform([centre, (tip_x, tip_y)])
        text.set_position(position)
        if distance > 9:
            axes.plot([point.x[0], tip[0]], [point.y[0], tip[1]], color=GREY, lw=0.5)
