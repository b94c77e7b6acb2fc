"""Paths such as `data/{subject}/{session}.csv`, which say whose each file is."""

import glob
import os
import re
from pathlib import Path

from harness.errors import InputError

_PLACES = re.compile(r"(\{\w*\}|\*\*/|\*|\?)")
_NAMES = {"subject": "subject", "person": "subject", "session": "session", "label": "label"}
_PERSON = re.compile(r"(p|pp|s|id|sub|subj|subject|person|participant|patient|user)[ _-]?\d+", re.IGNORECASE)
_SESSION = re.compile(
    r"(d|v|t|w|day|visit|ses|session|week|night|run|trial|rec)[ _-]?\d+|"
    r"left|right|pre|post|baseline|follow.?up|\d{4}-\d\d-\d\d",
    re.IGNORECASE,
)
_GROUP = re.compile(
    r"(control|condition|case|patient|healthy|treatment|placebo|(fe)?male|train|test)s?|(group|site|cent(er|re)).*",
    re.IGNORECASE,
)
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
    paths = [path for path in paths if not path.name.startswith("~$")]  # Excel's lock files
    paths.sort(key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)))
    found = {path: match.groupdict() for path in paths if (match := re.fullmatch(expression, path.as_posix()))}
    if not found:
        raise InputError(f"{pattern} matches no {'folder' if folders else 'file'}. It is relative to the scenario.")
    return found


def pattern_for(paths: list[Path], root: Path) -> Path | None:
    """A guess at the pattern of these files below `root`: people first, and then sessions. None if they follow none."""
    endings = {path.with_suffix("").suffix * (path.suffix == ".gz") + path.suffix for path in paths}
    if len(paths) < 2 or len(endings) > 1 or len({len(path.parts) for path in paths}) > 1:
        return None
    ending = endings.pop()
    parts = [(*path.relative_to(root).parent.parts, path.name.removesuffix(ending)) for path in paths]
    levels = [sorted(set(level)) for level in zip(*parts, strict=True)]
    pieces = [names[0] if len(names) == 1 else "" for names in levels]
    varying = [place for place, piece in enumerate(pieces) if not piece]
    if not varying:
        return None
    for place in varying[:-1]:
        pieces[place] = "*" * any(map(_GROUP.fullmatch, levels[place]))
    varying = [place for place in varying if not pieces[place]]
    # Unless names tell, people outnumber sessions; but a name that lies in only one folder is a session of that person.
    crossed = len(varying) > 1 and len({(part[varying[0]], part[varying[1]]) for part in parts}) > len(
        levels[varying[1]]
    )
    subject = max(varying, key=lambda at: (_personal(levels[at]), len(levels[at]) * (at in varying[: 1 + crossed])))
    for place in varying:
        pieces[place] = "{subject}" if place == subject else "*" if "{session}" in pieces else "{session}"
    if subject == varying[-1]:
        pieces[subject] = _split(levels[subject], "*" if "{session}" in pieces else "{session}")
    return root.joinpath(*pieces[:-1], pieces[-1] + ending)


def _personal(names: list[str]) -> int:
    """1 if they are all named as people are, and -1 if as sessions are."""
    return all(map(_PERSON.fullmatch, names)) - all(map(_SESSION.fullmatch, names))


def _split(names: list[str], session: str) -> str:
    """The pattern of names such as p01_day1 and p01_day2: one person, whom two names would split."""
    shared = re.sub(r"[^_ -]*$", "", os.path.commonprefix(names))  # noqa: RUF071 (names, not paths)
    for mark in "_ -":
        # site1_P01_day1: the one part that is named as people are.
        tokens = list(zip(*(name.split(mark) for name in names), strict=False))
        personal = [place for place, own in enumerate(tokens) if _personal(list(own)) > 0]
        if len({name.count(mark) for name in names}) == 1 and len(tokens) > 2 and len(personal) == 1:
            pieces = [
                "{subject}" if place in personal else own[0] if len(set(own)) == 1 else "*"
                for place, own in enumerate(tokens)
            ]
            return mark.join(
                session if piece == "*" and place == len(pieces) - 1 else piece for place, piece in enumerate(pieces)
            )
    # P01day1 and P01a, without a mark.
    joined = [found for name in names if (found := re.fullmatch(r"([A-Za-z]*\d+)(?:([A-Za-z]+)\d+|[A-Za-z])", name))]
    if (
        len(joined) == len(names) > len({one[1] for one in joined}) > 1
        and len(words := {one[2] for one in joined}) == 1
    ):
        return f"{{subject}}{word}{session}" if (word := words.pop()) else "{subject}?"
    for mark in "_ -.":
        firsts, marks, seconds = zip(*(name.removeprefix(shared).partition(mark) for name in names), strict=True)
        if not (all(firsts) and all(marks) and all(seconds)):
            continue
        first, second = sorted(set(firsts)), sorted(set(seconds))
        if _personal(first) < _personal(second):
            return f"{shared}{session}{mark}{{subject}}"
        if 1 < len(first) < len(names) and not any(map(_GROUP.fullmatch, first)):  # control_1 and _2 are two people
            return f"{shared}{{subject}}{mark}{session}"
    return "{subject}"
