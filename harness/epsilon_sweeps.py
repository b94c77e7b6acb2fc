"""Utility and attack success along ε, for each published model or aggregate."""

from collections.abc import Callable, Iterator, Sequence

from harness.report.wording import parameters
from harness.results import Analysis, Estimate, Mark, MembershipBoard, MembershipLine

Families = dict[str, list[tuple[float, MembershipLine]]]


def epsilon_sweeps(board: MembershipBoard) -> Iterator[Analysis]:
    families: Families = {}
    for line in board.lines:
        others = dict(line.defense_params)
        if type(epsilon := others.pop("epsilon", None)) in (int, float):
            families.setdefault(f"{line.defense} {parameters(others)}".strip(), []).append((epsilon, line))
    if len({epsilon for own in families.values() for epsilon, _ in own}) < 2:
        return
    clean = [line for line in board.lines if line.undefended]
    if board.is_model:
        yield Analysis(
            title=f"Utility by ε: {board.published}",
            caption="On people whom the model was not trained on, over every seed.",
            x_label="ε (smaller is more private)",
            y_label="Accuracy",
            series=_series(families, clean, lambda line: line.figures.get("accuracy"), "majority_accuracy"),
        )
    for unit in dict.fromkeys(unit for line in board.lines for unit in line.membership):
        yield _attack_success(board, families, clean, unit)


def _attack_success(board: MembershipBoard, families: Families, clean: Sequence[MembershipLine], unit: str) -> Analysis:
    series = _series(families, clean, lambda ln: ln.membership[unit].auc if ln.membership else None, 0.5)
    for name, own in families.items():
        bounds = {epsilon: line.membership[unit].auc_bound for epsilon, line in own if line.membership}
        series[f"most that {name} allows"] = [Mark(x=x, value=bounds[x]) for x in sorted(bounds) if bounds[x]]
    return Analysis(
        title=f"Attack success by ε: {board.published}, membership of a {unit}",
        caption="The strongest attack's AUC, beside the most that the guarantee allows any attack.",
        x_label="ε (smaller is more private)",
        y_label="Membership AUC",
        series={name: marks for name, marks in series.items() if marks},
    )


def _series(
    families: Families,
    clean: Sequence[MembershipLine],
    figure: Callable[[MembershipLine], Estimate | None],
    chance: float | str,
) -> dict[str, list[Mark]]:
    """`chance` is a value, or the name of the figure that holds it."""

    def mark(epsilon: float, line: MembershipLine) -> Mark:
        if not (found := figure(line)):
            return Mark(x=epsilon)
        return Mark(x=epsilon, **dict(found), chance=line.figures[chance].value if isinstance(chance, str) else chance)

    everywhere = sorted({epsilon for own in families.values() for epsilon, _ in own})
    series = {"no defense": [mark(epsilon, clean[0]) for epsilon in everywhere]} if clean else {}
    return series | {
        name: [mark(*point) for point in sorted(own, key=lambda p: p[0])] for name, own in families.items()
    }
