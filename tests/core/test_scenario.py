import pytest

from harness import InputError
from harness.registry import discover
from harness.scenario import Reader, bundled_scenarios


@pytest.fixture
def read(tmp_path):
    def read(text, **changes):
        (tmp_path / "study.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        reader = Reader.open(tmp_path / "study.yaml", discover())
        for key, value in changes.items():
            reader.set(key, value)
        return reader.read()

    return read


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("attack: [features]", "line 2: unknown key 'attack'. Did you mean 'attacks'?"),
        ("attacks: [Featurs]", "line 2: unknown attack 'Featurs'. Did you mean 'features'?"),
        ("attacks: [laplace]", "line 2: 'laplace' is one of the defenses"),
        ("attacks: []", "line 2: the scenario needs at least one attack"),
        ("defenses:\n- name: laplace\n  scal: 1", "line 4: defense 'laplace' has no parameter 'scal'. Did you mean"),
        ("defenses: [{name: laplace, scale: big}]", "line 2: 'scale' of defense 'laplace' should be a valid number"),
        ("defenses: [{name: laplace, scale: true}]", "should be a number, not true"),
        ("defenses: [{name: laplace, scale: [1, -1]}]", "should be greater than 0, not -1"),
        ("defenses: [{name: laplace, scale: []}]", "should be a valid number, not []"),
        ("defenses: [{name: laplace, scale: nan}]", "should be a finite number"),
        ("defenses: [{name: laplace, epsilon: 1}]", "line 2: defense 'laplace': `epsilon` needs `bounds"),
        ("defenses: [quantize]", "line 2: defense 'quantize' needs a value for 'step'"),
        ("defenses: [{laplace: {scale: 1}}]", "line 2: write the defense as a name"),
        ("protocol: {split: cross_sesion}", "Did you mean 'cross-session'?"),
        ("protocol: {known_sessions: [a], released_sessions: [a]}", "'a' is both known and released"),
        ("protocol: [temporal]", "line 2: 'protocol' should be a mapping"),
        ("limits: {risk: 20}", "should be less than or equal to 1"),
        ("seed: [0, 1]", "line 2: 'seed' should be a whole number"),
        ("seed: 1\nseed: 2", "line 3: the key 'seed' is repeated from line 2"),
        ("name: [a", "not valid YAML"),
        ("name: !!python/object/apply:os.getcwd []", "line 2: YAML tags"),
        ("name: &a [*a]", "levels"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(read, line, message):
    with pytest.raises(InputError) as caught:
        read(f"dataset: synthetic\n{line}\n")
    assert "study.yaml" in str(caught.value)
    assert message in str(caught.value)


@pytest.mark.parametrize("text", ["", "- a", "name: x", b"\xff\x00\x01"])
def test_a_file_that_is_no_scenario_is_refused(read, text):
    with pytest.raises(InputError, match=r"study\.yaml"):
        read(text)


def test_yaml_1_1_traps_read_as_people_mean_them(read):
    scenario = read(
        "\ufeffname: no\r\ndataset: synthetic\r\nprotocol: {labels: [007, 10:30, 7]}\r\n"
        "defenses: [{name: laplace, scale: 1e-5}]\r\n"
    )
    assert scenario.name == "no"
    assert scenario.protocols[0].labels == ["007", "10:30", "7"]
    assert scenario.defenses[0].given == {"scale": 0.00001}


def test_lists_sweep_unless_the_parameter_takes_a_list(read):
    scenario = read(
        "dataset: synthetic\nprotocol: {labels: [a, b], probe: [person, 10]}\n"
        "defenses:\n- {name: laplace, epsilon: [1, 2], bounds: [-2, 2]}\n"
        "- chain: [{name: rotate, per: [person, session]}, {name: quantize, step: [1, 2]}]\n"
    )
    assert [(p.labels, p.probe) for p in scenario.protocols] == [(["a", "b"], "person"), (["a", "b"], 10)]
    assert [chain.label for chain in scenario.defenses] == [
        "laplace bounds=[-2,2] epsilon=1",
        "laplace bounds=[-2,2] epsilon=2",
        "rotate per=person + quantize step=1",
        "rotate per=person + quantize step=2",
        "rotate per=session + quantize step=1",
        "rotate per=session + quantize step=2",
    ]


def test_set_reaches_entries_by_name_and_is_blamed_for_its_own_mistakes(read):
    text = "dataset: synthetic\ndefenses: [none, {name: laplace, scale: 1}, rotate]"
    changes = {"defenses.laplace.scale": [2, 3], "defenses.rotate.per": "session", "dataset.people": 5, "repeats": 2}
    scenario = read(text, **changes)
    assert [chain.given for chain in scenario.defenses] == [{}, {"scale": 2}, {"scale": 3}, {"per": "session"}]
    assert (scenario.dataset.given, scenario.seeds) == ({"people": 5}, [0, 1])
    with pytest.raises(InputError, match=r"^--set protocol\.prob: .*Did you mean 'probe'"):
        read(text, **{"protocol.prob": 3})


def test_paths_are_relative_to_the_scenario(read, tmp_path):
    scenario = read("dataset: {name: table, path: data/a.csv, subject: s, signals: x, rate: 1}")
    assert scenario.dataset.given["path"] == tmp_path / "data" / "a.csv"


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))
THOUSAND = list(range(1, 1001))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BOMB, "expands to more than"),
        ("name: " + "[" * 100_000, "nested deeper"),
        ("#" * 2_000_000, "larger than"),
        (f"defenses: [{{name: laplace, bounds: [0, 1], epsilon: {THOUSAND}, seconds: {THOUSAND}}}]", "1,000,000 cells"),
    ],
    ids=["aliases", "nesting", "size", "sweep"],
)
def test_input_past_a_limit_is_refused_without_expanding_it(read, text, message):
    with pytest.raises(InputError, match=message):
        read(f"dataset: synthetic\n{text}")


@pytest.mark.parametrize("name", bundled_scenarios())
def test_bundled_scenarios_are_valid(name):
    assert Reader.open(name, discover()).read().name == name
