"""Any folder of WFDB records, and the public ones that have a preset."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from harness import Dataset, Guess, InputError, Recording, kit
from harness_ecg.datasets.guessing import by_paths
from harness_ecg.datasets.presets import preset_of, tables_in

Preset = Literal["ecg-arrhythmia", "ptb-xl", "ecgiddb", "challenge"]

_PHYSIONET = "https://physionet.org/content"
_DOWNLOADS = {
    "ecg-arrhythmia": f"Download {_PHYSIONET}/ecg-arrhythmia/ (CC BY 4.0) and unzip it",
    "ptb-xl": f"Download {_PHYSIONET}/ptb-xl/ (CC BY 4.0) and unzip it",
    "ecgiddb": f"Download {_PHYSIONET}/ecgiddb/ (on the terms stated there) and unzip it",
    "challenge": f"Download training data from {_PHYSIONET}/challenge-2021/ (on the terms stated there)",
}
_NO_SIGNALS = (".atr", ".txt", ".html", ".png", ".pdf", ".zip", ".gz", ".csv", ".xws")


class Wfdb(Dataset):
    """ECGs in any folder of WFDB records, at any rate and with any leads."""

    name = "wfdb"
    own_preset: ClassVar[Preset | None] = None

    path: Annotated[Path | None, Field(description="The folder; by default $HARNESS_DATA/<preset>")] = None
    preset: Annotated[
        Preset | None, Field(description="Whose conventions say who a record is of; by default told from the folder")
    ] = None
    person: Annotated[
        str | None, Field(description="A regular expression whose first group finds the patient in a record's path")
    ] = None
    session: Annotated[str | None, Field(description="The same for the visit; by default each record is one")] = None
    leads: Annotated[
        Annotated[list[str], Field(min_length=1)] | None, Field(description="By default those that most records have")
    ] = None
    rate: Annotated[float | None, Field(ge=20, description="Samples a second; by default the commonest")] = None
    min_beats: Annotated[int, Field(ge=0, description="A record with fewer R peaks is skipped")] = 5
    cut: Annotated[
        Literal["records", "beats"], Field(description="`beats` makes each prepared R-to-R beat a recording")
    ] = "records"

    @classmethod
    def detect(cls, path: Path) -> Guess | None:
        """A public dataset's folder is left to its preset, which knows who has several records."""
        if not path.is_dir() or not any(path.rglob("*.hea")) or preset_of(path) != cls.own_preset:
            return None
        if cls.own_preset:
            return Guess({"path": path}, [f"This is {cls.name}, so who is who follows its publisher's conventions."])
        return by_paths(path, cls(path=path).headers())

    def check(self) -> None:
        if not (self.path or self.preset or self.own_preset):
            raise ValueError("give the folder as `path`, or a `preset`")
        for name, pattern in (("person", self.person), ("session", self.session)):
            try:
                re.compile(pattern or "")
            except re.error as error:
                raise ValueError(f"`{name}` is no regular expression: {error}") from error

    @property
    def folder(self) -> Path:
        preset = self.preset or self.own_preset or ""
        return self.path or kit.download_folder(preset, _DOWNLOADS[preset])

    def headers(self) -> list[Path]:
        found = sorted(file for file in self.folder.rglob("*.hea") if not file.name.startswith("._"))
        if not found:
            problem = "holds no WFDB header (.hea)" if self.folder.is_dir() else "is not a folder"
            download = _DOWNLOADS.get(self.preset or self.own_preset or "")
            raise InputError(f"{self.folder} {problem}. {f'{download} into it' if download else 'Correct `path`'}.")
        # PTB-XL holds each record at two rates.
        slow, fast = ([file for file in found if file.stem.endswith(end)] for end in ("_lr", "_hr"))
        unwanted, wanted = (slow, fast) if len(fast) >= len(slow) and (self.rate or 500) > 100 else (fast, slow)
        numbers = {file.stem[:-3] for file in wanted if file.stem[:-3].isdigit()}
        twins = {file for file in unwanted if file.stem[:-3] in numbers}
        return [file for file in found if file not in twins]

    def files(self) -> list[Path]:
        beside = (file for folder in {header.parent for header in self.headers()} for file in folder.iterdir())
        return [*(f for f in beside if f.suffix not in _NO_SIGNALS and f.is_file()), *tables_in(self.folder)]

    def parts_to_load(self) -> Sequence[Any]:
        from harness_ecg.datasets.loading import parts

        return parts(self)

    def load_part(self, part: Any) -> Iterator[Recording | Counter[Any]]:
        from harness_ecg.datasets.loading import recordings

        return recordings(self, part)

    def conclude(self, counts: Counter[Any]) -> Iterator[str | Warning]:
        from harness_ecg.datasets.loading import conclusions

        return conclusions(self.folder, counts)


class EcgArrhythmia(Wfdb):
    """`wfdb` with the preset for the 12-lead ECGs of Chapman, Shaoxing and Ningbo: ten seconds a patient."""

    name = own_preset = "ecg-arrhythmia"
    citation = "Zheng et al., A large scale 12-lead electrocardiogram database for arrhythmia study, PhysioNet"
    terms = "CC BY 4.0"


class PtbXl(Wfdb):
    """`wfdb` with the preset for PTB-XL: 12-lead ECGs, of some patients on several days."""

    name = own_preset = "ptb-xl"
    citation = "Wagner et al. 2020, PTB-XL, a large publicly available electrocardiography dataset, PhysioNet"
    terms = "CC BY 4.0"


class EcgId(Wfdb):
    """`wfdb` with the preset for ECG-ID: lead I of 90 people, 20 of them on several days."""

    name = own_preset = "ecgiddb"
    citation = "Lugovaya 2005, Biometric human identification based on electrocardiogram, PhysioNet"
    terms = "As stated on PhysioNet"
