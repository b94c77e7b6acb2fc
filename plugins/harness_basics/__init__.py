"""General datasets, attacks, defenses and tasks: enough to audit any evenly sampled signal."""

from harness import Attack, Dataset, Defense, Task, hookimpl
from harness_basics.attacks.correlation import Correlation
from harness_basics.attacks.features import Features
from harness_basics.attacks.metadata import Metadata
from harness_basics.attacks.routine import Routine
from harness_basics.datasets.shoulder import Shoulder
from harness_basics.datasets.synthetic import Synthetic
from harness_basics.datasets.table import Table
from harness_basics.datasets.wisdm import Wisdm
from harness_basics.defenses.coarsen import Downsample, Quantize
from harness_basics.defenses.noise import Gaussian, Laplace
from harness_basics.defenses.none import NoDefense
from harness_basics.defenses.rotate import Rotate
from harness_basics.tasks.activity import Activity, ActivityTransfer
from harness_basics.tasks.distortion import Distortion
from harness_basics.tasks.intensity import Intensity


@hookimpl
def harness_datasets() -> list[type[Dataset]]:
    return [Shoulder, Synthetic, Table, Wisdm]


@hookimpl
def harness_attacks() -> list[type[Attack]]:
    return [Correlation, Features, Metadata, Routine]


@hookimpl
def harness_defenses() -> list[type[Defense]]:
    return [Downsample, Gaussian, Laplace, NoDefense, Quantize, Rotate]


@hookimpl
def harness_tasks() -> list[type[Task]]:
    return [Activity, ActivityTransfer, Distortion, Intensity]
