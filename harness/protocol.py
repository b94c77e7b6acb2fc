"""The threat model's settings: what the attacker knows, what is released, and what counts as a probe."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

CLOCK_WORDS = ("time_of_day", "weekday")
Seconds = Annotated[float, Field(gt=0, le=1e10)]
Minutes = dict[str, Annotated[float, Field(gt=0)]]  # by label
Share = Annotated[float, Field(ge=0, lt=1)]


@dataclass(frozen=True)
class Protocol:
    """Each field is explained in docs/scenarios.md."""

    split: Literal["auto", "cross-session", "temporal", "same-recording"] = "auto"
    labels: list[str] | None = None
    known_labels: list[str] | None = None
    released_labels: list[str] | None = None

    known_sessions: list[str] | None = None
    released_sessions: list[str] | None = None
    released_count: Annotated[int, Field(ge=1)] | None = None

    known_seconds: Seconds | None = None
    released_seconds: Seconds | None = None
    gap_seconds: Seconds | None = None

    known_limit: Seconds | None = None
    min_sd: Annotated[float, Field(ge=0)] = 0.0
    day: Minutes | None = None
    day_part: str | None = None

    gallery: Literal["known", "released"] = "known"
    probe: Literal["person", "recording"] | Seconds = "person"
    disclose: list[str] | None = None
    replays: Annotated[int, Field(ge=1, le=1000)] = 20
    background: Share = 0.0

    absent: Share = 0.0
    validation: Annotated[float, Field(gt=0, lt=1)] = 0.16
    target_far: Annotated[float, Field(gt=0, lt=1)] = 0.05
    present_prior: Annotated[float, Field(ge=0, le=1)] = 0.5

    @property
    def shows_count(self) -> bool:
        """Whether a probe shows how many recordings its person has. A day has the same mix for everyone."""
        return self.probe == "person" and not self.day

    @property
    def uses_labels(self) -> bool:
        return bool(self.labels or self.known_labels or self.released_labels or self.day)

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
        if self.labels and (self.known_labels or self.released_labels):
            raise ValueError("give either `labels` for both sides or `known_labels` and `released_labels`")
        if self.day_part and self.day_part not in (self.day or ()):
            raise ValueError("`day_part` must be one of the labels in `day`")
        if self.absent and self.absent + self.validation >= 1:
            raise ValueError("`absent` and `validation` leave nobody for the gallery")
