"""The board of releases without individual records: who can be told to be in them, and what to do."""

from collections.abc import Iterator, Mapping
from typing import Any

from harness.board import Tables, guarantee_rows
from harness.cell import Outcome
from harness.membership_board import Guessed, by_guarantee, membership_rows, refute, strongest
from harness.model_verdict import MEANINGFUL_EPSILON
from harness.report.wording import number, percent
from harness.results import MembershipBoard, MembershipLine, Row, Standing
from harness.risk import first_unfinished
from harness.verdict import USELESS


class CohortTables:
    """Fills `boards`, which has one or none, `rows`, and `failures` with the guarantees that were refuted."""

    def __init__(self, tables: Tables, outcomes: Mapping[str, Outcome]) -> None:
        self.rows: list[Row] = []
        self.failures: list[str] = []
        self.lines: list[tuple[MembershipLine, Standing]] = []
        for chain, own in tables.plan.cohort_cells.items():
            standing = tables.standing(chain, tables.headline)
            attacks = [Guessed(spec, [outcomes[cell.key] for cell in cells]) for spec, cells in own.items()]
            line = MembershipLine(
                label=chain.label,
                defense=chain.name,
                defense_params=chain.given,
                undefended=False,
                privacy=tables.privacy(chain),
                flags=[*tables.flags, *["chosen"] * chain.chosen],
            )
            failed = [one for attack in attacks for one in attack.outcomes if one.status == "failed"]
            if failed or standing.status == "failed":
                line.status, line.note, line.privacy = "failed", failed[0].note if failed else standing.note, None
            elif finished := [attack for attack in attacks if not first_unfinished(attack.outcomes)]:
                line.membership = {"person": strongest(finished, "person", line.privacy)}
                if refute(line):
                    self.failures.append(f"{chain.label}: {line.note}")
            else:
                line.status, line.note = "not_applicable", "no attack on membership ran"
            self.lines.append((line, standing))
            whose: dict[str, Any] = {
                "defense": line.defense,
                "defense_params": line.defense_params,
                "flags": line.flags,
                "kind": "summary",
            }
            people = max((used.people for used in tables.used[chain].values()), default=None)
            self.rows += [*membership_rows(line, attacks, ["person"], {}), *guarantee_rows(line.privacy, whose)]
            if standing.utility:
                self.rows.append(Row(metric="utility", **dict(standing.utility), n=people, **whose))
        lines = by_guarantee([line for line, _ in self.lines])
        self.boards = (
            [MembershipBoard(published="the cohort's aggregate", is_model=False, lines=lines)] if lines else []
        )

    def advice(self, limits: Mapping[str, float]) -> Iterator[str]:
        """Failed attacks prove little, so the guarantee decides."""
        if not self.lines:
            return
        sound = [
            (line.privacy.epsilon_person, line, standing.utility.value if standing.utility else None)
            for line, standing in self.lines
            if line.membership and line.privacy and line.privacy.epsilon_person <= MEANINGFUL_EPSILON
        ]
        least = limits.get("utility", USELESS)
        sound = [one for one in sound if ("utility" not in limits if one[2] is None else one[2] >= least)]
        if not sound:
            useful = f" and keeps {100 * least:g}% of the utility"
            yield f"No aggregate tested has an ε of {MEANINGFUL_EPSILON} or less for a whole person{useful}."
            return
        epsilon, line, kept = min(sound, key=lambda one: one[0])
        yield (
            f"To publish only an aggregate, {line.label} has ε = {number(epsilon)} for a whole person"
            f"{'' if kept is None else f' and keeps {percent(kept)} of the utility'}; someone with everyone's data "
            f"tells who is in it with an AUC of {line.membership['person'].auc.value:.2f}, where guessing gets 0.5."
        )
