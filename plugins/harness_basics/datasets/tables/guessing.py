"""`detect` for tables: which files hold the samples, and who is who in them. `columns` tells the rest."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

from harness import Guess, InputError, kit
from harness.kit import tables
from harness_basics.datasets.tables.columns import Columns

SAMPLED_FILES = 3


def guess(path: Path) -> Guess | None:
    if not (files := tables.tables_at(path)):
        return None
    members = _alike(files) if len(files) > 1 else files
    chosen = sorted(members, key=lambda file: -file.stat().st_size)[:SAMPLED_FILES]
    sheets = tables.sheets_of(chosen[0])
    source = tables.open_source(chosen[0], [], others=True, sheet=sheets[0] if sheets else None)
    samples = [tables.first_rows(source)]
    for file in chosen[1:]:
        if tables.header_of(file) == list(source.places):
            samples.append(tables.first_rows(tables.open_source(file, [], others=True)))
    columns = Columns(source, samples)

    where: dict[str, Any] = {"path": path}
    pattern = kit.pattern_for(members, path) if path.is_dir() else None
    if not columns.find_subject(path_may_tell=pattern is not None) and pattern is None:
        raise InputError(
            f"{path}: nothing tells whose each row is. No column is named like subject, participant or id"
            f"{', and the files follow no pattern such as {subject}/{session}.csv' * path.is_dir()}. Give the column "
            "of people such a name, or give a folder with a file for each person."
        )
    columns.find_the_rest()
    if path.is_dir():
        where = _where(path, files, members, pattern, columns)
    if len(sheets) > 1:
        where["sheet"] = sheets
        columns.guessed.append(f"{len(sheets)} sheets have the same columns, and all are read.")
    return Guess(where | columns.settings, columns.guessed, columns.identifiers, is_generic=True)


def _alike(files: list[Path]) -> list[Path]:
    """Those with about the columns that most of the data has. A table of demographics may lie among them."""
    headers = {file: frozenset(map(tables.plain, tables.header_of(file))) for file in files}
    sizes = Counter[frozenset[str]]()
    for file, header in headers.items():
        sizes[header] += file.stat().st_size * bool(header)
    usual = sizes.most_common(1)[0][0]
    return [file for file in files if 3 * len(headers[file] & usual) >= 2 * len(usual)]


def _where(folder: Path, files: list[Path], members: list[Path], pattern: Path | None, own: Columns) -> dict[str, Any]:
    if len(members) == 1:
        pattern = members[0]
    elif pattern and "subject" not in own.settings:
        pattern = Path(str(pattern).replace("{session}", "*")) if "session" in own.settings else pattern
        named = [names for file, names in kit.matching_files(pattern).items() if file in members]
        own.guessed.append(
            f"The paths were read as {pattern.relative_to(folder)}, which gives {len({n['subject'] for n in named})} "
            f"people in {len(members)} files. If one person goes by two names there, the risk will be too low."
        )
    elif pattern and "{session}" in str(pattern) and "session" not in own.settings:
        pattern = Path(str(pattern).replace("{subject}", "*"))
        own.guessed.append(f"The paths were read as {pattern.relative_to(folder)}.")
    else:
        ending = os.path.commonprefix([file.suffix[::-1] for file in members])[::-1]  # noqa: RUF071
        pattern = folder / "**" / f"*{ending}"
    where: dict[str, Any] = {"path": pattern}
    if others := [file for file in kit.matching_files(pattern) if file not in members]:
        where["exclude"] = [re.sub(r"[*?[]", r"[\g<0>]", file.relative_to(folder).as_posix()) for file in others]
    if unread := len(files) - len(members):
        own.guessed.append(f"Files left out, since they have other columns or cannot be read: {unread}.")
    return where
