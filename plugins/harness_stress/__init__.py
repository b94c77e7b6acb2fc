"""Private training (Lange et al. 2023): stress detection under DP-SGD, and attacks that test its guarantee."""

from harness import Attack, Dataset, Defense, Task, hookimpl
from harness_stress.attacks.audit import CanaryAudit
from harness_stress.attacks.likelihood_ratio import LikelihoodRatio
from harness_stress.attacks.loss_threshold import LossThreshold
from harness_stress.attacks.regression import ShadowRegression
from harness_stress.dp_sgd import DpSgd
from harness_stress.tasks.linear import StressLinear
from harness_stress.tasks.transformer import StressTransformer
from harness_stress.wesad import Wesad


@hookimpl
def harness_datasets() -> list[type[Dataset]]:
    return [Wesad]


@hookimpl
def harness_attacks() -> list[type[Attack]]:
    return [LossThreshold, LikelihoodRatio, ShadowRegression, CanaryAudit]


@hookimpl
def harness_defenses() -> list[type[Defense]]:
    return [DpSgd]


@hookimpl
def harness_tasks() -> list[type[Task]]:
    return [StressLinear, StressTransformer]
