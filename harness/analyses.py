"""Where the risk comes from: by label, intensity, day, length and cohort size; the open set; the embedding."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from harness.analysis_options import Analyses
from harness.board import Tables
from harness.defense_sweeps import defense_sweeps
from harness.demography import Demography
from harness.embedding import DISTANCE_BINS
from harness.exposure import Exposure
from harness.metrics.binomial import binomial_p
from harness.report.wording import literal
from harness.results import Analysis, Mark, Row
from harness.risk import Attacked, mark_of, with_aids, worst_of
from harness.settings import Setting
from harness.spec import Chain

_ALONE = "Both sides hold that label alone; amounts may differ."
_PICKED = "Everything is defended together, and the attacker is told which recordings have that label."
_RISK = "Risk: people identified"


class Analyst:
    """Fills `analyses` and `notes`, and `rows` with the figures that are in no cell's rows."""

    def __init__(self, tables: Tables, wanted: Analyses) -> None:
        self.tables, self.wanted, self.chains = tables, wanted, tables.plan.defenses
        self.own = [setting for setting in tables.headline if not setting.is_analysis]
        demography = Demography(tables, self.own)
        self.rows, self.notes = list(demography.rows()), list(demography.notes())
        if wanted.binomial:
            self._test_binomially()
        found = [*defense_sweeps(tables, self.own), *demography.analyses()]
        found += [*self._open_set(), *self._by_setting(), *self._lengths()]
        exposure = Exposure(tables, list(self._worst_settings()), wanted.subgroups or (), wanted.naming)
        found += exposure.analyses
        self.rows += exposure.rows
        self.notes += exposure.notes
        found += self._cohort_size() if wanted.cohort_size else ()
        found += self._embedding() if wanted.embedding else ()
        if wanted.embedding and not any(row.metric == "entropy_bits" for row in self.rows):
            self.notes.append("No attack gave an embedding to analyse.")
        self.analyses = [analysis for analysis in found if any(analysis.series.values())]

    def _open_set(self) -> Iterator[Analysis]:
        names = {"tmr": "TMR", "far": "FAR", "far_strangers": "FAR, other dataset", "open_set_risk": "open-set risk"}
        for chain in self.chains:
            series: dict[str, list[Mark]] = {}
            for setting in self.own:
                attacked = [one for one in self._attacks(chain, setting) if "tmr" in one.figures]
                if attacked and self.tables.risks[chain, setting]:
                    figures = max(attacked, key=lambda one: one.figures["open_set_risk"][0].value).figures
                    for metric in (metric for metric in names if metric in figures):
                        series.setdefault(names[metric], []).append(Mark(x=_name(setting), **dict(figures[metric][0])))
                    absent = Mark(x=_name(setting), value=figures["open_set_risk"][2])
                    series.setdefault('always "absent"', []).append(absent)
            yield Analysis(
                title=f"Open set: {chain.label}",
                caption="The attack with the highest open-set risk, at a threshold set on other people.",
                x_label="Setting",
                y_label="Rate",
                series=series,
            )

    def _by_setting(self) -> Iterator[Analysis]:
        day = self._settings("day")
        share = f"{day[0].split.day_share:.1%}" if day else ""
        for name, word, title, x_label, caption in (
            ("labels", "label", "Risk by label", "Label", _PICKED if self.wanted.labels == "picked" else _ALONE),
            (
                "intensity",
                "min_sd",
                "Risk by intensity",
                "Least standard deviation",
                "Both sides keep only 20-second blocks that vary at least this much, so higher thresholds leave less "
                "data and may leave fewer people.",
            ),
            (
                "day",
                "label",
                "Risk of a day",
                "Part of the day",
                f"The release is mixed in the day's proportions, and the data fills {share} of its minutes. "
                "A longer release would give a higher risk.",
            ),
        ):
            series = {chain.label: self._marks(chain, self._settings(name), word) for chain in self.chains}
            yield Analysis(title=title, caption=caption, x_label=x_label, y_label=_RISK, series=series)

    def _lengths(self) -> Iterator[Analysis]:
        by_known: dict[Any, list[Setting]] = {}
        for setting in self._settings("lengths"):
            by_known.setdefault(setting.swept["known"], []).append(setting)
        target = self.wanted.target_risk
        for chain in self.chains:
            series, least = {}, []
            for known, settings in by_known.items():
                name = f"{known:g} s known" if known else "all known"
                series[name] = marks = self._marks(chain, settings, "probe")
                enough = next((mark.x for mark in marks if (mark.value or 0) >= target), None)
                unsure = "unknown" if any(mark.value is None for mark in marks) else "not reached"
                probe = f"{enough:g} s" if isinstance(enough, float) else enough
                least.append(f"{name}, {f'probes of {probe}' if enough else unsure}")
                if isinstance(enough, float):
                    self._row(chain, "least_probe_seconds", {"analysis": "lengths", "known": known}, value=enough)
            yield Analysis(
                title=f"Risk by length: {chain.label}",
                caption=f"The least data tested that reaches {target:.0%}: {'; '.join(least)}.",
                x_label="Seconds in a probe",
                y_label=_RISK,
                series=series,
            )

    def _cohort_size(self) -> Iterator[Analysis]:
        series: dict[str, list[Mark]] = {}
        for chain, setting in self._worst_settings():
            attacked = [one for one in self._attacks(chain, setting) if one.by_cohort]
            for size in attacked[0].by_cohort if attacked else ():
                risk = worst_of([(one.by_cohort[size], one.sharing) for one in attacked if size in one.by_cohort])
                people = len(attacked[0].rates)
                series.setdefault(chain.label, []).append(Mark(x=size, **dict(risk), n=people, chance=1 / size))
                where = {"analysis": "cohort_size", "people": size}
                self._row(chain, "risk", where, **dict(risk), n=people, chance=1 / size)
        yield Analysis(
            title="Risk by cohort size",
            caption="The expected risk if the gallery held only this many of its people, from the same scores and "
            "without assignment.",
            x_label="People in the gallery",
            y_label=_RISK,
            series=series,
        )

    def _embedding(self) -> Iterator[Analysis]:
        entropy: dict[str, list[Mark]] = {}
        centres = ((np.arange(DISTANCE_BINS) + 0.5) / DISTANCE_BINS).round(10).tolist()
        for chain, setting in self._worst_settings():
            distances: dict[str, list[Mark]] = {}
            for (spec, knowledge), attacked in self.tables.attacked[chain, setting].items():
                repeats = [fact["embedding"] for fact in attacked.facts if fact["embedding"]]
                repeats = [one for one in repeats if one["people"] == repeats[0]["people"]]
                if knowledge != "informed" or not repeats:
                    continue
                mean = {name: np.mean([one[name] for one in repeats], axis=0).round(8).tolist() for name in repeats[0]}
                about = {"kind": "attack", "plugin": spec.name, "plugin_params": spec.shown, "knowledge": knowledge}
                for size, bits, luck in zip(mean["people"], mean["entropy"], mean["entropy_by_luck"], strict=True):
                    entropy.setdefault(f"{chain.label}: {spec.label}", []).append(Mark(x=size, value=bits, chance=luck))
                    where = {"analysis": "embedding", "people": int(size)}
                    self._row(chain, "entropy_bits", where, value=bits, chance=luck, **about)
                for name, meaning in (("intra", "own person"), ("inter", "nearest other")):
                    marks = [Mark(x=x, value=share) for x, share in zip(centres, mean[name], strict=True)]
                    distances[f"{spec.label}: {meaning}"] = marks
                    for mark in marks:
                        where = {"analysis": "embedding", "distance": mark.x}
                        self._row(chain, f"{name}_share", where, value=mark.value, **about)
            yield Analysis(
                title=f"Distances in the embedding: {chain.label}",
                caption="The less the two curves overlap, the easier people are to tell apart.",
                x_label="Distance, as a share of the longest",
                y_label="Share of windows",
                series=distances,
                scale="number",
            )
        yield Analysis(
            title="Entropy of the embedding",
            caption="How much more a Gaussian over this many people spreads than one over a single person; chance is "
            "the same with identities shuffled. It is no count of distinguishable people.",
            x_label="People",
            y_label="Differential entropy gained (bits)",
            series=entropy,
            scale="number",
        )

    def _test_binomially(self) -> None:
        """Each rank-1 figure against guessing, times the number of such tests."""
        tested = [
            (chain, setting, spec, knowledge, aid, own)
            for (chain, setting), attacks in self.tables.attacked.items()
            for (spec, knowledge), attacked in attacks.items()
            for aid, own in {"": attacked, **attacked.aided}.items()
            if chain in self.chains and own.figures
        ]
        tests = len({id(own) for *_, own in tested})  # without a defense, naive and informed are one test
        for chain, setting, spec, knowledge, aid, own in tested:
            _, people, chance = own.figures["rank1"]
            p = binomial_p(round(float(own.rates.sum())), people, chance or 0)
            about: dict[str, Any] = {"kind": "attack", "plugin": spec.name, "plugin_params": spec.shown, "n": people}
            about |= {"knowledge": knowledge, "flags": self.tables.flags_of([setting])}
            about |= {"note": f"Bonferroni over {tests:,} tests"}
            self._row(chain, f"binomial_p{aid}", setting.swept, value=float(f"{min(1, tests * p):.6g}"), **about)

    def _attacks(self, chain: Chain, setting: Setting) -> list[Attacked]:
        return list(with_aids(self.tables.labelled(chain, setting)).values())

    def _settings(self, analysis: str) -> list[Setting]:
        return [setting for setting in self.tables.plan.settings if setting.swept.get("analysis") == analysis]

    def _worst_settings(self) -> Iterator[tuple[Chain, Setting]]:
        """Each measured defense, with the scenario's own setting at which its risk is highest."""
        for chain in self.chains:
            risks = {s: risk.estimate.value for s in self.own if (risk := self.tables.risks[chain, s])}
            if len(risks) == len(self.own):
                yield chain, max(risks, key=risks.__getitem__)

    def _marks(self, chain: Chain, settings: list[Setting], word: str) -> list[Mark]:
        return [mark_of(setting.swept[word], self.tables.risks[chain, setting]) for setting in settings]

    def _row(self, chain: Chain, metric: str, setting: dict[str, Any], **columns: Any) -> None:
        columns = {"kind": "summary", "flags": self.tables.flags_of(self.own)} | columns
        self.rows.append(Row(defense=chain.name, defense_params=chain.given, metric=metric, setting=setting, **columns))


def _name(setting: Setting) -> str:
    shown = {
        name: f"{value:g}" if isinstance(value, float) else literal(value) for name, value in setting.swept.items()
    }
    return ", ".join(f"{name} {value}" for name, value in shown.items()) or "as set"
