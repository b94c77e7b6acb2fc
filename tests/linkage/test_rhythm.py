"""What is particular to `rhythm`. It also takes the tests of every attack in test_grouped_attacks.py."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from harness_linkage.attacks.rhythm import Rhythm
from harness_linkage.attacks.rhythm_features import Behaviour, Calibration
from harness_linkage.attacks.rhythm_metric import NormalScores, TwoCovariance, pooled
from linkage.worn_days import counts, whole_days

HOUR = 3600.0
BETWEEN, WITHIN = np.array([[2.0, 0.8], [0.8, 1.0]]), np.array([[1.0, -0.5], [-0.5, 1.5]])


def scored(gallery, probes, **parameters):
    attack = Rhythm(**parameters)
    attack.fit(gallery, np.arange(len(gallery)))
    scores = attack.score(probes)
    assert np.isfinite(scores).all()
    return scores


def found(*sides, **parameters):
    scores = scored(*sides, **parameters)
    return np.mean(scores.argmax(axis=1) == np.arange(len(scores)))


def sides(table):
    return [whole_days(days[:3]) for days in table], [whole_days(days[3:]) for days in table]


def curves(people=12):
    """People by days by 72 bins, around a daily curve of each person's own."""
    rng = np.random.default_rng(0)
    return np.exp(rng.normal(size=(people, 1, 24)).repeat(3, axis=2) + 0.5 * rng.normal(size=(people, 5, 72)))


@pytest.mark.parametrize("probe_days", [1, 4])
@pytest.mark.parametrize("replay_noise", [0, 2])
def test_scores_are_the_log_likelihood_ratios_of_the_model_that_made_the_data(probe_days, replay_noise):
    rng, people, days = np.random.default_rng(0), 100_000, 3
    owners = np.arange(people).repeat(days)
    rows = 5 + rng.multivariate_normal([0, 0], BETWEEN, people)[owners]
    rows += rng.multivariate_normal([0, 0], WITHIN, len(owners))
    gallery, noise = pooled(rows, np.ones(len(rows)), owners), replay_noise * np.eye(2)
    probes = 5 + rng.normal(size=(6, 2))
    ratios = TwoCovariance(gallery, noise, people).log_ratios(probes, np.full(6, probe_days))[:, :8]

    probe, known = BETWEEN + (WITHIN + noise) / probe_days, BETWEEN + WITHIN / days
    same = stats.multivariate_normal([5] * 4, np.block([[probe, BETWEEN], [BETWEEN, known]]))
    strangers = stats.multivariate_normal([5] * 4, np.block([[probe, 0 * BETWEEN], [0 * BETWEEN, known]]))
    pairs = np.array([[[*one, *mean] for mean in gallery.means[:8]] for one in probes])
    assert ratios == pytest.approx(same.logpdf(pairs) - strangers.logpdf(pairs), rel=0.05, abs=0.05)


def test_pooling_weighs_rows_and_ignores_those_without_weight():
    result = pooled(np.array([[0.0], [4], [99], [7]]), np.array([3.0, 1, 0, 1]), np.array([0, 0, 0, 1]))
    assert (result.means.tolist(), result.weights.tolist()) == ([[1], [7]], [4, 1])
    assert (result.scatter.item(), result.freedom) == (pytest.approx(3 * 1**2 + 3**2), 1)


def test_features_become_normal_scores_without_constant_or_repeated_ones():
    skewed = np.random.default_rng(0).lognormal(size=5000)
    normal = NormalScores(np.column_stack([np.ones(5000), skewed, 3 * skewed, np.full(5000, np.nan)]))
    scores = normal(np.array([[1, value, 0, 0] for value in (np.exp(-1), np.exp(2), np.nan)]))
    assert scores == pytest.approx(np.array([[-1], [2], [0]]), abs=0.08)


@given(
    st.sampled_from([1, 6, 12, 13, 72, 205]).flatmap(
        lambda bins: arrays(
            np.float32, (3, bins), elements=st.floats(-(2.0**100), 2.0**100, width=32) | st.just(np.nan)
        )
    )
)
@pytest.mark.filterwarnings("error")
def test_a_days_features_are_never_infinite_and_do_not_depend_on_other_days(levels):
    describe = Behaviour(np.random.default_rng(0).exponential(size=(5, levels.shape[1])))
    assert not np.isinf(describe(levels)).any()
    np.testing.assert_allclose(describe(levels[:1]), describe(levels)[:1], rtol=1e-4, atol=1e-6)


def test_the_units_of_the_counts_change_no_score():
    assert scored(*sides(1024 * curves())) == pytest.approx(scored(*sides(curves())))


def test_the_length_of_bouts_alone_narrows_a_person_down():
    rng = np.random.default_rng(0)
    switches = rng.random((20, 5, 1440)) < 0.85 ** np.arange(1, 21)[:, None, None]
    scores = scored(*sides(switches.cumsum(axis=2) % 2 * rng.exponential(100, switches.shape)))
    assert scores.argmax(axis=1) == pytest.approx(np.arange(20), abs=2)  # neighbours' bouts differ by only 15%


def test_the_values_that_a_device_skips_identify_only_with_calibration():
    rng = np.random.default_rng(0)
    table = 2 * rng.integers(30, size=(30, 5, 288))
    # Of each pair of neighbouring values, a device only ever gives one.
    table += rng.integers(2, size=(30, 60))[np.arange(30)[:, None, None], table]
    assert found(*sides(table)) == 1
    assert found(*sides(table), calibration=False) < 0.7


def test_continuous_values_have_no_calibration_features():
    levels = curves()[0]
    assert Calibration(levels)(levels).shape == (5, 0)


def test_an_afternoon_is_matched_with_the_known_afternoons():
    gallery, _ = sides(table := curves())
    probes = [counts((days[3, 36:54], {"time_of_day": 12 * HOUR}), minutes=20) for days in table]
    assert found(gallery, probes) >= 0.75


def test_a_known_person_who_was_never_seen_at_the_probes_hours_does_not_stop_the_others_being_found():
    gallery, _ = sides(table := curves())
    gallery[-1] = counts((table[-1, 0, :18], {"time_of_day": 0.0}), minutes=20)
    probes = [counts((days[3, 36:], {"time_of_day": 12 * HOUR}), minutes=20) for days in table[:-1]]
    assert found(gallery, probes) >= 0.9


def test_probes_with_other_channels_are_compared_by_their_mean():
    gallery, probes = sides(curves())
    assert found([one.replace(values=one.values * [0.5, 1.5]) for one in gallery], probes) == 1


def test_every_one_of_many_channels_counts():
    rng = np.random.default_rng(0)

    def among_noise(trace):
        return trace.replace(values=np.column_stack([rng.random((len(trace.values), 4)), trace.values]))

    assert found(*([among_noise(one) for one in side] for side in sides(curves()[..., ::9]))) >= 0.9
