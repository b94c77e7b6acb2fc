"""The Depresjon actigraphy of people with and without depression."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from harness import Dataset, InputError, Recording, kit
from harness_linkage.datasets.wear import Counts, Wear
from harness_linkage.days import DAY

LABELS = {"condition": "patient", "control": "control"}
SEXES = {"1": "female", "2": "male"}
FLICKER = 10  # counts; a device in a drawer may wander between 0, 3, 5, 7 and 9 all day
DOWNLOAD = (
    "Download the Depresjon dataset from https://datasets.simula.no/depresjon/ (cite Garcia-Ceja et al. 2018) "
    "and unzip it"
)


class Scores(NamedTuple):
    days: float | None
    attributes: dict[str, str]


class Depresjon(Dataset):
    """Depresjon wrist activity counts: 23 patients and 32 controls, each minute for about two weeks."""

    name = "depresjon"
    citation = (
        "Garcia-Ceja et al. 2018, Depresjon: A Motor Activity Database of Depression Episodes in Unipolar and "
        "Bipolar Patients"
    )
    terms = "Cite the paper"

    path: Annotated[Path | None, Field(description="Folder of the download; by default $HARNESS_DATA/depresjon")] = None
    wear_minutes: Annotated[
        float, Field(ge=0, le=1440, description="A day with fewer minutes of movement is dropped as not worn")
    ] = 60
    study_days_only: Annotated[
        bool, Field(description="Keep only as many days of each person as scores.csv gives in `days`")
    ] = False

    def files(self) -> list[Path]:
        """scores.csv, then a file for each person."""
        folder = self.path or kit.download_folder(self.name, DOWNLOAD)
        copies = {
            scores: [file for group in LABELS for file in sorted(scores.parent.glob(f"{group}/{group}_*.csv"))]
            for scores in sorted(folder.rglob("scores.csv"))
        }
        # Some mirrors hold the download twice, once inside data/.
        for scores, people in copies.items():
            if people:
                return [scores, *people]
        problem = "holds no scores.csv beside condition/ and control/" if folder.is_dir() else "is not a folder"
        raise InputError(f"{folder} {problem}. {DOWNLOAD} into that folder.")

    def load(self) -> Iterator[Recording | str]:
        from harness.kit import tables
        from harness_linkage.datasets.epochs import averaged, read_epochs

        scores_file, *files = self.files()
        scores = _scores(scores_file)
        wear = Wear(60, "counts/min", "activity", minutes_above_rest, self.wear_minutes)
        wear.tally["People in scores.csv without a file"] += len(scores.keys() - {file.stem for file in files})
        for file in files:
            if file.stem not in scores:
                raise InputError(f"{scores_file} has no row for {file.name}. Add one, or remove that file.")
            days, attributes = scores[file.stem]
            time, activity = tables.whole_columns(tables.open_source(file, ["timestamp", "activity"])).values()
            rows = averaged(read_epochs(time, [activity], 60, day_first=None), wear.tally)
            if self.study_days_only and days:
                rows = rows.filter(rows["time"] < rows["time"][0] + days * DAY)
            if worn := wear.worn(rows["time"].to_numpy(), rows["count"].to_numpy()):
                trace, start = worn
                yield Recording(file.stem, trace, label=LABELS[file.parent.name], start=start, attributes=attributes)
        yield from wear.notes()


def minutes_above_rest(counts: Counts) -> float:
    """Rest is the level of the day's stillest tenth, since not every device lies still at 0."""
    return float(np.sum(counts > np.quantile(counts, 0.1) + FLICKER))


def _scores(file: Path) -> dict[str, Scores]:
    from harness.kit import tables

    columns = tables.whole_columns(tables.open_source(file, ["number", "days", "gender", "age"]))
    days = tables.NumberReader(whole=True).read(columns["days"])
    people, genders, ages = (tables.unpadded(columns[name].cells).fill_null("") for name in ("number", "gender", "age"))
    scores = {}
    for row, (person, gender, age) in enumerate(zip(people, genders, ages, strict=True)):
        if gender not in SEXES and gender.lower() not in tables.MISSING:
            raise columns["gender"].error(row, "is neither 1 (female) nor 2 (male). Download the dataset again.")
        attributes = {"age": age, "sex": SEXES.get(gender, "")}
        given = {name: value for name, value in attributes.items() if value.lower() not in tables.MISSING}
        if person:
            scores[person] = Scores(days[row], given)
    return scores
