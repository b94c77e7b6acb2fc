"""Boards of published models: their utility, who can be told to be in their training data, and their guarantees."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from harness.board import NO_RECORDS, Tables, cell_rows, guarantee_rows
from harness.cell import Outcome
from harness.metrics.intervals import bootstrap_interval
from harness.metrics.membership import LOW_FPRS, auc_bound, for_a_part, tpr_bound
from harness.results import Membership, MembershipBoard, MembershipLine, Privacy, Row
from harness.risk import Measured, first_unfinished
from harness.spec import Chain, Spec

UNITS = ("person", "window")
_METRICS = {"auc": 0.5} | {f"tpr_at_fpr_{fpr:g}": fpr for fpr in LOW_FPRS}  # with their chance
_LUCK = 0.05  # in AUC; the intervals resample people, and not the noise
_TPR = list(_METRICS)[1]


@dataclass(frozen=True, eq=False)
class Guessed:
    """One attack on membership, over all seeds."""

    spec: Spec[Any]
    outcomes: Sequence[Outcome]

    def on(self, unit: str) -> Measured:
        if unfinished := first_unfinished(self.outcomes):
            return Measured(unfinished.status, unfinished.note)
        people = self.outcomes[0].facts["people"]
        by_metric = zip(_METRICS.items(), *(outcome.arrays[unit] for outcome in self.outcomes), strict=False)
        figures = {
            metric: (bootstrap_interval(np.mean(draws, axis=0), people, 0, 1), people, chance)
            for (metric, chance), *draws in by_metric
        }
        return Measured("ok", figures=dict(figures))

    @property
    def promises(self) -> list[Privacy]:
        return [Privacy(**one.facts["guarantee"]) for one in self.outcomes if one.facts.get("guarantee")]


class MembershipTables:
    """Fills `boards`, `rows`, and `failures` with the guarantees that an audit refuted."""

    def __init__(self, tables: Tables, outcomes: Mapping[str, Outcome], seeds: Sequence[int]) -> None:
        self.tables, self.seeds = tables, seeds
        self.rows: list[Row] = []
        self.failures: list[str] = []
        lines: dict[Spec[Any], list[MembershipLine]] = {}
        for (chain, task), own in tables.plan.membership_cells.items():
            attacks = [Guessed(spec, [outcomes[cell.key] for cell in cells]) for spec, cells in own.items()]
            trained = [outcomes[cell.key] for cell in tables.plan.task_cells[chain][task]]
            line = self._line(chain, task, trained, attacks)
            lines.setdefault(task, []).append(line)
            self.rows += self._rows(line, chain, task, attacks)
        self.boards = [MembershipBoard(published=task.label, lines=by_guarantee(own)) for task, own in lines.items()]
        for board in self.boards:
            clean = [found for line in board.lines if line.undefended for found in line.membership.values()]
            for line in board.lines if clean and all(found.auc.low <= 0.5 for found in clean) else ():
                line.flags.append("inconclusive")
            ceiling = max((line.audit or 0 for line in board.lines if line.undefended), default=0)
            for line in (line for line in board.lines if line.privacy and line.audit and ceiling):
                if (line.audit or 0) > 0.8 * ceiling:
                    line.note = line.note or "the audit finds about as much as without a defense, so it cannot tell"
        for chain in dict.fromkeys(chain for chain, _ in tables.plan.membership_cells if chain.trainer):
            self.rows += _headline_rows([ln for b in self.boards for ln in b.lines if ln.label == chain.label])

    def _line(
        self, chain: Chain, task: Spec[Any], trained: Sequence[Outcome], attacks: Sequence[Guessed]
    ) -> MembershipLine:
        used = self.tables.used[chain][task]
        line = MembershipLine(
            label=chain.label,
            defense=chain.name,
            defense_params=chain.given,
            undefended=not chain.active,
            figures={name: figure for name, (figure, _, _) in used.figures.items()},
            flags=[*self.tables.flags, *["chosen"] * chain.chosen, *trained[0].facts.get("flags", ())],
        )
        if used.status == "ok":
            place = trained[0].facts["metrics"].index("accuracy")
            line.by_seed = [round(float(one.arrays["draws"][place, 0]), 10) for one in trained]
        everything = [*trained, *(outcome for attack in attacks for outcome in attack.outcomes)]
        if unfinished := first_unfinished([one for one in everything if one.status == "failed"] or trained):
            return line.model_copy(update={"status": unfinished.status, "note": unfinished.note})

        line.privacy = _weakest(Guessed(task, trained).promises)
        finished = [attack for attack in attacks if not first_unfinished(attack.outcomes)]
        audits = [one.facts for attack in finished if attack.spec.cls.goal == "audit" for one in attack.outcomes]
        line.audit, line.audited = max(((facts["bound"], facts["unit"]) for facts in audits), default=(None, ""))
        if any(facts["guarantee"] and facts["bound"] > facts["guarantee"]["epsilon"] for facts in audits):
            line.status, line.privacy = "failed", None
            line.note = f"the audit found ε of at least {line.audit:.3g}, which is more than the defense states"
            self.failures.append(f"{task.label} on {chain.label}: {line.note}")
        if guessing := [attack for attack in finished if attack.spec.cls.goal == "membership"]:
            promise = line.privacy and _weakest([one for attack in guessing for one in attack.promises])
            line.membership = {unit: strongest(guessing, unit, promise) for unit in UNITS}
            line.flags = list(dict.fromkeys([*line.flags, *guessing[0].outcomes[0].facts["flags"]]))
            if refute(line):
                self.failures.append(f"{task.label} on {chain.label}: {line.note}")
        else:
            line.note = line.note or "no attack on membership ran"
        return line

    def _rows(self, line: MembershipLine, chain: Chain, task: Spec[Any], attacks: Sequence[Guessed]) -> Iterator[Row]:
        whose: dict[str, Any] = {"defense": line.defense, "defense_params": line.defense_params, "flags": line.flags}
        about: dict[str, Any]
        of_task: dict[str, Any] = whose | {"kind": "task", "plugin": task.name, "plugin_params": task.shown}
        used = self.tables.used[chain][task]
        if chain.trainer:
            yield from cell_rows(line, task, used, "accuracy", of_task)
        for seed, value in zip(self.seeds, line.by_seed, strict=False):
            chance = used.figures["accuracy"][2]
            yield Row(metric="accuracy", setting={"seed": seed}, value=value, n=used.people, chance=chance, **of_task)

        audits = [attack for attack in attacks if attack.spec.cls.goal == "audit"]
        yield from membership_rows(line, [one for one in attacks if one not in audits], UNITS, {"model": task.label})
        for attack in audits:
            about = whose | {"kind": "attack", "knowledge": "informed", "setting": {"model": task.label}}
            about |= {"plugin": attack.spec.name, "plugin_params": attack.spec.shown, "metric": "epsilon_lower_bound"}
            if unfinished := first_unfinished(attack.outcomes):
                yield Row(status=unfinished.status, note=unfinished.note, **about)
            else:
                yield Row(value=max(outcome.facts["bound"] for outcome in attack.outcomes), **about)
        yield from guarantee_rows(line.privacy, whose | {"kind": "summary", "setting": {"model": task.label}})


def membership_rows(
    line: MembershipLine, attacks: Sequence[Guessed], units: Sequence[str], setting: dict[str, Any]
) -> Iterator[Row]:
    """Each attack's figures, and then the summary's."""
    for unit in units:
        about: dict[str, Any] = {"defense": line.defense, "defense_params": line.defense_params, "flags": line.flags}
        about |= {"setting": setting | {"unit": unit}}
        measured = [attack.on(unit) for attack in attacks]
        for attack, one in zip(attacks, measured, strict=True):
            yield from cell_rows(line, attack.spec, one, "auc", about | {"kind": "attack", "knowledge": "informed"})
        if found := line.membership.get(unit):
            about |= {"kind": "summary", "n": max(one.figures["auc"][1] for one in measured if one.figures)}
            yield Row(metric="auc", **dict(found.auc), chance=0.5, note=found.attack, **about)
            yield Row(metric=_TPR, **dict(found.tpr), chance=_METRICS[_TPR], **about)
            bounds = {"auc_bound": found.auc_bound, f"{_TPR}_bound": found.tpr_bound}
            yield from [Row(metric=name, value=value, **about) for name, value in bounds.items() if value is not None]


def refute(line: MembershipLine) -> bool:
    """Fail the line if an attack does clearly better than its guarantee allows."""
    for found in line.membership.values():
        if found.auc_bound and found.auc.low > found.auc_bound + _LUCK:
            line.status, line.privacy = "failed", None
            line.note = f"an attack's AUC of {found.auc.value:.2f} is more than the guarantee allows"
            return True
    return False


def _headline_rows(lines: Sequence[MembershipLine]) -> Iterator[Row]:
    """For one defense, over all of its models."""
    about: dict[str, Any] = {"defense": lines[0].defense, "defense_params": lines[0].defense_params, "kind": "summary"}
    about["flags"] = list(dict.fromkeys(flag for line in lines for flag in line.flags))
    failed = any(line.status == "failed" for line in lines)
    yield Row(metric="risk", status="failed" if failed else "not_applicable", note=NO_RECORDS, **about)
    promises = [line.privacy for line in lines if line.privacy]
    if not failed and promises:
        yield from guarantee_rows(_weakest(promises), about)


def _weakest(promises: Sequence[Privacy]) -> Privacy | None:
    if not promises:
        return None
    weakest = max(promises, key=lambda promise: promise.epsilon)
    return weakest.model_copy(update={"epsilon_person": max(promise.epsilon_person for promise in promises)})


def strongest(attacks: Sequence[Guessed], unit: str, promise: Privacy | None) -> Membership:
    """Each figure at the attack that does best on it."""
    figures = {attack.spec.label: attack.on(unit).figures for attack in attacks}
    best = max(figures, key=lambda label: figures[label]["auc"][0].value)
    tpr = max((own[_TPR][0] for own in figures.values()), key=lambda estimate: estimate.value)
    found = Membership(auc=figures[best]["auc"][0], tpr=tpr, attack=best)
    if promise:
        terms = promise.epsilon_person, promise.delta_person
        if unit == "window":
            terms = (promise.epsilon, promise.delta) if promise.unit == unit else for_a_part(*terms)
        found.auc_bound, found.tpr_bound = auc_bound(*terms), tpr_bound(LOW_FPRS[0], *terms)
    return found


def by_guarantee(lines: Sequence[MembershipLine]) -> list[MembershipLine]:
    """From no guarantee to the strongest for a whole person."""
    return sorted(lines, key=lambda ln: (not ln.undefended, -ln.privacy.epsilon_person if ln.privacy else -np.inf))
