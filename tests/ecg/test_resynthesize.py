import numpy as np
import pytest

from harness import Example
from harness_ecg.attacks.rhythm import EcgIntervals, EcgRhythm
from harness_ecg.beats import find_beats
from harness_ecg.defenses.resynthesize import ResynthesizeEcg
from harness_ecg.samples import heartbeats
from harness_ecg.tasks.voltage import QrsVoltage

IRREGULAR = np.cumsum([0.5, 0.8, 0.62, 1.0, 0.7, 0.9, 0.66, 1.1, 0.84, 0.76, 0.9])


def released(traces, **parameters):
    defense, donors = ResynthesizeEcg(**parameters), [heartbeats(100 + p, np.arange(0.5, 9.9, 0.9)) for p in range(30)]
    defense.prepare_labelled(donors, np.arange(30), [[None]] * 30)
    return list(defense.apply(traces, np.random.default_rng(0)))


def test_it_keeps_the_intervals_and_gives_everyone_one_shape():
    people = [heartbeats(person, IRREGULAR) for person in range(2)]
    one, other = released(people)
    assert np.diff(find_beats(one.values, 250)) / 250 == pytest.approx(np.diff(IRREGULAR), abs=0.015)
    assert np.std(one.values - other.values) < 0.25 * np.std(people[0].values - people[1].values)


def test_components_bring_back_the_voltage():
    people, task = [heartbeats(person, IRREGULAR) for person in range(12)], QrsVoltage()

    def kept(components):
        pairs = zip(people, released(people, components=components), strict=True)
        return task.metrics(np.mean([task.tally(Example(*pair, [], [])) for pair in pairs], axis=0))["voltage_r2"]

    assert kept(0) < 0.1 < 0.8 < kept(15)


def test_the_pace_that_it_keeps_still_tells_a_few_people_apart():
    known, probes = (
        released([heartbeats(person, np.arange(first, 9.9, 0.6 + 0.06 * person)) for person in range(10)])
        for first in (0.4, 0.7)
    )
    attack = EcgRhythm()
    attack.fit(known, np.arange(10))
    assert attack.score(probes).argmax(axis=1).tolist() == list(range(10))


@pytest.mark.parametrize("interval", [0.408, 0.412])
def test_rounding_a_steady_rhythm_invents_no_pause_at_the_end(interval):
    [made] = released([heartbeats(0, np.arange(0.3, 59.9, interval), seconds=60)])
    assert np.diff([*find_beats(made.values, 250), len(made.values)]).max() / 250 < 0.7


def test_whoever_holds_the_original_finds_it_by_its_intervals():
    rng, attack = np.random.default_rng(0), EcgIntervals()
    people = [heartbeats(0, np.cumsum(rng.uniform(0.7, 0.9, 11))) for _ in range(20)]
    attack.fit(people, np.arange(20))
    assert attack.score(released(people)).argmax(axis=1).tolist() == list(range(20))
