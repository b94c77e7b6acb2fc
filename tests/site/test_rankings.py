import numpy as np
import pytest
from scipy import stats

from harness import InputError, NotApplicable, publish
from harness.resampling import development_people, groups_of
from harness.results import Estimate
from harness.site.rankings import tie
from site_boards import STUDY, entered, rankings
from support import Mean, row, run


def test_a_stronger_attack_raises_the_risk_of_a_defense_that_was_there_and_a_weaker_one_does_not_lower_it(tmp_path):
    site = tmp_path / "site"
    entered(site, attacks=["blind"], defenses=["none", "shift"])
    assert rankings(site)[1]["shift"].standing.risk.value == pytest.approx(1 / 30)
    assert rankings(site)[1]["shift"].rank is None  # nothing beat luck, so it shows nothing
    entered(site, attacks=["mean"], defenses=["none", "shift"])
    entered(site, attacks=["blind"], defenses=["shift"])
    attacks, defenses = rankings(site)
    assert (defenses["shift"].standing.risk.value, defenses["shift"].band) == (1, 4)
    assert [(label, line.rank) for label, line in attacks.items()] == [("mean", 1), ("blind", 2)]


def test_a_defense_is_incomplete_until_it_has_faced_the_required_attacks_as_the_board_has_them(tmp_path):
    site = tmp_path / "site"
    entered(site, attacks=["mean", "blind"])
    entered(site, attacks=["mean", {"name": "blind", "repeats": 1}], defenses=["wipe"])
    assert (rankings(site)[1]["wipe"].missing, rankings(site)[1]["wipe"].rank) == (["blind"], None)
    assert "incomplete" in (site / "study" / "index.html").read_text()
    entered(site, attacks=["blind"], defenses=["wipe"])
    assert rankings(site)[1]["wipe"].rank == 1


def test_few_replays_rank_no_defense(tmp_path):
    entered(tmp_path / "site", defenses=["none", "wipe"], protocol={"replays": 1})
    assert [line.missing for line in rankings(tmp_path / "site")[1].values()] == [[], ["20 replays"]]


def test_defenses_rank_by_utility_within_their_band(tmp_path):
    entered(tmp_path / "site", defenses=["none", {"name": "shift", "by": [0.0001, 0.5, 0.6]}])
    lines = rankings(tmp_path / "site")[1].values()
    assert [(line.rank, line.tied) for line in lines] == [(1, True), (1, True), (3, False), (4, False)]
    assert [line.standing.pareto for line in lines][-2:] == [False, False]


@pytest.mark.parametrize("lead", [0.0, 0.01, 0.03, 0.06])
def test_a_tie_is_the_paired_t_tests_where_separate_intervals_overlap(lead):
    rng = np.random.default_rng(1)
    base = rng.uniform(0.2, 0.8, 50)
    other, groups = base + lead + rng.normal(0, 0.05, 50), groups_of(range(50))
    paired = [
        (Estimate(value=own.mean(), low=0.3, high=0.7), [np.delete(own, group).mean() for group in groups])
        for own in (base, other)
    ]
    p_value = stats.ttest_rel(*([own[group].mean() for group in groups] for own in (base, other))).pvalue
    assert tie(*paired) == (p_value > 0.05) == (lead < 0.02)


@pytest.mark.parametrize(
    "change", [{"seed": 1}, {"protocol": {"probe": 10}}, {"tasks": []}, {"dataset": {"name": "planted", "cohort": 1}}]
)
def test_other_data_or_another_protocol_gets_another_board(tmp_path, change):
    first, second = entered(tmp_path / "site"), entered(tmp_path / "site", **change)
    assert first.parent != second.parent
    assert entered(tmp_path / "site") == first
    assert entered(tmp_path / "site", name="renamed", protocol={"replays": 20}).parent == first.parent


def test_the_development_split_is_a_third_and_is_not_published(tmp_path):
    results = run(**STUDY, protocol={"development": True})
    assert (row(results, "risk").n, row(results, "rse").n, len(development_people(30))) == (10, 10, 10)
    with pytest.raises(InputError, match="development split"):
        entered(tmp_path / "site", protocol={"development": True})
    assert not (tmp_path / "site").exists()


def test_an_attack_that_gives_up_on_a_defense_was_not_faced(tmp_path):
    class Picky(Mean):
        name = "picky"

        def score(self, probes):
            if probes[0].rate < 10:
                raise NotApplicable("too slow")
            return super().score(probes)

    entered(tmp_path / "site", Picky, attacks=["picky", "blind"], defenses=["none", {"name": "downsample", "rate": 5}])
    assert [line.missing for line in rankings(tmp_path / "site")[1].values()] == [[], ["picky"]]


def test_another_folder_cannot_lessen_the_required_attacks_and_a_written_default_is_the_same_defense(tmp_path):
    entered(tmp_path / "site", defenses=["none", "shift"])
    entered(tmp_path / "theirs", attacks=["blind"], defenses=["wipe", {"name": "shift", "by": 50}])
    publish([tmp_path / "theirs"], tmp_path / "site")
    defenses = rankings(tmp_path / "site")[1]
    assert (len(defenses), defenses["wipe"].missing) == (3, ["mean"])


def test_a_withdrawn_board_leaves_no_page(tmp_path):
    entered(tmp_path / "site")
    (file := entered(tmp_path / "site", seed=1)).unlink()
    publish([], tmp_path / "site")
    assert {one.name for one in file.parents[1].iterdir()} == {"board.json", "entries"}
