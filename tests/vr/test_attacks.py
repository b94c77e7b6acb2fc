import pytest

import harness
from support import row
from vr.rooms import ROOM

SMALL = {"name": "vr-household", "people": 10, "rate": 10}
ON_POSES = [{"name": "vr-features", "trees": 30}, {"name": "vr-lstm", "steps": 100, "votes": 100}]
ON_MAPS = ["map-matcher", {"name": "heat-map-cnn", "steps": 200}]
MAPS = {"name": "heat-map", "room": ROOM, "resolution": 40}


def run(**scenario):
    results = harness.run({"dataset": SMALL} | scenario, jobs=1)
    assert results.failures == []
    return results


@pytest.mark.parametrize(("identity", "least", "most"), [(2, 0.5, 1), (0, 0, 0.4)])
def test_each_attack_finds_planted_identity_and_none_where_agents_are_alike(identity, least, most):
    results = run(dataset=SMALL | {"identity": identity}, attacks=ON_POSES + ON_MAPS, defenses=["none", MAPS])
    for defense, attacks in (("none", ["vr-features", "vr-lstm"]), ("heat-map", ["map-matcher", "heat-map-cnn"])):
        for attack in attacks:
            assert least <= row(results, "rank1", defense=defense, plugin=attack, knowledge="naive").value <= most
    assert row(results, "rank1", defense="heat-map", plugin="vr-lstm", knowledge="naive").status == "not_applicable"


def test_an_exact_cohort_map_gives_its_members_away_and_a_private_one_keeps_to_its_bound():
    defense = {"name": "cohort-heat-map", "room": ROOM, "epsilon": [1e6, 1]}
    exact, private = run(attacks=["metadata"], defenses=[defense]).membership[0].lines
    assert exact.membership["person"].auc.value > 0.99
    assert private.membership["person"].auc.value < private.membership["person"].auc_bound < 0.74


def test_routes_are_told_from_paths_and_maps_but_not_from_noise():
    noise = MAPS | {"name": "laplace-heat-map", "epsilon": 0.01}
    results = run(attacks=["metadata"], defenses=["none", MAPS, noise], tasks=[{"name": "vr-choice", "room": ROOM}])
    clean, mapped, noised = (row(results, "accuracy", defense=d).value for d in ("none", "heat-map", noise["name"]))
    assert min(clean, mapped) > 0.9 > 0.45 > noised
    assert "<figure>" in results._repr_html_()


def test_maps_that_no_attack_read_are_unranked():
    [standing] = run(attacks=[ON_POSES[0], "metadata"], defenses=[MAPS]).boards[0].standings
    assert (standing.status, standing.risk) == ("not_applicable", None)


def test_no_epsilon_is_stated_for_groups_that_would_form_anew_without_a_person():
    chain = [{"name": "pool", "size": 2}, {"name": "cohort-heat-map", "room": ROOM}]
    assert run(attacks=["metadata"], defenses=[{"chain": chain}]).membership[0].lines[0].privacy is None


def test_maps_cut_into_scraps_fail_and_are_not_called_private():
    scenario = {"dataset": SMALL, "attacks": ["map-matcher"], "defenses": [MAPS], "protocol": {"probe": 7}}
    [standing] = harness.run(scenario, jobs=1).boards[0].standings
    assert (standing.status, standing.risk) == ("failed", None)


def test_the_cafes_people_are_identified_from_one_recording(real_data):
    real_data("vr-cafe")
    results = harness.run(
        "vr-cafe", attacks=["vr-features"], defenses=["none"], set={"tasks": [], "repeats": 1}, seed=3
    )
    [standing] = results.boards[0].standings
    assert (standing.people, "same-session" in standing.flags) == (35, True)
    assert standing.risk.value >= 0.85
