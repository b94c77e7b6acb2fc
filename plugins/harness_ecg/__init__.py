"""Re-identification from ECGs, after Ghazarian et al. 2022."""

from harness import Attack, Dataset, Defense, Task, hookimpl
from harness_ecg.attacks.attributes import EcgAttributes
from harness_ecg.attacks.cnn import EcgCnn
from harness_ecg.attacks.matched import EcgMatched
from harness_ecg.attacks.rhythm import EcgDonors, EcgIntervals, EcgRhythm
from harness_ecg.attacks.template import EcgEmbedding, EcgTemplate
from harness_ecg.datasets.folder import EcgArrhythmia, EcgId, PtbXl, Wfdb
from harness_ecg.datasets.simulated import SimulatedEcg
from harness_ecg.defenses.low_pass import LowPass
from harness_ecg.defenses.normalize import NormalizeAmplitude, NormalizeRate
from harness_ecg.defenses.remove_leads import RemoveLeads
from harness_ecg.defenses.resynthesize import ResynthesizeEcg
from harness_ecg.tasks.heart_rate import HeartRate
from harness_ecg.tasks.rhythm_diagnosis import RhythmDiagnosis, RhythmTransfer
from harness_ecg.tasks.voltage import QrsVoltage


@hookimpl
def harness_datasets() -> list[type[Dataset]]:
    return [Wfdb, EcgArrhythmia, PtbXl, EcgId, SimulatedEcg]


@hookimpl
def harness_attacks() -> list[type[Attack]]:
    return [EcgCnn, EcgTemplate, EcgEmbedding, EcgMatched, EcgRhythm, EcgIntervals, EcgAttributes, EcgDonors]


@hookimpl
def harness_defenses() -> list[type[Defense]]:
    return [LowPass, RemoveLeads, NormalizeAmplitude, NormalizeRate, ResynthesizeEcg]


@hookimpl
def harness_tasks() -> list[type[Task]]:
    return [RhythmDiagnosis, RhythmTransfer, HeartRate, QrsVoltage]
