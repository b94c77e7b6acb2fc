"""The names of leads, however a file spells them."""

import re

STANDARD = ("I", "II", "III", "aVR", "aVL", "aVF", "V1", "V2", "V3", "V4", "V5", "V6")

_BY_SPELLING = {name.casefold(): name for name in STANDARD}
# "ECG I", "Lead II", a Holter's modified "MLII", and the "DII" of Romance languages
_DECORATION = re.compile(r"^(?:(?:ecg|ekg|lead)[\s_-]*)*(?:ml|d(?=i))?", re.IGNORECASE)


def lead_name(written: str) -> str:
    """The standard name, or else the written one in capitals."""
    bare = " ".join(written.split())
    return _BY_SPELLING.get(_DECORATION.sub("", bare).casefold(), bare.upper())
