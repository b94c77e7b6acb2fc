"""What `harness list` shows: the installed plugins with their parameters, and the bundled scenarios."""

import json

from rich.console import Console
from rich.table import Table
from rich.text import Text

from harness.parameters import REQUIRED, parameters_of
from harness.registry import ROLES, Registry
from harness.scenario import bundled_scenarios


def print_listing(registry: Registry, console: Console) -> None:
    for role in ROLES:
        table = _table(f"{role.capitalize()}s", console)
        for name, cls in registry.named(role).items():
            about = Text((cls.__doc__ or "").strip().partition("\n")[0])
            for word, parameter in parameters_of(cls).items():
                default = "required" if parameter.default is REQUIRED else json.dumps(parameter.default, default=str)
                about.append(f"\n  {word}", "cyan").append(f" ({default}) {parameter.description}".rstrip(), "dim")
            table.add_row(Text(name), about)
        console.print(table, "")
    table = _table("Scenarios", console)
    for name, file in bundled_scenarios().items():
        table.add_row(name, Text(file.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")))
    console.print(table)


def _table(title: str, console: Console) -> Table:
    console.print(title, style="bold underline")
    table = Table(box=None, show_header=False)
    table.add_column(style="bold", no_wrap=True, min_width=13)
    table.add_column(overflow="fold")
    return table
