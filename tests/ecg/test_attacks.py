import numpy as np
import pytest
import torch

from ecg.hearts import Hearts, cohort, heartbeats, steady
from harness_ecg.attacks import network
from harness_ecg.attacks.cnn import EcgCnn
from harness_ecg.attacks.matched import EcgMatched
from harness_ecg.attacks.template import EcgEmbedding, EcgTemplate
from harness_ecg.leads import STANDARD
from harness_ecg.visits import Visits
from harness_ecg.waves import sessions
from support import row, run, standing

PEOPLE = 12
ATTACKS = [lambda: EcgCnn(steps=20, dense_steps=150), EcgTemplate, lambda: EcgEmbedding(steps=40), EcgMatched]


def fitted(attack, gallery):
    attack.fit(gallery, np.arange(len(gallery)))
    return attack


def found(attack, probes):
    return np.mean(attack.score(probes).argmax(axis=1) == np.arange(len(probes)))


@pytest.mark.parametrize("leads", [1, 12])
def test_the_cnn_finds_planted_hearts_at_the_same_pace(leads):
    known, released = ([steady(person, leads=leads, seed=seed) for person in range(PEOPLE)] for seed in (0, 1))
    assert found(fitted(ATTACKS[0](), known), released) >= 0.9


@pytest.mark.parametrize("leads", [1, 12])
@pytest.mark.parametrize("build", ATTACKS[1:])
def test_planted_hearts_are_found_again_at_another_pace(build, leads):
    assert found(fitted(build(), cohort(PEOPLE, 0, leads=leads)), cohort(PEOPLE, 1, leads=leads)) >= 0.7


@pytest.mark.parametrize("build", ATTACKS)
def test_equal_hearts_are_not_told_apart_and_any_probe_gets_finite_scores_of_its_own(build):
    attack, probes = fitted(build(), cohort(PEOPLE, 0, identity=0)), cohort(PEOPLE, 1, identity=0)
    assert found(attack, probes) <= 4 / PEOPLE
    odd = [
        probes[0].replace(values=values)
        for values in (np.zeros((500, 3)), probes[0].values[:1], probes[0].values[:200])
    ]
    scores = attack.score([*odd, *probes])
    assert np.isfinite(scores).all()
    assert scores[3:5] == pytest.approx(attack.score(probes[:2]), abs=0.02)


def test_templates_match_a_probe_with_one_beat_at_another_rate():
    probes = [heartbeats(person, [0.9], 2, rate=100, seed=1) for person in range(PEOPLE)]
    assert found(fitted(EcgTemplate(), cohort(PEOPLE, 0)), probes) == 1


def test_the_matched_attack_finds_people_in_noise_that_hides_their_beats_from_templates():
    known, drowned = cohort(PEOPLE, 0, leads=12), cohort(PEOPLE, 1, leads=12, noise=1.5)
    assert found(fitted(EcgMatched(), known), drowned) >= 0.9 > found(fitted(EcgTemplate(), known), drowned)


def test_the_embedding_of_background_people_serves_a_gallery_without_training(monkeypatch):
    (attack, known, released) = EcgEmbedding(steps=60), cohort(40, 0), cohort(40, 1)
    attack.prepare(known[PEOPLE:], np.arange(40 - PEOPLE))
    monkeypatch.setattr(EcgEmbedding, "_learn", None)
    assert found(fitted(attack, known[:PEOPLE]), released[:PEOPLE]) == 1


def test_the_network_has_the_papers_layers():
    layers = [*network.Convolutions(12).layers, *network.dense(7)]
    weights = [tuple(layer.weight.shape) for layer in layers if isinstance(layer, torch.nn.Conv2d | torch.nn.Linear)]
    assert weights == [
        *((after, before, 1, 5) for before, after in [(1, 16), (16, 16), (16, 32), (32, 32), (32, 64)]),
        *[(128, 64, 12, 1), (128, 128 * 18), (64, 128), (7, 64)],
    ]
    kinds = [type(layer).__name__ for layer in layers]
    assert [kinds.count(kind) for kind in ("BatchNorm2d", "MaxPool2d", "Dropout")] == [6, 4, 2]


def test_a_simulated_visit_keeps_lead_iii_the_difference_of_ii_and_i():
    beats = np.array([sessions(trace, ())[0].average for trace in cohort(20, 0, leads=12)])
    beats[..., 2] = beats[..., 1] - beats[..., 0]
    other = Visits(beats, STANDARD)(beats, np.random.default_rng(0))
    assert other[..., 2] == pytest.approx(other[..., 1] - other[..., 0], abs=1e-4)
    assert 0.1 < (other - beats).std() / beats.std() < 0.8


def test_a_whole_run_finds_people_and_their_planted_sex_until_amplitude_is_normalised():
    defenses = ["none", "normalize-amplitude", "remove-leads"]
    dataset = {"name": "hearts", "people": 40}
    results = run(
        Hearts, dataset=dataset, attacks=["ecg-template", "ecg-attributes"], defenses=defenses, protocol={"replays": 2}
    )
    assert results.failures == []
    assert (
        standing(results, "none").inferred["sex"].value
        > 0.9
        > 0.75
        > standing(results, "normalize-amplitude").inferred["sex"].value
    )
    assert standing(results, "remove-leads").risk.value > 0.8
    naive, informed = (row(results, "rank1", defense="remove-leads", knowledge=one) for one in ("naive", "informed"))
    assert naive.value == informed.value  # both hold the same clean lead


def test_templates_count_a_pace_that_fits_and_hold_no_other_against_a_person_without_limit():
    attack = fitted(EcgTemplate(), [steady(0, bpm, identity=0) for bpm in (55, 70, 90)])
    scores = attack.score([steady(0, bpm, identity=0, seed=1) for bpm in (55, 70, 90)])
    assert scores.argmax(axis=1).tolist() == [0, 1, 2]
    other_day, any_day = attack._with_pace(np.zeros((2, 3)), np.array([[np.log(0.4), 0.01, 9], [np.log(3), 0.01, 9]]))
    assert other_day.tolist() == any_day.tolist()


def test_a_session_without_beats_leaves_a_persons_pace_as_it_is():
    beating = steady(0, 70)
    flat, attack = beating.replace(values=np.zeros_like(beating.values)), EcgTemplate()
    attack.fit([beating, flat, beating, flat], np.array([0, 0, 1, 2]))
    assert attack.paces[0].tolist() == attack.paces[1].tolist()
    assert np.exp(attack.paces[:, 0]) == pytest.approx([60 / 70, 60 / 70, 1], abs=0.005)
