"""What each plot shows. Drawing is slow to import, so it happens only for a plot that is not in the cache."""

import base64
import gzip
import zlib
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from harness.cache import cache_folder, digest, file_digest, write_atomically
from harness.errors import InputError
from harness.report.wording import caveats, parameters, plain
from harness.results import Analysis, Board, Estimate, Picture, Results, Row, Standing

Span = tuple[float, float, float]  # a value, then the ends of its interval
MOST_NAMED = 12  # beyond this, and for long names, points carry their rank instead
LONGEST_NAME = 28


@dataclass(frozen=True)
class Point:
    x: Span
    y: Span
    label: str = ""
    front: bool = False


@dataclass(frozen=True)
class Chart:
    kind: Literal["tradeoff", "risk", "roc", "sweep", "groups"]
    x_label: str
    y_label: str
    series: dict[str, list[Point]]
    warning: str
    chance: list[float] = field(default_factory=list)
    limits: dict[str, float] = field(default_factory=dict)
    groups: list[str] = field(default_factory=list)  # names for x = 0, 1, ...
    is_rate: bool = True


@dataclass(frozen=True)
class Maps:
    pictures: dict[str, list[str]]  # by title, as in `Picture.rows`
    warning: str


def image(chart: Chart | Maps) -> str:
    """The chart as a data URI. Inside an image, an SVG's styles and ids cannot touch the page around it."""
    return "data:image/svg+xml;base64," + base64.b64encode(drawn(chart)).decode()


def drawn(chart: Chart | Maps) -> bytes:
    # A digest ignores the order of a mapping, and the order of series decides their colours.
    order = list(chart.series if isinstance(chart, Chart) else chart.pictures)
    name = digest(asdict(chart), order, file_digest(Path(__file__).with_name("drawing.py"))) + ".svgz"
    try:
        svg = gzip.decompress((cache_folder("plots") / name).read_bytes())  # whose checksum shows damage
    except OSError, InputError, EOFError, zlib.error:
        svg = b""
    if not svg:
        from harness.report.drawing import draw, draw_maps

        svg = draw(chart) if isinstance(chart, Chart) else draw_maps(chart)
        with suppress(OSError, InputError):  # stored results can be viewed without a cache of one's own
            write_atomically(cache_folder("plots") / name, gzip.compress(svg, 1))
    return svg


def board_chart(results: Results, board: Board) -> tuple[Chart | None, list[str]]:
    return standings_chart(board, _warning(results, [s for s in board.standings if s.risk]), results.limits)


def standings_chart(board: Board, warning: str, limits: dict[str, float]) -> tuple[Chart | None, list[str]]:
    """Risk against utility, or risk alone where there is no utility; and the defenses that it cannot show."""
    ranked = [(s, s.risk) for s in board.standings if s.risk]
    tradeoff = any(s.utility for s, _ in ranked)
    shown = [(s, risk) for s, risk in ranked if s.utility or not tradeoff]
    standings = [s for s, _ in shown]
    series: dict[str, list[Point]] = {plain(name): [] for name in sorted({s.defense for s in standings})}
    for place, (s, risk) in enumerate(shown):
        if s.utility:
            named = len(shown) <= MOST_NAMED and len(s.label) <= LONGEST_NAME
            point = Point(_span(s.utility), _span(risk), plain(s.label) if named else f"#{s.rank}", s.pareto)
        else:
            point = Point(_span(risk), _exact(place), plain(s.label))
        series[plain(s.defense)].append(point)
    chart = Chart(
        "tradeoff" if tradeoff else "risk",
        "Utility kept (higher is better)" if tradeoff else "Risk: people identified (lower is better)",
        "Risk: people identified (lower is better)" if tradeoff else "",
        {name: sorted(points, key=lambda point: point.x) for name, points in series.items()},
        warning,
        sorted({s.chance for s in standings if s.chance is not None}),
        limits,
    )
    return chart if shown else None, [s.label for s in board.standings if s not in standings]


def roc_charts(results: Results) -> dict[str, Chart]:
    """One chart for each defense if the protocol was swept, and otherwise one for all."""
    settings: dict[str, dict[str, list[Point]]] = {}
    for curve in results.curves:
        points = [Point(_exact(far), _exact(tmr)) for far, tmr in zip(curve.far, curve.tmr, strict=True)]
        chart, name = (curve.defense, parameters(curve.setting)) if curve.setting else ("", curve.defense)
        settings.setdefault(chart, {})[plain(f"{name}: {curve.attack}")] = points
    warning = _warning(results, results.boards[0].standings)
    return {
        setting: Chart("roc", "Strangers wrongly matched (FAR)", "People rightly matched (TMR)", series, warning)
        for setting, series in settings.items()
    }


def sweep_chart(results: Results, risks: dict[str, dict[str, Row]]) -> Chart | None:
    """Risk along the swept protocol value, if there is just one and it is a number."""
    settings = [row.setting for rows in risks.values() for row in rows.values()]
    keys = {key for setting in settings for key in setting}
    if len(keys) != 1 or any(type(value) not in (int, float) for setting in settings for value in setting.values()):
        return None
    (key,) = keys
    series = {
        plain(label): [
            Point(_exact(row.setting[key]), (row.value, row.low, row.high))
            for row in sorted(rows.values(), key=lambda row: row.setting[key])
            if row.value is not None and row.low is not None and row.high is not None
        ]
        for label, rows in risks.items()
    }
    series = {label: points for label, points in series.items() if points}
    warning = _warning(results, results.boards[0].standings)
    return Chart("sweep", plain(key), "Risk: people identified", series, warning) if series else None


def analysis_chart(results: Results, analysis: Analysis) -> Chart:
    marks = [mark for own in analysis.series.values() for mark in own]
    named = any(isinstance(mark.x, str) for mark in marks)
    groups = list(dict.fromkeys(mark.x for mark in marks))
    series = {}
    for number, (name, own) in enumerate(analysis.series.items()):
        aside = 0.6 * ((number + 0.5) / len(analysis.series) - 0.5)  # so that intervals do not hide one another
        series[plain(name)] = [
            Point(
                _exact(groups.index(mark.x) + aside if named else float(mark.x)),
                _exact(mark.value) if mark.low is None or mark.high is None else (mark.value, mark.low, mark.high),
            )
            for mark in own
            if mark.value is not None
        ]
    chances = {mark.chance for mark in marks if mark.chance is not None}
    first = next(iter(analysis.series.values()))
    if len(chances) > 1 and not named:
        series["chance"] = [Point(_exact(float(m.x)), _exact(m.chance)) for m in first if m.chance is not None]
    return Chart(
        "groups" if named else "sweep",
        analysis.x_label,
        analysis.y_label,
        {name: points for name, points in series.items() if points},
        _warning(results, results.boards[0].standings),
        [] if "chance" in series else sorted(chances),
        groups=[plain(str(group)) for group in groups] if named else [],
        is_rate=analysis.scale == "rate",
    )


def map_charts(results: Results) -> dict[str, Maps]:
    """For each task and defense: the clean map, and then each setting's, under the parameters in which they differ."""
    clean = {one.task: {"before": one.rows} for one in results.pictures if not one.defense}
    families: dict[tuple[str, str], list[Picture]] = {}
    for one in (one for one in results.pictures if one.defense):
        families.setdefault((one.task, one.defense), []).append(one)
    warning, charts = _warning(results, results.boards[0].standings), {}
    for (task, defense), own in families.items():
        shared = [item for item in own[0].defense_params.items() if all(item in p.defense_params.items() for p in own)]
        titles = [parameters(dict(item for item in one.defense_params.items() if item not in shared)) for one in own]
        after = {plain(title) or "after": one.rows for title, one in zip(titles, own, strict=True)}
        charts[f"{defense}, from {task}"] = Maps(clean.get(task, {}) | after, warning)
    return charts


def _warning(results: Results, standings: list[Standing]) -> str:
    """A plot gets copied out of its report, so it carries its own caveats."""
    words = {"simulated": "SIMULATED DATA", "partial": "PARTIAL", "inconclusive": "INCONCLUSIVE"}
    return " · ".join(word for flag, word in words.items() if any(flag in caveats(results, s) for s in standings))


def _span(estimate: Estimate) -> Span:
    return estimate.value, estimate.low, estimate.high


def _exact(value: float) -> Span:
    return value, value, value
