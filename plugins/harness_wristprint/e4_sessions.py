"""The Empatica E4 accelerometer of PhysioNet's stress and exercise sessions: the same people on different days."""

import filecmp
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from harness import Dataset, InputError, Recording, Trace, did_you_mean, kit

RATE = 32.0
STEPS_IN_A_G = 64
FULL_SCALE = 127  # steps
STUCK = 5 * int(RATE)  # samples; no wrist holds 2 g along one axis for so long
ONE_VISIT = 6 * 3600  # seconds between the starts of two sessions, below which the band may not have come off
DOWNLOAD = (
    "Download the dataset from https://physionet.org/content/wearable-device-dataset/ "
    "(ODC-By 1.0; cite Hongn et al. 2025) and unzip it"
)

Session = Literal["STRESS", "AEROBIC", "ANAEROBIC"]


class Part(NamedTuple):
    start: float  # Unix time
    steps: NDArray[np.float64]


class E4Sessions(Dataset):
    """Empatica E4 wrist acceleration: 36 people under stress, 30 of them cycling on another day."""

    name = "e4-sessions"
    citation = "Hongn, Bosch, Prado, Ferrández and Bonomini 2025, Scientific Data, doi:10.1038/s41597-025-04845-9"
    terms = "ODC-By 1.0"

    path: Annotated[Path | None, Field(description="Folder of the download; by default $HARNESS_DATA/e4-sessions")] = (
        None
    )
    sessions: Annotated[
        list[Session] | None, Field(min_length=1, description="By default STRESS and AEROBIC, which never share a day")
    ] = None
    people: Annotated[list[str] | None, Field(min_length=1, description="Ids to load; by default all")] = None

    def files(self) -> list[Path]:
        return [file for own in self._files_by_person().values() for parts in own.values() for file in parts]

    def load(self) -> Iterator[Recording | str | Warning]:
        counts: Counter[str] = Counter()
        for person, own in self._files_by_person().items():
            starts = []
            for session, files in own.items():
                parts = sorted((Part(*kit.read_e4(file, RATE, 3)) for file in files), key=lambda part: part.start)
                times, steps = _joined([_repaired(part, counts) for part in parts], files[0])
                counts["Sessions joined from parts"] += len(parts) > 1
                if np.isnan(steps).all():
                    continue
                even = kit.resample(times, steps / STEPS_IN_A_G, RATE, max_gap=1.5 / RATE)
                trace = Trace(even.values, RATE, "acceleration", "g", ("x", "y", "z"), even.segments)
                starts.append(parts[0].start)
                # No start: the order of appointments would give people away, and the clock is shifted anyway.
                yield Recording(person, trace, session, label=session.lower())
            counts["People with two sessions in one visit"] += bool((np.diff(sorted(starts)) < ONE_VISIT).any())
        yield from self.conclude(counts)

    def _files_by_person(self) -> dict[str, dict[str, list[Path]]]:
        """Each session's files. Folders are `SESSION/person`, or `person_a` and `person_b` after a lost connection."""
        folder = self.path or kit.download_folder(self.name, DOWNLOAD)
        sessions = sorted(set(self.sessions or ["STRESS", "AEROBIC"]))
        found: dict[str, dict[str, list[Path]]] = defaultdict(dict)
        for session in sessions:
            parts: dict[str, Path] = {}
            for file in sorted(folder.rglob(f"{session}/*/ACC.csv")):
                first = parts.setdefault(file.parent.name, file)
                if first != file and not filecmp.cmp(first, file, shallow=False):
                    raise InputError(f"{first} and {file} differ. Set `path` to a folder with one copy of the dataset.")
            if not parts:
                problem = f"holds no {session}/*/ACC.csv files" if folder.is_dir() else "is not a folder"
                raise InputError(f"{folder} {problem}. {DOWNLOAD} into that folder.")
            for name, file in parts.items():
                found[name.partition("_")[0]].setdefault(session, []).append(file)
        wanted = sorted(set(self.people or found))
        if missing := [person for person in wanted if person not in found]:
            raise InputError(
                f"{folder} has no {' or '.join(sessions)} session for {', '.join(missing)}, which `people` lists. "
                f"{did_you_mean(missing[0], found)} If files are missing, download the dataset again."
            )
        return {person: found[person] for person in wanted}


def _repaired(part: Part, counts: Counter[str]) -> Part:
    """Without a second copy of itself, and with NaN wherever an axis is stuck at the end of its range."""
    steps = part.steps
    half = len(steps) // 2
    if np.array_equal(steps[:half], steps[half:]) and np.ptp(steps, axis=0).any():
        counts["Doubled files read once"] += 1
        steps = steps[:half]
    stuck = np.zeros(len(steps), np.bool_)
    for axis in steps.T:
        runs = np.flatnonzero(np.diff(np.abs(axis) >= FULL_SCALE, prepend=False, append=False)).reshape(-1, 2)
        for first, stop in runs[runs[:, 1] - runs[:, 0] >= STUCK]:
            stuck[first:stop] = True
    counts["Samples dropped because an axis was stuck at 2 g"] += int(stuck.sum())
    return Part(part.start, np.where(stuck[:, None], np.nan, steps))


def _joined(parts: list[Part], file: Path) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    times = np.concatenate([part.start - parts[0].start + np.arange(len(part.steps)) / RATE for part in parts])
    if not (np.diff(times) > 0).all():
        raise InputError(f"{file} overlaps another part of its session in time. Download the dataset again.")
    return times, np.concatenate([part.steps for part in parts])
