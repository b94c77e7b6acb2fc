"""Finding a format's files in a steward's folder, and guessing whose they are."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from harness import Guess, InputError, kit

PART = re.compile(r"_[a-z]$")  # p01_a and p01_b, after a lost connection
TRIED = 20  # files with the suffix; if none is of the format, a large folder is not read further


def find(
    path: Path, suffix: str, members: Sequence[str], recognises: Callable[[Path], bool]
) -> tuple[Path, list[Path]]:
    """A folder, and the format's files below it. One file stands for those beside it, since it is only one person's."""

    def has_the_name(file: Path) -> bool:
        return file.name in members if members else file.suffix.lower() == suffix and not file.name.startswith(".")

    def is_ours(file: Path) -> bool:
        return file.is_file() and os.access(file, os.R_OK) and recognises(file)

    if path.is_dir():
        root, named = path, sorted(filter(has_the_name, _below(path)))
    elif has_the_name(path) and is_ours(path):
        root = path.absolute().parents[bool(members)]
        named = sorted(filter(has_the_name, root.glob(f"*/{path.name}" if members else "*")))
    else:
        return path, []
    if members:
        best = min((file.name for file in named), key=members.index, default="")
        named = [file for file in named if file.name == best]
    spread = named[:: len(named) // TRIED + 1]
    return root, list(filter(is_ours, named)) if root != path or any(map(is_ours, spread)) else []


def _below(root: Path) -> Iterator[Path]:
    for folder, folders, names in root.walk(follow_symlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (folder / name for name in names)


def guess_layout(root: Path, files: list[Path], title: str, *, folders: bool) -> Guess:
    if len(files) == 1:
        raise InputError(
            f"{files[0]} is the only {title} recording here, and re-identification needs at least two people. "
            "Give the folder that holds everyone's."
        )
    pattern = kit.pattern_for(files, root)
    if pattern is None:
        example = "PERSON/SESSION" + ("" if folders else files[0].suffix)
        raise InputError(f"The {title} recordings in {root} follow no one pattern. Arrange them as {example}.")
    said = kit.matching_files(pattern)
    subjects = {said[file]["subject"] for file in files if file in said}
    people = {PART.sub("", subject) for subject in subjects}
    parameters: dict[str, Any] = {"path": str(pattern.parent if folders else pattern)}
    guessed = []
    # Where every name ends in a letter, as in twin_a and twin_b, the letter is what tells people apart.
    if len(people) < len(subjects) and people & subjects:
        parameters["join_parts"], subjects = True, people
        guessed.append("Names that differ only in a last _a or _b were taken for one person (`join_parts`).")
    whose = (
        f"The {len(files):,} {title} recordings were taken for those of {len(subjects):,} people, named by {{subject}} "
        "in `path`. Check this: one person under two names makes the risk look too low."
    )
    return Guess(parameters, [whose, *guessed])
