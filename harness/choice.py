"""Choosing a defense's strongest setting that still meets a limit on utility. Only tasks run for the others."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace

from harness.cell import Cell, Outcome
from harness.load import Loaded
from harness.plan import Plan, Selection, make_plan
from harness.report.wording import number, percent
from harness.scenario import Choice, Reader, Scenario
from harness.spec import Chain
from harness.utility import Used, measure_task, utility_kept

_CLEARLY = 0.05  # of a metric's range
Compute = Callable[[Sequence[Cell]], list[Outcome]]


def with_choices_made(
    scenario: Scenario, selection: Selection, reader: Reader, loaded: Loaded, compute: Compute
) -> tuple[Scenario, list[str]]:
    """The scenario with a line for each choice, and notes on how it was made."""
    chosen, notes = [], []
    for choice in scenario.choices:
        if selection.defenses and choice.candidates[0].name not in selection.defenses:
            continue
        trial = make_plan(
            replace(scenario, defenses=[*scenario.defenses, *choice.candidates]),
            replace(selection, defenses=()),
            reader,
            loaded,
        )
        chain, note = _choose(choice, trial, scenario, compute)
        chosen += [replace(chain, chosen=True)] if chain else []
        notes.append(note)
    return replace(scenario, defenses=[*scenario.defenses, *chosen] or [Chain([])]), notes


def _choose(choice: Choice, plan: Plan, scenario: Scenario, compute: Compute) -> tuple[Chain | None, str]:
    cells = {chain.key: own for chain, own in plan.task_cells.items()}
    rule, first, last = choice.rule, choice.candidates[0], choice.candidates[-1]
    tasks = [task for task in cells[first.key] if rule.task in (None, task.name, task.label)]
    if not tasks or (rule.task and len(tasks) > 1):
        names = ", ".join(f"'{task.label}'" for task in cells[first.key]) or "none"
        raise scenario.document.error(choice.key, f"`choose` needs one of the scenario's tasks, which are: {names}.")
    sign = -1 if rule.task and tasks[0].cls.best < tasks[0].cls.worst else 1
    measure, show = (f"{rule.task} {tasks[0].cls.metric}", number) if rule.task else ("utility kept", percent)

    def used(chain: Chain) -> list[Used]:
        return [measure_task(compute(cells[chain.key][task]), task.cls) for task in tasks]

    def figure(chain: Chain) -> float | None:
        if rule.task:
            found = used(chain)[0].figures.get(tasks[0].cls.metric)
            return found[0].value if found else None
        kept = utility_kept(used(chain), used(plan.baseline))
        return kept.value if kept else None

    def meets(chain: Chain) -> bool:
        return (value := figure(chain)) is not None and sign * value >= sign * rule.limit

    goal = f"{measure} of at {'least' if sign > 0 else 'most'} {show(rule.limit)}"
    place = bisect_left(choice.candidates, True, key=meets)
    if place in (0, len(choice.candidates)):  # where a list that runs backwards ends up
        strong, weak = figure(first), figure(last)
        span = abs(tasks[0].cls.best - tasks[0].cls.worst) if rule.task else 1
        if strong is not None and weak is not None and sign * (strong - weak) > _CLEARLY * span and meets(first):
            problem = f"{first.label} is more useful than {last.label}. List `among` from the strongest to the weakest."
            raise scenario.document.error(choice.key, problem)
    if place == len(choice.candidates):
        reached = "could not be measured" if (value := figure(last)) is None else f"has {show(value)}"
        return None, f"No setting tried has {goal}, so none was chosen: the weakest, {last.label}, {reached}."
    best = choice.candidates[place]
    return best, (
        f"Chosen as the strongest setting with {goal} ({show(figure(best) or 0)}), among "
        f"{rule.parameter} from {number(rule.values[0])} to {number(rule.values[-1])}: {best.label}."
    )
