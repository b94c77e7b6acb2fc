"""Wrist motion that is replaced instead of perturbed: the defense, its published peers, and what tests them."""

from harness import Attack, Defense, Task, hookimpl
from harness_synthesis.attacks.donors import MotionDonors
from harness_synthesis.attacks.kept import KeptLevels, KeptSequence
from harness_synthesis.defenses.autoencoder import Autoencoder
from harness_synthesis.defenses.k_same import KSame
from harness_synthesis.defenses.resynthesize import Resynthesize
from harness_synthesis.tasks.minutes import Cadence, Posture


@hookimpl
def harness_attacks() -> list[type[Attack]]:
    return [KeptLevels, KeptSequence, MotionDonors]


@hookimpl
def harness_defenses() -> list[type[Defense]]:
    return [Resynthesize, Autoencoder, KSame]


@hookimpl
def harness_tasks() -> list[type[Task]]:
    return [Cadence, Posture]
