import harness
from support import row


def test_wristprint_alone_identifies_nearly_everyone_from_a_minute_of_walking(real_data):
    real_data("wisdm")
    risk = row(harness.run("wisdm-walking", attacks=["wristprint"], defenses=["none"], set={"tasks": []}), "risk")
    assert risk.n == 46
    assert risk.value > 0.9  # 44 to 46 people by seed; other processors round differently
