import numpy as np
import pytest
from scipy.signal import lfilter
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from harness import Segment, Trace, kit
from harness_basics.attacks.correlation import Correlation
from harness_basics.attacks.features import Features
from harness_basics.attacks.metadata import Metadata
from harness_basics.attacks.panel import Discriminant
from harness_basics.attacks.routine import Routine
from harness_basics.defenses.noise import Laplace
from harness_basics.defenses.rotate import Rotate
from support import noise


def named(attack, gallery, probes):
    attack.fit(gallery, np.arange(len(gallery)))
    scores = attack.score(probes)
    assert np.isfinite(scores).all()
    return scores.argmax(axis=1).tolist()


def rhythm(person, samples, seed, channels=3, rate=20):
    """Everyone has the same mean and variance, and a frequency of their own."""
    rng = np.random.default_rng([person, seed])
    wave = np.sin(np.arange(samples)[:, None] * (0.3 + 0.25 * person) + rng.uniform(0, 7, channels))
    return Trace(wave + rng.normal(0, 0.3, wave.shape), rate)


@pytest.mark.parametrize(
    ("channels", "rate", "samples"), [(3, 20, 400), (1, 1 / 60, 400), (12, 500, 1200), (3, 20, 60)]
)
def test_features_finds_a_planted_rhythm_in_any_signal_and_in_short_probes(channels, rate, samples):
    gallery = [rhythm(person, 2000, 0, channels, rate) for person in range(5)]
    assert named(Features(), gallery, [rhythm(p, samples, 1, channels, rate) for p in range(5)]) == [0, 1, 2, 3, 4]


def test_features_is_not_blinded_by_a_glitch_or_by_someone_with_little_data():
    gallery = [rhythm(person, 2000 if person else 5, 0) for person in range(5)]
    spiked = gallery[2].values.copy()
    spiked[1000] = 1e12
    gallery[2] = gallery[2].replace(values=spiked)
    assert named(Features(), gallery, [rhythm(person, 400, 1) for person in range(1, 5)]) == [1, 2, 3, 4]


def test_features_averages_heavy_noise_away_as_well_as_the_plain_mean_does():
    rng = np.random.default_rng(0)
    centres = rng.normal(0, 0.2, (20, 3))
    gallery, probes = ([Trace(rng.laplace(centre, 5, (n, 3)), 20) for centre in centres] for n in (200_000, 30_000))
    plain = [np.linalg.norm(centres - probe.values.mean(axis=0), axis=1).argmin() for probe in probes]
    ours = named(Features(), gallery, probes)
    assert np.mean(ours == np.arange(20)) >= np.mean(plain == np.arange(20)) - 0.1 >= 0.7


def test_features_is_surer_of_everyone_in_the_gallery_than_of_any_stranger():
    attack = Features()
    attack.fit([rhythm(person, 2000, 0) for person in range(0, 10, 2)], np.arange(5))
    confidence = attack.score([rhythm(person, 600, 1) for person in range(10)]).max(axis=1)
    assert confidence[::2].min() > confidence[1::2].max()


def test_features_scores_a_probe_the_same_alone_or_among_others():
    attack, probes = Features(), [rhythm(person, 40 + 100 * person, 1) for person in range(3)]
    attack.fit([rhythm(person, 900, 0) for person in range(3)], np.arange(3))
    assert np.array_equal(attack.score(probes[::-1])[::-1], [attack.score([probe])[0] for probe in probes])


def test_features_gives_every_probe_the_same_answer_on_constant_data():
    flat = [Trace(np.zeros((500, 3)), 20)] * 4
    assert len(set(named(Features(), flat, flat))) == 1


def test_the_discriminant_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    people = np.arange(900) % 3
    table = (rng.normal(size=(900, 4)) + np.eye(4)[people]).astype(np.float32)
    ours = Discriminant(table, people, 1, np.ones(4, bool)).probabilities(table).argmax(axis=1)
    assert np.mean(ours == LinearDiscriminantAnalysis().fit(table, people).predict(table)) > 0.99


@pytest.mark.parametrize(
    "segments",
    [
        lambda person: [Segment(0, 100 + 30 * person)],
        lambda person: [Segment(0, 50), Segment(50, 100, gap=2.0 + 3 * person)],
        lambda person: [Segment(0, 100, time_of_day=3600.0 * (6 + 4 * person))],
        lambda person: [Segment(0, 100, weekday=person)],
    ],
    ids=["length", "gap", "time", "weekday"],
)
def test_metadata_links_by_each_of_its_clues(segments):
    traces = [Trace(np.zeros((segments(p)[-1].stop, 1)), 10, segments=segments(p)) for p in range(4)]
    assert named(Metadata(), traces, traces[::-1]) == [3, 2, 1, 0]


def test_metadata_ignores_the_samples():
    attack = Metadata()
    attack.fit([noise(10, seed) for seed in range(3)], np.arange(3))
    assert np.ptp(attack.score([noise(10, 0)])) == 0


@pytest.mark.parametrize("rate", [20, 2])
def test_correlation_finds_a_noisy_rotated_excerpt_anywhere_in_its_original(rate):
    rng = np.random.default_rng(0)
    originals = [Trace(lfilter([0.3], [1, -0.95], rng.normal(size=(6000, 3)), axis=0) + 2, 20) for _ in range(6)]
    excerpts = [trace.select([Segment(500 * p + 7, 500 * p + 2007)]) for p, trace in enumerate(originals)]
    released = [kit.at_rate(t, rate) for t in Laplace(scale=0.7).apply(list(Rotate().apply(excerpts, rng)), rng)]
    assert named(Correlation(), originals, released) == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize("disclosed", [True, False])
def test_routine_finds_a_daily_pattern_under_noise_that_drowns_each_minute(disclosed):
    rng = np.random.default_rng(0)
    habits = [np.repeat(rng.permutation([0, 100] * 12), 60) for _ in range(20)]  # everyone has the same mean

    def days(habit, count):
        segments = [Segment(1440 * d, 1440 * (d + 1), d, time_of_day=0.0 if disclosed else None) for d in range(count)]
        return Trace(rng.laplace(np.tile(habit, count), 300)[:, None], 1 / 60, segments=segments)

    assert named(Routine(), [days(habit, 3) for habit in habits], [days(habit, 2) for habit in habits]) == list(
        range(20)
    )


def test_routine_copes_with_short_and_constant_traces():
    assert named(Routine(), [Trace([[1.0]], 20), Trace([[5.0]], 20)], [Trace([[4.0]], 20)]) == [1]
    assert len(set(named(Routine(), [Trace(np.zeros((9, 3)), 20)] * 3, [Trace(np.zeros((9, 3)), 20)] * 3))) == 1
