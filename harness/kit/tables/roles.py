"""For `detect`: the tables in a folder, and what their columns seem to be."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import polars as pl

from harness.errors import InputError
from harness.kit.tables.numbers import unpadded
from harness.kit.tables.sources import Source, open_source, plain

_ENDINGS = re.compile(
    r"(?!readme|licen[cs]e|sha\d+sums)[^.~].*\.((csv|tsv|txt)(\.gz)?|parquet|xls[xmb]?|ods)", re.IGNORECASE
)
_CODE = "(id|no|nr|num|number|code|name|key)?"
# Each role's names without case and punctuation, the surest first.
_ROLES = {
    "subject": (
        f"(subject|subj|sub|participant|person|patient|user|volunteer|respondent|player|individual|wearer){_CODE}",
        f"(proband|teilnehmer|sujet|sujeto|participante|paciente|deelnemer){_CODE}|pp?id|uid|usubjid|who|pseudonym",
        "id",
    ),
    "session": (f"(session|ses|visit|sitzung|besuch|visite|sesion|wave|timepoint){_CODE}", f"(day|week|night){_CODE}"),
    "label": (f"(label|activity|class|task|exercise|gesture|aktivität|activité|actividad)(type|label|{_CODE})",),
    "time": (
        "(unix|epoch|elapsed|local|utc)?(timestamp|datetime|time|zeit|zeitstempel|temps|tiempo|t|ts)(utc|local)?"
        "(in)?([nmuμ]?s|sec|seconds|millis|min|minutes)?",
        "(elapsed)?((milli|micro|nano)?seconds?|secs?|ms|millis)(elapsed)?",
        "date|datum|fecha|minute|hour|day",
    ),
}
_IDENTIFIER = re.compile(
    r"^(first|last|full|given|family|middle|sur|fore|nick|user|patient|participant|subject|person|vor|nach)? ?name$"
    r"|\b(e ?mail|dob|ssn|mrn|nhs|imei|mac|ip|zip|tel|initials|nom|prénom|nombre|lat|lon|lng|latitude|longitude)\b"
    r"|birth|geburt|naissance|nacimiento|serial|address|adresse|post(al)? ?code|zipcode|passport|social security"
    r"|(phone|mobile|telefon) ?(n[or]|num\w*)?$|(device|watch|sensor) ?(id|sn)$|medical record"
)
_IDENTIFYING_CELL = r"^([^@\s]+@[^@\s]+\.\w+|\+\d[\d ()/-]{8,}|\(?\d{3}\)?[ -]\d{2,3}-\d{4})$"  # e-mail, phone, SSN


def tables_at(path: Path) -> list[Path]:
    """The file, or those below the folder, that are named as tables are."""
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    shown = (file for file in files if not any(part.startswith(".") for part in file.relative_to(path).parts))
    return [file for file in shown if _ENDINGS.fullmatch(file.name) and file.is_file()]


def header_of(file: Path) -> list[str]:
    """Empty if the file is no table."""
    try:
        return list(open_source(file, [], others=True).places)
    except InputError:
        return []


def first_rows(source: Source, most: int = 50_000) -> pl.DataFrame:
    batches = [batch for _, batch in islice(source.batches(), 2)]
    return pl.concat(batches).head(most) if batches else pl.DataFrame(schema=list(source.places))


def named_as(role: str, header: Iterable[str]) -> list[str]:
    """The columns with a usual name for the `subject`, `session`, `label` or `time`, the likeliest first."""
    bare = {name: re.sub(r"[\W_]", "", plain(name)) for name in header}
    return [name for pattern in _ROLES[role] for name in bare if re.fullmatch(pattern, bare[name])]


def identifiers(header: Iterable[str], rows: Sequence[pl.DataFrame] = ()) -> list[str]:
    """The columns that look like direct identifiers, by their names or by their cells in any of `rows`."""

    def shows(cells: pl.Series) -> bool:
        text = unpadded(cells.drop_nulls().head(1000)) if cells.dtype == pl.String else pl.Series(dtype=pl.String)
        return bool(2 * text.str.contains(_IDENTIFYING_CELL).sum() > len(text))

    def words(name: str) -> str:
        return re.sub(r"[\W_]+", " ", plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).strip()

    return [
        name
        for name in header
        if _IDENTIFIER.search(words(name)) or any(shows(own[name]) for own in rows if name in own.columns)
    ]
