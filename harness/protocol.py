"""The threat model's settings: what the attacker knows, what is released, and what counts as a probe."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

CLOCK_WORDS = ("time_of_day", "weekday")
Seconds = Annotated[float, Field(gt=0, le=1e10)]
Minutes = dict[str, Annotated[float, Field(gt=0)]]  # by label
Share = Annotated[float, Field(ge=0, lt=1)]
Count = Annotated[int, Field(ge=1)]

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_FULL_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def _shortened(word: object) -> object:
    typed = str(word).strip().casefold()
    return next((name[:3] for name in _FULL_NAMES if len(typed) > 1 and name.startswith(typed)), word)


Weekday = Annotated[Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"], BeforeValidator(_shortened)]
Weekdays = Annotated[list[Weekday], Field(min_length=1)]


@dataclass(frozen=True)
class Protocol:
    """Each field is explained in docs/scenarios.md."""

    split: Literal["auto", "cross-session", "days", "temporal", "leave-one-out", "same-recording"] = "auto"
    labels: list[str] | None = None
    known_labels: list[str] | None = None
    released_labels: list[str] | None = None
    picked: str | None = None

    known_sessions: list[str] | None = None
    released_sessions: list[str] | None = None
    released_count: Count | None = None
    released_share: Annotated[float, Field(gt=0, lt=1)] | None = None

    known_days: Count | Weekdays | None = None
    released_days: Count | Weekdays | None = None
    weeks: Count | None = None
    day_hours: Annotated[float, Field(gt=0, le=24)] = 20.0

    known_seconds: Seconds | None = None
    released_seconds: Seconds | None = None
    gap_seconds: Seconds | None = None
    in_order: bool = False

    known_limit: Seconds | None = None
    min_sd: Annotated[float, Field(ge=0)] = 0.0
    day: Minutes | None = None
    day_part: str | None = None

    gallery: Literal["known", "released"] = "known"
    probe: Literal["person", "recording"] | Seconds = "person"
    disclose: list[str] | None = None
    infer: list[str] | None = None
    replays: Annotated[int, Field(ge=1, le=1000)] = 20
    background: Share = 0.0
    development: bool = False
    reduce: dict[str, str | float] | None = None
    subsample: dict[Literal["people", "seconds", "rate"], Annotated[float, Field(gt=0)]] | None = None

    absent: Share = 0.0
    validation: Annotated[float, Field(gt=0, lt=1)] = 0.16
    target_far: Annotated[float, Field(gt=0, lt=1)] = 0.05
    present_prior: Annotated[float, Field(ge=0, le=1)] = 0.5
    overlap: Annotated[float, Field(gt=0, le=1)] = 1.0

    @property
    def by_days(self) -> bool:
        return self.split == "days" or bool(self.known_days or self.released_days or self.weeks)

    @property
    def weekdays(self) -> tuple[list[str], list[str]] | None:
        """The known and the released ones, unless days are counted. A side not given is the rest of the work week."""
        if isinstance(self.known_days, int) or isinstance(self.released_days, int):
            return None

        def rest(taken: Sequence[str]) -> list[str]:
            return [name for name in WEEKDAYS[:5] if name not in taken] or [n for n in WEEKDAYS if n not in taken]

        known = self.known_days or (rest(self.released_days) if self.released_days else WEEKDAYS[:3])
        return [n for n in WEEKDAYS if n in known], [n for n in WEEKDAYS if n in (self.released_days or rest(known))]

    @property
    def disclosed(self) -> frozenset[str]:
        """A release of calendar days shows the time of day by itself."""
        return frozenset([*(self.disclose or ()), *["time_of_day"] * self.by_days])

    @property
    def shows_count(self) -> bool:
        """Whether a probe shows how many recordings its person has. A day has the same mix for everyone."""
        return self.probe == "person" and not self.day

    @property
    def uses_labels(self) -> bool:
        return bool(self.labels or self.known_labels or self.released_labels or self.day or self.picked)

    def check(self) -> None:
        if both := set(self.known_sessions or ()) & set(self.released_sessions or ()):
            raise ValueError(f"session '{min(both)}' is both known and released; for that, use `split: same-recording`")
        if self.released_count and (self.known_sessions or self.released_sessions):
            raise ValueError("give either `released_count` or the names of sessions")
        in_seconds = self.known_seconds or self.released_seconds
        if in_seconds and (self.released_count or self.known_sessions or self.released_sessions):
            raise ValueError("give the sides either in seconds, for a temporal split, or in sessions")
        if self.split == "same-recording" and (in_seconds or self.released_count or self.released_sessions):
            raise ValueError("under `same-recording` both sides are everything, so their sizes cannot be set")
        by_size = in_seconds or self.released_count or self.known_sessions or self.released_sessions
        if self.split == "leave-one-out" and by_size:
            raise ValueError("`leave-one-out` releases one whole recording, so the sides' sizes cannot be set")
        if self.released_share and self.split != "same-recording":
            raise ValueError("`released_share` mixes pieces of one recording, so it needs `split: same-recording`")
        if self.labels and (self.known_labels or self.released_labels):
            raise ValueError("give either `labels` for both sides or `known_labels` and `released_labels`")
        if self.day_part and self.day_part not in (self.day or ()):
            raise ValueError("`day_part` must be one of the labels in `day`")
        if self.absent and self.absent + self.validation >= 1:
            raise ValueError("`absent` and `validation` leave nobody for the gallery")
        if self.absent and self.overlap < 1:
            raise ValueError("give either `absent` or `overlap`; each leaves people out of the gallery")
        if self.by_days:
            self._check_days()

    def _check_days(self) -> None:
        if self.split not in ("auto", "days", "cross-session"):
            raise ValueError(f"`known_days`, `released_days` and `weeks` are for `split: days`, not `{self.split}`")
        in_sessions = self.released_count or self.known_sessions or self.released_sessions
        if in_sessions or self.known_seconds or self.released_seconds:
            raise ValueError("give the sides in one way: in days, in sessions or in seconds")
        if self.weekdays is None:
            counts = [days for days in (self.known_days, self.released_days) if isinstance(days, int)]
            if isinstance(self.known_days, list) or isinstance(self.released_days, list):
                raise ValueError("give the days of both sides either as numbers or as weekdays")
            if self.weeks and max(counts) > 7 * self.weeks:
                raise ValueError(f"{max(counts)} days on a side do not fit in `weeks: {self.weeks}`")
        elif both := [name for name in self.weekdays[0] if name in self.weekdays[1]]:
            raise ValueError(f"'{both[0]}' is both known and released; to take it from other weeks, count days instead")
        elif not all(self.weekdays):
            raise ValueError("one side has every weekday, which leaves none for the other")
