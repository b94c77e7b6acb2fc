import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.stats import multivariate_normal, norm

import harness
from harness import Segment, Trace
from harness_wristprint.cues import calibration, jerkiness, motion_of, persistence, restlessness
from harness_wristprint.traits import Traits, evidence, normal_scores, shared_out
from support import row

PEOPLE = range(12)


def acceleration(values, rate=32, units="g", **fields):
    return Trace(values, rate, "acceleration", units, **fields)


def day(person, seed, *, shift=0.0, rate=32, one_g=1.0, units="g"):
    """A tremor at 4.5 Hz and a tilt that grow with the person's number. `shift` adds as much to everyone."""
    times, amount = np.arange(60 * rate) / rate, person + shift
    values = np.random.default_rng([person, seed]).normal([0.03 * amount, 0, 1], 0.005, (len(times), 3))
    values[:, 1] += 0.004 * 1.25**amount * np.sin(2 * np.pi * 4.5 * times)
    return acceleration(values * one_g, rate, units)


def scores(gallery, probes, people=None, **parameters):
    attack = Traits(**parameters)
    attack.fit(gallery, np.arange(len(gallery)) if people is None else people)
    table = attack.score(probes)
    assert np.isfinite(table).all()
    return table


@pytest.mark.parametrize("other", [{}, {"rate": 20}, {"one_g": 9.80665, "units": "m/s2"}])
def test_people_keep_their_standing_when_the_day_moves_everyone(other):
    gallery, probes = [day(p, 0) for p in PEOPLE], [day(p, 1, shift=8, **other) for p in PEOPLE]
    # Neighbours are alike, and some cues are noise here. A guess would be 4 places off.
    assert np.abs(scores(gallery, probes).argmax(axis=1) - PEOPLE).mean() < 2


def test_a_lone_probe_is_placed_among_the_gallery():
    gallery = [day(p, 0) for p in PEOPLE]
    assert [scores(gallery, [day(p, 1)]).argmax() for p in (0, 11)] == [0, 11]


def test_the_order_of_probes_and_of_replays_does_not_matter():
    gallery, people = [day(p, seed) for seed in (0, 1) for p in PEOPLE], np.tile(PEOPLE, 2)
    probes = [day(p, 2) for p in PEOPLE]
    assert scores(gallery[::-1], probes[::-1], people[::-1])[::-1] == pytest.approx(scores(gallery, probes, people))


def test_only_the_chosen_cues_count():
    table = scores([day(p, 0) for p in PEOPLE], [day(p, 1) for p in PEOPLE], cues=["length"])
    assert np.ptp(table) == 0


@pytest.mark.parametrize("units", ["g", ""])
def test_degenerate_traces_get_finite_scores(units):
    rng = np.random.default_rng(0)
    odd = [
        acceleration(np.zeros((500, 3)), units=units),
        acceleration(np.ones((1, 3)), units=units),
        acceleration(rng.normal(size=(50, 3)), 1 / 60, units),
        acceleration(rng.normal(size=(500, 3)) * 1e30, units=units),
        acceleration(rng.normal(size=(500, 1)), units=units),
        acceleration(rng.normal(size=(9, 6)), units=units, segments=[Segment(n, n + 1) for n in range(9)]),
    ]
    assert scores(odd, odd * 2).shape == (12, 6)
    for trace in odd:
        assert np.ptp(scores([trace] * 2, [trace])) == 0


def test_calibration_recovers_a_planted_offset_and_gain():
    poses = np.random.default_rng(0).normal(size=(300, 3))
    poses /= np.linalg.norm(poses, axis=1, keepdims=True)
    offset, gain = np.array([0.02, -0.01, 0.0]), np.array([0.01, 0.0, -0.02])
    trace = acceleration(poses.repeat(64, axis=0) * (1 + gain) + offset)
    assert calibration(motion_of(trace)) == pytest.approx([*offset, *gain], abs=0.002)


def test_a_steady_wave_has_a_sines_kurtosis_and_no_change_of_effort():
    wave = np.sin(2 * np.pi * 3 * np.arange(6000) / 200)[:, None] * [0.1, 0, 0] + [0, 0, 1]
    motion = motion_of(acceleration(wave, 200))
    assert np.expm1(jerkiness(motion)) == pytest.approx([1.5] * 6, rel=0.01)
    assert persistence(motion) == pytest.approx([0] * 6, abs=1e-5)


def test_a_change_of_pose_across_a_break_is_no_movement():
    values = np.eye(3).repeat(200, axis=0)
    trace = acceleration(values, segments=[Segment(n, n + 200) for n in (0, 200, 400)])
    assert not restlessness(motion_of(trace)).any()


def test_normal_scores_share_ties_and_ignore_what_is_missing():
    column = np.array([[7.0], [np.nan], [1], [7], [3]])
    assert normal_scores(column, column)[:, 0] == pytest.approx(norm.ppf([3 / 4, 1 / 2, 1 / 8, 3 / 4, 3 / 8]))


def test_evidence_is_the_bivariate_normal_likelihood_ratio_and_counts_copies_once():
    probes, known = np.random.default_rng(0).normal(size=(2, 200, 1))
    pairs = np.stack(np.broadcast_arrays(probes, known.T), axis=2)
    expected = multivariate_normal(cov=[[1, 0.4], [0.4, 1]]).logpdf(pairs) - norm.logpdf(pairs).sum(axis=2)
    expected += np.log(1 - 0.4**2) / 2  # the same for every pair
    assert evidence(probes, known, 0.4) == pytest.approx(expected)
    assert evidence(probes.repeat(5, axis=1), known.repeat(5, axis=1), 0.4) == pytest.approx(expected, rel=0.01)


def test_two_probes_do_not_claim_one_person_unless_there_are_too_few_people():
    table = np.array([[5.0, 4, 0], [6, 1, 0], [0, 0, 3]])
    assert shared_out(table).argmax(axis=1).tolist() == linear_sum_assignment(-table)[1].tolist() == [1, 0, 2]
    assert shared_out(table[:1]) == pytest.approx(table[:1])
    twice = 9 * np.eye(3).repeat(2, axis=0)
    assert shared_out(twice) == pytest.approx(twice)


def test_real_people_rank_high_on_another_day(real_data):
    real_data("e4-sessions")
    results = harness.run("e4-cross-day", attacks=["traits"], defenses=["none"], set={"tasks": []}, jobs=1)
    found = row(results, "rank5", plugin="traits", knowledge="naive")
    assert found.n == 30
    assert found.low > 5 / 30
