"""Results as text: the boards, what qualifies them, and the verdict last, where the eye lands."""

import io
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field

from rich.box import Box
from rich.cells import cell_len
from rich.console import Console, JustifyMethod
from rich.table import Table
from rich.text import Text

from harness.report import wording
from harness.report.sheets import Sheet, remarks, sheets
from harness.report.wording import Leaderboard
from harness.results import Results

HEAD_RULE = Box("    \n    \n----\n    \n    \n    \n    \n    \n", ascii=True)
SPELLED = {"ε": "epsilon", "δ": "delta", "–": "-", "—": "-", "×": "x", "≤": "<=", "≥": ">=", "→": "->", "²": "^2"}
GAP = 2
NARROWEST_NAME = 10


@dataclass
class Column:
    cells: list[Text]  # the heading first
    justify: JustifyMethod = "left"
    width: int = field(init=False)

    def __post_init__(self) -> None:
        self.width = max(cell_len(line) for cell in self.cells for line in cell.plain.split("\n"))

    @property
    def longest_word(self) -> int:
        return max(cell_len(word) for cell in self.cells for word in cell.plain.split())


def print_results(results: Results, console: Console) -> None:
    """Print the boards, then the notes, then the verdict."""
    encoding = console.encoding
    console.print(
        _text(results.name, encoding, "bold") + _text(f"({wording.subtitle(results.data)})", encoding, lead=" ")
    )
    boards = [wording.leaderboard(results, board) for board in results.boards]
    for board in boards:
        console.print()
        console.print(_text(board.title, encoding, "bold"))
        console.print(_table(board, console.width, encoding), crop=False)
    for sheet in _sheets(results):
        console.print()
        console.print(_text(sheet.title, encoding, "bold") + _text(" ".join(sheet.caveats), encoding, "yellow", " "))
        console.print(_sheet_table(sheet, console.width, encoding), crop=False)
    console.print()
    for topic, note, style in _notes(results, boards):
        console.print(_text(topic, encoding, style) + _text(note, encoding, lead=" "))
    console.print()
    console.print(_text(results.verdict, encoding, "bold"))


def render_text(results: Results) -> str:
    """What `print_results` shows, without colour."""
    text = io.StringIO()
    print_results(results, Console(file=text, width=100, height=25, color_system=None, force_jupyter=False))
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def _text(text: str, encoding: str, style: str = "", lead: str = "") -> Text:
    """Text that is never read as markup, respelled before layout wherever the output could not encode it."""
    spelled = "".join(c if c.encode(encoding, "ignore") else SPELLED.get(c, c) for c in wording.plain(text))
    return Text.assemble(lead, (spelled.encode(encoding, "backslashreplace").decode(encoding), style))


def _notes(results: Results, boards: list[Leaderboard]) -> Iterator[tuple[str, str, str]]:
    lines = [line for board in boards for line in board.lines]
    if any(line.front for line in lines):
        yield "*", wording.FRONT, "green"
    if any(board.inferred for board in boards):
        yield "Note:", wording.INFERRED, "bold"
    for flag, meaning in wording.explained_flags(results).items():
        yield f"{flag}:" if meaning else flag, meaning, "yellow"
    for analysis in results.analyses:
        if analysis.y_label.startswith("Risk"):
            for name, marks in analysis.series.items():
                yield f"{analysis.title} ({name}).", f"{analysis.x_label}: {wording.listed(marks)}.", "bold"
    for note in [*dict.fromkeys(sheet.caption for sheet in _sheets(results)), *remarks(results), *results.notes]:
        yield "Note:", note, "bold"
    for reason in dict.fromkeys(
        f"{line.defense}: {line.unranked}" for line in lines if line.unranked and not line.is_aggregate
    ):
        yield "Not ranked:", reason, "red"
    for failure in results.failures:
        yield "Failed:", failure, "red"
    for label, parts in wording.guarantees(results).items():
        whole = "" if parts["epsilon"].endswith("per person") else "; ε = {person} for a whole person"
        sentence = "ε = {epsilon}, δ = {delta}" + whole + ". Not covered: {not_covered}."
        yield f"{label}:", sentence.format_map(parts), "bold"
    yield "Note:", wording.LOWER_BOUND, "bold"


def _table(board: Leaderboard, room: int, encoding: str) -> Table:
    def column(heading: str, cells: list[str], justify: JustifyMethod = "left") -> Column:
        return Column([_text(cell, encoding) for cell in [heading, *cells]], justify)

    def estimates(heading: str, pairs: list[tuple[str, str]], caveats: list[list[str]]) -> Column:
        width = max((len(value) for value, _ in pairs if value.endswith("%")), default=0)
        cells = [_text(heading, encoding)] + [
            _text(value, encoding, "bold", " " * (width - len(value))) + _text(span, encoding, lead=" ")
            for value, span in pairs
        ]
        for cell, flags in zip(cells, caveats, strict=False):
            cell.append("".join(f"\n{flag}" for flag in flags), "bold yellow")
        return Column(cells)

    def spare() -> int:
        return room - sum(shown.width + GAP for shown in columns) + GAP

    lines = board.lines
    defense = column("Defense", [line.defense for line in lines])
    attack = column("Strongest attack", [line.attack for line in lines])
    risks = [(line.risk, line.risk_interval) for line in lines]
    columns = [
        column("#", [line.rank + "*" * line.front for line in lines]),
        defense,
        estimates("Risk, 95% interval", risks, [board.caveats, *(line.caveats for line in lines)]),
        attack,
        column("Chance", [line.chance for line in lines], "right"),
    ]
    for heading in board.inferred:
        figures = [line.inferred[heading] for line in lines]
        stacks = [heading.rsplit(" ", 1), *([own, blind and f"vs {blind}"] for own, _, blind in figures)]
        columns.append(Column([Text("\n").join(_text(part, encoding) for part in stack) for stack in stacks], "right"))
    if board.has_utility:
        columns.append(column("Utility", [line.utility for line in lines], "right"))
    last = len(columns) - 1

    # Extras come only with room to spare: the tasks, all or none, then the utility's interval.
    tasks = [column(task, [line.tasks[task] for line in lines], "right") for task in board.tasks]
    for task in tasks:
        task.width = max(task.longest_word, *(cell.cell_len for cell in task.cells[1:]))
    if sum(task.width + GAP for task in tasks) <= spare():
        columns += tasks
    utility = estimates("Utility", [(line.utility, line.utility_interval) for line in lines], [])
    if board.has_utility and utility.width - columns[last].width <= spare():
        columns[last] = utility

    # Names wrap and figures never do, so too narrow a terminal gets long lines.
    if spare() < 0:
        _share(defense.width + attack.width + spare(), defense, attack)

    return _laid_out(columns, ["red" if line.unranked else None for line in lines])


def _sheets(results: Results) -> list[Sheet]:
    return [sheet for board in results.membership for sheet in sheets(board)]


def _sheet_table(sheet: Sheet, room: int, encoding: str) -> Table:
    """Headings take two lines. If it is still too wide, the widest columns wrap between words."""
    columns = [
        Column([_text(cell, encoding) for cell in cells]) for cells in zip(sheet.headings, *sheet.rows, strict=True)
    ]
    for column in columns:
        column.width = max(column.longest_word, *(cell.cell_len for cell in column.cells[1:]))
    while sum(column.width + GAP for column in columns) - GAP > room:
        widest = max(columns, key=lambda column: column.width - column.longest_word)
        if widest.width == widest.longest_word:
            break
        widest.width -= 1
    return _laid_out(columns, [None] * len(sheet.rows))


def _laid_out(columns: list[Column], styles: list[str | None]) -> Table:
    width = sum(column.width + GAP for column in columns) - GAP
    table = Table(box=HEAD_RULE, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0), width=width)
    for shown in columns:
        table.add_column(shown.cells[0], justify=shown.justify, width=shown.width, overflow="fold")
    for index, style in enumerate(styles, 1):
        table.add_row(*(shown.cells[index] for shown in columns), style=style)
    return table


def _share(room: int, first: Column, second: Column) -> None:
    """Divide the room between two columns so as to break the fewest words, and then to take the fewest lines."""

    def cost(widths: tuple[int, int]) -> tuple[int, int]:
        rows = [list(zip(cells, widths, strict=True)) for cells in zip(first.cells, second.cells, strict=True)]
        broken = sum(cell_len(word) > width for row in rows for cell, width in row for word in cell.plain.split())
        return broken, sum(max(len(textwrap.wrap(cell.plain, width)) for cell, width in row) for row in rows)

    room = max(room, 2 * NARROWEST_NAME)
    splits = [(width, room - width) for width in range(min(first.width, room - 1), 0, -1)]
    first.width, second.width = min(splits, key=cost)
