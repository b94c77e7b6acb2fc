"""What `harness check` says of a scenario: its plan, without running any cell."""

from collections.abc import Iterator

from harness.description import describe_data, describe_plan
from harness.load import load
from harness.plan import Selection, make_plan
from harness.scenario import Reader
from harness.workers import LocalPool, Workers


def preview(reader: Reader) -> Iterator[str]:
    """It loads the data, since the plan depends on it."""
    scenario = reader.read()
    with Workers(LocalPool(None, reader.registry.files)) as workers:
        loaded = load(scenario, reader, workers)
    plan, data = make_plan(scenario, Selection(), reader, loaded), describe_data(scenario.dataset, loaded.store)
    people = f"{data.people:,} {'simulated ' * data.simulated}people"
    yield f"Data: {data.name}, with {people} and {data.recordings:,} recordings of {data.kind} at {data.rate:.4g} Hz"
    defenses = [chain.label for chain in plan.task_cells]
    defenses += [f"{one.candidates[0].name}, with {one.rule.parameter} to be chosen" for one in scenario.choices]
    yield f"Attacks: {'; '.join(spec.label for spec in plan.attacks)}"
    yield f"Defenses: {'; '.join(defenses)}"
    yield f"Tasks: {'; '.join(spec.label for spec in plan.tasks) or 'none'}"
    yield f"Settings of the protocol: {len(plan.settings)}. Seeds: {len(scenario.seeds)}."
    yield from [*loaded.notes, *describe_plan(plan, loaded.store)]
    cached, more = (
        sum(cell.stored() is not None for cell in plan.cells),
        " Choosing adds more." * bool(scenario.choices),
    )
    yield f"The scenario is valid. It has {len(plan.cells):,} cells, of which {cached:,} are cached.{more}"
