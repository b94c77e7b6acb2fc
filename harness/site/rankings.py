"""All of a board's entries as two rankings: of attacks, and of defenses."""

import json
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from harness.board import ranked
from harness.protocol import Protocol
from harness.results import Estimate, Faced, MembershipLine, Standing
from harness.site.archive import Stored, oldest_first
from harness.site.entry import Entry, Method

BANDS = (0.05, 0.2, 0.5, 0.8, 1.0)  # the highest risk in each
Paired = tuple[Estimate | None, Sequence[float]]  # a figure, and its values with each group of people left out


@dataclass(kw_only=True)
class Line:
    label: str
    methods: list[Method]
    entries: list[str] = field(default_factory=list)  # file names; the first is the one that brought it
    rank: int | None = None
    tied: bool = False


@dataclass(kw_only=True)
class AttackLine(Line):
    clean: Faced | None = None  # on undefended data
    defended: dict[str, Faced] = field(default_factory=dict)  # at its best knowledge, by the defense's label

    @property
    def figure(self) -> Paired:
        return (self.clean.held_out or self.clean.rank1, self.clean.without_groups) if self.clean else (None, ())


@dataclass(kw_only=True)
class DefenseLine(Line):
    standing: Standing  # with the highest risk of any entry, and the latest utility
    faced: list[Faced] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # required attacks
    band: int | None = None

    @property
    def figure(self) -> Paired:
        return self.standing.utility, self.standing.utility_without_groups


@dataclass(kw_only=True)
class MemberLine(Line):
    published: str
    line: MembershipLine


class Rankings:
    def __init__(self, board: Stored) -> None:
        attacks, defenses, members = dict[str, AttackLine](), dict[str, DefenseLine](), dict[str, MemberLine]()
        for name, entry in oldest_first(board.entries):
            for standing in entry.standings:
                methods = _methods(entry, _names(standing))
                new = DefenseLine(label=standing.label, methods=methods, standing=standing.model_copy())
                line = defenses.setdefault(
                    _key(
                        methods * (not standing.undefended),
                        standing.steps or (not standing.undefended and standing.label),
                    ),
                    new,
                )
                _merge(line, standing, name)
                for faced in (one for one in standing.faced if one.rank1):
                    methods = _methods(entry, [faced.attack])
                    key = _key(methods, faced.attack, faced.attack_params)
                    _credit(
                        attacks.setdefault(key, AttackLine(label=faced.label, methods=methods)), faced, standing, name
                    )
            for published, own in ((one.published, line) for one in entry.membership for line in one.lines):
                methods = _methods(entry, _names(own))
                fresh = MemberLine(
                    label=own.label, methods=methods, published=published, line=own.model_copy(deep=True)
                )
                _merge_membership(
                    members.setdefault(_key(methods, published, own.defense, own.defense_params), fresh), own, name
                )
        replays = next(iter(board.entries.values())).protocol.get("replays", Protocol.replays)
        for line in defenses.values():
            line.missing = _missing(line, board.rules.required_attacks, int(np.max(replays)))
        self.attacks = _placed(attacks.values())
        self.defenses = _in_bands(list(defenses.values()))
        self.members = list(members.values())


def band_of(risk: float) -> int:
    return bisect_left(BANDS, risk)


def tie(one: Paired, other: Paired) -> bool:
    """Whether the 95% interval of their difference over the same people, by the jackknife, holds zero."""
    from scipy.special import stdtrit

    (first, firsts), (second, seconds) = one, other
    if first is None or second is None:
        return first is second
    if first.low > second.high or second.low > first.high:
        return False
    if len(firsts) != len(seconds) or (groups := len(firsts)) < 2:
        return True
    error = np.sqrt((groups - 1) * np.subtract(firsts, seconds).var())
    # Too small a difference to be seen in the rounded groups is none.
    return bool(abs(first.value - second.value) <= max(stdtrit(groups - 1, 0.975) * error, 1e-3))


def _key(methods: Sequence[Method], *parts: Any) -> str:
    """Not its version: a new one must not shed the attacks that beat the old."""
    return json.dumps([[method.package for method in methods], *parts], sort_keys=True)


def _methods(entry: Entry, names: Sequence[str]) -> list[Method]:
    by_name = {method.name: method for method in entry.plugins}
    return [by_name[name] for name in names if name in by_name]


def _names(line: Standing | MembershipLine) -> list[str]:
    chain = line.defense_params.get("chain")
    return (
        [str(step.get("name")) for step in chain if isinstance(step, dict)]
        if isinstance(chain, list)
        else [line.defense]
    )


def _note(line: Line, entry: str) -> None:
    line.entries += [entry] * (entry not in line.entries)


def _merge(line: DefenseLine, later: Standing, entry: str) -> None:
    _note(line, entry)
    line.faced += later.faced
    earlier = line.standing
    worst = max(earlier, later, key=lambda one: one.risk.value if one.risk else -1)
    flags = {*earlier.flags, *later.flags} - {"partial"}
    # One entry whose attacks beat luck is enough.
    flags -= (
        {"inconclusive"} if any(one.risk and "inconclusive" not in one.flags for one in (earlier, later)) else set()
    )
    update: dict[str, Any] = {name: getattr(later, name) for name in ("utility", "utility_without_groups", "tasks")}
    inferred = [*earlier.inferred.items(), *later.inferred.items()]
    update["inferred"] = dict(sorted(inferred, key=lambda item: item[1].sign * item[1].value))  # the last one stays
    if worst.risk:
        highest = max(one.risk.high for one in (earlier, later) if one.risk)
        update["risk"] = worst.risk.model_copy(update={"high": highest})
    line.standing = worst.model_copy(update=update | {"flags": sorted(flags), "rank": None, "pareto": False})


def _credit(line: AttackLine, faced: Faced, standing: Standing, entry: str) -> None:
    def best(other: Faced | None) -> Faced:
        return max(other or faced, faced, key=lambda one: one.rank1.value if one.rank1 else 0)

    _note(line, entry)
    if standing.undefended:
        line.clean = best(line.clean)
    else:
        line.defended[standing.label] = best(line.defended.get(standing.label))


def _merge_membership(merged: MemberLine, later: MembershipLine, entry: str) -> None:
    _note(merged, entry)
    for unit, found in later.membership.items():
        known = merged.line.membership.get(unit, found)
        merged.line.membership[unit] = max(known, found, key=lambda one: one.auc.value)


def _missing(line: DefenseLine, required: Sequence[dict[str, Any]], replays: int) -> list[str]:
    """An attack counts only with the board's own parameters, since others could weaken it."""
    if "aggregate" in line.standing.flags:
        return []
    met = [{"name": one.attack, **one.attack_params} for one in line.faced if one.knowledge == "informed"]
    missing = list(dict.fromkeys(str(attack.get("name")) for attack in required if attack not in met))
    return missing + [f"{Protocol.replays} replays"] * (replays < Protocol.replays and not line.standing.undefended)


def _placed[Ranked: (AttackLine, DefenseLine)](
    lines: Iterable[Ranked], counts: Callable[[Ranked], object] = lambda line: line.figure[0]
) -> list[Ranked]:
    """Best first. A line shares the rank of the one that leads it until their difference is clear."""
    ordered = sorted(lines, key=lambda line: (-(line.figure[0].value if line.figure[0] else -1), line.label))
    leader: Ranked | None = None
    for place, line in enumerate(filter(counts, ordered), 1):
        if leader and tie(leader.figure, line.figure):
            line.rank, line.tied, leader.tied = leader.rank, True, True
        else:
            line.rank, leader = place, line
    return ordered


def _in_bands(lines: list[DefenseLine]) -> list[DefenseLine]:
    for line in lines:
        if line.standing.risk and not line.missing and "inconclusive" not in line.standing.flags:
            line.band = band_of(line.standing.risk.value)
    ranked([line.standing for line in lines if line.band is not None])  # marks the Pareto front
    bands = (_placed([line for line in lines if line.band == band], lambda _: True) for band in range(len(BANDS)))
    return [*(line for band in bands for line in band), *(line for line in lines if line.band is None)]
