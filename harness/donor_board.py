"""How exposed the people are whom a defense learned from."""

from collections.abc import Mapping, Sequence

from harness.board import Tables
from harness.cell import Outcome
from harness.membership_board import Guessed, membership_rows, strongest
from harness.results import Board, MembershipLine, Row
from harness.risk import first_unfinished


def record_donors(boards: Sequence[Board], tables: Tables, outcomes: Mapping[str, Outcome]) -> list[Row]:
    """Sets `donors` in the standings, and returns the rows."""
    rows: list[Row] = []
    for chain, own in tables.plan.donor_cells.items():
        attacks = [Guessed(spec, [outcomes[cell.key] for cell in cells]) for spec, cells in own.items()]
        line = MembershipLine(
            label=chain.label, defense=chain.name, defense_params=chain.given, undefended=False, flags=tables.flags
        )
        finished = [attack for attack in attacks if not first_unfinished(attack.outcomes)]
        if finished and not any(one.status == "failed" for attack in attacks for one in attack.outcomes):
            line.membership = {"donor": strongest(finished, "donor", None)}
            for standing in (one for board in boards for one in board.standings if one.label == chain.label):
                standing.donors = line.membership["donor"].auc
        rows += membership_rows(line, attacks, ["donor"], {})
    return rows
