"""The grid of cells that a scenario asks for on its data."""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from harness.attack_cell import AttackCell
from harness.attribute_cell import AttributeCell
from harness.cache import cache_folder
from harness.cell import Cell
from harness.cohort_cell import CohortCell
from harness.defend import accepts, learns_labels
from harness.donor_cell import DonorCell
from harness.errors import InputError
from harness.load import Loaded
from harness.membership_cell import AuditCell, MembershipCell
from harness.model_cell import ModelCell
from harness.models import Audit, MembershipAttack, ModelTask, TrainingDefense
from harness.parameters import refuse_too_many
from harness.plugin import Attack, AttributeAttack, CohortAttack, Defense, DonorAttack, Outline, Plugin, Task
from harness.protocol import CLOCK_WORDS, Protocol
from harness.scenario import Reader, Scenario
from harness.settings import Setting, make_settings, order_of
from harness.sides import by_person, sessions_of
from harness.spec import Chain, Spec
from harness.split import Split, set_aside
from harness.store import Store
from harness.task_cell import TaskCell
from harness.whole_release import GuaranteeCell

KNOWLEDGE = ("naive", "informed")
_FEWEST_DONORS = 5
_BY_GOAL = (DonorAttack, CohortAttack, Audit, MembershipAttack, AttributeAttack, Attack)
_ON_MODELS: dict[str, type[Cell]] = {"membership": MembershipCell, "audit": AuditCell}


@dataclass(frozen=True)
class Selection:
    """The names given to --add, --attack and --defense."""

    add: Sequence[str] = ()
    attacks: Sequence[str] = ()
    defenses: Sequence[str] = ()


@dataclass(frozen=True)
class Plan:
    settings: list[Setting]
    unscorable: list[dict[str, Any]]  # the values of analyses that leave too few people
    baseline: Chain  # always measured, since it decides whether a low risk means anything
    defenses: list[Chain]  # of data
    attacks: list[Spec[Attack]]
    own_attacks: list[Spec[Attack]]  # the scenario's, whatever was added or left out
    tasks: list[Spec[Task]]
    partial: bool
    skipped: list[str]  # installed and fitting, but not run by `all` because they need parameters
    unused: list[str]  # installed attacks that fit and are not run
    # Each holds one cell a seed.
    attack_cells: dict[tuple[Chain, Setting], dict[tuple[Spec[Attack], str], list[Cell]]]
    attribute_cells: dict[tuple[Chain, Setting], dict[tuple[Spec[Attack], str], list[Cell]]]
    task_cells: dict[Chain, dict[Spec[Task], list[Cell]]]
    guarantee_cells: dict[Chain, list[Cell]]  # for the defenses that may state one
    membership_cells: dict[tuple[Chain, Spec[Task]], dict[Spec[Attack], list[Cell]]]  # by defense and model
    cohort_cells: dict[Chain, dict[Spec[Attack], list[Cell]]]  # for the defenses that release no individual records
    donor_cells: dict[Chain, dict[Spec[Attack], list[Cell]]]  # for those that make their output from the background

    @property
    def cells(self) -> list[Cell]:
        """Those with distinct keys, informed ones first because they take longest."""
        groups = [cells for own in self.attack_cells.values() for cells in own.values()]
        groups += [cells for own in self.attribute_cells.values() for cells in own.values()]
        groups += [cells for own in self.task_cells.values() for cells in own.values()]
        groups += [cells for own in self.membership_cells.values() for cells in own.values()]
        groups += [cells for own in (*self.cohort_cells.values(), *self.donor_cells.values()) for cells in own.values()]
        groups += self.guarantee_cells.values()
        distinct = {cell.key: cell for cells in groups for cell in cells}
        return sorted(distinct.values(), key=lambda cell: cell.knowledge != "informed")


def check_selection(selection: Selection, scenario: Scenario, reader: Reader) -> None:
    """Refuse unknown names before any data is read."""
    chains = {chain.name for chain in [*scenario.defenses, *(choice.candidates[0] for choice in scenario.choices)]}
    for option, names, roles in (
        ("--add", selection.add, ("attack", "defense")),
        ("--attack", selection.attacks, ("attack",)),
        ("--defense", [name for name in selection.defenses if name not in chains], ("defense",)),
    ):
        for name in names:
            try:
                reader.registry.find(name, *roles)
            except LookupError as error:
                raise InputError(f"{option} {name}: {error}") from error


def make_plan(scenario: Scenario, selection: Selection, reader: Reader, loaded: Loaded) -> Plan:
    store = loaded.labelled
    settings, unscorable = make_settings(scenario, loaded)
    added_attacks = [name for name in selection.add if name in reader.registry.named("attack")]
    added_defenses = [name for name in selection.add if name not in added_attacks]
    defenses = _chosen(
        scenario.defenses, selection.defenses, added_defenses, lambda name: reader.chains(name, _named(reader, name))
    )
    # Whether an attack fits does not depend on which of the scenario's defenses run this time.
    possible = [*defenses, *scenario.defenses, *(choice.candidates[0] for choice in scenario.choices)]
    kinds = {store.kind} | {step.cls.output_kind for chain in possible for step in chain.steps if step.cls.output_kind}

    models: list[Spec[Task]] = []

    def misfit(cls: type[Plugin]) -> str:
        if issubclass(cls, MembershipAttack | Audit | TrainingDefense) and not models:
            return "it is for a published model, and no task of the scenario trains one"
        if issubclass(cls, DonorAttack):
            if not any(chain.has_donors for chain in possible):
                return "it is for a defense that makes its output from other people's data, and the scenario has none"
        elif issubclass(cls, CohortAttack) and not any(chain.aggregates for chain in possible):
            return "it is for a release without individual records, and no defense of the scenario makes one"
        if issubclass(cls, Defense) and cls.needs_background and not all(p.background for p in scenario.protocols):
            return "it learns from people who are not released; set some aside with `protocol: {background: 0.3}`"
        donors = (
            min(len(set_aside(store, one, 0)[0]) for one in scenario.protocols)
            if getattr(cls, "has_donors", 0)
            else None
        )
        if donors is not None and donors < _FEWEST_DONORS:
            return f"its output would show its {donors} background people; raise `background` to have {_FEWEST_DONORS}"
        if learns_labels(cls) and scenario.labeller:
            return "it learns from labels, and with a `labeller` only some cells would have them"
        return _misfit(cls, kinds, [setting.split for setting in settings], store)

    outline = _outline(loaded.store, kinds, settings)
    skipped: list[str] = []

    def suited(role: str) -> dict[str, Any]:
        return {
            name: cls for name, cls in reader.registry.named(role).items() if not misfit(cls) and cls.suits(outline)
        }

    def installed(role: str, names: Iterable[str]) -> list[Spec[Any]]:
        specs = []
        for name in names:
            try:
                specs += reader.specs(role, name, (f"{role}s",))
            except InputError:
                skipped.append(name)
        return specs

    tasks = ordered(installed("task", suited("task")) if scenario.tasks is None else scenario.tasks)
    models += [spec for spec in tasks if issubclass(spec.cls, ModelTask)]
    own_attacks = installed("attack", suited("attack")) if scenario.attacks is None else scenario.attacks
    named = {spec.name for spec in own_attacks}.union(skipped)
    baselines = [name for name, cls in suited("attack").items() if cls.is_baseline and name not in named]
    own_attacks = [*own_attacks, *installed("attack", baselines)]
    attacks = _chosen(
        own_attacks, selection.attacks, added_attacks, lambda name: reader.specs("attack", name, _named(reader, name))
    )
    for spec in [*attacks, *tasks, *(step for chain in defenses for step in chain.steps)]:
        if reason := misfit(spec.cls):
            raise scenario.document.error(reader.keys[spec], f"'{spec.name}' fits nothing here: {reason}.")
    if not attacks:
        raise scenario.document.error(("attacks",), f"no installed attack takes data of the kind '{store.kind}'.")
    left_out = {spec.key for spec in own_attacks} - {spec.key for spec in attacks}
    partial = bool(left_out or (scenario.attacks is None and reader.registry.broken))
    partial |= any(chain.active for chain in defenses) and max(p.replays for p in scenario.protocols) < Protocol.replays
    partial |= any(name in reader.registry.named("attack") for name in skipped)

    run = {spec.name for spec in attacks}.union(skipped)
    unused = [name for name in suited("attack") if name not in run]

    baseline = next((chain for chain in defenses if not chain.active), Chain([]))
    if trainers := [chain for chain in defenses if chain.trainer]:
        defenses = [chain for chain in defenses if not chain.trainer]
        defenses = defenses if baseline in defenses else [baseline, *defenses]
    chains = list(dict.fromkeys([baseline, *defenses]))
    refuse_too_many(
        len(chains + trainers) * len(scenario.seeds) * (2 * len(settings) * len(attacks) + len(tasks)),
        scenario.document,
        (),
    )
    cache = cache_folder("cells")
    core = functools.cache(reader.sources.of_module)

    def cells(
        kind: type[Cell], data: Store, protocol: Protocol, chain: Chain, spec: Spec[Any], **more: Any
    ) -> list[Cell]:
        seeds = scenario.seeds[: spec.repeats]
        return [kind(data.folder, cache, core(kind.__module__), protocol, seed, chain, spec, **more) for seed in seeds]

    extras = {"strangers": loaded.strangers and loaded.strangers.folder, "embeds": scenario.analyses.embedding}
    attack_cells, attribute_cells = (
        {
            (chain, setting): {
                (spec, knowledge): cells(
                    kind, setting.store, setting.protocol, chain, spec, knowledge=knowledge, **more
                )
                for spec in attacks
                if spec.cls.goal == goal and (goal == "identity" or not setting.is_analysis)
                if not chain.aggregates
                if spec.cls.splits is None or setting.split.name in spec.cls.splits
                for knowledge in KNOWLEDGE
            }
            for chain in chains
            for setting in settings
        }
        for goal, kind, more in (("identity", AttackCell, extras), ("attribute", AttributeCell, {}))
    )
    # Utility is of whole recordings, so one measurement serves every setting.
    whole = Protocol(
        background=max(protocol.background for protocol in scenario.protocols),
        development=scenario.protocols[0].development,
        disclose=sorted({word for protocol in scenario.protocols for word in protocol.disclosed}),
    )
    task_cells = {
        chain: {
            spec: cells(
                ModelCell if spec in models else TaskCell,
                store if spec.cls.needs_labels else loaded.store,
                whole,
                chain,
                spec,
            )
            for spec in (models if chain.trainer else tasks)
        }
        for chain in chains + trainers
    }
    membership_cells = {
        (chain, task): {
            spec: cells(_ON_MODELS[spec.cls.goal], store, whole, chain, spec, task=task)
            for spec in attacks
            if spec.cls.goal in _ON_MODELS
        }
        for chain in [baseline] * (baseline in defenses) + trainers
        for task in models
    }
    cohort_cells = {
        chain: {
            spec: cells(CohortCell, loaded.store, whole, chain, spec) for spec in attacks if spec.cls.goal == "cohort"
        }
        for chain in chains
        if chain.aggregates
    }
    donor_cells = {
        chain: {
            spec: cells(DonorCell, loaded.store, whole, chain, spec)[:1] for spec in attacks if spec.cls.goal == "donor"
        }
        for chain in chains
        if chain.has_donors
    }
    guarantee_cells = {
        chain: cells(GuaranteeCell, loaded.store, whole, chain, step)
        for chain in chains
        for step in chain.active
        if step.cls.guarantee is not Defense.guarantee
    }
    return Plan(
        settings,
        unscorable,
        baseline,
        defenses,
        attacks,
        ordered(own_attacks),
        tasks,
        partial,
        skipped,
        unused,
        attack_cells,
        attribute_cells,
        task_cells,
        guarantee_cells,
        membership_cells,
        cohort_cells,
        donor_cells,
    )


def _outline(store: Store, kinds: set[str], settings: Sequence[Setting]) -> Outline:
    longest = [max(sum(b.length for b in one) for one in sessions_of(own)) for own in by_person(store.bouts).values()]
    attributes = {word for setting in settings for word in setting.split.disclosed}.difference(CLOCK_WORDS)
    return Outline(
        frozenset(kinds),
        median(longest) / store.rate,
        frozenset(attributes),
        store.rate,
        store.units,
        store.channels,
        has_labels=len(store.labels) > 1,
    )


def _misfit(cls: type[Plugin], kinds: set[str], splits: Sequence[Split], store: Store) -> str:
    if not any(accepts(cls, kind) for kind in kinds):
        return f"it takes {' or '.join(cls.kinds or ())}, and the data's kind is '{store.kind}'"
    if issubclass(cls, Attack) and cls.goal != next(base.goal for base in _BY_GOAL if issubclass(cls, base)):
        bases = ", ".join(f"`{base.__name__}` for '{base.goal}'" for base in reversed(_BY_GOAL))
        return f"its goal is '{cls.goal}', which its base class does not serve; derive from {bases}"
    if issubclass(cls, AttributeAttack) and not any(sides.inferred for sides in splits):
        return "the data has no `age` or `sex`, and `protocol.infer` names no other attribute"
    if issubclass(cls, Attack) and cls.splits is not None and not any(sides.name in cls.splits for sides in splits):
        return f"it is meant for `split: {' or '.join(cls.splits)}`"
    if issubclass(cls, Task) and cls.needs_labels and len(store.labels) < 2:
        return "it needs data with at least two labels"
    return ""


def _named(reader: Reader, name: str) -> tuple[str]:
    reader.document.mark(("named",), f"'{name}' is not in the scenario, where it can be given parameters")
    return ("named",)


def _chosen[Entry: Chain | Spec[Any]](
    own: Sequence[Entry], only: Sequence[str], added: Sequence[str], fresh: Callable[[str], list[Entry]]
) -> list[Entry]:
    """The scenario's entries, or the named ones alone, with the scenario's parameters where it has them."""
    named = [entry for name in (*only, *added) for entry in [e for e in own if e.name == name] or fresh(name)]
    return ordered(named if only else [*own, *named])


def ordered[Entry: Chain | Spec[Any]](entries: Iterable[Entry]) -> list[Entry]:
    """Distinct entries in an order that does not depend on how the scenario lists them."""
    rising = sorted(entries, key=lambda entry: (entry.name, order_of(entry.given)))
    return list({(entry.name, entry.key): entry for entry in rising}.values())
