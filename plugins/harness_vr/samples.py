"""Simulated agents and their maps, for `harness check`."""

from dataclasses import replace
from typing import Any

from harness import Sample
from harness_vr.datasets.household import VrHousehold
from harness_vr.defenses.cohort import CohortHeatMap
from harness_vr.defenses.laplace import HeatMap

ROOM = ((0, 8), (0, 2.5), (0, 6))


def pose_sample(**parameters: Any) -> Sample:
    return Sample(parameters, VrHousehold(people=24, rate=10, identity=2).load())


def map_sample(**parameters: Any) -> Sample:
    return replace(pose_sample(**parameters), defense=HeatMap(room=ROOM, resolution=40))


def cohort_sample() -> Sample:
    return replace(pose_sample(), defense=CohortHeatMap(room=ROOM, epsilon=1000))
