"""The `harness` command."""

import io
import logging
import re
import sys
from pathlib import Path
from typing import Annotated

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


@app.command("run")
def run_command(
    scenario: Annotated[str, typer.Argument(metavar="NAME|FILE", help="A bundled scenario or a YAML file.")],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Where to write; by default results/NAME.")] = None,
    jobs: Annotated[int | None, typer.Option(metavar="N", help="Processes; by default one a core, up to 8.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Replace the scenario's seed.")] = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a value, as in protocol.probe=30.")
    ] = None,
    plugin: Plugins = None,
    add: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Also run this attack or defense.")] = None,
    attack: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Run only the named attacks.")] = None,
    defense: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Run only the named defenses.")] = None,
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
            seed=seed,
            set=dict(map(_change, changes or ())),
            plugins=plugin or (),
            add=add or (),
            attacks=attack or (),
            defenses=defense or (),
        )
    except KeyboardInterrupt:
        _say("Stopped. Finished cells are kept: run the same command to resume.")
        raise typer.Exit(130) from None
    print_results(results, Console())
    _say(f"\nWrote report.html, results.csv and results.json to {out}")
    raise typer.Exit(1 if results.failures else 0)


@app.command("list")
def list_command(plugin: Plugins = None) -> None:
    """Show the installed plugins with their parameters, and the bundled scenarios."""
    from rich.console import Console

    from harness.listing import print_listing
    from harness.registry import discover

    print_listing(discover(plugin or ()), Console())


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


def _say(text: str) -> None:
    """To standard error, without the control characters that a file could smuggle into a message."""
    print(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text), file=sys.stderr)
