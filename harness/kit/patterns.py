"""Paths such as `data/{subject}/{session}.csv`, which say whose each file is."""

import glob
import re
from pathlib import Path

from harness.errors import InputError

_PLACES = re.compile(r"(\{\w*\}|\*\*/|\*|\?)")
_NAMES = {"subject": "subject", "person": "subject", "session": "session", "label": "label"}
_WILD = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}


def placeholders(pattern: Path) -> set[str]:
    """Which of `subject`, `session` and `label` the pattern gives. `{person}` is `{subject}`."""
    return {_NAMES[name] for name in re.findall(r"\{(\w+)\}", str(pattern)) if name in _NAMES}


def matching_files(pattern: Path, *, folders: bool = False) -> dict[Path, dict[str, str]]:
    """The files, or folders, in natural order, each with what its path says. Raises InputError if there is none."""
    wild, expression = "", ""
    for piece in _PLACES.split(pattern.as_posix()):
        if piece in _WILD:
            wild, expression = wild + piece, expression + _WILD[piece]
        elif _PLACES.fullmatch(piece) and (name := _NAMES.get(piece[1:-1])):
            wild += "?*"
            expression += f"(?P={name})" if f"<{name}>" in expression else f"(?P<{name}>[^/]+?)"
        else:
            wild, expression = wild + glob.escape(piece), expression + re.escape(piece)
    paths = [path for path in map(Path, glob.glob(wild, recursive=True)) if path.is_dir() == folders]  # noqa: PTH207
    paths.sort(key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)))
    found = {path: match.groupdict() for path in paths if (match := re.fullmatch(expression, path.as_posix()))}
    if not found:
        raise InputError(f"{pattern} matches no {'folder' if folders else 'file'}. It is relative to the scenario.")
    return found


def pattern_for(paths: list[Path], root: Path) -> Path | None:
    """A guess at the pattern of these files below `root`: people first, and then sessions. None if they follow none."""
    parts = [(*path.relative_to(root).parent.parts, path.name.partition(".")[0]) for path in paths]
    endings = {"".join(path.name.partition(".")[1:]) for path in paths}
    if len(paths) < 2 or len(set(map(len, parts))) > 1 or len(endings) > 1:
        return None
    levels = [sorted(set(level)) for level in zip(*parts, strict=True)]
    pieces = [names[0] if len(names) == 1 else "" for names in levels]
    varying = [place for place, piece in enumerate(pieces) if not piece]
    # People outnumber sessions, whichever folder comes first; below a person's, names may repeat theirs.
    subject = max(
        varying[:2], key=lambda place: len(levels[place]) if len(levels[place]) < len(paths) or not place else 0
    )
    for place in varying:
        pieces[place] = "{subject}" if place == subject else "*" if "{session}" in pieces else "{session}"
    if len(varying) == 1:  # p01_day1, p01_day2: one person, whom two names would split
        halves = [re.fullmatch(r"(.+?)[_ -]([^_ -].*)", name) for name in levels[subject]]
        firsts = [half[1] for half in halves if half]
        marks = {half.string[half.end(1)] for half in halves if half}
        if len(firsts) == len(halves) and 1 < len(set(firsts)) < len(firsts) and len(marks) == 1:
            pieces[subject] = f"{{subject}}{marks.pop()}{{session}}"
    return root.joinpath(*pieces[:-1], pieces[-1] + endings.pop())
