import numpy as np
import polars as pl
import pytest
from scipy.spatial.transform import Rotation

from harness import InputError, Recording
from harness_vr.datasets.cafe import VrCafe
from harness_vr.datasets.xr_csv import XrCsv
from harness_vr.poses import is_tracked, positions

TIMES = np.arange(200) / 50
HEAD = np.column_stack([np.sin(TIMES) - 1, 1.6 + 0.01 * TIMES, 0.1 * TIMES - 3])
ANGLES = np.column_stack([10 + 0 * TIMES, 100 * TIMES, 5 + 0 * TIMES])
TURNS = Rotation.from_euler("zxy", ANGLES[:, [2, 0, 1]], degrees=True).as_quat()


def named(pattern, axes, values):
    return {pattern.format(axis): column for axis, column in zip(axes, values.T, strict=True)}


PLACE, TURN = named("head_pos_{}", "xyz", HEAD), named("head_rot_{}", "xyzw", TURNS)
PLAIN = {"time": TIMES} | PLACE | TURN


def recordings(dataset):
    return [item for item in dataset.load() if isinstance(item, Recording)]


def read(folder, columns, edit=str, **parameters):
    (folder / "ann.csv").write_text(edit(pl.DataFrame(columns).write_csv()))
    return recordings(XrCsv(**{"path": folder / "{person}.csv"} | parameters))


FORMS = {
    "plain": (PLAIN, str),
    "w first": ({"time": TIMES} | PLACE | named("head_rot_{}", "wxyz", TURNS[:, [3, 0, 1, 2]]), str),
    "signs": (PLAIN | named("head_rot_{}", "xyzw", TURNS * (-1) ** np.arange(200)[:, None]), str),
    "centimetres": ({"delta_time_ms": 1000 * TIMES} | named("head_pos_{}", "xyz", 100 * HEAD) | TURN, str),
    "unnamed nanoseconds": ({"Timestamp": (1e9 * TIMES).round().astype(int) + 10**15} | PLACE | TURN, str),
    "degrees": ({"t": TIMES} | named("HMD.Position.{}", "XYZ", HEAD) | named("HeadRot{}", "XYZ", ANGLES % 360), str),
    "radians": ({"t": TIMES} | PLACE | named("head {}", ["pitch", "yaw", "roll"], np.radians(ANGLES % 360)), str),
    "z up": (
        {"t": TIMES} | named("head_{}", "zxy", HEAD[:, [1, 2, 0]]) | named("head_q{}", "zxyw", TURNS[:, [1, 2, 0, 3]]),
        str,
    ),
    "spreadsheet": (
        PLAIN,
        lambda text: "\ufeffMy study\n\n" + text.replace(",", ";").replace(".", ",").upper() + "\n;;\n",
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_one_recording_gives_the_same_poses(tmp_path, form):
    [recording] = read(tmp_path, *FORMS[form])
    values = recording.trace.values
    assert (recording.person, recording.trace.rate) == ("ann", 50)
    assert values[:, :3] == pytest.approx(HEAD, abs=1e-4)
    assert np.abs((values[:, 3:7] * TURNS).sum(axis=1)) == pytest.approx(1, abs=1e-6)
    assert not is_tracked(positions(recording.trace, "left")).any()


def test_a_lost_hand_is_never_blended_with_a_tracked_one(tmp_path):
    hand = np.where((TIMES // 1 == 1)[:, None], np.nan, [0.3, 1.0, 0.2])
    [recording] = read(tmp_path, PLAIN | named("left_hand_pos_{}", "xyz", hand), rate=72)
    assert set(positions(recording.trace, "left")[:, 1].round(4)) == {0, 1}


def test_hands_under_other_names_can_be_pointed_out_and_slow_seconds_stay_seconds(tmp_path):
    columns = {"time_s": np.arange(200)} | PLACE | named("controller1_pos_{}", "xyz", HEAD - 0.5)
    [recording] = read(tmp_path, columns, parts={"left": "Controller1"}, hands=False)
    assert recording.trace.rate == 1
    assert positions(recording.trace, "left") == pytest.approx(HEAD - 0.5, abs=1e-4)


def test_columns_or_folders_say_who_is_who(tmp_path):
    both = {name: np.tile(column, 2) for name, column in PLAIN.items()} | {"Who": ["a"] * 200 + [" b"] * 200}
    assert [one.person for one in read(tmp_path, both, path=tmp_path / "ann.csv", subject="who")] == ["a", "b"]
    for name in ("p[1]/v10_x.csv", "p[1]/v2_y.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        pl.DataFrame(PLAIN).write_csv(tmp_path / name)
    found = recordings(XrCsv(path=tmp_path / "{person}" / "{session}_*.csv"))
    assert [(one.person, one.session) for one in found] == [("p[1]", "v2"), ("p[1]", "v10")]
    with pytest.raises(ValueError, match="who is who"):
        XrCsv(path=tmp_path / "*.csv").check()


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"time": TIMES, "x": TIMES}, "head's position"),
        (PLACE, "Name the right one with `time`"),
        (PLAIN | {"time": np.full(200, 0.02)}, "running time"),
        (PLAIN | {"head_pos_y": 0 * TIMES}, "Set `units` and `up`"),
        (PLAIN | {"left_hand_pos_x": TIMES}, "no such column for y"),
        (PLAIN | named("left_glove_pos_{}", "xyz", HEAD), "unknown name"),
        (PLAIN | named("controller1_{}", "xyz", HEAD), "unknown name"),
        (PLAIN | {"time": np.arange(200) * 166_667}, "Set `time_unit`"),
        (PLAIN | {"head_pos_y": 1 + 0 * TIMES, "head_pos_z": 1.6 + 0 * TIMES}, "Set `units` and `up`"),
        (PLAIN | {"head_rot_w": 9 + TIMES}, "no quaternion"),
        (PLAIN | {"head_pos_x": ["oops", *map(str, TIMES[1:])]}, "line 2"),
    ],
)
def test_a_table_that_cannot_be_understood_says_why(tmp_path, columns, message):
    with pytest.raises(InputError, match=f"ann.csv.*{message}"):
        read(tmp_path, columns)


def test_the_catalogues_samples_are_read_in_metres_with_their_own_quaternion_orders(real_data):
    alyx, archery = recordings(XrCsv(path=real_data("devices") / "xr-catalogue" / "{person}.csv"))
    assert alyx.trace.values[0, :7] == pytest.approx([0.111, 1.543, 0.104, -0.317, -0.752, -0.315, 0.484], abs=2e-3)
    assert archery.trace.values[0, :7] == pytest.approx(
        [20.381, 1.726, -28.261, -0.153, -0.143, -0.085, 0.974], abs=2e-3
    )


def test_the_cafe_has_four_recordings_of_35_people_and_nobody_on_the_floor(real_data):
    found = recordings(VrCafe(path=real_data("vr-cafe")))
    assert (len(found), len({one.person for one in found})) == (140, 35)
    assert [sum(one.label == label for one in found) for label in ("dine-in", "take-out", None)] == [90, 39, 11]
    assert min(positions(one.trace)[:, 1].min() for one in found) >= 0.5
    heights = np.concatenate([positions(one.trace, "left")[:, 1] for one in found])
    assert heights[heights != 0].min() >= 0.1
