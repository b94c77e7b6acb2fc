"""Empatica E4 exports: a folder for each recording, with a file for each signal."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from harness import Guess, kit
from harness_devices.device import RawDevice
from harness_devices.reading import Header, Reading, Tally
from harness_devices.zones import TimeZone, local

SIGNALS = {
    "acc": Header(32),
    "bvp": Header(64, kind="signal", units="", channels=("bvp",)),
    "eda": Header(4, kind="signal", units="uS", channels=("eda",)),
    "temp": Header(4, kind="signal", units="degC", channels=("temp",)),
    "hr": Header(1, kind="signal", units="bpm", channels=("hr",)),
}
STEPS_IN_A_G = 64
HOTTEST = 115  # °C that the sensor can measure; it starts up at about 382


class EmpaticaE4(RawDevice):
    """One signal of Empatica E4 export folders."""

    name = "empatica-e4"
    title, suffix = "Empatica E4", ".csv"
    magic = rb"(\xef\xbb\xbf)?\d[\d.:, -]{8,}\r?\n(32|64|4|1)(\.0*)?[,\r\n]"  # a line of starts, and one of rates
    members = tuple(f"{signal.upper()}.csv" for signal in SIGNALS)

    signal: Annotated[Literal["acc", "bvp", "eda", "temp", "hr"], Field(description="Which file to read")] = "acc"
    time_zone: TimeZone = None

    @classmethod
    def settings_for(cls, file: Path) -> Guess:
        guessed = ["E4 times are in UTC. Set `time_zone` to where the data was recorded, such as Europe/Berlin."]
        if sum(file.with_name(name).is_file() for name in cls.members) > 1:
            guessed.append(f"Only {file.name} is read. The other signals are not tested unless `signal` names them.")
        return Guess({"signal": file.stem.lower()}, guessed)

    def member(self, folder: Path) -> Path:
        return folder / f"{self.signal.upper()}.csv"

    def header(self, file: Path) -> Header:
        return SIGNALS[self.signal]

    def read(self, file: Path, header: Header, tally: Tally) -> Reading:
        start, values = kit.read_e4(file, header.rate, len(header.channels))
        half = len(values) // 2
        # A second copy would put the same samples on both sides of a split.
        if np.array_equal(values[:half], values[half:]) and np.ptp(values, axis=0).any():
            tally["Doubled files read once"] += 1
            values = values[:half]
        if self.signal == "acc":
            values /= STEPS_IN_A_G
        if self.signal == "temp":
            tally["Impossible temperatures left out"] += int((values > HOTTEST).sum())
            values[values > HOTTEST] = np.nan
        return Reading(local(start, self.time_zone, tally), np.arange(len(values)) / header.rate, values)
