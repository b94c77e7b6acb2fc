from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from harness import Defense, NotApplicable, Outline, Sample, Trace
from harness_ecg.leads import lead_name
from harness_ecg.preparation import BEATS, ECG


class RemoveLeads(Defense):
    """Release only the leads in `keep`, or all but those in `drop`; by default, lead II alone."""

    name = "remove-leads"
    kinds = (ECG, BEATS)

    keep: Annotated[tuple[str, ...], Field(description="The leads to release")] = ()
    drop: Annotated[tuple[str, ...], Field(description="The leads to withhold")] = ()

    @classmethod
    def propose(cls, outline: Outline) -> list[dict[str, Any]]:
        return [{}] if "II" in outline.channels and len(outline.channels) > 1 else []

    @classmethod
    def sample(cls) -> Sample:
        from harness_ecg.samples import ecg_sample

        return ecg_sample()

    def check(self) -> None:
        if self.keep and self.drop:
            raise ValueError("give either `keep` or `drop`")

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterator[Trace]:
        named = {lead_name(lead) for lead in self.keep or self.drop or ["II"]}
        for trace in traces:
            leads = [lead_name(lead) for lead in trace.channels]
            if missing := sorted(named.difference(leads)):
                raise NotApplicable(f"the data has no lead {missing[0]}, but {', '.join(leads)}")
            if not (kept := [place for place, lead in enumerate(leads) if (lead in named) != bool(self.drop)]):
                raise NotApplicable("`drop` leaves no lead")
            yield trace.replace(values=trace.values[:, kept], channels=[trace.channels[place] for place in kept])
