"""The `harness` command."""

import io
import logging
import re
import shlex
import sys
from pathlib import Path
from typing import Annotated, TextIO

import typer

from harness.errors import InputError

app = typer.Typer(
    help="Measure how easily people are re-identified from wearable sensor data, and what each defense costs.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Plugins = Annotated[list[Path] | None, typer.Option("--plugin", metavar="FILE.py", help="Load plugins from a file.")]
Jobs = Annotated[int | None, typer.Option(metavar="N", help="Processes; by default one a core, up to 8.")]
Changes = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a value, as in protocol.probe=30.")
]
_MOST_DIFFERENCES = 20


@app.command("init")
def init_command(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A file or folder of recordings.")],
    attributes: Annotated[Path | None, typer.Option(metavar="FILE", help="A table with a row for each person.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Where to write; by default study.yaml.")] = None,
) -> None:
    """Look at your recordings, and write a scenario for them."""
    from harness.steward.draft import init

    draft = init(path, attributes=attributes, out=out)
    for finding in draft.findings:
        _show(finding)
    _show(
        f"\nWrote {draft.file}. Review it, above all its `limits`, and then: harness run {shlex.quote(str(draft.file))}"
    )


@app.command("run")
def run_command(
    scenario: Annotated[str, typer.Argument(metavar="NAME|FILE", help="A bundled scenario or a YAML file.")],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Where to write; by default results/NAME.")] = None,
    jobs: Jobs = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run cells on this Dask scheduler; `local` starts one.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Replace the scenario's seed.")] = None,
    changes: Changes = None,
    plugin: Plugins = None,
    add: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Also run this attack or defense.")] = None,
    attack: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Run only the named attacks.")] = None,
    defense: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Run only the named defenses.")] = None,
    exposed: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a private list of who is exposed.")
    ] = None,
) -> None:
    """Run a scenario and print its leaderboard. Exit status: 0 done, 1 a cell failed, 2 bad input."""
    from rich.console import Console

    from harness.report import print_results
    from harness.runner import run

    out = out or Path("results") / Path(scenario).stem
    try:
        results = run(
            scenario,
            out=out,
            jobs=jobs,
            cluster=cluster,
            seed=seed,
            set=dict(map(_change, changes or ())),
            plugins=plugin or (),
            add=add or (),
            attacks=attack or (),
            defenses=defense or (),
            exposed=exposed,
        )
    except KeyboardInterrupt:
        _say("Stopped. Finished cells are kept: run the same command to resume.")
        raise typer.Exit(130) from None
    print_results(results, Console())
    _say(f"\nWrote report.html, results.csv and results.json to {out}")
    raise typer.Exit(1 if results.failures else 0)


@app.command("release")
def release_command(
    scenario: Annotated[str, typer.Argument(metavar="SCENARIO", help="A scenario with `limits`.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the protected data.")],
    defense: Annotated[
        str | None, typer.Option(metavar="NAME", help="Take this one, if it is within the limits.")
    ] = None,
    format: Annotated[str, typer.Option(metavar="csv|parquet", help="Of the tables.")] = "csv",
    key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write who has which pseudonym, outside DIR.")
    ] = None,
    include: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Add an attribute, or `label`, that no attack saw.")
    ] = None,
    all_data: Annotated[bool, typer.Option("--all-data", help="Release more of each person than was tested.")] = False,
    plugin: Plugins = None,
    jobs: Jobs = None,
) -> None:
    """Write the protected data under the most useful defense within the limits. Exit status 2: refused."""
    from harness.steward.release import release

    done = release(
        scenario,
        out,
        defense=defense,
        format=format,
        key=key,
        include=include or (),
        all_data=all_data,
        plugins=plugin or (),
        jobs=jobs,
    )
    for item in done.untested:
        _say(f"Warning: released without being tested. {item}")
    _show(
        f"Wrote {done.records:,} pseudonyms under {done.standing.label} to {out}. Read its DATASHEET.md "
        f"before you publish."
    )


@app.command("list")
def list_command(plugin: Plugins = None) -> None:
    """Show the installed plugins with their parameters, and the bundled scenarios."""
    from rich.console import Console

    from harness.listing import print_listing
    from harness.registry import discover

    print_listing(discover(plugin or ()), Console())


@app.command("cache")
def cache_command(clear: Annotated[bool, typer.Option("--clear", help="Delete what it holds.")] = False) -> None:
    """Show where the cache is and how large, or clear it. It holds personal data."""
    from harness.cache import PARTS, cache_root, cache_sizes, clear_cache

    sizes = cache_sizes()
    if clear:
        clear_cache()
        _show(f"Cleared {(sum(sizes.values()) - sum(cache_sizes().values())) / 1e6:,.1f} MB from {cache_root()}")
        return
    _show(f"{cache_root()} holds {sum(sizes.values()) / 1e6:,.1f} MB. It is personal data; --clear deletes it.")
    for name, size in sizes.items():
        _show(f"{size / 1e6:12,.1f} MB  {name:7} {PARTS[name]}")


@app.command("new")
def new_command(
    role: Annotated[str, typer.Argument(metavar="attack|defense|dataset|task", help="What it is to be.")],
    name: Annotated[str, typer.Argument(metavar="NAME", help="Of the plugin and its folder, as in my-attack.")],
) -> None:
    """Create an installable package with a working plugin and its test."""
    from harness.starter import create

    commands = create(role, name, Path())
    _show("\n  ".join([f"Created the folder {name}. Next:", *commands]))


@app.command("check")
def check_command(
    name: Annotated[str, typer.Argument(metavar="NAME|FILE", help="A plugin, a bundled scenario or a YAML file.")],
    changes: Changes = None,
    plugin: Plugins = None,
) -> None:
    """Test a plugin against its contract, or validate a scenario and show its plan. Exit status 1: a rule is broken."""
    from harness.errors import did_you_mean
    from harness.registry import discover
    from harness.scenario import Reader, bundled_scenarios

    registry, values = discover(plugin or ()), dict(map(_change, changes or ()))
    if name in registry.classes:
        from harness.testing import findings

        broken = 0
        for finding in findings(registry.classes[name], **values):
            _show(f"FAIL  {finding.rule}: {finding.problem}" if finding.problem else f"ok    {finding.rule}")
            broken += bool(finding.problem)
        _show(f"'{name}' {'breaks' if broken else 'keeps'} its contract.")
        raise typer.Exit(1 if broken else 0)
    if not (Path(name).suffix or Path(name).is_file() or name in bundled_scenarios()):
        install = f"Install its folder first: pip install -e ./{name}"
        hint = install if Path(name).is_dir() else did_you_mean(name, [*registry.classes, *bundled_scenarios()])
        raise InputError(f"{name}: no such plugin or scenario. {hint}")
    from harness.preview import preview

    reader = Reader.open(name, registry)
    for key, value in values.items():
        reader.set(key, value)
    for line in preview(reader):
        _show(line)


@app.command("publish")
def publish_command(
    to: Annotated[Path, typer.Option(metavar="DIR", help="The folder of boards, where the site is built.")],
    sources: Annotated[
        list[Path] | None, typer.Argument(metavar="RESULTS...", help="Results of runs, entries, or folders of boards.")
    ] = None,
    by: Annotated[str, typer.Option(metavar="TEXT", help="Who made these runs.")] = "",
) -> None:
    """Add entries to their boards, and build the static site."""
    from harness.site.pages import publish

    for file in publish(sources or (), to, by):
        _show(f"Entry: {file}")
    _show(f"Site: {to / 'index.html'}")


@app.command("verify")
def verify_command(
    entry: Annotated[Path, typer.Argument(metavar="ENTRY", help="An entry's JSON file.")],
    scenario: Annotated[Path | None, typer.Option(metavar="FILE", help="A scenario that loads its data.")] = None,
    plugin: Plugins = None,
    jobs: Jobs = None,
) -> None:
    """Run an entry again. Exit status: 0 it holds, 1 it does not, 2 it could not be run."""
    from harness.site.verify import verify

    found = verify(entry, scenario=scenario, plugins=plugin or (), jobs=jobs)
    for difference in found.differences[:_MOST_DIFFERENCES]:
        _show(difference)
    if not found.is_alike:
        _show(f"The entry names other hardware or versions, so figures may differ by {found.tolerance:.2g}.")
    if found.holds:
        _show(f"The entry holds: of {found.figures:,} figures, none differs by more than {found.largest:.2g}.")
    else:
        _show(f"The entry does not hold. Differences beyond {found.tolerance:.2g}: {len(found.differences):,}.")
    raise typer.Exit(0 if found.holds else 1)


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _say(f"Warning: {record.getMessage()}")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    logging.getLogger("harness").addHandler(_Warnings())
    try:
        app()
    except InputError as error:
        _say(f"Error: {error}")
        sys.exit(2)
    except OSError as error:  # a full disk, or a cache that cannot be written
        _say(f"Error: {error.filename or 'writing failed'}: {error.strerror or error}.")
        sys.exit(2)


def _change(option: str) -> tuple[str, object]:
    from harness.document import parse

    key, equals, value = option.partition("=")
    if not (key.strip() and equals):
        raise InputError(f"--set {option}: write it as KEY=VALUE, as in protocol.split=temporal.")
    return key.strip(), parse(value, f"--set {key}").data


def _show(text: str, file: TextIO | None = None) -> None:
    """Without the control characters that a file could smuggle into a message."""
    print(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text), file=file, flush=True)


def _say(text: str) -> None:
    _show(text, sys.stderr)
