import numpy as np
import pytest
import torch

from harness import Example
from harness_synthesis.attacks.kept import KeptLevels, KeptSequence
from harness_synthesis.defenses.adversaries import identity_loss
from harness_synthesis.defenses.autoencoder import Autoencoder
from harness_synthesis.defenses.k_same import KSame
from harness_synthesis.defenses.resynthesize import Resynthesize
from harness_synthesis.tasks.minutes import Cadence, Posture
from synthesis.wrists import RATE, cohort, enmo, prepared, released, swinging


def test_k_same_gives_a_group_the_same_windows_at_its_mean_intensity():
    people = [swinging((0.002, 2), (0.1 + 0.02 * p, 2), seed=p) for p in range(4)]
    windows = [trace.values.reshape(-1, 5 * RATE, 3) for trace in released(KSame(k=4), people)]
    assert len({frozenset(window.tobytes() for window in own) for own in windows}) == 1
    assert enmo(windows[0][12:]) == pytest.approx(np.mean([enmo(one.values[60 * RATE :]) for one in people]), rel=0.01)


def test_the_identity_loss_agrees_with_one_worked_by_hand():
    loss = identity_loss(torch.tensor([[0.2, 0.5, 0.3]]).log(), torch.tensor([0]))
    assert loss.item() == pytest.approx(-np.log(0.8) - np.log(0.5))


def test_an_autoencoder_without_adversaries_learns_to_copy():
    [person] = cohort(1)
    [made] = released(prepared(Autoencoder(identity=0, activity=0, steps=150)), [person])
    assert np.corrcoef(made.values[:, 2], person.values[:, 2])[0, 1] > 0.9


def score(task, cleans, releases):
    tallies = [task.tally(Example(clean, own, [], [])) for clean, own in zip(cleans, releases, strict=True)]
    return task.metrics(np.mean(tallies, axis=0))[task.metric]


def test_cadence_counts_only_minutes_with_steps_and_nothing_for_a_lost_one():
    cleans = [swinging((0.002, 3), (0.2, cadence)) for cadence in (1.6, 2.4)]
    hurried = [swinging((0.2, 1.3), (0.2, cadence)) for cadence in (1.8, 2.6)]
    assert score(Cadence(), cleans, hurried) == pytest.approx(1 - 0.2**2 / 0.4**2, abs=0.02)
    assert score(Cadence(), cleans, [cleans[0], None]) == pytest.approx(0.5)


def test_posture_is_the_angle_of_the_third_axis():
    def tilted(degrees):
        still = swinging((0, 1))
        return still.replace(values=0 * still.values + [np.cos(np.radians(degrees)), 0, np.sin(np.radians(degrees))])

    assert score(Posture(), [tilted(-30), tilted(30)], [tilted(-15), tilted(45)]) == pytest.approx(0.75, abs=1e-4)


def identified(attack, defense, people):
    gallery = [trace for seed in range(3, 7) for trace in released(defense, people, seed)]
    attack.fit(gallery, np.tile(np.arange(len(people)), 4))
    return np.mean(attack.score(released(defense, people, seed=2)).argmax(axis=1) == np.arange(len(people)))


def test_levels_give_people_away_until_a_crowd_shares_them():
    assert identified(KeptLevels(), prepared(Resynthesize(crowd=1)), cohort(12)) > 0.9
    assert identified(KeptLevels(), prepared(Resynthesize(crowd=12)), cohort(12)) < 0.35


def test_the_order_of_activities_gives_people_away_even_in_one_crowd():
    bouts, rng = np.array([(0.002, 1.5)] * 4 + [(0.2, 1.8)] * 4), np.random.default_rng(0)
    people = [swinging(*rng.permutation(bouts), seed=seed, joined=True) for seed in range(8)]
    assert identified(KeptSequence(), prepared(Resynthesize()), people) > 0.7


def test_one_short_member_does_not_flatten_a_k_same_group():
    made = released(KSame(k=10), [*cohort(9), swinging((0.002, 1), seconds=5)])
    assert min(enmo(trace.values[60 * RATE :]) for trace in made if trace.seconds > 60) > 0.1
