"""Risk, and errors of utility, along a defense's parameter, wherever the scenario sweeps one number."""

import json
from collections.abc import Iterator, Sequence

from harness.board import Tables
from harness.parameters import parameters_of
from harness.report.wording import WORST_CASE, parameters
from harness.results import Analysis, Mark
from harness.risk import mark_of, worst_case
from harness.settings import Setting
from harness.spec import Chain

_LEAST_POINTS = 3
_MOST_SETTINGS = 4  # beyond this, one plot shows each point at its worst setting


def defense_sweeps(tables: Tables, settings: Sequence[Setting]) -> Iterator[Analysis]:
    for title, points in _sweeps(tables.plan.defenses):
        first, last = points[0][1].label, points[-1][1].label
        yield from _errors(tables, title, points)
        if points[0][1].aggregates:
            continue
        for group in [[setting] for setting in settings] if len(settings) <= _MOST_SETTINGS else [list(settings)]:
            where = f", at {parameters(group[0].swept)}" if len(group) == 1 and group[0].swept else ""
            series = {WORST_CASE: [_mark(tables, chain, group, x, None) for x, chain in points]}
            for attack in tables.plan.attacks if len(tables.plan.attacks) > 1 else ():
                marks = [_mark(tables, chain, group, x, attack.label) for x, chain in points]
                if any(mark.value is not None for mark in marks):
                    series[attack.label] = marks
            yield Analysis(
                title=f"Risk by {title}: {points[0][1].name}{where}",
                caption=f"From {first} to {last}. Each attack stands at its best: naive or informed, and with "
                "attributes and assignment where they help.",
                x_label=_heading(title),
                y_label="People identified",
                series=series,
            )


def _errors(tables: Tables, title: str, points: Sequence[tuple[float, Chain]]) -> Iterator[Analysis]:
    """Utility kept stops at 0, and so hides how large an error grows."""
    series: dict[str, list[Mark]] = {}
    for task in (task for task in tables.plan.tasks if task.cls.best < task.cls.worst):
        figures = [(x, tables.used[chain][task].figures.get(task.cls.metric)) for x, chain in points]
        if any(found for _, found in figures):
            marks = [Mark(x=x, **dict(found[0])) if found else Mark(x=x) for x, found in figures]
            series[f"{task.label} {task.cls.metric}"] = marks
    if series:
        yield Analysis(
            title=f"Error by {title}: {points[0][1].name}",
            caption=f"From {points[0][1].label} to {points[-1][1].label}.",
            x_label=_heading(title),
            y_label="Error (lower is better)",
            series=series,
            scale="number",
        )


def _sweeps(chains: Sequence[Chain]) -> Iterator[tuple[str, list[tuple[float, Chain]]]]:
    """Defenses that differ in one number alone, under that parameter's title."""
    families: dict[tuple[str, str], list[tuple[float, Chain]]] = {}
    for chain in chains:
        shown = [{"name": step.name, **step.shown} for step in chain.steps]
        for place, step in enumerate(chain.steps):
            for name, value in step.shown.items():
                if type(value) in (int, float):
                    others = json.dumps([*shown[:place], shown[place] | {name: None}, *shown[place + 1 :]])
                    families.setdefault((parameters_of(step.cls)[name].title, others), []).append((value, chain))
    for (title, _), points in families.items():
        if len(points) >= _LEAST_POINTS:
            yield title, sorted(points, key=lambda point: point[0])


def _heading(title: str) -> str:
    return title[0].upper() + title[1:] if title[0].isascii() else title  # ε stays ε


def _mark(tables: Tables, chain: Chain, settings: Sequence[Setting], x: float, attack: str | None) -> Mark:
    risks = [worst_case(tables.labelled(chain, setting, attack)) for setting in settings]
    return mark_of(x, max(risks, key=lambda risk: risk.estimate.value if risk else 2))  # unknown is the worst
