import pytest

import harness
from support import row

UNDEFENDED = {"defenses": ["none"], "tasks": []}


@pytest.mark.parametrize(
    ("scenario", "data", "attack", "people", "gallery", "least", "flags"),
    [
        ("chapman", "ecg-arrhythmia", "ecg-template", 999, 999, 0.99, ["same-session"]),
        ("ptbxl-cross-day", "ptb-xl", "ecg-template", 97, 1850, 0.75, []),
        ("ecgid-cross-day", "ecgiddb", "ecg-template", 20, 90, 0.6, []),
    ],
)
def test_one_attack_alone_reaches_the_scenarios_mark(real_data, scenario, data, attack, people, gallery, least, flags):
    real_data(data)
    results = harness.run(scenario, set=UNDEFENDED | {"attacks": [attack]})
    rank1 = row(results, "rank1", knowledge="naive")
    assert (rank1.n, rank1.chance, results.flags) == (people, pytest.approx(1 / gallery), flags)
    assert rank1.value > least
