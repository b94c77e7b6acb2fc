"""VR motion (Sun et al. 2024): Laplace noise on trajectories and heat maps, and whether it protects."""

from harness import Attack, Dataset, Defense, Task, hookimpl
from harness_vr.attacks.cnn import HeatMapCnn
from harness_vr.attacks.cohort import MapMembership
from harness_vr.attacks.features import VrFeatures
from harness_vr.attacks.lstm import VrLstm
from harness_vr.attacks.matcher import MapMatcher
from harness_vr.attacks.path import VrPath
from harness_vr.datasets.cafe import VrCafe
from harness_vr.datasets.household import VrHousehold
from harness_vr.datasets.xr_csv import XrCsv
from harness_vr.defenses.body import NormalizeBody, OffsetBody
from harness_vr.defenses.cohort import CohortHeatMap
from harness_vr.defenses.laplace import HeatMap, LaplaceHeatMap, LaplaceTrajectory
from harness_vr.defenses.outliers import DropOutliers
from harness_vr.defenses.resynthesize import ResynthesizeVr
from harness_vr.tasks.choice import VrChoice
from harness_vr.tasks.curves import AverageCurve
from harness_vr.tasks.maps import AverageMap, BusiestCells


@hookimpl
def harness_datasets() -> list[type[Dataset]]:
    return [VrCafe, XrCsv, VrHousehold]


@hookimpl
def harness_attacks() -> list[type[Attack]]:
    return [VrFeatures, VrPath, VrLstm, HeatMapCnn, MapMatcher, MapMembership]


@hookimpl
def harness_defenses() -> list[type[Defense]]:
    return [
        LaplaceTrajectory,
        HeatMap,
        LaplaceHeatMap,
        CohortHeatMap,
        NormalizeBody,
        OffsetBody,
        DropOutliers,
        ResynthesizeVr,
    ]


@hookimpl
def harness_tasks() -> list[type[Task]]:
    return [AverageCurve, AverageMap, BusiestCells, VrChoice]
