"""One task on one release of everyone's whole recordings, measured on people whom its model has not seen."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

import numpy as np

from harness.cache import derive_seed
from harness.cell import Cell, Outcome
from harness.defend import folds, require_kind
from harness.errors import ContractError, NotApplicable
from harness.pictures import cohort_pictures
from harness.plugin import Example, Task
from harness.resampling import DRAWS, groups_of, person_weights
from harness.scores import Floats
from harness.store import Store
from harness.trace import Trace
from harness.whole_release import release_whole


class TaskCell(Cell):
    def compute(self, store: Store) -> Outcome:
        everyone, clean, release = release_whole(self, store)
        records = release.records
        if not records:
            raise NotApplicable("the defense released nobody")
        task: Task = self.plugin.build(derive_seed(self.seed, "task"))
        own: dict[int, list[Trace]] = defaultdict(list)
        for record in records:
            require_kind(task, record.trace)
            for person in record.people:
                own[person].append(record.trace)
        examples = {p: _example(clean[p], own[p], [bout.label for bout in everyone[p]], store.labels) for p in clean}

        tallies: dict[int, Floats] = {}
        sees_all = task.within_person or task.describes_cohort
        by_folds = type(task).fit is not Task.fit and not sees_all
        rng = np.random.default_rng(derive_seed(self.seed, "folds"))
        for tested in folds(sorted(clean), [r.people for r in records], rng) if by_folds else [set(clean)]:
            task = self.plugin.build(derive_seed(self.seed, "task"))
            task.fit([example for person, example in examples.items() if sees_all or person not in tested])
            tallies |= {person: np.array(task.tally(examples[person]), dtype=np.float64) for person in sorted(tested)}
        outcome = resampled(task, tallies, store.people, task.metrics)
        if (pictures := cohort_pictures(map(task.picture, tallies.values()))) is not None:
            outcome.arrays["pictures"] = pictures
        return outcome


def _example(clean: Trace, parts: Sequence[Trace], labels: list[str | None], classes: list[str]) -> Example:
    if not parts:
        return Example(clean, None, labels, classes)
    released = parts[0]
    if len(parts) > 1:  # the defense spread the person over several pseudonyms
        offsets = np.cumsum([0, *(len(part.values) for part in parts)]).tolist()
        segments = [
            segment._replace(start=segment.start + offset, stop=segment.stop + offset)
            for part, offset in zip(parts, offsets, strict=False)
            for segment in part.segments
        ]
        released = released.replace(values=np.concatenate([part.values for part in parts]), segments=segments)
    # A merged record may have more recordings than this person.
    extra = max(segment.recording for segment in released.segments) + 1 - len(labels)
    return Example(clean, released, labels + [None] * extra, classes)


def resampled(
    task: Task, tallies: dict[int, Floats], population: int, metrics: Callable[[Floats], Mapping[str, float]]
) -> Outcome:
    """The task's metrics for everyone (the first row) and for each resampling of people."""
    people = sorted(tallies)
    if len({tally.shape for tally in tallies.values()}) > 1:
        raise ContractError(f"task '{task.name}' returned tallies of different shapes")
    weights = person_weights(population)[:, people]
    without = [~np.isin(np.arange(len(people)), group) for group in groups_of(people)]
    weights = np.vstack([weights, *without])
    means = np.tensordot(weights / weights.sum(axis=1, keepdims=True), [tallies[person] for person in people], axes=1)
    figures = [metrics(mean) for mean in means[: DRAWS + 1]]
    with np.errstate(all="ignore"), suppress(NotApplicable, ZeroDivisionError):  # one group may hold all of a class
        rest = [metrics(mean) for mean in means[DRAWS + 1 :]]
        figures += rest if np.isfinite([list(row.values()) for row in rest]).all() else []
    arrays = {name: np.array([row[name] for row in figures], dtype=np.float64) for name in figures[0]}
    if task.metric not in arrays:
        raise ContractError(f"task '{task.name}' did not return its metric '{task.metric}'")
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise ContractError(f"task '{task.name}' returned figures that are NaN or infinite")
    draws = np.array(list(arrays.values()))[:, : DRAWS + 1]
    facts = {"people": people, "metrics": list(arrays)}
    return Outcome(facts=facts, arrays={"draws": draws, "without_groups": arrays[task.metric][DRAWS + 1 :]})
