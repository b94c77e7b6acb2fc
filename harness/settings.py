"""The protocols that a run measures: the scenario's own, and the variations that its analyses need."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from harness.errors import InputError, did_you_mean
from harness.load import Loaded
from harness.protocol import Protocol
from harness.scenario import Scenario
from harness.sides import typical_seconds
from harness.split import Split, TooFewPeople, refuse_shared_samples, split
from harness.store import Store, natural_order


@dataclass(frozen=True, eq=False)
class Setting:
    protocol: Protocol
    swept: dict[str, Any]
    store: Store
    split: Split  # for the first seed

    @property
    def is_analysis(self) -> bool:
        return "analysis" in self.swept


def make_settings(scenario: Scenario, loaded: Loaded) -> tuple[list[Setting], list[dict[str, Any]]]:
    """The settings, and the values of those analyses that leave too few people to score."""

    def setting(values: dict[str, Any], protocol: Protocol) -> Setting:
        # Predicted labels cut recordings into fragments, which would shrink a split that has no use for them.
        store = loaded.labelled if protocol.uses_labels else loaded.store
        try:
            splits = [split(store, protocol, seed) for seed in scenario.seeds]
            for sides in splits:
                refuse_shared_samples(store, sides)
        except InputError as error:
            if "analysis" in values and isinstance(error, TooFewPeople):
                raise
            where = f"at {json.dumps(values, ensure_ascii=False)}, " if values else ""
            raise scenario.document.error(
                ("analyses" if "analysis" in values else "protocol",), f"{where}{error}"
            ) from error
        return Setting(protocol, values, store, splits[0])

    base = scenario.protocols[0]
    swept = [name for name, value in vars(base).items() if any(getattr(p, name) != value for p in scenario.protocols)]
    settings = [setting({name: getattr(p, name) for name in swept}, p) for p in scenario.protocols]
    settings.sort(key=lambda one: order_of(one.swept))
    if scenario.analyses.labels and not loaded.labelled.labels:
        raise scenario.document.error(("analyses", "labels"), "the data has no labels; a `labeller` can predict them.")
    attributes = {name for own in loaded.store.attributes for name in own}
    for name in scenario.analyses.subgroups or ():
        if name not in attributes:
            problem = f"the data has no attribute '{name}'. {did_you_mean(name, attributes)}"
            raise scenario.document.error(("analyses", "subgroups"), problem)
    sides = settings[0].split
    known, released = (typical_seconds(side, loaded.store.rate) for side in (sides.known, sides.released))
    unscorable = []
    for values, protocol in scenario.analyses.variations(base, loaded.labelled.labels, known, released):
        try:
            settings.append(setting(values, protocol))
        except TooFewPeople:
            unscorable.append(values)
    return settings, unscorable


def order_of(values: Mapping[str, Any]) -> list[Any]:
    """A sort key under which numbers ascend, whatever order the scenario lists them in."""
    return [
        (name, (0, value) if isinstance(value, int | float) else (1, natural_order(json.dumps(value, default=str))))
        for name, value in sorted(values.items())
    ]
