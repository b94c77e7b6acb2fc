"""A run written as a scenario again, to publish. A dataset's text, lists and paths stay out: they may name people."""

from typing import Any

from harness.parameters import parameters_of
from harness.plan import Plan, ordered
from harness.protocol import Protocol
from harness.scenario import Scenario
from harness.spec import Spec, publishable


def given_to(spec: Spec[Any]) -> dict[str, Any]:
    """Without what only repeats a default, so that equal plugins look equal."""
    defaults = parameters_of(spec.cls)
    changed = {name: value for name, value in spec.given.items() if value != defaults[name].default}
    return publishable(changed) | ({"repeats": spec.repeats} if spec.repeats else {})


def entry_of(spec: Spec[Any]) -> dict[str, Any]:
    return {"name": spec.name, **given_to(spec)}


def board_of(scenario: Scenario) -> dict[str, Any]:
    """The sections that decide which board a run is on."""
    return {
        "dataset": _dataset(scenario.dataset),
        "protocol": _changed(Protocol, scenario.protocols),
        "analyses": _changed(type(scenario.analyses), [scenario.analyses]),
        "tasks": [_as_given(spec) for spec in ordered(scenario.tasks or ())],
        "seed": scenario.seeds[0],
        "repeats": len(scenario.seeds),
    }


def recipe_of(scenario: Scenario, plan: Plan) -> dict[str, Any]:
    chains = [*plan.defenses, *(chain for chain in plan.task_cells if chain.trainer)]
    recipe: dict[str, Any] = {
        **board_of(scenario),
        "attacks": [_as_given(spec) | entry_of(spec) for spec in plan.attacks],
        "defenses": [{"chain": [_as_given(step) for step in chain.steps] or ["none"]} for chain in chains],
        "tasks": [_as_given(spec) for spec in plan.tasks],
    }
    if scenario.strangers:
        recipe["strangers"] = _dataset(scenario.strangers)
    if scenario.labeller:
        recipe["labeller"] = {"task": _as_given(scenario.labeller[0]), "dataset": _dataset(scenario.labeller[1])}
    return recipe


def _as_given(spec: Spec[Any]) -> dict[str, Any]:
    return {"name": spec.name, **spec.shown}


def _dataset(spec: Spec[Any]) -> dict[str, Any]:
    return {"name": spec.name} | {name: value for name, value in spec.given.items() if isinstance(value, int | float)}


def _changed(cls: type, sections: list[Any]) -> dict[str, Any]:
    """Each field that is not at its default: its value, or the list of values that was swept."""
    fields = {}
    for name, parameter in parameters_of(cls).items():
        values = list({repr(getattr(one, name)): getattr(one, name) for one in sections}.values())
        if values != [parameter.default]:
            fields[name] = values if len(values) > 1 else values[0]
    return publishable(fields)
