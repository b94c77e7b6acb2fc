"""Simulated weeks of counts, for `harness check`."""

from dataclasses import replace
from typing import Any

from harness import Recording, Sample
from harness_linkage.datasets.simulated_cohort import SimulatedCohort


def days_sample(**parameters: Any) -> Sample:
    weeks = [one for one in SimulatedCohort(people=24, habits=1.0).load() if isinstance(one, Recording)]
    labelled = [replace(one, label=str(one.attributes["sex"])) for one in weeks]
    return Sample(parameters, labelled, {"split": "days"})
