"""What the disclosed attributes do by themselves: the groups that they form, and their share of the risk."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from harness.aids import AIDS
from harness.board import Tables
from harness.protocol import CLOCK_WORDS
from harness.report.wording import parameters, percent
from harness.results import Analysis, Mark, Row
from harness.risk import Attacked, mark_of, worst_case
from harness.settings import Setting
from harness.spec import Chain

_BANDS = {"1 (unique)": 1, "2": 2, "3–4": 4, "5–9": 9, "10–19": 19, "20 or more": math.inf}


@dataclass(frozen=True)
class Groups:
    """Released people with equal attributes, as a mean over repeats."""

    people_by_size: dict[int, float]

    @property
    def people(self) -> float:
        return sum(self.people_by_size.values())

    @property
    def count(self) -> float:
        return sum(people / size for size, people in self.people_by_size.items())

    def share(self, smallest: float, largest: float) -> float:
        inside = sum(people for size, people in self.people_by_size.items() if smallest <= size <= largest)
        return round(inside / self.people, 10)


class Demography:
    def __init__(self, tables: Tables, settings: Sequence[Setting]) -> None:
        self.tables = tables
        self.groups = {
            (chain, setting): groups
            for chain in dict.fromkeys([tables.plan.baseline, *tables.plan.defenses])
            for setting in settings
            if (groups := _groups(tables.attacked[chain, setting].values()))
        }
        # Of the settings that disclose the same attributes, the one with the most people speaks for all.
        undefended = {s: groups.people for (chain, s), groups in self.groups.items() if chain is tables.plan.baseline}
        self.fullest: dict[str, Setting] = {}
        for setting in sorted(undefended, key=lambda setting: -undefended[setting]):
            self.fullest.setdefault(_disclosed(setting), setting)

    def rows(self) -> Iterator[Row]:
        for (chain, setting), groups in self.groups.items():
            figures = {"groups": groups.count, "smallest_group": min(groups.people_by_size)}
            for metric, value in (figures | {"unique_share": groups.share(1, 1)}).items():
                if chain in self.tables.plan.defenses:
                    yield Row(
                        defense=chain.name,
                        defense_params=chain.given,
                        kind="summary",
                        setting=setting.swept,
                        metric=metric,
                        value=round(value, 10),
                        n=round(groups.people),
                        flags=self.tables.flags_of([setting]),
                    )

    def notes(self) -> Iterator[str]:
        for disclosed, setting in self.fullest.items():
            groups = self.groups[self.tables.plan.baseline, setting]
            sizes = f"of {min(groups.people_by_size):,} to {max(groups.people_by_size):,}"
            note = f"By {disclosed}, the {groups.people:,.0f} released people fall into {groups.count:,.0f} groups"
            note += f" {sizes}, and {percent(groups.share(1, 1))} are unique"
            for (spec, knowledge), attacked in self.tables.attacked[self.tables.plan.baseline, setting].items():
                if spec.cls.is_baseline and attacked.figures and knowledge == "naive":
                    note += f"; '{spec.label}' alone names {percent(attacked.figures['rank1'][0].value)}"
            yield f"{note}."

    def analyses(self) -> Iterator[Analysis]:
        series: dict[str, list[Mark]] = {}
        for (chain, setting), groups in self.groups.items():
            differs = not chain.active or groups != self.groups.get((self.tables.plan.baseline, setting))
            if differs and setting in self.fullest.values():
                lowest = [1, *(size + 1 for size in _BANDS.values())]
                marks = [Mark(x=x, value=groups.share(low, _BANDS[x])) for x, low in zip(_BANDS, lowest, strict=False)]
                series[f"{chain.label}: {_disclosed(setting)}"] = marks
        yield Analysis(
            title="Demographic groups",
            caption="People with the same published attributes form a group. Whoever is alone in theirs can be named "
            "without any sensor data. Defenses that leave the groups as they are do not show.",
            x_label="People in the group",
            y_label="Share of the released people",
            series=series,
        )
        for disclosed, setting in self.fullest.items():
            yield self._attacks(self.tables.plan.baseline, setting, disclosed)

    def _attacks(self, chain: Chain, setting: Setting, disclosed: str) -> Analysis:
        series: dict[str, list[Mark]] = {}
        for (spec, knowledge), attacked in self.tables.attacked[chain, setting].items():
            for aid, own in ({"": attacked, **attacked.aided} if knowledge == "naive" else {}).items():
                risk = worst_case({spec.label: own}, aided=False)
                series.setdefault(AIDS[aid].strip() or "by itself", []).append(mark_of(spec.label, risk))
        where = f", at {parameters(setting.swept)}" if setting.swept else ""
        return Analysis(
            title=f"Attack by attack, with {disclosed} disclosed",
            caption=f"On undefended data{where}. Attributes put the people who fit first; assignment uses each name "
            "once. Some attacks read the attributes by themselves.",
            x_label="Attack",
            y_label="People identified",
            series=series,
        )


def _groups(attacks: Iterable[Attacked]) -> Groups | None:
    """Every attack meets the same release, so any one with all the repeats will do."""
    repeats = max((attacked.facts for attacked in attacks), key=len, default=())
    people: Counter[int] = Counter()
    for facts in repeats:
        people.update(dict(facts["groups"]))
    return Groups({size: count / len(repeats) for size, count in people.items()}) if people else None


def _disclosed(setting: Setting) -> str:
    return ", ".join(sorted(setting.split.disclosed.difference(CLOCK_WORDS)))
