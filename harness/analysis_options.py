"""The analyses that a scenario may ask for, and the variations of its protocol that they need."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from pydantic import Field

from harness.protocol import Minutes, Protocol, Seconds

_OF_ANY_SPLIT = ("labels", "probe", "disclose", "replays", "background", "development", "reduce", "subsample")


@dataclass(frozen=True)
class Analyses:
    """Each field is explained in docs/analyses.md."""

    attackers: bool = False
    labels: bool | Literal["picked"] = False
    intensity: list[Annotated[float, Field(ge=0)]] | None = None
    day: Minutes | None = None
    known_lengths: list[Seconds] | None = None
    probe_lengths: list[Seconds] | None = None
    target_risk: Annotated[float, Field(gt=0, le=1)] = 0.9
    cohort_size: bool = False
    embedding: bool = False
    binomial: bool = False
    subgroups: list[str] | None = None
    naming: bool | dict[str, Annotated[float, Field(gt=0, le=1)]] = False

    @property
    def vary_protocol(self) -> bool:
        return bool(
            self.attackers or self.labels or self.intensity or self.day or self.known_lengths or self.probe_lengths
        )

    def variations(
        self, base: Protocol, labels: Sequence[str], known_seconds: float, released_seconds: float
    ) -> Iterator[tuple[dict[str, Any], Protocol]]:
        """Each with the `setting` of its rows, given the data's labels and what a typical person has on each side."""
        if self.attackers:
            other = replace(base, gallery="released" if base.gallery == "known" else "known")
            yield {"analysis": "attackers", "attacker": f"gallery {other.gallery}"}, other
        if self.attackers and base.split != "same-recording":
            kept = {name: getattr(base, name) for name in _OF_ANY_SPLIT}
            yield {"analysis": "attackers", "attacker": "original"}, Protocol("same-recording", **kept)
        for label in (base.released_labels or base.labels or labels) if self.labels else ():
            one_side = base.known_labels or base.released_labels
            only = replace(base, released_labels=[label]) if one_side else replace(base, labels=[label])
            yield (
                {"analysis": "labels", "label": label},
                replace(base, picked=label) if self.labels == "picked" else only,
            )
        for threshold in sorted(set(self.intensity or ())):
            yield {"analysis": "intensity", "min_sd": threshold}, replace(base, min_sd=threshold)
        if self.day:
            yield {"analysis": "day", "label": "whole day"}, replace(base, day=self.day, probe="person", day_part=None)
            for label in sorted(self.day):
                # The other labels stay in the mix, so that this one gets just its share of the same day.
                part = replace(base, day=self.day, probe="person", day_part=label)
                yield {"analysis": "day", "label": label}, part
        if self.known_lengths or self.probe_lengths:
            knowns: Sequence[Any] = _up_to(self.known_lengths, known_seconds) or [base.known_limit]
            longest = released_seconds if base.gallery == "known" else known_seconds
            probes: Sequence[Any] = _up_to(self.probe_lengths, longest) or [base.probe]
            for known in knowns:
                for probe in probes:
                    setting = {"analysis": "lengths", "known": known, "probe": probe}
                    yield setting, replace(base, known_limit=known, probe=probe)


def _up_to(lengths: Sequence[float] | None, available: float) -> list[float]:
    """A length that the data cannot fill is tested, and reported, as what there is."""
    return sorted({min(length, round(available, 3)) for length in lengths or ()})
