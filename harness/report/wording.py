"""Figures and phrases that the terminal, the page and the plots share."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from harness.results import FLAGS, Board, Data, Estimate, Inference, Mark, MembershipLine, Results, Row, Standing

LOWER_BOUND = "Risk is a lower bound: a stronger attack, or an attacker with more data, may identify more people."
EVIDENCE = "A low figure is evidence against these attacks on this much data. It is no proof of anonymity."
FRONT = "On the Pareto front: no other defense has both lower risk and higher utility."
WORST_CASE = "worst case"
INFERRED = (
    "Attributes are inferred from the released signal of people whom the attack has not seen: the share that it gets "
    "right, or its mean error. The baseline always guesses the commonest value, or the mean."
)
UNRANKED = {"failed": "(failed)", "not_applicable": "(n/a)", "ok": ""}
CAVEATS = (
    "simulated",
    "partial",
    "inconclusive",
    "suppressed",
    "development",
    "subsample",
    "chosen",
)  # flags without which a risk would be misread


def plain(text: str) -> str:
    """One line, with control characters spelled out so that they can neither move a cursor nor reorder text."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in " ".join(text.split()))


def markdown(text: str) -> str:
    """Text that stays text in Markdown."""
    marked = re.sub(r"([\\`*_{}\[\]|#!~$@]|:(?=/)|(?<=www)\.)", r"\\\1", plain(text))
    return marked.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


_NOT_SHARES = (
    "auc",
    "epsilon",
    "least_probe_seconds",
    "groups",
    "smallest_group",
    "binomial_p",
    "mae",
    "attribute_mae",
)


def percent(rate: float) -> str:
    """Only nobody is 0% and only everybody is 100%."""
    if rate in (0, 1):
        return f"{rate:.0%}"
    for digits in (1, 2, 3):
        if round(100 * rate, digits) not in (0, 100) or not 0 < rate < 1:
            return f"{rate:.{digits}%}"
    return "<0.001%" if rate < 0.5 else ">99.999%"


def number(value: float) -> str:
    """Three significant digits, but never a perfect score for an imperfect one."""
    if 0.999 < value < 1:
        return "0.999"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:#.3g}" if value % 1 else f"{value:g}"


def interval(figure: Estimate | Mark | Row, show: Callable[[float], str] = percent) -> str:
    if figure.low is None or figure.high is None:
        return ""
    return f"({show(figure.low).removesuffix('%')}{' to ' if figure.low < 0 else '–'}{show(figure.high)})"


def scale_of(row: Row) -> Callable[[float], str]:
    """A task's metric may be anything, so it is never shown as a share."""
    return number if row.kind == "task" or row.metric.startswith(_NOT_SHARES) else percent


def listed(marks: list[Mark]) -> str:
    places = [mark.x if isinstance(mark.x, str) else f"{mark.x:g}" for mark in marks]
    rates = ["unknown" if mark.value is None else percent(mark.value) for mark in marks]
    most = max(mark.n or 0 for mark in marks)
    rates = [f"{r} (only {m.n} people)" if m.n and 2 * m.n < most else r for r, m in zip(rates, marks, strict=True)]
    return ", ".join(f"{place} → {rate}" for place, rate in zip(places, rates, strict=True))


def literal(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def parameters(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={literal(value)}" for key, value in values.items())


def setting(values: Mapping[str, Any]) -> str:
    """Without the name of the analysis that it is from, which its other values show."""
    return parameters({word: value for word, value in values.items() if word != "analysis"})


def subtitle(data: Data) -> str:
    return f"{data.name}: {data.people:,} people, {number(data.hours)} hours of {data.kind} at {data.rate:.4g} Hz"


def every_line(results: Results) -> list[Standing | MembershipLine]:
    standings = [standing for board in results.boards for standing in board.standings]
    return [*standings, *(line for board in results.membership for line in board.lines)]


def caveats(results: Results, standing: Standing | MembershipLine) -> list[str]:
    flags = {*results.flags, *standing.flags, *(["simulated"] if results.data.simulated else [])}
    return [flag for flag in CAVEATS if flag in flags]


def explained_flags(results: Results) -> dict[str, str]:
    flags = results.flags + [flag for line in every_line(results) for flag in line.flags + caveats(results, line)]
    return {flag: FLAGS.get(flag, "") for flag in flags}


def guarantees(results: Results) -> dict[str, dict[str, str]]:
    """The parts of each defense's formal guarantee, by label: for several models, the weakest."""
    stated = [(line.label, line.privacy) for line in every_line(results) if line.privacy]
    weakest = {
        label: max((p for own, p in stated if own == label), key=lambda p: p.epsilon_person) for label, _ in stated
    }
    return {
        label: {
            "epsilon": f"{privacy.epsilon:.4g} per {privacy.unit}",
            "delta": f"{privacy.delta:.4g}"
            + f" ({privacy.delta_person:.4g} for a whole person)" * (privacy.delta_person not in (0, privacy.delta)),
            "person": number(privacy.epsilon_person),
            "not_covered": ", ".join(privacy.not_covered) or "nothing stated",
        }
        for label, privacy in weakest.items()
    }


def inference_heading(name: str, inference: Inference) -> str:
    return f"{name} {'inferred' if inference.metric == 'accuracy' else 'error'}"


def inference_words(inference: Inference | None) -> tuple[str, str, str]:
    if inference is None:
        return "–", "", ""
    show = percent if inference.metric == "accuracy" else number
    return show(inference.value), interval(inference, show), show(inference.baseline)


@dataclass(frozen=True)
class Line:
    """A standing in words."""

    rank: str
    front: bool
    defense: str
    risk: str
    risk_interval: str
    caveats: list[str]
    attack: str
    chance: str
    utility: str
    utility_interval: str
    tasks: dict[str, str]
    inferred: dict[str, tuple[str, str, str]]  # by heading: the figure, its interval and the baseline
    unranked: str  # the reason; empty for a ranked defense
    is_aggregate: bool  # and so unranked without any fault


@dataclass(frozen=True)
class Leaderboard:
    """A board in words. Caveats that hold for every line stand once, at the head of the risk column."""

    title: str
    caveats: list[str]
    has_utility: bool
    tasks: list[str]
    inferred: list[str]
    lines: list[Line]


def _task_words(standing: Standing, task: str) -> str:
    baseline = f" vs {number(standing.baselines[task])}" if task in standing.baselines else ""
    return number(standing.tasks[task].value) + baseline if task in standing.tasks else "–"


def leaderboard(results: Results, board: Board) -> Leaderboard:
    standings = board.standings
    shared = [flag for flag in CAVEATS if standings and all(flag in caveats(results, s) for s in standings)]
    tasks = list(dict.fromkeys(task for s in standings for task in s.tasks))
    inferred = {inference_heading(name, one): name for s in standings for name, one in s.inferred.items()}
    lines = [
        Line(
            rank=str(s.rank or "–"),
            front=s.pareto,
            defense=s.label,
            risk=percent(s.risk.value) if s.risk else "no records" if "aggregate" in s.flags else "unknown",
            risk_interval=interval(s.risk) if s.risk else UNRANKED[s.status],
            caveats=[flag for flag in caveats(results, s) if flag not in shared],
            attack=f"{s.strongest_attack} at {setting(s.setting)}" if s.setting else s.strongest_attack or "–",
            chance="–" if s.chance is None else percent(s.chance),
            utility=percent(s.utility.value) if s.utility else "–",
            utility_interval=interval(s.utility) if s.utility else "",
            tasks={task: _task_words(s, task) for task in tasks},
            inferred={heading: inference_words(s.inferred.get(name)) for heading, name in inferred.items()},
            unranked="" if s.risk else s.note or "no attack could be scored",
            is_aggregate="aggregate" in s.flags and s.status != "failed",
        )
        for s in standings
    ]
    return Leaderboard(board.title, shared, any(s.utility for s in standings), tasks, list(inferred), lines)


def any_of(names: Sequence[str]) -> str:
    return " or ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def about_donors(auc: Estimate) -> str:
    return (
        "Someone who holds the background people's data tells whom the defense learned from with an AUC of "
        f"{auc.value:.2f} {interval(auc, '{:.2f}'.format)}, where guessing gets 0.5."
    )
