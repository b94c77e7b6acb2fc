"""Names for diagnosis codes, and the four groups of rhythms that Zheng et al. 2020 classify."""

from collections.abc import Iterable
from pathlib import Path

# A download's tables of SNOMED CT codes, with the columns of the code and of its abbreviation.
SNOMED_TABLES = {
    "dx_mapping_scored.csv": ("SNOMEDCTCode", "Abbreviation"),
    "dx_mapping_unscored.csv": ("SNOMEDCTCode", "Abbreviation"),
    "ConditionNames_SNOMED-CT.csv": ("Snomed_CT", "Acronym Name"),
}

# SNOMED CT codes, then PTB-XL's statements. A record with several gets the first.
_RHYTHMS = {
    "fibrillation or flutter": {"164889003", "164890007", "AFIB", "AFLT"},
    "tachycardia": {"427084000", "426761007", "713422000", "233896004", "233897008", "STACH", "SVTAC", "PSVT"},
    "sinus bradycardia": {"426177001", "SBRAD"},
    "sinus rhythm": {"426783006", "427393009", "SR", "SARRH"},
}


def rhythm_of(codes: Iterable[str]) -> str | None:
    own = set(codes)
    return next((name for name, members in _RHYTHMS.items() if own & members), None)


def snomed_names(files: Iterable[Path]) -> dict[str, str]:
    """The Challenge's tables alone where there are any, since the other one uses `AF` for flutter."""
    from harness.kit import tables

    found = [file for file in files if file.name in SNOMED_TABLES]
    names: dict[str, str] = {}
    for file in [file for file in found if file.name.startswith("dx_")] or found:
        columns = tables.whole_columns(tables.open_source(file, SNOMED_TABLES[file.name])).values()
        for code, name in zip(*(tables.unpadded(column.cells) for column in columns), strict=True):
            if code and name:
                names.setdefault(code, name)
    return names
