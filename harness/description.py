"""What the results say about a run besides its figures: the data, protocol, plugins and versions."""

from __future__ import annotations

import platform
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from statistics import median
from typing import Any

from harness.plan import Plan, Setting
from harness.plugin import Plugin
from harness.registry import role_of
from harness.results import Data
from harness.scenario import Scenario
from harness.sides import Side
from harness.spec import Spec, publishable
from harness.store import Store

DISTRIBUTION = "wearable-reid-harness"


def describe_probes(settings: list[Setting], store: Store) -> str:
    """The most released data that the attacker linked at a time."""

    def seconds(setting: Setting) -> float:
        released, probe = setting.split.released, setting.protocol.probe
        if probe == "person" or setting.protocol.gallery == "released":
            return _typical_seconds(released, store)
        if probe == "recording":
            return median(bout.length for own in released.values() for bout in own) / store.rate
        return min(probe, _typical_seconds(released, store))

    return f"about {_duration(max(map(seconds, settings)))} of data under one pseudonym"


def describe_plan(plan: Plan, store: Store) -> list[str]:
    notes = []
    for setting in plan.settings:
        sides = setting.split
        known, released = (_duration(_typical_seconds(side, store)) for side in (sides.known, sides.released))
        notes.append(f"In the {sides.name} split, a typical person has {known} of known data and {released} released.")
        if sides.unscored:
            notes.append(f"People who could not be scored, for lack of known or released data: {sides.unscored}.")
        if withheld := sorted(set(setting.protocol.disclose or ()) - sides.disclosed):
            notes.append(f"Withheld, since one side would simply continue the other: {', '.join(withheld)}.")
        if sides.validation and setting.protocol.target_far * len(sides.validation) < 1:
            notes.append(f"{len(sides.validation)} validation people are too few to hold the FAR to its target.")
    notes += [f"'{name}' was not run, since it needs parameters: name it in the scenario." for name in plan.skipped]
    return list(dict.fromkeys(notes))


def describe_data(scenario: Scenario, store: Store) -> Data:
    return Data(
        name=scenario.dataset.name,
        digest=store.digest,
        people=store.people,
        sessions=len({(bout.person, bout.session) for bout in store.bouts}),
        recordings=len(store.bouts),
        hours=len(store.values) / store.rate / 3600,
        kind=store.kind,
        units=store.units,
        rate=store.rate,
        channels=len(store.channels),
        simulated=scenario.dataset.cls.simulated,
        citation=scenario.dataset.cls.citation,
        terms=scenario.dataset.cls.terms,
    )


def describe_protocol(plan: Plan) -> dict[str, Any]:
    used = [vars(setting.protocol) | {"split": setting.split.name} for setting in plan.settings]
    values = {name: list({repr(one[name]): one[name] for one in used}.values()) for name in used[0]}
    unused = () if any(one["absent"] for one in used) else ("absent", "validation", "target_far", "present_prior")
    return {
        name: own if len(own) > 1 else own[0] for name, own in values.items() if own != [None] and name not in unused
    }


def describe_plugins(plan: Plan) -> list[dict[str, Any]]:
    """Not the dataset, whose parameters may name people and files; its digest stands for it."""
    specs: list[Spec[Plugin]] = [*plan.attacks, *(step for chain in plan.defenses for step in chain.steps), *plan.tasks]
    return [
        {
            "role": role_of(spec.cls),
            "name": spec.name,
            "parameters": publishable(spec.parameters),
            "source": spec.source,
            "citation": spec.cls.citation,
        }
        for spec in {spec.key: spec for spec in specs}.values()
    ]


def describe_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in (DISTRIBUTION, "numpy", "numba", "scipy", "scikit-learn", "polars", "torch"):
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions


def _typical_seconds(side: Side, store: Store) -> float:
    return median(sum(bout.length for bout in own) for own in side.values()) / store.rate


def _duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.3g} seconds"
