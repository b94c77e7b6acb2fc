"""From the outcomes of cells to the rows of the table and the standings of the leaderboard."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from harness.cell import Cell, Outcome
from harness.inference import measure_inference, most_revealing
from harness.metrics.open_set import FAR_GRID
from harness.plan import Plan
from harness.plugin import Defense
from harness.results import Board, Curve, Inference, MembershipLine, Picture, Privacy, Row, Standing
from harness.risk import Attacked, Measured, measure_attack, risk_by_luck, with_aids, worst_case
from harness.settings import Setting
from harness.spec import Chain, Spec
from harness.utility import is_lost, measure_task, utility_kept, utility_without_groups

# Undefended data must beat luck this clearly before a defense's low risk counts as evidence.
CONCLUSIVE_P = 0.01
NO_RECORDS = "no individual records are released; see membership"
_SPLIT_FLAGS = {"temporal": ["same-session"], "same-recording": ["same-recording"], "cross-session": []}


class Tables:
    """Everything derived from a finished plan."""

    def __init__(self, plan: Plan, outcomes: Mapping[str, Outcome], population: int, flags: Sequence[str]) -> None:
        self.plan, self.flags, self.people = plan, list(flags), plan.settings[0].store.people

        def of(cells: Sequence[Cell]) -> list[Outcome]:
            return [outcomes[cell.key] for cell in cells]

        measured: dict[tuple[Setting, str], Attacked] = {}  # without a defense, naive and informed share their cells

        def attacked(cells: Sequence[Cell], setting: Setting) -> Attacked:
            if (setting, cells[0].key) not in measured:
                measured[setting, cells[0].key] = measure_attack(of(cells), setting.protocol, population)
            return measured[setting, cells[0].key]

        self.attacked = {
            (chain, setting): {key: attacked(cells, setting) for key, cells in own.items()}
            for (chain, setting), own in plan.attack_cells.items()
        }
        self.risks = {key: worst_case(self.labelled(*key)) for key in self.attacked}
        self.inferred = {
            place: {key: measure_inference(of(cells), population) for key, cells in own.items()}
            for place, own in plan.attribute_cells.items()
        }
        self.used = {
            chain: {spec: measure_task(of(cells), spec.cls) for spec, cells in own.items()}
            for chain, own in plan.task_cells.items()
        }
        self.promised = {chain: of(cells) for chain, cells in plan.guarantee_cells.items()}
        # Holding the clean original is another threat model, so it never mixes into the headline.
        everyone = len(plan.settings[0].split.released)
        # A small subgroup shows in its analysis, but its wide interval says little about the release.
        counted = [s for s in plan.settings if not s.is_analysis or 2 * len(s.split.released) >= everyone]
        usual = [setting for setting in counted if setting.split.name != "same-recording"]
        apart = [setting for setting in counted if setting not in usual]
        titled = {"Leaderboard": usual, "Against someone who holds the clean original": apart}
        self.groups = {title: settings for title, settings in titled.items() if settings}
        self.headline = next(iter(self.groups.values()))

    def labelled(self, chain: Chain, setting: Setting, only: str | None = None) -> dict[str, Attacked]:
        """The attacks, or the one with that label, by the names that the board gives them."""
        own = self.attacked[chain, setting].items()
        return {f"{spec.label} ({knowledge})": one for (spec, knowledge), one in own if only in (None, spec.label)}

    def boards(self) -> list[Board]:
        return [
            Board(title=title, standings=ranked([self.standing(chain, settings) for chain in self.plan.defenses]))
            for title, settings in self.groups.items()
        ]

    def flags_of(self, settings: Sequence[Setting]) -> list[str]:
        return sorted({*self.flags, *(flag for setting in settings for flag in _SPLIT_FLAGS[setting.split.name])})

    def standing(self, chain: Chain, settings: Sequence[Setting]) -> Standing:
        """The defense at the worst of these settings."""
        used = self.used[chain]
        inferred = [(*key, one) for setting in settings for key, one in self.inferred[chain, setting].items()]
        scores = {f"{s.label} {s.cls.metric}": one.figures[s.cls.metric] for s, one in used.items() if one.figures}
        standing = Standing(
            label=chain.label,
            defense=chain.name,
            defense_params=chain.given,
            undefended=not chain.active,
            status="ok",
            utility=utility_kept(list(used.values()), list(self.used[self.plan.baseline].values())),
            utility_without_groups=utility_without_groups(
                list(used.values()), list(self.used[self.plan.baseline].values())
            ),
            tasks={name: figure for name, (figure, _, _) in scores.items()},
            baselines={name: blind for name, (_, _, blind) in scores.items() if blind is not None},
            lost=[spec.label for spec, one in used.items() if is_lost(one, self.used[self.plan.baseline][spec])],
            inferred=most_revealing([(f"{spec.label} ({knowledge})", one) for spec, knowledge, one in inferred]),
            flags=self.flags_of(settings) + sorted({flag for task in used for flag in self._task_flags(chain, task)}),
        )
        standing.flags += ["chosen"] * chain.chosen + ["aggregate"] * chain.aggregates
        measured: list[tuple[Spec[Any], Measured]] = list(used.items())
        measured += [(spec, one) for s in settings for (spec, _), one in self.attacked[chain, s].items()]
        measured += [(spec, one) for spec, _, one in inferred]
        promised = self.promised.get(chain, [])
        failed = sorted({spec.name for spec, one in measured if one.status == "failed"})
        if failed := failed or [chain.name for one in promised if one.status == "failed"][:1]:
            return standing.model_copy(update={"status": "failed", "note": f"failed cells: {', '.join(failed)}"})
        if chain.aggregates:
            return standing.model_copy(update={"status": "not_applicable", "note": NO_RECORDS})
        readers = [
            one for s in settings for (spec, _), one in self.attacked[chain, s].items() if spec.cls.reads_samples
        ]
        converts = any(step.cls.convert is not Defense.convert for step in chain.active)
        if all(one.status != "ok" for one in readers) and (readers or converts):
            note = next((one.note for one in readers[::-1] if one.note), "no attack reads the samples of its output")
            return standing.model_copy(update={"status": "not_applicable", "note": note})
        risks = {setting: risk for setting in settings if (risk := self.risks[chain, setting])}
        if len(risks) < len(settings):
            reasons = [one.note for spec, one in measured if one.note and spec not in used] or [
                "no attack on identity applies"
            ]
            return standing.model_copy(update={"status": "not_applicable", "note": reasons[-1]})

        setting = max(risks, key=lambda setting: risks[setting].estimate.value)
        worst = risks[setting]
        facts = [fact for risk in risks.values() for fact in risk.attacked.facts]
        standing.risk = worst.estimate.model_copy(update={"high": max(r.estimate.high for r in risks.values())})
        standing.strongest_attack, standing.setting = worst.strongest, setting.swept
        standing.chance, standing.risk_by_luck, standing.people = (
            worst.chance,
            risk_by_luck(risks.values()),
            worst.people,
        )
        standing.p_value = min(risk.p_value for risk in risks.values())
        standing.suppressed = max(fact["suppressed"] for fact in facts)
        standing.privacy = self.privacy(chain)
        if standing.suppressed:
            standing.flags.append("suppressed")
        if not self._is_conclusive(chain, settings):
            standing.flags.append("inconclusive")
        return standing

    def privacy(self, chain: Chain) -> Privacy | None:
        promises = [Privacy(**one.facts) for one in self.promised.get(chain, []) if one.facts]
        return max(promises, key=lambda promise: promise.epsilon_person, default=None)

    def pictures(self) -> Iterator[Picture]:
        """For each task that has them: the clean data's, and then each defense's."""
        for task in self.plan.tasks:
            if clean := self.used[self.plan.baseline][task].pictures:
                yield Picture(task=task.label, defense="", rows=clean[0])
            for chain in self.plan.defenses:
                if chain.active and (own := self.used[chain][task].pictures):
                    yield Picture(task=task.label, defense=chain.name, defense_params=chain.given, rows=own[1])

    def rows(self) -> Iterator[Row]:
        for chain in self.plan.defenses:
            headline = self.standing(chain, self.headline)
            yield from _summary_rows(headline, {}, max((one.people for one in self.used[chain].values()), default=0))
            for setting in self.plan.settings:
                standing = self.standing(chain, [setting])
                if setting.swept:
                    yield from _summary_rows(standing, setting.swept, 0)
                for (spec, knowledge), attacked in self.attacked[chain, setting].items():
                    about = {
                        "kind": "attack",
                        "knowledge": knowledge,
                        "setting": setting.swept,
                        "flags": standing.flags,
                    }
                    yield from cell_rows(standing, spec, attacked, "rank1", about)
                    for aid, aided in attacked.aided.items():
                        yield from cell_rows(standing, spec, aided, "rank1", about, aid)
                for (spec, knowledge), inferred in self.inferred[chain, setting].items():
                    about = {"kind": "attack", "knowledge": knowledge, "flags": standing.flags}
                    yield from cell_rows(standing, spec, inferred, "accuracy", about | {"setting": setting.swept})
                    about |= {"plugin": spec.name, "plugin_params": spec.shown}
                    for name, one in inferred.attributes.items():
                        yield _inference_row(standing, one, one.metric, setting.swept | {"attribute": name}, about)
            for task, used in self.used[chain].items():
                flags = [flag for flag in headline.flags if flag in ("simulated", "suppressed", "chosen")]
                flags += self._task_flags(chain, task)
                yield from cell_rows(headline, task, used, task.cls.metric, {"kind": "task", "flags": flags})

    def curves(self) -> Iterator[Curve]:
        """For each defense and setting, the ROC with the largest area."""
        for chain, setting in self.attacked:
            opened = {label: one for label, one in with_aids(self.labelled(chain, setting)).items() if one.tmr_by_far}
            if opened and chain in self.plan.defenses and not setting.is_analysis and self.risks[chain, setting]:
                attack = max(opened, key=lambda label: opened[label].figures["auc"][0].value)
                tmr = opened[attack].tmr_by_far
                yield Curve(defense=chain.label, attack=attack, setting=setting.swept, far=FAR_GRID.tolist(), tmr=tmr)

    def _task_flags(self, chain: Chain, task: Spec[Any]) -> list[str]:
        return [*["within-person"] * task.build(0).within_person, *self.used[chain][task].flags]

    def _is_conclusive(self, chain: Chain, settings: Sequence[Setting]) -> bool:
        """Whether the attacks that ran on this defense beat luck, on its release or on undefended data."""
        level = max(CONCLUSIVE_P / len(settings), 0.001)  # each setting is another try; a test has 2,000 permutations
        for setting in settings:
            ran = {spec for (spec, _), one in self.attacked[chain, setting].items() if one.status == "ok"}
            clean = self.attacked[self.plan.baseline, setting]
            same = {spec.label: one for (spec, _), one in clean.items() if spec in ran}
            # An attack made for the defense's kind of output cannot prove itself on undefended data.
            stands_in = any(one.status == "not_applicable" for one in same.values())
            undefended = self.risks[self.plan.baseline, setting] if stands_in else worst_case(same)
            if any(risk and risk.p_value <= level for risk in (self.risks[chain, setting], undefended)):
                return True
        return False


def ranked(standings: Sequence[Standing]) -> list[Standing]:
    points = [(s.risk.value, s.utility.value if s.utility else 0.0, s) for s in standings if s.risk]
    points.sort(key=lambda point: (point[0], -point[1]))
    for rank, (risk, utility, standing) in enumerate(points, 1):
        beaten = any(r <= risk and u >= utility and (r, u) != (risk, utility) for r, u, _ in points)
        standing.rank = rank
        standing.pareto = bool(standing.utility) and not beaten and "inconclusive" not in standing.flags
    return [standing for _, _, standing in points] + [standing for standing in standings if not standing.risk]


def _summary_rows(standing: Standing, setting: dict[str, Any], task_people: int) -> Iterator[Row]:
    about: dict[str, Any] = {"kind": "summary", "setting": setting, "flags": standing.flags, "n": standing.people}
    about |= {"defense": standing.defense, "defense_params": standing.defense_params}

    def row(metric: str, **columns: Any) -> Row:
        return Row(metric=metric, **about | columns)

    for name, one in standing.inferred.items():
        noted = {"kind": "summary", "flags": standing.flags, "note": one.attack}
        yield _inference_row(standing, one, f"attribute_{one.metric}", setting | {"attribute": name}, noted)
    if standing.risk is None:
        yield row("risk", status=standing.status, note=standing.note)
        return
    yield row("risk", **dict(standing.risk), chance=standing.chance, note=standing.strongest_attack)
    yield row("chance", value=standing.chance)
    yield row("risk_by_luck", value=standing.risk_by_luck)
    yield row("p_value", value=standing.p_value)
    if standing.utility and task_people:
        yield row("utility", **dict(standing.utility), n=task_people)
    yield from guarantee_rows(standing.privacy, about)


def guarantee_rows(promise: Privacy | None, about: dict[str, Any]) -> Iterator[Row]:
    if promise:
        terms = f"does not cover {', '.join(promise.not_covered)}"
        for metric, epsilon, unit, delta in (
            ("epsilon", promise.epsilon, promise.unit, promise.delta),
            ("epsilon_person", promise.epsilon_person, "person", promise.delta_person),
        ):
            yield Row(metric=metric, value=epsilon, note=f"per {unit}; delta {delta:g}; {terms}", **about)


def _inference_row(
    standing: Standing, one: Inference, metric: str, setting: dict[str, Any], about: dict[str, Any]
) -> Row:
    about = about | {"defense": standing.defense, "defense_params": standing.defense_params, "setting": setting}
    return Row(metric=metric, value=one.value, low=one.low, high=one.high, n=one.people, chance=one.baseline, **about)


def cell_rows(
    standing: Standing | MembershipLine,
    spec: Spec[Any],
    measured: Measured,
    main: str,
    about: dict[str, Any],
    aid: str = "",
) -> Iterator[Row]:
    about = about | {"defense": standing.defense, "defense_params": standing.defense_params}
    about |= {"plugin": spec.name, "plugin_params": spec.shown}
    if measured.status != "ok":
        yield Row(metric=main, status=measured.status, note=measured.note, **about)
    for metric, (figure, people, chance) in measured.figures.items():
        # A figure on which everyone agrees, and whose scale is unknown, has no interval.
        numbers = dict(figure) if figure.high > figure.low else {"value": figure.value}
        yield Row(metric=metric + aid, **numbers, n=people, chance=chance, **about)
