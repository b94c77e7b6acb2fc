import pytest

from harness.results import Board, Data, Estimate, Privacy, Results, Row, Standing


def around(value, margin=0.06):
    return Estimate(value=value, low=max(0, value - margin), high=min(1, value + margin))


def ranked(defense, risk, utility, params=None, **fields):
    params = params or {}
    defaults = {
        "label": " ".join([defense, *(f"{key}={value}" for key, value in params.items())]),
        "undefended": defense == "none",
        "status": "ok",
        "rank": 1,
        "risk": around(risk),
        "strongest_attack": "features (informed)",
        "chance": 1 / 46,
        "people": 46,
    }
    if utility is not None:
        tasks = {"activity macro_f1": around(0.8 * utility), "intensity enmo_r2": around(0.9 * utility)}
        defaults |= {"utility": around(utility, 0.03), "tasks": tasks}
    return Standing(defense=defense, defense_params=params, **defaults | fields)


@pytest.fixture
def standing():
    """Call it with a defense's name, risk and utility."""
    return ranked


@pytest.fixture
def results():
    return walking_study()


def walking_study():
    privacy = Privacy(epsilon=2, unit="sample", epsilon_person=2400, delta=1e-5, not_covered=["lengths", "gaps"])
    crashed = {"status": "failed", "note": "features returned NaN"}
    standings = [
        ranked("laplace", 0.087, 0.21, {"epsilon": 2}, rank=1, pareto=True, privacy=privacy),
        ranked("downsample", 0.543, 0.74, {"rate": 2}, rank=2, pareto=True),
        ranked("laplace", 0.826, 0.68, {"scale": 0.5}, rank=3),
        ranked("laplace", 0.935, 0.95, {"scale": 0.1}, rank=4, pareto=True),
        ranked("none", 0.978, 1.0, rank=5, pareto=True, strongest_attack="features (naive)"),
        Standing(label="rotate", defense="rotate", defense_params={}, undefended=False, **crashed),
    ]
    rows = []
    for s in standings:
        defense = {"defense": s.defense, "defense_params": s.defense_params}
        attack = {"kind": "attack", "plugin": "features", "knowledge": "informed", **defense}
        if s.risk is None:
            rows.append(Row(**attack, metric="rank1", **crashed))
            continue
        f1 = s.tasks["activity macro_f1"]
        rows += [
            Row(**defense, kind="summary", metric="risk", **dict(s.risk), n=46, chance=1 / 46),
            Row(**attack, metric="rank1", **dict(s.risk), n=46, chance=1 / 46),
            Row(**attack, metric="rank5", **dict(around(s.risk.value**0.5)), n=46, chance=5 / 46),
            Row(**defense, kind="task", plugin="activity", metric="macro_f1", **dict(f1), n=46),
        ]
    return Results(
        name="walking-study",
        verdict="Without a defense, 98% of people are identified. Only laplace epsilon=2 meets the limit.",
        boards=[Board(title="Leaderboard", standings=standings)],
        rows=rows,
        flags=["same-session"],
        notes=["5 people had too little data to score."],
        failures=["rotate, features (informed): scores hold NaN"],
        data=Data(
            name="wrists",
            digest="5e1f0c",
            people=46,
            sessions=46,
            recordings=828,
            hours=41.4,
            kind="acceleration",
            units="g",
            rate=20,
            channels=3,
            simulated=False,
            citation="Doe 2019, Wrists at work",
            terms="CC BY 4.0",
        ),
        protocol={"split": "temporal", "labels": ["walking"]},
        limits={"risk": 0.2, "utility": 0.6},
        plugins=[{"role": "attack", "name": "features", "params": {"trees": 200}, "citation": "Roe 2006, Trees"}],
        seeds=[7, 11],
        versions={"harness": "0.1.0", "numpy": "2.3.1"},
        started="2027-01-04T21:00:00+00:00",
        seconds=31.2,
        cells_computed=18,
        cells_cached=0,
    )
