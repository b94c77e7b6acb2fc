"""The European Data Format, EDF and EDF+, which edfio decodes."""

import re
import warnings
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import Field

from harness import Guess, InputError, did_you_mean
from harness_devices.device import RawDevice
from harness_devices.reading import CUT_SHORT, Header, Reading, Tally, Times, head, no_samples

if TYPE_CHECKING:
    import edfio

IN_G = {"g": 1.0, "mg": 1e-3, "m/s2": 1 / 9.80665, "m/s^2": 1 / 9.80665, "m/s²": 1 / 9.80665}
IN_MILLIVOLTS = {"v": 1e3, "mv": 1.0, "uv": 1e-3, "µv": 1e-3}
HEART = re.compile(r"ecg|ekg|^(lead )?(ml)?(i{1,3}|av[rlf]|v[1-6])$", re.IGNORECASE)
NO_DATE = date(1985, 1, 1)  # what EDF+ writes where the date was removed


class Edf(RawDevice):
    """Chosen signals of EDF and EDF+ files."""

    name = "edf"
    title, suffix, magic = "EDF", ".edf", rb"0 {7}.{160}\d\d.\d\d.\d\d"

    signals: Annotated[list[str], Field(min_length=1, description="The labels of the signals to read")]

    @classmethod
    def settings_for(cls, file: Path) -> Guess:
        if not (signals := _open(file).signals):
            raise no_samples(file)
        motion = [signal for signal in signals if _unit(signal) in IN_G]
        chosen = motion or [signal for signal in signals if _is_ecg(signal)] or list(signals)
        guessed = f"`signals` names {len(chosen)} of the files' {len(signals)} signals. Only those are tested."
        return Guess({"signals": [signal.label for signal in chosen]}, [guessed] if len(chosen) < len(signals) else [])

    def header(self, file: Path) -> Header:
        edf = _open(file)
        signals = self._chosen(edf, file)
        texts = {
            "Patient identification": edf.local_patient_identification,
            "Recording identification": re.sub(r"^Startdate \S+", "", edf.local_recording_identification),
        }
        identifiers = [name for name, text in texts.items() if text.strip("X ")]
        kind, units, _ = _measure(signals)
        rate = max(signal.sampling_frequency for signal in signals)
        place = "wrist" if "wrist" in signals[0].label.lower() else "unknown"
        return Header(rate, identifiers, place, kind, units, tuple(self.signals))

    def read(self, file: Path, header: Header, tally: Tally) -> Reading:
        import edfio

        edf = _open(file)
        signals, records = self._chosen(edf, file), edf.num_data_records
        tally[CUT_SHORT] += records < int(head(file, 244)[236:])
        size = max(signal.samples_per_data_record for signal in signals)
        values = np.empty((records * size, len(signals)), np.float32)
        for column, (signal, scale) in enumerate(zip(signals, _measure(signals)[2], strict=True)):
            if signal.digital_min == signal.digital_max or signal.physical_min == signal.physical_max:
                raise InputError(f"{file} gives '{signal.label}' no range, so its scale is unknown. Export it again.")
            data, own = signal.data * scale, signal.samples_per_data_record
            values[:, column] = np.interp(np.arange(len(values)) * own / size, np.arange(len(data)), data)
        is_broken = edf.reserved.startswith("EDF+D")
        onsets = _onsets(file, records) if is_broken else np.arange(records) * edf.data_record_duration
        with warnings.catch_warnings(action="ignore"):
            try:
                day = edf.startdate
            except edfio.AnonymizedDateError:
                day = NO_DATE
        tally["Files without a date, whose weekdays are therefore wrong"] += day == NO_DATE
        times = (onsets - onsets[0])[:, None] + np.arange(size) / header.rate
        return Reading(datetime.combine(day, edf.starttime), times.ravel(), values)

    def _chosen(self, edf: edfio.Edf, file: Path) -> list[edfio.EdfSignal]:
        for label in self.signals:
            if label not in edf.labels:
                raise InputError(f"{file} has no signal '{label}'. {did_you_mean(label, edf.labels)}")
            if edf.labels.count(label) > 1:
                raise InputError(f"{file} has several signals named '{label}'. Export it with distinct labels.")
        return [edf.get_signal(label) for label in self.signals]


def _open(file: Path) -> edfio.Edf:
    import edfio

    with warnings.catch_warnings(action="ignore"):  # of truncation, which `read` counts
        edf = edfio.read_edf(file, header_encoding="latin-1")
    if not edf.num_data_records:
        raise no_samples(file)
    return edf


def _unit(signal: edfio.EdfSignal) -> str:
    return signal.physical_dimension.strip().lower()


def _is_ecg(signal: edfio.EdfSignal) -> bool:
    return _unit(signal) in IN_MILLIVOLTS and bool(HEART.search(signal.label))


def _measure(signals: list[edfio.EdfSignal]) -> tuple[str, str, list[float]]:
    """The kind, the units, and the factor that takes each signal to them."""
    if all(_unit(signal) in IN_G for signal in signals):
        return "acceleration", "g", [IN_G[_unit(signal)] for signal in signals]
    if all(map(_is_ecg, signals)):
        return "ecg", "mV", [IN_MILLIVOLTS[_unit(signal)] for signal in signals]
    return "signal", ", ".join(dict.fromkeys(signal.physical_dimension for signal in signals)), [1.0] * len(signals)


def _onsets(file: Path, records: int) -> Times:
    """When each record starts, which its first annotation says. edfio keeps this to itself."""
    count = int(head(file, 256)[252:])
    about = head(file, 256 * (count + 1))[256:]
    column = [about[16 * n : 16 * n + 16].strip() for n in range(count)].index(b"EDF Annotations")
    edges = np.cumsum([0, *(2 * int(about[216 * count + 8 * n :][:8]) for n in range(count))])
    rows = np.memmap(file, np.uint8, "r", 256 * (count + 1), (records, edges[-1]))
    return np.array([float(row.tobytes().partition(b"\x14")[0]) for row in rows[:, edges[column] : edges[column + 1]]])
