"""A board of membership in words, as small tables that the terminal and the page share."""

from dataclasses import dataclass

from harness.report.wording import CAVEATS, interval, number, percent
from harness.results import MembershipBoard, MembershipLine, Results

UTILITY = (
    "Accuracy is on unseen people, over every seed. The baseline always gives the commonest answer. Shuffled is the "
    "same training on shuffled labels. Collapsed is the share of models that give one answer to everything; none is "
    "left out."
)
MEMBERSHIP = (
    "Can an attacker who holds everyone's data tell who, or which window, was used? Guessing has an AUC of 0.5 and a "
    "TPR (true positive rate) of 1% at 1% false positives; the bounds are the most that the guarantee allows, which a "
    "measurement can pass by luck. The audit is an experiment that shows ε to be at least so large; "
    "it can show no more than it does without a defense."
)
IN_THE_COHORT = (
    "Can an attacker who holds everyone's data tell who is in a release of half of them? Guessing has an AUC of 0.5 "
    "and a TPR (true positive rate) of 1% at 1% false positives; the bounds are the most that the guarantee allows."
)
_SHARES = {
    "accuracy": "Accuracy",
    "majority_accuracy": "Baseline",
    "shuffled_accuracy": "Shuffled",
    "collapsed": "Collapsed",
}


@dataclass(frozen=True)
class Sheet:
    title: str
    caption: str
    headings: list[str]
    rows: list[list[str]]  # each starts with its defense
    caveats: list[str]


def sheets(board: MembershipBoard) -> list[Sheet]:
    caveats = [flag for flag in CAVEATS if flag != "chosen" and any(flag in line.flags for line in board.lines)]
    utility = [{"Defense": line.label} | _utility(line) for line in board.lines]
    exposure = [{"Defense": line.label} | own for line in board.lines for own in _exposure(line)]
    if not board.is_model:
        return [_sheet(f"Publishing {board.published}: membership", IN_THE_COHORT, exposure, caveats)]
    return [
        _sheet(
            f"Publishing the model {board.published}: utility",
            UTILITY,
            utility,
            caveats[:1] if "simulated" in caveats else [],
        ),
        _sheet(f"Publishing the model {board.published}: membership", MEMBERSHIP, exposure, caveats),
    ]


def remarks(results: Results) -> list[str]:
    """Why figures are missing, and which lines a flag is about."""
    lines = [(board.published, line) for board in results.membership for line in board.lines]
    notes = [f"{published} on {line.label}: {line.note}." for published, line in lines if line.note]
    for flag in ("repeatable", "own-scaling", "no-window-guarantee", "chosen"):
        if labels := dict.fromkeys(line.label for _, line in lines if flag in line.flags):
            notes.append(f"The flag {flag} is on: {'; '.join(labels)}.")
    return notes


def _sheet(title: str, caption: str, rows: list[dict[str, str]], caveats: list[str]) -> Sheet:
    headings = list(dict.fromkeys(name for row in sorted(rows, key=len, reverse=True) for name in row))
    return Sheet(title, caption, headings, [[row.get(name, "–") for name in headings] for row in rows], caveats)


def _utility(line: MembershipLine) -> dict[str, str]:
    cells = {heading: percent(line.figures[name].value) for name, heading in _SHARES.items() if name in line.figures}
    if not cells:
        return {"Accuracy": "unknown"}
    cells["Accuracy"] += f" {interval(line.figures['accuracy'])}"
    cells["Each seed"] = " ".join(f"{100 * value:.1f}" for value in line.by_seed)
    classes = [name for name in line.figures if name.startswith("f1_")]
    scores = {"Macro F1": "macro_f1"} | ({f"F1 {classes[1][3:]}": classes[1]} if len(classes) == 2 else {})
    return cells | {heading: number(line.figures[name].value) for heading, name in scores.items()}


def _exposure(line: MembershipLine) -> list[dict[str, str]]:
    audit = {} if line.audit is None else {"Audit": f"ε ≥ {number(line.audit)}"}
    rows = []
    for unit, found in line.membership.items():
        row = {"Of a": unit, "AUC": f"{found.auc.value:.2f} {interval(found.auc, '{:.2f}'.format)}"}
        row |= {"AUC bound": f"{found.auc_bound:.2f}"} if found.auc_bound else {}
        row |= {"TPR": f"{percent(found.tpr.value)} {interval(found.tpr)}"} | (
            {"TPR bound": percent(found.tpr_bound)} if found.tpr_bound else {}
        )
        rows.append(row | {"Strongest attack": found.attack} | (audit if unit == line.audited else {}))
    return rows or [{"AUC": "unknown"} | audit]
