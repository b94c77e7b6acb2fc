import numpy as np
import pytest

from harness import NotApplicable
from harness_vr.defenses.cohort import CohortHeatMap
from harness_vr.defenses.laplace import HeatMap
from harness_vr.tasks.curves import AverageCurve
from harness_vr.tasks.maps import AverageMap, BusiestCells
from vr.rooms import ROOM, figure, released, standing

CORNERS = [(1, 1.6, 1), (7, 1.6, 1), (1, 1.6, 5)]


def test_the_maps_error_is_the_standard_rse():
    # The map (1, 0, 0, 0) becomes (0, 1, 0, 0): squared errors of 2, over squared deviations of 3/4.
    task = AverageMap(room=ROOM, resolution=2)
    assert figure(task, [standing(CORNERS[0])], [standing(CORNERS[1])]) == pytest.approx(8 / 3)


@pytest.mark.parametrize(
    "defense", [HeatMap(room=ROOM, resolution=4), CohortHeatMap(room=ROOM, resolution=4, epsilon=1e6)]
)
def test_maps_without_noise_are_exact_on_their_own_grid_and_pay_for_coarseness_on_a_finer_one(defense):
    people = [standing(*CORNERS[:2]), standing(*CORNERS[1:])]
    maps = (released(defense, *people) * 2)[:2]
    assert figure(AverageMap(room=ROOM, resolution=4), people, maps) == pytest.approx(0, abs=1e-8)
    # Each of the shares 1/4, 1/2 and 1/4 is spread over four cells.
    assert figure(AverageMap(room=ROOM, resolution=8), people, maps) == pytest.approx(0.75 * 0.375 / (0.375 - 1 / 64))


def test_maps_of_another_room_are_not_compared():
    people = [standing(CORNERS[0])]
    with pytest.raises(NotApplicable, match="room"):
        figure(AverageMap(room=ROOM), people, released(HeatMap(room=((0, 9), (0, 2.5), (0, 6))), *people))


def test_the_busiest_cells_overlap_by_their_count_and_a_flat_map_by_chance():
    task, clean = BusiestCells(room=ROOM, resolution=4, cells=2), [standing(*CORNERS[:2])]
    assert figure(task, clean, clean) == 1
    assert figure(task, clean, [standing(*CORNERS[1:])]) == 0.5
    assert figure(task, clean, [None]) == pytest.approx(2 / 16)


def path(share):
    trace = standing((0, 1.6, 0), samples=len(share))
    values = trace.values.copy()
    values[:, 0] = 6 * share
    return trace.replace(values=values)


def test_walks_at_different_paces_align_and_a_shift_costs_its_square():
    walks = [path(np.linspace(0, 1, 2000)), path(np.linspace(0, 1, 1000) ** 2), path(np.linspace(0, 1, 700) ** 0.6)]
    shifted = [walk.replace(values=walk.values + np.eye(21)[2]) for walk in walks]
    assert figure(AverageCurve(), walks, walks) == 0
    assert figure(AverageCurve(), walks, shifted) == pytest.approx(1 / 3, rel=0.01)  # a walk of 6 m has a variance of 3
    assert figure(AverageCurve(), walks, [None] * 3) == pytest.approx(1, rel=0.01)
