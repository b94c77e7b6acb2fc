"""`detect` for tables of poses: which files have them, and who is who."""

from pathlib import Path
from typing import Any

from harness import Guess, InputError, kit
from harness.kit import tables
from harness_vr.datasets.xr_columns import has_head


def guess(path: Path) -> Guess | None:
    headers = {file: header for file in tables.tables_at(path) if has_head(header := tables.header_of(file))}
    if not headers:
        return None
    files = list(headers)
    shared = [name for name in headers[files[0]] if all(name in header for header in headers.values())]
    samples = [tables.first_rows(tables.open_source(file, [], others=True)) for file in files[:5]]
    columns = {role: found[0] for role in ("subject", "session", "label") if (found := tables.named_as(role, shared))}
    pattern = kit.pattern_for(files, path)
    if "subject" in columns:
        ids = [sample[columns["subject"]] for sample in samples]
        # An `id` may number the frames, or be the same in everyone's file.
        if 2 * ids[0].n_unique() > len(ids[0]) or (pattern and len({one for own in ids for one in own.unique()}) < 2):
            del columns["subject"]
    if "subject" not in columns and not pattern:
        raise InputError(
            f"{path} holds poses, but nothing tells whose they are. Name a column subject or participant, or give a "
            "folder of files named like {subject}/{session}.csv."
        )
    where = str(pattern or (files[0] if len(files) == 1 else path / "**" / f"*{files[0].suffix}"))
    for role in columns:
        where = where.replace(f"{{{role}}}", "*")
    named = kit.matching_files(Path(where))
    if odd := named.keys() ^ headers.keys():
        raise InputError(f"{path}: no pattern fits the files of poses and no others. Move or rename {min(odd).name}.")
    guessed = [f"The column '{name}' was taken for the {role}." for role, name in columns.items()]
    if "subject" not in columns:
        people = len({names["subject"] for names in named.values()})
        guessed.append(
            f"The paths were read as {Path(where).relative_to(path)}, which gives {people} people in {len(files)} "
            "files. If one person goes by two names there, the risk will be too low."
        )
    parameters: dict[str, Any] = {"path": Path(where), **columns}
    return Guess(parameters, guessed, tables.identifiers(headers[files[0]], samples))
