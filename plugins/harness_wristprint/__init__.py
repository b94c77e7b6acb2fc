"""WristPrint (Saleheen et al. 2021): re-identification from wrist motion, and the data and tasks for its analysis."""

from harness import Attack, Dataset, Task, hookimpl
from harness_wristprint.activity_cnn import ActivityCnn
from harness_wristprint.attack import WristPrint
from harness_wristprint.e4_sessions import E4Sessions
from harness_wristprint.traits import Traits


@hookimpl
def harness_datasets() -> list[type[Dataset]]:
    return [E4Sessions]


@hookimpl
def harness_attacks() -> list[type[Attack]]:
    return [WristPrint, Traits]


@hookimpl
def harness_tasks() -> list[type[Task]]:
    return [ActivityCnn]
