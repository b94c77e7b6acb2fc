"""What each defense faced, in a form that can be compared with other runs and shows nobody's own figure."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from harness.board import Tables
from harness.cell import Cell, Outcome
from harness.defend import accepts
from harness.metrics.intervals import rate_interval
from harness.recipe import entry_of, given_to
from harness.resampling import SMALLEST_GROUP, development_people, groups_of
from harness.results import Board, Faced
from harness.risk import Attacked, first_unfinished, with_aids
from harness.spec import Chain, Spec


def record_attacks(board: Board, tables: Tables, outcomes: Mapping[str, Outcome]) -> None:
    chains, tuning = {chain.label: chain for chain in tables.plan.defenses}, development_people(tables.people)
    for standing in board.standings:
        chain = chains[standing.label]
        standing.steps = [entry_of(step) for step in chain.active]
        kinds = [step.cls.output_kind for step in chain.steps if step.cls.output_kind]
        kind = kinds[-1] if kinds else tables.headline[0].store.kind
        settings = [tables.attacked[chain, setting] for setting in tables.headline]
        for spec, knowledge in dict.fromkeys(key for own in settings for key in own):
            tries = [own[spec, knowledge] for own in settings if (spec, knowledge) in own]
            faced = _at_its_best(spec, knowledge, tries, tuning, paired=not standing.suppressed)
            # One that gave up on data of a kind that it takes was not faced, unless it does so on clean data too.
            clean = [tables.attacked[tables.plan.baseline, s].get((spec, knowledge)) for s in tables.headline]
            gave_up = accepts(spec.cls, kind) and any(one and one.status == "ok" for one in clean)
            standing.faced += [faced] * (faced.status != "not_applicable" or not gave_up)
        for spec, cells in _other_goals(tables, chain):
            unfinished = first_unfinished([outcomes[cell.key] for cell in cells])
            standing.faced.append(_faced(spec, "informed", status=unfinished.status if unfinished else "ok"))


def own_attacks(tables: Tables) -> list[dict[str, Any]]:
    """Those of the scenario that a defense of data must face."""
    splits = {setting.split.name for setting in tables.headline}
    return [
        entry_of(spec)
        for spec in tables.plan.own_attacks
        if spec.cls.goal in ("identity", "attribute") and splits.intersection(spec.cls.splits or splits)
    ]


def _other_goals(tables: Tables, chain: Chain) -> Iterator[tuple[Spec[Any], Sequence[Cell]]]:
    yield from tables.plan.cohort_cells.get(chain, {}).items()
    yield from tables.plan.donor_cells.get(chain, {}).items()
    for (spec, knowledge), cells in tables.plan.attribute_cells[chain, tables.headline[0]].items():
        if knowledge == "informed":
            yield spec, cells


def _at_its_best(
    spec: Spec[Any], knowledge: str, tries: Sequence[Attacked], tuning: Sequence[int], *, paired: bool
) -> Faced:
    scored = [aided for one in tries for aided in with_aids({"": one}).values() if aided.status == "ok"]
    if any(one.status == "failed" for one in tries):
        return _faced(spec, knowledge, status="failed")
    if not scored:
        return _faced(spec, knowledge, status="not_applicable")
    best = max(scored, key=lambda one: one.rates.mean())
    faced = _faced(spec, knowledge, status="ok", rank1=best.figures["rank1"][0])
    outside = ~np.isin(best.people, tuning)
    # Beside the figure for everyone, that for a part gives away the rest's.
    if paired and outside.sum() >= SMALLEST_GROUP and not 0 < (~outside).sum() < SMALLEST_GROUP:
        rates = best.rates[outside]
        faced.held_out = rate_interval(rates, best.sharing)
        faced.without_groups = [round(np.delete(rates, own).mean(), 4) for own in groups_of(best.people[outside])]
    return faced


def _faced(spec: Spec[Any], knowledge: Any, **figures: Any) -> Faced:
    return Faced(label=spec.label, attack=spec.name, attack_params=given_to(spec), knowledge=knowledge, **figures)
