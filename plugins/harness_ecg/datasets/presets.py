"""Who and what a WFDB record is of, by the conventions of each publisher."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from harness import InputError
from harness_ecg.datasets.diagnoses import SNOMED_TABLES, snomed_names

PTB_XL_TABLE = "ptbxl_database.csv"
_OLDEST = 90  # publishers write 300 for any age over 89
_SEXES = {"m": "male", "male": "male", "f": "female", "female": "female"}


class About(NamedTuple):
    person: str
    session: str
    age: float | None = None
    sex: str | None = None
    codes: Sequence[str] = ()  # of diagnoses
    conditions: Sequence[str] = ()  # their names


Describe = Callable[[str, Sequence[str]], About | None]  # from a record's path and comments; None if it is not listed


def tables_in(folder: Path) -> list[Path]:
    return sorted(file for name in (PTB_XL_TABLE, *SNOMED_TABLES) for file in folder.rglob(name))


def preset_of(folder: Path) -> str | None:
    """The public dataset that the folder holds, if it is one."""
    marks = {"ptb-xl": PTB_XL_TABLE, "ecgiddb": "Person_01/rec_1.hea", "ecg-arrhythmia": "WFDBRecords"}
    return next((preset for preset, mark in marks.items() if any(folder.rglob(mark))), None)


def by_comments(folder: Path) -> Describe:
    """The Challenge's `#Age:`, `#Sex:` and `#Dx:`, which say nothing of who has several records."""
    names = snomed_names(tables_in(folder))

    def describe(record: str, comments: Sequence[str]) -> About:
        fields = _fields(comments)
        codes = re.findall(r"[^\s,]+", fields.get("dx", "")) if fields.get("dx", "").casefold() != "unknown" else []
        conditions = [names.get(code, code) for code in codes]
        return About(
            record, "", _age(fields.get("age")), _SEXES.get(fields.get("sex", "").casefold()), codes, conditions
        )

    return describe


def ecg_id(folder: Path) -> Describe:
    """A folder for each person, and a date in each header."""
    described = by_comments(folder)

    def describe(record: str, comments: Sequence[str]) -> About | None:
        written = _fields(comments).get("ecg date", "")
        with suppress(ValueError):
            day = datetime.strptime(written, "%d.%m.%Y").date().isoformat()
            about = described(record, comments)
            return about and about._replace(person=(folder / record).parent.name, session=day)
        return None

    return describe


def ptb_xl(folder: Path) -> Describe:
    """Everything is in one table. A patient's records of one date are a session."""
    from harness.kit import tables

    file = next(iter(folder.rglob(PTB_XL_TABLE)), None)
    if file is None:
        raise InputError(
            f"{folder} holds no {PTB_XL_TABLE}, which says whose each record is. Add it from the download."
        )
    wanted = ["ecg_id", "patient_id", "recording_date", "age", "sex", "scp_codes"]
    source = tables.open_source(file, wanted)
    columns = tables.whole_columns(source)
    ids, patients, ages, sexes = (tables.NumberReader().read(columns[wanted[place]]) for place in (0, 1, 3, 4))
    times = tables.TimeReader([source]).from_clock(columns["recording_date"], ids.is_not_null())["time"]
    rows = {}
    for row, statements in enumerate(columns["scp_codes"].cells.fill_null("")):
        if ids[row] is not None and patients[row] is not None and times[row] is not None:
            codes = re.findall(r"'([^']+)'\s*:", statements)
            day, sex = str(date(1970, 1, 1) + timedelta(seconds=times[row])), {0: "male", 1: "female"}.get(sexes[row])
            rows[int(ids[row])] = About(f"{patients[row]:.0f}", day, _age(ages[row]), sex, codes, codes)

    def describe(record: str, comments: Sequence[str]) -> About | None:
        number = re.fullmatch(r"(\d+)_[lh]r", Path(record).name)
        return rows.get(int(number[1])) if number else None

    return describe


def _fields(comments: Sequence[str]) -> dict[str, str]:
    parts = (comment.partition(":") for comment in comments)
    return {key.strip(" <>").casefold(): value.strip() for key, _, value in parts}


def _age(written: str | float | None) -> float | None:
    with suppress(TypeError, ValueError):
        age = float(written or "")
        return _OLDEST if age >= 300 else age if age > 0 else None
    return None
