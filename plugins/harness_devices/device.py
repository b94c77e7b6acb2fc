"""What all readers share: from a path pattern to recordings at one rate."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from harness import Dataset, Guess, InputError, Recording, Trace, kit
from harness_devices.finding import PART, find, guess_layout
from harness_devices.reading import FAULTS, STEPPED_BACK, Header, Reading, Tally, explained, head, no_samples

GLANCE = 20  # files whose headers `detect` reads


class _File(NamedTuple):
    path: Path
    said: dict[str, str]  # by its path
    header: Header
    rate: float  # that all files get


class Device(Dataset):
    """A format states its marks, and defines `header` and `read`."""

    title: ClassVar[str]
    suffix: ClassVar[str]
    magic: ClassVar[bytes]  # a regular expression for the first bytes
    members: ClassVar[Sequence[str]] = ()  # if a recording is a folder: the files that mark it, the best first
    longest_step: ClassVar[float | None] = 1.5  # periods between two samples of a segment; None if the clock jitters

    path: Annotated[Path, Field(description="A pattern with {subject}, and optionally {session} and {label}")]
    join_parts: Annotated[bool, Field(description="Take subjects such as p01_a and p01_b for one person, p01")] = False

    def header(self, file: Path) -> Header:
        raise NotImplementedError

    def read(self, file: Path, header: Header, tally: Tally) -> Reading:
        raise NotImplementedError

    def member(self, folder: Path) -> Path:
        """The file to read, if a recording is a folder."""
        raise NotImplementedError

    def common_rate(self, rates: Sequence[float]) -> float:
        raise NotImplementedError

    def worn(self, recording: Recording, tally: Tally) -> Recording | None:
        return recording

    @classmethod
    def settings_for(cls, file: Path) -> Guess:
        """The format's own parameters for files like this one."""
        return Guess({})

    @classmethod
    def settings_from(cls, headers: Sequence[Header]) -> Guess:
        return Guess({})

    @classmethod
    def recognises(cls, file: Path) -> bool:
        return bool(re.match(cls.magic, head(file, 1024), re.DOTALL))

    @classmethod
    def detect(cls, path: Path) -> Guess | None:
        root, files = find(path, cls.suffix, cls.members, cls.recognises)
        if not files:
            return None
        layout = guess_layout(root, files, cls.title, folders=bool(cls.members))
        with explained(files[0], cls.title):
            own = cls.settings_for(files[0])
        headers = cls(**layout.parameters, **own.parameters)._headers(files[:GLANCE])
        guesses = layout, own, cls.settings_from(headers)
        parameters: dict[str, Any] = {name: value for guess in guesses for name, value in guess.parameters.items()}
        identifiers = [*own.identifiers, *(name for header in headers for name in header.identifiers)]
        return Guess(parameters, [line for guess in guesses for line in guess.guessed], [*dict.fromkeys(identifiers)])

    def check(self) -> None:
        if "subject" not in kit.placeholders(self.path):
            example = "data/{subject}/{session}" + ("" if self.members else self.suffix)
            raise ValueError(f"`path` must say whose each recording is, as in {example}")

    def files(self) -> list[Path]:
        return list(self._matches()[0])

    def parts_to_load(self) -> list[_File | list[Path]]:
        found, others = self._matches()
        headers = self._headers(list(found))  # all first, so that a bad file does not wait for hours of reading
        rate = self.common_rate([header.rate for header in headers])
        return [others, *(_File(*one, header, rate) for one, header in zip(found.items(), headers, strict=True))]

    def load_part(self, part: _File | list[Path]) -> Iterator[Recording | Warning | Counter[str]]:
        if isinstance(part, list):
            yield from (UserWarning(f"{other} holds no such recording, and was left out.") for other in part)
            yield Counter({"Matches of the path left out, as they hold no such recording": len(part)})
            return
        file, said, header, rate = part
        tally = Counter({f"Files resampled to {rate:.6g} Hz": int(header.rate != rate)})
        person = PART.sub("", said["subject"]) if self.join_parts else said["subject"]
        for recording in self._recordings(file, header, tally):
            named = replace(recording, person=person, session=said.get("session", ""), label=said.get("label"))
            if kept := self.worn(named, tally):
                yield replace(kept, trace=kit.at_rate(kept.trace, rate))
        if faults := [f"{fault}: {tally[fault]:,}." for fault in FAULTS if tally[fault]]:
            yield UserWarning(f"{file} is damaged. {' '.join(faults)}")
        yield tally

    def _matches(self) -> tuple[dict[Path, dict[str, str]], list[Path]]:
        """The files with what their paths say; and other matches, such as a table of attributes beside them."""
        found, others = {}, []
        for match, said in kit.matching_files(self.path, folders=bool(self.members)).items():
            file = self.member(match) if self.members else match
            if file.is_file() if self.members else not self._is_another_table(file):
                found[file] = said
            else:
                others.append(match)
        if not found:
            wanted = f"folder with {self.member(others[0]).name}" if self.members else f"{self.title} file"
            raise InputError(f"{self.path} matches no {wanted}. Check the pattern, and the dataset's name.")
        return found, others

    def _is_another_table(self, file: Path) -> bool:
        with explained(file, self.title):
            return self.suffix == ".csv" and not self.recognises(file)

    def _headers(self, files: Sequence[Path]) -> list[Header]:
        headers = []
        for file in files:
            with explained(file, self.title):
                headers.append(header := self.header(file))
                if not 0 < header.rate < 1e6:
                    raise ValueError("impossible rate")
            first, own = (f"{', '.join(one.channels)} in '{one.units}'" for one in (headers[0], header))
            if first != own:
                raise InputError(f"{file} has {own}, and {files[0]} has {first}. Export them alike.")
        return headers

    def _recordings(self, file: Path, header: Header, tally: Tally) -> list[Recording]:
        """At the file's own rate, and as yet nobody's."""
        with explained(file, self.title):
            origin, times, values = self.read(file, header, tally)
        if not np.isfinite(values).all(axis=1).any():
            raise no_samples(file)
        steps_back = np.flatnonzero(times[1:] < times[:-1]) + 1
        tally[STEPPED_BACK] += len(steps_back)
        max_gap = self.longest_step and self.longest_step / header.rate
        recordings = []
        for first, stop in pairwise([0, *steps_back, len(times)]):
            even = kit.resample(times[first:stop], values[first:stop], header.rate, max_gap=max_gap)
            trace = Trace(even.values, header.rate, header.kind, header.units, header.channels, even.segments)
            tally["Gaps inside recordings"] += len(even.segments) - 1
            tally["Seconds in those gaps"] += round(sum(segment.gap or 0 for segment in even.segments))
            recordings.append(Recording("", trace, start=origin + timedelta(seconds=even.start)))
        return recordings


class RawDevice(Device):
    """One that keeps samples, and not sums over epochs."""

    rate: Annotated[
        Annotated[float, Field(gt=0)] | None, Field(description="Resample to this; by default the files' highest")
    ] = None
    non_wear: Annotated[bool, Field(description="Make gaps of the hours in which an accelerometer lay still")] = False

    def common_rate(self, rates: Sequence[float]) -> float:
        return self.rate or max(rates)  # a lower one would hide detail from the attacks

    def worn(self, recording: Recording, tally: Tally) -> Recording | None:
        if not self.non_wear:
            return recording
        kept, seconds = kit.without_non_wear(recording)
        tally["Minutes left out as not worn"] += round(seconds / 60)
        tally["Recordings left out as never worn"] += kept is None
        return kept

    @classmethod
    def settings_from(cls, headers: Sequence[Header]) -> Guess:
        if headers[0].kind != "acceleration":
            return Guess({})
        if any(header.place and "wrist" not in header.place.lower() for header in headers):
            return Guess({}, ["Not every device is known to have been on a wrist, so `non_wear` is off."])
        return Guess(
            {"non_wear": True}, ["The devices were taken as worn on the wrist, so `non_wear` leaves out still hours."]
        )
