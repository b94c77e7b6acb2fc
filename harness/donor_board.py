"""How exposed the people are whom a defense learned from."""

from collections.abc import Iterator, Mapping

from harness.board import Tables
from harness.cell import Outcome
from harness.membership_board import Guessed, membership_rows, strongest
from harness.results import MembershipLine, Row
from harness.risk import first_unfinished


def donor_rows(tables: Tables, outcomes: Mapping[str, Outcome]) -> Iterator[Row]:
    for chain, own in tables.plan.donor_cells.items():
        attacks = [Guessed(spec, [outcomes[cell.key] for cell in cells]) for spec, cells in own.items()]
        line = MembershipLine(
            label=chain.label, defense=chain.name, defense_params=chain.given, undefended=False, flags=tables.flags
        )
        finished = [attack for attack in attacks if not first_unfinished(attack.outcomes)]
        if finished and not any(one.status == "failed" for attack in attacks for one in attack.outcomes):
            line.membership = {"donor": strongest(finished, "donor", None)}
        yield from membership_rows(line, attacks, ["donor"], {})
