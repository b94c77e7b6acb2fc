import csv
import json
import re
import shutil
from pathlib import Path

import jsonschema
import pytest
from markdown_it import MarkdownIt

import harness
from harness import InputError
from harness.site.archive import Archive
from harness.site.entry import Entry
from harness.site.pages import schema
from harness.site.rankings import Rankings
from site_boards import PLUGINS, edit, entered
from support import ROOT, TABLE, Mean, Shift, cli, write_table

FORMAT_1 = Path(__file__).with_name("format-1")
HOSTILE = ["<script>alert(1)</script>", "=1+1", r"\input{x} $a_b$ 5% | [x](http://y) `z` }@misc{"]


def test_nothing_published_holds_a_persons_id_or_a_path_and_the_owner_can_still_verify(tmp_path):
    (folder := tmp_path / "confidential-folder").mkdir()
    write_table(folder / "private-file.csv", people=12)
    text = TABLE.replace("study.csv", str(folder / "private-file.csv")) + "attacks: [metadata]\ntasks: [distortion]"
    (folder / "s.yaml").write_text(text)
    harness.run(folder / "s.yaml", out=folder / "out", jobs=1)
    [entry] = harness.publish([folder / "out"], tmp_path / "site")
    files = [file for file in (tmp_path / "site").rglob("*") if file.is_file()]
    assert len(files) > 10
    for file in files:
        assert not re.search(f"secret-|confidential|private-file|{tmp_path.name}|{ROOT}", file.read_text()), file
    with pytest.raises(InputError, match="--scenario"):
        harness.verify(entry)
    assert harness.verify(entry, scenario=folder / "s.yaml", jobs=1).holds


@pytest.mark.parametrize("text", HOSTILE)
def test_a_name_stays_text_everywhere(tmp_path, text):
    class Attacker(Mean):
        name = citation = text

    class Defender(Shift):
        name = f"{text}."

    site = tmp_path / "site"
    board = entered(
        site, Attacker, Defender, name=text, by=text, attacks=[text], defenses=["none", f"{text}."]
    ).parents[1]
    assert board.parent == site
    for page in (site / "index.html", board / "index.html", board / "plot.svg"):
        assert "<script>" not in page.read_text()
    cells = [cell for name in board.glob("*.csv") for row in csv.reader(name.read_text().splitlines()) for cell in row]
    assert not any(cell.startswith("=") for cell in cells)
    assert text in {cell.removeprefix("'") for cell in cells}
    tokens = MarkdownIt("commonmark").enable("table").parse((board / "board.md").read_text())
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text"}
    assert text in {child.content for child in inline}
    for name in ("board.tex", "board.bib"):
        source = (board / name).read_text().removeprefix("%")
        assert not re.search(r"\\input|<|(?<!\\)([%_]|\$a)|.@", source)
        assert source.count("{") == source.count("}")


def set_risk(standing, value):
    standing["risk"] = {"value": value, "low": 0, "high": 1}
    for faced in standing["faced"]:
        faced["rank1"] = standing["risk"]


def raise_utility(entry):
    entry["standings"][0]["utility"]["value"] += 0.001


def lower_risk_elsewhere(entry):
    entry["hardware"] = "another machine"
    set_risk(entry["standings"][-1], 0.85)


def claim_an_attack(entry):
    entry["standings"][0]["faced"].append(entry["standings"][0]["faced"][0] | {"attack": "features"})


@pytest.mark.parametrize("change", [raise_utility, lower_risk_elsewhere, claim_an_attack])
def test_a_true_entry_holds_and_an_edited_one_does_not(tmp_path, change):
    file = entered(tmp_path / "site", defenses=["none", "wipe", {"chain": ["shift", {"name": "laplace", "scale": 1}]}])
    assert harness.verify(file, plugins=PLUGINS, jobs=1).differences == []
    edit(file, change)
    assert not harness.verify(file, plugins=PLUGINS, jobs=1).holds


def test_the_command_says_whether_an_entry_holds_on_other_hardware_too(tmp_path):
    file = entered(tmp_path / "site", dataset={"name": "synthetic", "identity": 0}, attacks=["metadata"], tasks=[])
    edit(file, lambda entry: entry.update(hardware="another machine"))
    assert "The entry holds" in cli("verify", file).stdout
    edit(file, lambda entry: set_risk(entry["standings"][0], 0.9))
    done = cli("verify", file)
    assert (done.returncode, "risk, value: the entry has 0.9" in done.stdout) == (1, True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda entry: entry.update(format=2, more=1), "format 2.*Upgrade"),
        (lambda entry: entry["standings"][0]["risk"].update(value=0.01, low=0), "not that of its strongest attack"),
        (lambda entry: entry["standings"][0]["utility"].update(value=-3), "outside"),
        (lambda entry: entry["standings"][0]["risk"].update(value=float("nan")), "not valid JSON"),
        (lambda entry: entry["standings"][0].update(people_ids=["ann"]), "people_ids"),
        (lambda entry: entry.update(started="2999-01-01"), "future"),
        (lambda entry: entry.pop("seeds"), "at seeds, field required"),
        (lambda entry: entry["recipe"].update(seed=5), "not the one that its digest stands for"),
    ],
)
def test_an_entry_that_cannot_be_read_is_refused_and_nothing_is_written(tmp_path, change, message):
    edit(file := Path(shutil.copy(FORMAT_1 / "entry.json", tmp_path)), change)
    for attempt in (harness.verify, lambda file: harness.publish([FORMAT_1, file], tmp_path / "site")):
        with pytest.raises(InputError, match=f"entry.json.*{message}"):
            attempt(file)
    assert not (tmp_path / "site").exists()


def test_an_entry_installs_nothing(tmp_path):
    with pytest.raises(InputError, match=r"needs the attack 'mean'.*--plugin"):
        harness.verify(entered(tmp_path / "site"))


def test_someone_elses_page_is_not_replaced(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(InputError, match="not one of ours"):
        harness.publish([FORMAT_1], tmp_path)


def test_format_1_opens_whole(tmp_path):
    def within(stored, opened):
        if isinstance(stored, dict):
            return all(within(value, opened[key]) for key, value in stored.items())
        return all(map(within, stored, opened, strict=True)) if isinstance(stored, list) else stored == opened

    for name, load in (("entry.json", Entry.load), ("results.json", harness.Results.load)):
        assert within(json.loads((FORMAT_1 / name).read_text()), load(FORMAT_1 / name).model_dump(mode="json"))
    harness.Results.load(FORMAT_1).save(tmp_path)
    assert len(set(harness.publish([FORMAT_1 / "entry.json", FORMAT_1 / "results.json"], tmp_path / "site"))) == 1


def test_our_boards_fit_the_schema_and_rank_their_defenses():
    assert (ROOT / "leaderboards" / "entry.schema.json").read_text() == schema()
    for file in ROOT.glob("leaderboards/*/entries/*.json"):
        jsonschema.validate(json.loads(file.read_text()), json.loads(schema()))
    boards = Archive(ROOT / "leaderboards").boards.values()
    assert {entry.data.kind for board in boards for entry in board.entries.values()} >= {
        "acceleration",
        "counts",
        "ecg",
        "physiology",
        "pose",
    }
    assert [line.label for board in boards for line in Rankings(board).defenses if line.missing] == []
