"""A board as CSV, Markdown, LaTeX and BibTeX. Whatever an entry says stays text in each."""

import csv
import io
from collections.abc import Sequence

from harness.report.wording import markdown, plain
from harness.results import inert
from harness.site.archive import Stored
from harness.site.entry import slug
from harness.site.tables import Table

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "–": "--"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "ε": r"$\varepsilon$", "δ": r"$\delta$"}
_LATEX |= {mark: f"\\{mark}" for mark in "&%$#_"} | {mark: f"{{{mark}}}" for mark in "[]*"}
_LATEX |= {"{": r"\textbraceleft{}", "}": r"\textbraceright{}", "@": r"\symbol{64}"}  # BibTeX counts \{ as a brace


def as_csv(table: Table, flags: Sequence[str]) -> str:
    """Figures as fractions, with their intervals in columns of their own."""
    rows = []
    for cells in table.rows:
        row: dict[str, object] = {}
        for name in table.headings:
            cell = cells[name]
            if any(other[name].figure for other in table.rows):
                ends = dict(cell.figure or {})
                row |= {name: ends.get("value"), f"{name}, low": ends.get("low"), f"{name}, high": ends.get("high")}
            else:
                row[name] = inert(plain(f"{cell.text} {cell.aside}"))
        marks = dict.fromkeys([*flags, *(badge for cell in cells.values() for badge in cell.badges)])
        rows.append(row | {"Flags": inert(plain(";".join(marks)))})
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_markdown(title: str, tables: Sequence[Table]) -> str:
    lines = [f"# {markdown(title)}"]
    for table in tables:
        rows = [table.headings, ["---"] * len(table.headings), *_words(table)]
        lines += [
            "",
            f"## {table.title}",
            "",
            table.caption,
            "",
            *(f"| {' | '.join(map(markdown, row))} |" for row in rows),
        ]
    return "\n".join([*lines, ""])


def as_latex(title: str, tables: Sequence[Table]) -> str:
    lines = [r"% Needs \usepackage{booktabs,graphicx}"]
    for table in tables:
        head, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in [table.headings, *_words(table)])
        lines += [r"\begin{table}", rf"\caption{{{_latex(f'{title}: {table.title}. {table.caption}')}}}"]
        lines += [rf"\resizebox{{\linewidth}}{{!}}{{\begin{{tabular}}{{{'l' * len(table.headings)}}}", r"\toprule"]
        lines += [head, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}}", r"\end{table}", ""]
    return "\n".join(lines)


def as_bibtex(board: Stored) -> str:
    """The board, and then the data and the methods, as their plugins cite them."""
    entries = list(board.entries.values())
    data, year = entries[0].data, max(entry.started for entry in entries)[:4]
    about = f"wearable-reid-harness leaderboard {board.rules.board[:12]}" + ", on simulated data" * data.simulated
    items = {f"{slug(board.folder)}-board": {"title": board.rules.title, "howpublished": about, "year": year}}
    cited = {f"{slug(data.name)}-data": (data.name, data.citation)}
    cited |= {slug(one.name): (one.name, one.citation) for entry in entries for one in entry.plugins}
    items |= {key: {"title": name, "note": citation} for key, (name, citation) in cited.items() if citation}
    return "\n".join(
        f"@misc{{{key},\n" + "".join(f"  {name} = {{{{{_latex(value)}}}}},\n" for name, value in fields.items()) + "}\n"
        for key, fields in items.items()
    )


def _words(table: Table) -> list[list[str]]:
    return [[row[name].words for name in table.headings] for row in table.rows]


def _latex(words: str) -> str:
    return "".join(_LATEX.get(character, character) for character in plain(words))
