"""The Sensor Logger app's CSV exports: a folder for each recording, with a file for each sensor."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from harness import Guess, InputError
from harness_devices.device import RawDevice
from harness_devices.reading import Header, Reading, Tally, Times, no_samples
from harness_devices.zones import TimeZone, local

WATCH, TOTAL, MOTION, GRAVITY = "WristMotion.csv", "TotalAcceleration.csv", "Accelerometer.csv", "Gravity.csv"
METADATA = "Metadata.csv"
G = 9.80665


class SensorLogger(RawDevice):
    """Acceleration with gravity, of a watch or a phone, from Sensor Logger export folders."""

    name = "sensor-logger"
    title, suffix, magic = "Sensor Logger", ".csv", rb"(?=[^\n]*\btime\b)[^\n]*seconds_elapsed"
    members = (WATCH, MOTION, TOTAL)
    longest_step = None

    sensor: Annotated[Literal["watch", "phone"], Field(description="Whose motion to read")] = "watch"
    time_zone: TimeZone = None

    @classmethod
    def settings_for(cls, file: Path) -> Guess:
        sensor, said = "watch" if file.name == WATCH else "phone", _metadata(file)
        guessed = [f"Only the {sensor}'s acceleration is read. The exports' other files are not tested."]
        if not said.get("recording timezone"):
            guessed.append("The times are in UTC. Set `time_zone` to where the data was recorded.")
        identifiers = [name for name in ("device id", "device name") if said.get(name)]
        identifiers += [other.name for other in sorted(file.parent.glob("*Location*.csv"))]
        return Guess({"sensor": sensor}, guessed, identifiers)

    def member(self, folder: Path) -> Path:
        return folder / (WATCH if self.sensor == "watch" else TOTAL if (folder / TOTAL).is_file() else MOTION)

    def files(self) -> list[Path]:
        read = super().files()
        return read + [
            other for file in read for name in (GRAVITY, METADATA) if (other := file.with_name(name)).exists()
        ]

    def header(self, file: Path) -> Header:
        from harness_devices import rows

        names, *first = map(rows.cells_of, rows.lines_of(file, 1000))
        stamps = np.unique([float(cells[names.index("time")]) for cells in first if len(cells) == len(names)])
        if len(stamps) < 2:
            raise no_samples(file)
        rate = 1e9 / float(np.median(np.diff(stamps)))
        return Header(round(rate) or rate, place="wrist" if file.name == WATCH else "phone")

    def read(self, file: Path, header: Header, tally: Tally) -> Reading:
        if file.name == WATCH:
            names = [f"{part}{axis}" for part in ("acceleration", "gravity") for axis in "XYZ"]
            stamps, both = _columns(file, names, tally)
            # In g or in m/s², by a setting of the app.
            values = (both[:, :3] + both[:, 3:]) / (G if np.median(np.linalg.norm(both[:, 3:], axis=1)) > 3 else 1)
        else:
            stamps, values = _columns(file, "xyz", tally)
            if file.name == MOTION:
                if not (other := file.with_name(GRAVITY)).is_file():
                    raise InputError(f"{file} leaves gravity out, and {GRAVITY} is not beside it. Export it again.")
                known, gravity = _columns(other, "xyz", tally)
                values += np.column_stack([np.interp(stamps, known, axis) for axis in gravity.T])
                values[(stamps < known[0] - 1) | (stamps > known[-1] + 1)] = np.nan
            values /= G
        zone = _metadata(file).get("recording timezone") or self.time_zone
        return Reading(local(stamps[0], zone, tally), stamps - stamps[0], values)


def _columns(file: Path, names: Sequence[str], tally: Tally) -> tuple[Times, np.ndarray]:
    """Unix times and values, in order: a watch's batches may arrive out of it."""
    from harness_devices import rows

    written = rows.cells_of("".join(rows.lines_of(file, 1)))
    if missing := [name for name in ("time", *names) if name not in written]:
        raise InputError(f"{file} has no column '{missing[0]}'. Export it again.")
    time, *columns = (rows.number(written.index(name)) for name in ("time", *names))
    stamps, values = rows.read_rows(file, 1, time / 1e9, columns, tally)
    order = np.argsort(stamps, kind="stable")
    return stamps[order], values[order]


def _metadata(file: Path) -> dict[str, str]:
    other = file.with_name(METADATA)
    lines = other.read_text("utf-8-sig", "replace").splitlines() if other.is_file() else []
    return next(csv.DictReader(lines), {})
