import numpy as np
import pytest
import torch

from harness import Recipe, Shadows, Trainer, Windows
from harness.kit.recipes import trained
from harness_stress.attacks.audit import CanaryAudit, bound_from, least_epsilon
from harness_stress.attacks.regression import ShadowRegression
from harness_stress.dp_sgd import DpSgd
from harness_stress.private import gradients, trainer
from harness_stress.tasks.networks import Logistic

rng = np.random.default_rng(0)
WINDOWS = Windows(rng.normal(size=(60, 3)).astype("f4"), rng.integers(2, size=60), np.arange(60) // 6, (60, 10))


def audited(unit, epsilon=1, batch=None):
    def train(build, windows):
        return trained(build, windows, Recipe(4, 0.1, batch), DpSgd(epsilon=epsilon, unit=unit), 0)

    return CanaryAudit().lower_bound(Trainer(WINDOWS, unit, lambda: Logistic(3), train))


@pytest.mark.parametrize(("canaries", "delta", "expected"), [(100, 0, 0.702), (1000, 1e-4, 0.673)])
def test_the_bound_is_the_papers_for_75_of_100_guesses(canaries, delta, expected):
    assert least_epsilon(canaries, 100, 75, delta, 0.05) == pytest.approx(expected, abs=1e-3)


def test_randomised_response_is_bounded_closely_and_seldom_overstated():
    inside = rng.random((60, 1000)) < 0.5
    told = inside ^ (rng.random(inside.shape) < 1 / (1 + np.e))  # exactly ε = 1
    bounds = np.array(
        [bound_from(one + rng.random(1000) / 2, own, 0, 0.05) for one, own in zip(told, inside, strict=True)]
    )
    assert np.median(bounds) > 0.75
    assert np.mean(bounds > 1) <= 0.1


@pytest.mark.parametrize("unit", ["window", "person"])
def test_an_honest_trainer_stays_under_its_epsilon_and_the_audit_is_not_blind(unit):
    assert audited(unit) < 1
    assert audited(unit, batch=20) < 1
    assert 1 < audited(unit, epsilon=10) < 10


@pytest.mark.parametrize("unit", ["window", "person"])
def test_a_trainer_without_noise_is_caught(monkeypatch, unit):
    monkeypatch.setattr(trainer.Optimiser, "add_noise", lambda self: None)
    assert audited(unit) > 3


@pytest.mark.parametrize("unit", ["window", "person"])
def test_a_trainer_without_clipping_is_caught(monkeypatch, unit):
    monkeypatch.setattr(gradients, "clip_factors", lambda norms, clip: torch.ones_like(norms))
    assert audited(unit) > 3


def test_a_trainer_that_clips_a_persons_windows_apart_is_caught(monkeypatch):
    units = trainer.Units
    monkeypatch.setattr(trainer, "Units", lambda windows, unit, device: units(windows, "window", device))
    assert audited("person") > 1


def test_regression_finds_members_who_move_only_other_peoples_margins():
    inside, effects = rng.random((61, 10)) < 0.5, rng.normal(size=(10, 60)) * (WINDOWS.people != np.arange(10)[:, None])
    margins = inside @ effects + rng.normal(0, 0.3, (61, 60))
    scores = ShadowRegression().guess(margins[0], Shadows(margins[1:], inside[1:], WINDOWS.people))
    assert np.array_equal(scores > 0.5, inside[0])
