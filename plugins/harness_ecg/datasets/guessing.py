"""`detect` for a WFDB folder that has no preset: whose each record is, as far as the paths tell."""

import re
from collections import Counter
from pathlib import Path

from harness import Guess, InputError, kit
from harness_ecg.datasets.presets import PTB_XL_TABLE

_MOST_RECORDS = 50  # of one patient; a folder with more is a batch, as publishers make them
_SAMPLED = 20  # headers


def by_paths(folder: Path, headers: list[Path]) -> Guess:
    if all(re.fullmatch(r"\d{5}_[lh]r", file.stem) for file in headers):
        raise InputError(
            f"{folder} holds records of PTB-XL without {PTB_XL_TABLE}, which says whose each is. Give the folder that "
            "holds both."
        )
    pattern = kit.pattern_for(headers, folder)
    named = kit.matching_files(pattern) if pattern else {}
    records = Counter(names["subject"] for names in named.values())
    identifiers = _identifiers(headers)
    if not pattern or not 1 < max(records.values()) <= _MOST_RECORDS:
        doubt = "Each record was taken for another patient. If some have several, set `person`, or the risk is too low."
        return Guess({"path": folder}, [doubt], identifiers)
    shape = pattern.relative_to(folder).as_posix().removesuffix(".hea")
    pieces = {"{subject}": "([^/]+?)", "{session}": "[^/]+?", "*": "[^/]*"}
    person = "".join(pieces.get(piece, re.escape(piece)) for piece in re.split(r"(\{\w+\}|\*)", shape))
    guessed = (
        f"The paths were read as {shape}, which gives {len(records):,} patients with {len(headers):,} records. Each "
        "record is a session; set `session` if several are of one visit."
    )
    return Guess({"path": folder, "person": f"^{person}$"}, [guessed], identifiers)


def _identifiers(headers: list[Path]) -> list[str]:
    from harness.kit import tables

    text = "\n".join(file.read_text(encoding="utf-8", errors="replace") for file in headers[:_SAMPLED])
    return tables.identifiers(dict.fromkeys(re.findall(r"(?m)^#[ <]*([^\W\d][\w -]{0,30})>?:", text)))
