"""The static site: an overview, and for each board a page, its plot and its downloads."""

import json
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from harness.cache import write_atomically
from harness.errors import InputError
from harness.report import charts, wording
from harness.report.page import environment
from harness.results import FLAGS, Board, Standing
from harness.scenario import bundled_scenarios
from harness.site import downloads
from harness.site.archive import Archive, Stored, oldest_first
from harness.site.entry import Entry
from harness.site.rankings import Rankings
from harness.site.tables import tables_of

_MARK = '<meta name="generator" content="wearable-reid-harness">'
_MADE = ["index.html", "plot.svg", "board.md", "board.tex", "board.bib"]
_MADE += [f"{name}.csv" for name in ("defenses", "attacks", "membership", "cells")]
_SPLITS = {
    "temporal": "the start of each named person's recordings. The end of each is released",
    "cross-session": "recordings of named people from some sessions. Other sessions are released",
    "days": "some days of each named person's data. Other days are released",
    "leave-one-out": "all but one of each named person's recordings. The remaining one is released",
    "same-recording": "the clean original of each named person's recording, or other pieces of it. That is released",
}


def publish(sources: Iterable[str | Path], to: str | Path, by: str = "") -> list[Path]:
    """Add results, entries or folders of boards to the boards in `to`, and build the site there.

    Returns the files of the entries that were added. Bad input raises InputError, and nothing is written then.
    """
    folder = Path(to)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: not a folder. Choose another --to.")
    if (index := folder / "index.html").exists() and _MARK.encode() not in index.read_bytes():
        raise InputError(f"{index}: this page is not one of ours, and would be replaced. Choose another --to.")
    archive = Archive(folder)
    sources = [sources] if isinstance(sources, str | Path) else sources
    added = [file for source in sources for file in archive.take(Path(source), by)]
    if not (pages := [Page(board) for board in archive.boards.values() if board.entries]):
        raise InputError(f"{folder}: holds no entries yet. Name the results of a run, as in results/quickstart.")
    pages.sort(key=lambda page: (page.board.rules.title, page.board.folder))
    files = {"index.html": _render("index.html", pages=pages, root="")}
    files["entry.schema.json"] = schema()
    files |= {f"{page.board.folder}/{name}": content for page in pages for name, content in page.files().items()}
    files |= {
        name: (Path(__file__).with_name("templates") / name).read_text("utf-8") for name in ("site.css", "site.js")
    }
    archive.save()
    for board in (board for board in archive.boards.values() if not board.entries):
        for name in _MADE:
            (folder / board.folder / name).unlink(missing_ok=True)
    for name, content in files.items():
        write_atomically(folder / name, content.encode())
    return added


def schema() -> str:
    return (
        json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema"} | Entry.model_json_schema(), indent=1)
        + "\n"
    )


@dataclass
class Page:
    board: Stored

    def __post_init__(self) -> None:
        self.entries = dict(oldest_first(self.board.entries))
        self.first, self.rankings = next(iter(self.entries.values())), Rankings(self.board)
        simulated = ["simulated"] * any(entry.data.simulated for entry in self.entries.values())
        self.flags = [
            flag for flag in ("same-session", "same-recording", "subsample") if flag in self.first.flags
        ] + simulated
        self.tables = tables_of(self.rankings, self.flags)
        self.undefended = next((line.standing for line in self.rankings.defenses if line.standing.undefended), None)

    @property
    def lowest(self) -> Standing | None:
        """The ranked defense with the least risk that keeps half of the utility."""
        ranked = [line.standing for line in self.rankings.defenses if line.rank and not line.standing.undefended]
        useful = [one for one in ranked if not one.utility or one.utility.value >= 0.5]
        return min(useful, key=lambda one: one.risk.value if one.risk else 1, default=None)

    def threat_model(self) -> list[str]:
        protocol = self.first.protocol

        def values(word: str) -> list[str]:
            found = protocol.get(word) or []
            return [wording.literal(one) for one in (found if isinstance(found, list) else [found])]

        units = {"person": "all that is released under one pseudonym", "recording": "one recording"}
        said = [f"The attacker holds {_SPLITS.get(split, split)} under a pseudonym." for split in values("split")]
        probes = " or ".join(units.get(probe, f"{probe} seconds") for probe in values("probe"))
        said += [f"It gets {probes} at a time, and names a person. Risk is how often its first guess is right."]
        said += ["It searches the release for each person whom it knows."] * ("released" in values("gallery"))
        said += [f"Only {', '.join(values('labels'))} is attacked."] * bool(values("labels"))
        said += [f"Both sides show {', '.join(values('disclose'))}."] * bool(values("disclose"))
        said += ["Some of the people are strangers to it."] * bool(protocol.get("absent") or protocol.get("overlap"))
        replays = " or ".join(values("replays"))
        return [
            *said,
            f"It knows each defense, and may put its own data through it {replays} times.",
            wording.LOWER_BOUND,
        ]

    def commands(self) -> dict[str, str]:
        """By what they do. An entry can only name a scenario that is ours."""
        entry = shlex.quote(f"{self.board.folder}/entries/{next(iter(self.entries))}")
        own = "" if self.first.bundled or self.first.data.simulated else " --scenario YOUR.yaml"
        commands = {"Reproduce the first entry, in a copy of this site": f"harness verify ./{entry}{own}"}
        run = "harness run YOUR.yaml"
        if self.first.bundled in bundled_scenarios():
            run = f"harness run {self.first.bundled}" + "".join(
                f" {shlex.quote(o)}" for o in _changes(self.first, self.board.rules.required_attacks)
            )
            commands["Reproduce the board's own lines"] = run
        commands["Tune a method on the development split"] = f"{run} --add NAME --set protocol.development=true"
        return commands | {"Enter it": f"{run} --add NAME --out my-run && harness publish my-run --to BOARDS"}

    def files(self) -> dict[str, str]:
        title, files = self.board.rules.title, dict[str, str]()
        plotted = Board(title=title, standings=[line.standing for line in self.rankings.defenses if line.rank])
        chart, _ = charts.standings_chart(plotted, "SIMULATED DATA" * ("simulated" in self.flags), {})
        if chart:
            files["plot.svg"] = charts.drawn(chart).decode()
        numbered = sorted((one.rank or 0, one.label) for one in plotted.standings)
        labels = {point.label for points in (chart.series.values() if chart else ()) for point in points}
        legend = [(rank, label) for rank, label in numbered if f"#{rank}" in labels]
        shown = [table for table in self.tables if table.name != "cells"]
        files |= {f"{table.name}.csv": downloads.as_csv(table, self.flags) for table in self.tables}
        files |= {"board.md": downloads.as_markdown(title, shown), "board.tex": downloads.as_latex(title, shown)}
        files["board.bib"] = downloads.as_bibtex(self.board)
        marks = {badge for table in self.tables for row in table.rows for cell in row.values() for badge in cell.badges}
        meanings = FLAGS | {
            "Pareto front": wording.FRONT,
            "reimplementation": "Written from the paper, not by its authors.",
        }
        notes = {flag: meaning for flag, meaning in meanings.items() if flag in marks.union(self.flags)}
        return files | {
            "index.html": _render("board.html", page=self, root="../", plot=chart, legend=legend, notes=notes)
        }


def _changes(entry: Entry, required: list[dict[str, Any]]) -> list[str]:
    """The options that turn the bundled scenario into the entry's."""
    from harness.recipe import board_of, entry_of
    from harness.registry import discover
    from harness.scenario import Reader

    scenario, options = Reader.open(bundled_scenarios()[entry.bundled], discover()).read(), []
    own_attacks = [entry_of(spec) for spec in scenario.attacks or ()]
    if any(attack not in own_attacks for attack in required):
        options += ["--set", f"attacks={json.dumps(required)}"]
    for word, value in board_of(scenario).items():
        if (own := entry.recipe.get(word)) != value:
            pairs = (
                {f"dataset.{k}": v for k, v in own.items()}
                if word == "dataset" and isinstance(own, dict)
                else {word: own}
            )
            options += [part for key, one in pairs.items() for part in ("--set", f"{key}={json.dumps(one)}")]
    return options


def _render(template: str, **context: object) -> str:
    return environment(__package__).get_template(template).render(wording=wording, quote=quote, **context)
