import csv
import shutil
from collections import Counter
from datetime import date, timedelta

import pytest

import harness
from harness.registry import discover
from harness.scenario import Reader
from support import row

UNDEFENDED = {"defenses": ["none"], "tasks": []}
SIX_DAYS = {"protocol.known_days": 6, "protocol.released_days": 6}


@pytest.mark.parametrize(("days", "least"), [({}, 0.65), (SIX_DAYS, 0.85)])
def test_most_of_depresjon_is_identified_from_activity_alone(real_data, days, least):
    real_data("depresjon")
    settings = UNDEFENDED | days | {"attacks.rhythm.calibration": False}  # so that no device gives anyone away
    risk = row(harness.run("depresjon", attacks=["rhythm"], set=settings), "risk")
    assert risk.n == 55
    assert risk.value >= least


def test_moving_each_persons_dates_by_whole_weeks_changes_no_figure(real_data, tmp_path):
    moved = shutil.copytree(real_data("depresjon"), tmp_path / "moved", copy_function=shutil.copyfile)
    for number, file in enumerate(sorted(moved.rglob("con*_*.csv"))):
        header, *lines = file.read_text().splitlines()
        later = {
            day: str(date.fromisoformat(day) + timedelta(weeks=17 * number - 400)) for day in {s[:10] for s in lines}
        }
        file.write_text("\n".join([header, *(line.replace(line[:10], later[line[:10]]) for line in lines)]))
    settings = {
        "protocol.disclose": ["weekday", "age", "sex"],
        "attacks": ["metadata", "routine", "rhythm", {"name": "linkage-rf", "trees": 20, "candidates": 8}],
        "defenses": ["none", {"name": "aggregate", "minutes": 240}],
        "tasks": ["daily-total", "condition"],
    }
    before, after = (harness.run("depresjon", set=settings | path) for path in ({}, {"dataset.path": moved}))
    assert before.data.digest != after.data.digest
    assert (before.failures, after.cells_cached) == ([], 0)
    assert before.rows == after.rows


def test_demographics_names_one_person_of_each_group(real_data):
    with next(real_data("depresjon").rglob("scores.csv")).open() as file:
        sizes = Counter((person["age"], person["gender"]) for person in csv.DictReader(file)).values()
    results = harness.run("depresjon", attacks=["demographics"], set=UNDEFENDED | {"protocol.disclose": ["age", "sex"]})
    # Each of a group's k people is named with probability 1/k.
    assert row(results, "rank1", knowledge="naive").value == pytest.approx(len(sizes) / 55)
    assert row(results, "unique_share").value == pytest.approx(sum(size == 1 for size in sizes) / 55)


def test_fitbit_plots_a_risk_that_falls_with_the_width_of_bins(real_data):
    real_data("fitbit")
    settings = {"defenses": [{"name": "aggregate", "minutes": [20, 240, 1440]}], "tasks": []}
    [plot] = harness.run("fitbit", attacks=["rhythm"], set=settings).analyses
    fine, middle, daily = plot.series["worst case"]
    assert (plot.x_label, fine.x, daily.x) == ("Bin width in minutes", 20, 1440)
    assert fine.value > middle.value > daily.value


def test_generalising_the_simulated_cohort_lowers_the_risk_and_costs_detail():
    results = harness.run(
        "linkage-simulated", attacks=["demographics"], defenses=["none", "generalize"], set={"dataset.people": 300}
    )
    assert "simulated" in results.flags
    assert row(results, "risk", defense="none").value > 0.8
    assert row(results, "smallest_group", defense="generalize").value >= 20
    assert row(results, "risk", defense="generalize").value <= 1 / 20
    assert row(results, "bits_kept", defense="none").value == 1
    assert 0.05 < row(results, "bits_kept", defense="generalize").value < 0.7


def test_the_sensitivity_scenario_has_six_days_a_side_and_the_partial_overlap():
    protocols = Reader.open("depresjon-sensitivity", discover()).read().protocols
    assert {(6, 6, 1), (3, 2, 0.6)} <= {(p.known_days, p.released_days, p.overlap) for p in protocols}
