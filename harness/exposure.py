"""Who is most exposed: risk by subgroup, and the chance that a match leads on to a name."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from harness.board import Tables
from harness.report.wording import percent
from harness.results import Analysis, Mark, Row
from harness.risk import mark_of, with_aids
from harness.settings import Setting
from harness.spec import Chain
from harness.subgroups import groupings, risk_among

# The share of the US population that each set singles out: Table 3 of Ghazarian et al. 2022, who take it from Sweeney.
US_UNIQUENESS = {
    "sex, date of birth, ZIP": 0.871,
    "sex, date of birth, county": 0.181,
    "sex, age, ZIP": 0.0004,
    "sex, two-year age range, place": 0.0001,
    "sex, year of birth, county": 0.0000004,
}


class Exposure:
    """Fills `analyses`, `rows` and `notes`, given each measured defense with the setting of its highest risk."""

    def __init__(
        self,
        tables: Tables,
        worst: Sequence[tuple[Chain, Setting]],
        subgroups: Sequence[str],
        naming: bool | Mapping[str, float],
    ) -> None:
        self.tables, self.worst = tables, worst
        self.uniqueness = naming if isinstance(naming, Mapping) else US_UNIQUENESS if naming else {}
        self.rows: list[Row] = []
        self.notes: list[str] = []
        self.analyses = [analysis for name in subgroups for analysis in self._by_subgroup(name)]
        if self.uniqueness:
            self.analyses.append(self._naming("in the US population" if naming is True else "as the scenario states"))

    def _by_subgroup(self, attribute: str) -> Iterator[Analysis]:
        series: dict[tuple[str, str], dict[str, list[Mark]]] = {}
        for chain, setting in self.worst:
            attacks = [one for one in with_aids(self.tables.labelled(chain, setting)).values() if one.status == "ok"]
            people = max((one.people for one in attacks), key=len).tolist()
            for name, groups, rule in groupings(attribute, setting.store.attributes, people):
                marks = [risk_among(label, group, attacks) for label, group in groups.items()]
                series.setdefault((name, rule), {})[chain.label] = marks
                for mark in marks:
                    where = {"analysis": "subgroups", name: mark.x}
                    self.rows.append(self._row(chain, setting, "risk", where, mark))
                    self._named(chain, setting, where, mark)
        for (name, rule), own in series.items():
            caption = f"The worst case within each group, against the whole gallery. {rule}"
            yield Analysis(
                title=f"Risk by {name}", caption=caption, x_label=name, y_label="People identified", series=own
            )

    def _naming(self, source: str) -> Analysis:
        series = {}
        for chain, setting in self.worst:
            series[chain.label] = self._named(chain, setting, {}, mark_of("", self.tables.risks[chain, setting]))
            if not chain.active:
                highest = max(series[chain.label], key=lambda mark: mark.value or 0)
                self.notes.append(
                    f"If matching undefended data reveals {highest.x}, the chance of naming a person is "
                    f"{percent(highest.value or 0)}, assuming that being matched and being unique are independent."
                )
        return Analysis(
            title="Chance of naming a person",
            caption="If a match joins two datasets that together show these facts: the risk times the share of people "
            f"whom the facts single out, {source}. This assumes that the two are independent.",
            x_label="Facts revealed",
            y_label="People named",
            series=series,
        )

    def _named(self, chain: Chain, setting: Setting, where: dict[str, Any], risk: Mark) -> list[Mark]:
        marks = []
        for facts, share in self.uniqueness.items():
            ends = {end: float(f"{getattr(risk, end) * share:.10g}") for end in ("value", "low", "high")}
            marks.append(Mark(x=facts, **ends, n=risk.n))
            row = self._row(chain, setting, "naming_chance", where | {"analysis": "naming", "facts": facts}, marks[-1])
            self.rows.append(row.model_copy(update={"flags": [*row.flags, "assumes-independence"]}))
        return marks

    def _row(self, chain: Chain, setting: Setting, metric: str, where: dict[str, Any], mark: Mark) -> Row:
        about: dict[str, Any] = {
            "defense": chain.name,
            "defense_params": chain.given,
            "flags": self.tables.flags_of([setting]),
        }
        return Row(kind="summary", metric=metric, setting=where, **about, **mark.model_dump(exclude={"x"}))
