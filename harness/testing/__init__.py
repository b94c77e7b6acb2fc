"""The contract of a plugin, as `harness check` runs it and as an author's own tests can."""

from collections.abc import Iterator
from typing import Any

from harness.models import Audit, MembershipAttack, ModelTask, TrainingDefense
from harness.plugin import Attack, AttributeAttack, CohortAttack, Dataset, Defense, DonorAttack, Plugin, Task
from harness.testing import attacks, others
from harness.testing.bench import Bench, Finding, Rule
from harness.testing.waves import waves

__all__ = ["Finding", "check", "findings", "waves"]

_RULES: dict[type[Plugin], list[Rule]] = {
    AttributeAttack: attacks.ON_ATTRIBUTES,
    MembershipAttack: attacks.ON_MODELS,
    DonorAttack: attacks.ON_DONORS,
    CohortAttack: attacks.ON_COHORTS,
    Audit: attacks.AUDITS,
    Attack: attacks.ON_IDENTITY,
    TrainingDefense: others.TRAINERS,
    Defense: others.DEFENSES,
    ModelTask: others.MODELS,
    Task: others.TASKS,
    Dataset: others.DATASETS,
}


def findings(plugin: type[Plugin], **parameters: Any) -> Iterator[Finding]:
    """One for each rule. If the plugin does not run at all, the first is the only one."""
    bench = Bench(plugin, parameters)
    for number, rule in enumerate(next(rules for base, rules in _RULES.items() if issubclass(plugin, base))):
        yield (finding := bench.judge(rule))
        if finding.problem and not number:
            return


def check(plugin: type[Plugin], **parameters: Any) -> None:
    """Raise AssertionError with every rule that the plugin breaks."""
    if broken := [f"{one.rule}: {one.problem}" for one in findings(plugin, **parameters) if one.problem]:
        raise AssertionError("\n".join([f"'{plugin.name}' breaks its contract.", *broken]))
