"""The vectorised losses against the paper's formulas, written out one window at a time."""

from itertools import product

import numpy as np
import pytest
import torch

from harness_wristprint import losses

PEOPLE = [[0, 0, 1, 1], [7, 2, 7, 7, 2, 9, 2, 7, 7, 4, 4], list(range(5)), [3] * 25 + [1] * 4]


def embedded(people, seed=0):
    points = np.random.default_rng(seed).normal(size=(len(people), 6))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def call(loss, points, people, *arguments):
    return loss(torch.tensor(points), torch.tensor(people), *arguments).item()


def papers_cd(phi, people, alpha):
    members = {u: [j for j, v in enumerate(people) if v == u] for u in people}

    def d(i, u):
        return sum(np.linalg.norm(phi[i] - phi[j]) ** 2 for j in members[u]) / len(members[u])

    consistency = sum(np.percentile([d(i, u) for i in members[u]], 95) for u in members) / len(members)
    distinction = sum(min(d(i, v) for v in members if v != u) for i, u in enumerate(people)) / len(people)
    return consistency - distinction + alpha * consistency


@pytest.mark.parametrize("people", PEOPLE)
@pytest.mark.parametrize("alpha", [0, 1, 8])
def test_the_cd_loss_is_the_papers_formula_with_a_floor_of_zero(people, alpha):
    phi = embedded(people)
    assert call(losses.consistency_distinction, phi, people, alpha) == pytest.approx(
        max(0, papers_cd(phi, people, alpha))
    )


def test_the_cd_loss_of_four_points_on_a_line_is_as_worked_by_hand():
    # C = (0 + 4) / 2 = 2. D is (9 + 25) / 2 = 17 at the ends and (1 + 9) / 2 = 5 between them, so 11.
    points = [[0.0], [2.0], [3.0], [5.0]]
    assert call(losses.consistency_distinction, points, [0, 0, 1, 1], 6) == pytest.approx(2 - 11 + 6 * 2)


def test_spreading_people_apart_lowers_the_papers_loss_without_end_but_not_ours():
    people = [0, 0, 1, 1]
    phi = np.array([[0.0], [0.1], [1.0], [1.1]]) * 1000
    assert papers_cd(phi, people, 1) < -1e5
    assert call(losses.consistency_distinction, phi, people, 1) == 0


@pytest.mark.parametrize("people", [PEOPLE[0], PEOPLE[1], PEOPLE[3]])
def test_the_triplet_loss_is_the_mean_over_every_triplet(people):
    phi = embedded(people)
    terms = [
        max(0, np.linalg.norm(phi[i] - phi[j]) - np.linalg.norm(phi[i] - phi[k]) + 0.3)
        for i, j, k in product(range(len(people)), repeat=3)
        if i != j and people[i] == people[j] != people[k]
    ]
    assert call(losses.triplet, phi, people, 0.3) == pytest.approx(np.mean(terms))


@pytest.mark.parametrize("people", PEOPLE)
def test_the_center_loss_is_half_the_squared_distance_to_the_centroid(people):
    phi = embedded(people)
    terms = [np.linalg.norm(phi[i] - phi[np.equal(people, u)].mean(axis=0)) ** 2 / 2 for i, u in enumerate(people)]
    assert call(losses.center, phi, people) == pytest.approx(np.mean(terms))


def test_the_cd_loss_has_the_gradient_of_finite_differences():
    phi, people = torch.tensor(embedded(PEOPLE[1]), requires_grad=True), torch.tensor(PEOPLE[1])
    assert losses.consistency_distinction(phi, people, 8) > 0
    assert torch.autograd.gradcheck(lambda points: losses.consistency_distinction(points, people, 8), phi)


@pytest.mark.parametrize("people", [[0, 0, 0, 0], [0, 1, 2, 3], [0, 0, 1, 1]])
@pytest.mark.parametrize("loss", [losses.consistency_distinction, losses.triplet])
def test_identical_windows_and_lone_people_have_finite_gradients(loss, people):
    phi = torch.full((4, 4), 0.5, requires_grad=True)
    (phi.sum() + loss(phi, torch.tensor(people), 1)).backward()
    assert phi.grad.isfinite().all()
