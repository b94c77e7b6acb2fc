"""A board's rankings as tables, which the page and every download share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from harness.report.wording import CAVEATS, interval, number, percent, plain
from harness.results import Estimate, Privacy
from harness.site.rankings import BANDS, AttackLine, DefenseLine, Line, MemberLine, Rankings

_DEFENSES = (
    "Defenses rank by utility within bands of worst-case risk: the most that any entry's attack identified. = marks a "
    "tie, judged by paired differences over the same people. A defense is incomplete until it has faced every required "
    "attack, informed."
)
_ATTACKS = (
    "Attacks rank by the people whom they identify in undefended data, outside the development split where there are "
    "enough. = marks a tie, judged by paired differences over the same people."
)
_MEMBERS = (
    "A model or an aggregate has no record to name. The AUC is that of the strongest attack on whether a person is in "
    "it, where guessing gets 0.5. Failed attacks prove little, so judge these by ε."
)


@dataclass(frozen=True)
class Cell:
    text: str
    aside: str = ""  # in small print
    order: float | None = None  # to sort by, if not by the text
    figure: Estimate | None = None
    badges: Sequence[str] = ()
    link: str = ""

    @property
    def words(self) -> str:
        return plain(" ".join([self.text, self.aside, *(f"[{badge}]" for badge in self.badges)]))


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    caption: str
    rows: list[dict[str, Cell]]

    @property
    def headings(self) -> list[str]:
        """Without those under which nothing stands."""
        return [name for name in self.rows[0] if any(row[name].words for row in self.rows)]


def tables_of(rankings: Rankings, flags: Sequence[str]) -> list[Table]:
    """`flags` hold for the whole board."""
    defenses = [line for line in rankings.defenses if "aggregate" not in line.standing.flags]
    kept = {line.label: line.standing.utility for line in rankings.defenses if line not in defenses}
    warning = "Simulated data. " * ("simulated" in flags)
    cells = [
        {"Defense": Cell(defense), "Attack": Cell(line.label, f"({one.knowledge})"), "Identified": _figure(one.rank1)}
        for line in rankings.attacks
        for defense, one in line.defended.items()
    ]
    tables = [
        Table("defenses", "Defenses", warning + _DEFENSES, [_defense(line) for line in defenses]),
        Table("attacks", "Attacks", warning + _ATTACKS, [_attack(line) for line in rankings.attacks]),
        Table(
            "membership", "Membership", warning + _MEMBERS, [_member(ln, kept.get(ln.label)) for ln in rankings.members]
        ),
        Table("cells", "Each attack on each defense", warning + "At its best kind of knowledge and aid.", cells),
    ]
    return [table for table in tables if table.rows]


def _figure(estimate: Estimate | None, show: Callable[[float], str] = percent) -> Cell:
    return Cell(show(estimate.value), interval(estimate, show), estimate.value, estimate) if estimate else Cell("")


def _name(line: Line, flags: Sequence[str] = ()) -> Cell:
    again = ["reimplementation"] * any(method.reimplementation for method in line.methods)
    return Cell(
        line.label, badges=[*again, *(flag for flag in (*CAVEATS, "repeatable", "own-scaling") if flag in flags)]
    )


def _source(line: Line) -> Cell:
    packages = dict.fromkeys(f"{method.package} {method.version}".strip() or "a file" for method in line.methods)
    return Cell(", ".join(packages) or "entry", link=f"entries/{line.entries[0]}")


def _rank(line: Line, before: int = 0) -> Cell:
    return Cell(f"{line.rank}{'=' * line.tied}", order=before + line.rank) if line.rank else Cell("")


def _epsilon(promise: Privacy | None) -> Cell:
    return Cell(number(promise.epsilon_person), order=promise.epsilon_person) if promise else Cell("")


def _defense(line: DefenseLine) -> dict[str, Cell]:
    standing = line.standing
    if line.band is not None:
        low = f"{BANDS[line.band - 1]:.0%}" if line.band else "0%"
        band = Cell(f"{low.removesuffix('%')}–{BANDS[line.band]:.0%}", order=line.band)
    elif line.missing:
        band = Cell("incomplete", f"(lacks {', '.join(line.missing)})")
    else:
        band = Cell("not ranked", f"({standing.note or 'inconclusive'})")
    name = _name(line, standing.flags)
    return {
        "Band of risk": band,
        "Rank in band": _rank(line, 10_000 * (line.band or 0)),
        "Defense": Cell(name.text, badges=[*["Pareto front"] * standing.pareto, *name.badges]),
        "Risk": _figure(standing.risk),
        "Chance": Cell("") if standing.chance is None else Cell(percent(standing.chance), order=standing.chance),
        "Utility kept": _figure(standing.utility),
        "No longer good for": Cell(", ".join(standing.lost)),
        "Strongest attack": Cell(standing.strongest_attack),
        "Still reveals": Cell(", ".join(name for name, one in standing.inferred.items() if one.beats_baseline)),
        "Donors' AUC": _figure(standing.donors, "{:.2f}".format),
        "ε for a person": _epsilon(standing.privacy),
        "Entry": _source(line),
    }


def _attack(line: AttackLine) -> dict[str, Cell]:
    rates = [one.rank1.value for one in line.defended.values() if one.rank1]
    mean = sum(rates) / (len(rates) or 1)
    return {
        "Rank": _rank(line),
        "Attack": _name(line),
        "Outside the development split": _figure(line.clean.held_out if line.clean else None),
        "Everyone": _figure(line.clean.rank1 if line.clean else None),
        "Mean under defenses": Cell(percent(mean), f"(of {len(rates)})", mean) if rates else Cell(""),
        "Entry": _source(line),
    }


def _member(member: MemberLine, kept: Estimate | None) -> dict[str, Cell]:
    line, found = member.line, member.line.membership.get("person")
    return {
        "Published": Cell(member.published),
        "Defense": _name(member, line.flags),
        "ε for a person": _epsilon(line.privacy),
        "AUC": _figure(found.auc if found else None, "{:.2f}".format),
        "Strongest attack": Cell(found.attack if found else "none ran"),
        "Accuracy": _figure(line.figures.get("accuracy")),
        "Baseline": Cell(
            percent(line.figures["majority_accuracy"].value) if "majority_accuracy" in line.figures else ""
        ),
        "Utility kept": _figure(kept),
        "Entry": _source(member),
    }
