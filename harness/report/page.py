"""Results as HTML: a self-contained page, and a fragment for notebooks."""

import json
from typing import TYPE_CHECKING

from harness.report import charts, sheets, wording
from harness.results import MembershipLine, Results, Row, Standing

if TYPE_CHECKING:
    import jinja2


def render_page(results: Results) -> str:
    """The whole of `report.html`."""
    cells = _rows_by_defense(results)
    return _render("page.html", results, cells=cells, by_setting=_risk_by_setting(cells))


def render_fragment(results: Results) -> str:
    """The verdict, boards and plots, with styles that reach nothing around them."""
    return _render("summary.html", results)


def _render(template: str, results: Results, **context: object) -> str:
    return (
        environment(__package__)
        .get_template(template)
        .render(results=results, wording=wording, charts=charts, sheets=sheets, **context)
    )


def environment(package: str) -> jinja2.Environment:
    """A package's templates, in which all that is filled in stays text."""
    import jinja2

    return jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: " " * value.startswith(" ") + wording.plain(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _rows_by_defense(results: Results) -> dict[str, list[Row]]:
    """Every row under its defense's label, in the order of the boards."""

    def key(entry: Row | Standing | MembershipLine) -> str:
        return json.dumps([entry.defense, entry.defense_params], sort_keys=True)

    labels = {key(line): line.label for line in wording.every_line(results)}
    rows: dict[str, list[Row]] = {label: [] for label in labels.values()}
    for row in results.rows:
        if row.setting.get("analysis") in (
            "embedding",
            "subgroups",
            "naming",
        ):  # no cell's figure, and shown whole under its analysis
            continue
        label = labels.get(key(row)) or f"{row.defense} {wording.parameters(row.defense_params)}"
        rows.setdefault(label, []).append(row)
    return rows


def _risk_by_setting(cells: dict[str, list[Row]]) -> dict[str, dict[str, Row]]:
    risks: dict[str, dict[str, Row]] = {}
    for label, rows in cells.items():
        for row in rows:
            if row.kind == "summary" and row.metric == "risk" and row.setting and "analysis" not in row.setting:
                name = f"{label}, same recording" if "same-recording" in row.flags else label
                risks.setdefault(name, {})[wording.parameters(row.setting)] = row
    return risks
