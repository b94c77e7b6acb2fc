import pickle
import subprocess
import sys

import numpy as np
import pytest

from harness import Segment, Trace
from harness_wristprint import base_model
from harness_wristprint.attack import WristPrint, majority, max_mean
from harness_wristprint.segmenting import complete_minutes

PEOPLE = np.arange(4)


def gait(person, seconds, seed=0, rate=20, channels=3):
    """People differ only in their pace."""
    rng = np.random.default_rng([person, seed])
    times = np.arange(round(seconds * rate))[:, None] / rate + rng.uniform(0, 10)
    motion = np.sin(2 * np.pi * 0.8 * 1.5**person * times + np.arange(channels))
    return Trace(motion + rng.normal(0, 0.2, motion.shape), rate, kind="acceleration")


def fitted(gallery=None, people=None, **parameters):
    gallery = gallery or [gait(person, 30) for person in PEOPLE]
    attack = WristPrint(**{"steps": 100} | parameters)
    attack.fit(gallery, np.arange(len(gallery)) if people is None else people)
    return attack


def named(attack, seconds=10, **shape):
    return attack.score([gait(person, seconds, seed=1, **shape) for person in PEOPLE]).argmax(axis=1).tolist()


def pieces(*runs, rate=1):
    """A trace of sample numbers, from a gap and a length in seconds for each segment."""
    stops = np.cumsum([length * rate for _, length in runs]).tolist()
    segments = [Segment(stop - n * rate, stop, gap=gap) for (gap, n), stop in zip(runs, stops, strict=True)]
    return Trace(np.arange(stops[-1])[:, None], rate, segments=segments)


@pytest.fixture(scope="module")
def attack():
    return fitted()


@pytest.fixture
def taught(monkeypatch):
    """Replaces training by a record of its crop and steps."""
    calls = []
    monkeypatch.setattr(base_model, "train", lambda _, gallery, people, crop, steps: calls.append((crop, steps)))
    return calls


@pytest.mark.parametrize(
    "parameters",
    [{"architecture": name} for name in ("cnn-gru", "cnn", "rnn", "shallow")]
    + [{"loss": name} for name in ("cross-entropy", "triplet", "center")]
    + [{"boosting": "majority"}, {"window": "select"}],
    ids=str,
)
def test_every_variant_finds_a_planted_identity_after_pickling(parameters):
    assert named(pickle.loads(pickle.dumps(fitted(**parameters)))) == [0, 1, 2, 3]


def test_pure_noise_is_identified_at_chance():
    rng = np.random.default_rng(0)
    noise = [Trace(rng.normal(size=(200, 3)), 20) for _ in range(204)]
    hits = fitted(noise[:4]).score(noise[4:]).argmax(axis=1) == np.tile(PEOPLE, 50)
    assert hits.mean() == pytest.approx(0.25, abs=0.1)


def test_the_seed_decides_the_scores_and_chunks_do_not(attack):
    probes = [gait(person, 10, seed=1) for person in PEOPLE]
    np.testing.assert_array_equal(
        np.vstack([fitted().score(probes[:1]), attack.score(probes[1:])]), attack.score(probes)
    )
    assert not np.array_equal(fitted(seed=1).score(probes), attack.score(probes))


def test_a_strangers_best_score_is_below_that_of_everyone_known(attack):
    stranger = Trace(np.random.default_rng(0).normal(0, 0.7, (200, 3)), 20)
    best = attack.score([stranger, *(gait(person, 10, seed=1) for person in PEOPLE)]).max(axis=1)
    assert best[0] < best[1:].min()


@pytest.mark.parametrize("shape", [{"rate": 50}, {"rate": 10}, {"seconds": 1.2}], ids=str)
def test_probes_at_another_rate_or_shorter_than_a_window_are_identified(attack, shape):
    assert named(attack, **shape) == [0, 1, 2, 3]


def test_a_person_with_less_than_a_window_is_still_learnt():
    assert named(fitted([gait(person, 30 if person < 3 else 1.5) for person in PEOPLE])) == [0, 1, 2, 3]


@pytest.mark.parametrize("architecture", ["cnn-gru", "shallow"])
@pytest.mark.parametrize(("samples", "channels", "people"), [(1, 3, 2), (5, 1, 1), (100, 7, 3)])
def test_tiny_constant_galleries_and_wild_probes_give_finite_scores(architecture, samples, channels, people):
    still = Trace(np.ones((samples, channels)), 20, kind="acceleration")
    attack = fitted([still] * people, steps=3, architecture=architecture, window="select")
    scores = attack.score([still, still.replace(values=np.full((1, channels), 1e30))])
    np.testing.assert_allclose(scores.sum(axis=1), [1, 1])


def test_the_embedding_has_a_row_for_each_window_and_keeps_people_apart(attack):
    one, again, other = attack.embed([gait(0, 16), gait(0, 8, seed=1), gait(1, 0.5)])
    assert [own.shape for own in (one, again, other)] == [(10, 128), (5, 128), (1, 128)]
    assert np.linalg.norm(one - again[0], axis=1).max() < np.linalg.norm(one - other, axis=1).min()


@pytest.mark.parametrize(
    ("seconds", "rate", "window", "samples", "model_rate"),
    [
        (3600, 100, None, 500, 25),
        (3600, 20, None, 400, 20),
        (110, 20, None, 88, 20),
        (3600, 1, None, 32, 1),
        (40, 1, None, 10, 1),
        (110, 20, 30, 600, 20),
        (10, 20, 30, 200, 20),
    ],
)
def test_the_window_follows_its_rule_and_slow_data_keeps_its_rate(taught, seconds, rate, window, samples, model_rate):
    attack = fitted([gait(0, seconds, rate=rate)], window=window)
    assert (attack.length, attack.model_rate) == (samples, model_rate)


def test_replays_change_neither_the_window_nor_the_number_of_steps(taught):
    gallery = [gait(person, 120) for person in PEOPLE]
    assert fitted(gallery, steps=None).length == fitted(gallery * 20, np.tile(PEOPLE, 20), steps=None).length
    assert taught[0] == taught[1]


def test_selection_takes_the_window_that_works_on_later_data(monkeypatch):
    def likelihoods(last_taught, windows):
        assert windows.min() % 1000 > last_taught
        return np.eye(2)[(windows[:, 0, 0] >= 1000) ^ (windows.shape[1] != 45) * 1]

    monkeypatch.setattr(base_model, "train", lambda _, gallery, *rest: gallery[0].values.max())
    monkeypatch.setattr(base_model, "likelihoods", likelihoods)
    gallery = [Trace(np.arange(600)[:, None] + 1000 * person, 1) for person in (0, 1)]
    assert fitted(gallery, window="select").length == 45


def test_the_two_boosting_rules_differ_as_in_the_paper():
    likelihoods = np.array([[0.5, 0.4, 0.1], [0.5, 0.4, 0.1], [0.05, 0.85, 0.1]])
    np.testing.assert_allclose(max_mean(likelihoods), [0.35, 0.55, 0.1])
    np.testing.assert_allclose(majority(likelihoods, 0.3), np.array([2.35, 1.55, 0.1]) / 4)
    np.testing.assert_allclose(majority(likelihoods, 0.6), np.array([0.35, 1.55, 0.1]) / 4)
    np.testing.assert_allclose(majority(likelihoods, 0.9), np.array([0.35, 0.55, 0.1]) / 4)


@pytest.mark.parametrize(("gap", "kept"), [(9, [(0, 80), (80, 181)]), (10, [(0, 60), (110, 181)])])
def test_a_minute_needs_85_percent_of_its_samples(gap, kept):
    trace = complete_minutes(pieces((None, 80), (gap, 101)))
    assert [(trace.values[s.start, 0], trace.values[s.stop - 1, 0] + 1) for s in trace.segments] == kept


@pytest.mark.parametrize("runs", [[(None, 5)], [(None, 70), (None, 5)], [(None, 70)] + [(10, 20)] * 20])
def test_short_or_mostly_incomplete_traces_are_kept_whole(runs):
    trace = pieces(*runs)
    assert complete_minutes(trace) is trace


def test_listing_the_attack_does_not_load_torch():
    code = "import sys, harness_wristprint as w; w.harness_attacks(); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
