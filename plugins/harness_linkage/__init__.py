"""Linkage of activity counts and demographics, after Na et al. 2018."""

from harness import Attack, Dataset, Defense, Task, hookimpl
from harness_linkage.attacks.demographics import Demographics
from harness_linkage.attacks.forest import LinkageForest
from harness_linkage.attacks.rhythm import Rhythm
from harness_linkage.attacks.svm import LinkageSvm
from harness_linkage.datasets.depresjon import Depresjon
from harness_linkage.datasets.fitbit import Fitbit
from harness_linkage.datasets.simulated_cohort import SimulatedCohort
from harness_linkage.defenses.aggregate import Aggregate
from harness_linkage.defenses.generalize import Generalize
from harness_linkage.defenses.laplace_counts import LaplaceCounts
from harness_linkage.defenses.pool import Pool
from harness_linkage.tasks.active_minutes import ActiveMinutes
from harness_linkage.tasks.attribute_detail import AttributeDetail
from harness_linkage.tasks.condition import Condition
from harness_linkage.tasks.daily_curve import DailyCurve
from harness_linkage.tasks.daily_total import DailyTotal
from harness_linkage.tasks.sleep import Sleep


@hookimpl
def harness_datasets() -> list[type[Dataset]]:
    return [Depresjon, Fitbit, SimulatedCohort]


@hookimpl
def harness_attacks() -> list[type[Attack]]:
    return [Demographics, LinkageForest, LinkageSvm, Rhythm]


@hookimpl
def harness_defenses() -> list[type[Defense]]:
    return [Aggregate, Generalize, Pool, LaplaceCounts]


@hookimpl
def harness_tasks() -> list[type[Task]]:
    return [DailyTotal, ActiveMinutes, Sleep, DailyCurve, Condition, AttributeDetail]
