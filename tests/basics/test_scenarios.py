"""The bundled scenarios' undefended and noisy risks, so that the attacks cannot weaken unnoticed."""

import harness
from support import row


def test_quickstart_recognises_nearly_everyone():
    risk = row(harness.run("quickstart", defenses=["none"], set={"tasks": []}), "risk")
    assert (risk.n, risk.flags) == (10, ["same-session"])
    assert risk.value >= 0.95


def test_walking_identifies_people_and_noise_stops_only_a_naive_attacker(real_data):
    real_data("wisdm")
    changes = {"tasks": [], "defenses.laplace.scale": 0.5}
    results = harness.run("wisdm-walking", defenses=["none", "laplace"], attacks=["features", "metadata"], set=changes)
    assert row(results, "risk", defense="none").n == 46
    assert row(results, "risk", defense="none").value >= 0.97
    assert row(results, "rank1", defense="laplace", plugin="features", knowledge="informed").value >= 0.8
    assert row(results, "rank1", defense="laplace", plugin="features", knowledge="naive").value < 0.5
    assert row(results, "rank1", defense="none", plugin="metadata", knowledge="naive").value < 0.1


def test_the_synthetic_cohort_goes_from_chance_to_recognisable():
    def undefended(identity):
        dataset = {"name": "synthetic", "people": 20, "identity": identity}
        return harness.run({"dataset": dataset, "attacks": ["features", "metadata", "routine"]}).boards[0].standings[0]

    assert undefended(0).flags == ["simulated", "inconclusive"]
    assert undefended(1).risk.value > 0.9
