"""The bundled recordings, with which the harness runs before anything is downloaded."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from harness import Dataset, Recording, Trace

ARCHIVE = Path(__file__).with_name("shoulder_data") / "shoulder.npz"


class Shoulder(Dataset):
    """Smartwatch acceleration of 10 people doing 7 shoulder exercises with each arm; bundled."""

    name = "shoulder"
    citation = "Burns, Leung, Hardisty, Whyne, Henry and McLachlin 2018, arXiv 1802.01489; data from seglearn 1.2.5"
    terms = "BSD 3-Clause; copyright 2018 David M. Burns"

    def files(self) -> list[Path]:
        return [ARCHIVE]

    def load(self) -> Iterator[Recording]:
        with np.load(ARCHIVE) as archive:
            bouts = np.split(archive["milli_g"] / 1000, np.cumsum(archive["length"])[:-1])
            people, exercises = archive["person"], archive["exercise"]
        for person, exercise, values in zip(people, exercises, bouts, strict=True):
            trace = Trace(values, rate=50, kind="acceleration", units="g", channels=("x", "y", "z"))
            yield Recording(str(person), trace, label=str(exercise))
