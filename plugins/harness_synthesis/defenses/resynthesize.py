"""Keep what analysts need, and draw a new signal from that alone."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from harness import Defense, NotApplicable, Outline, People, Trace, kit
from harness_synthesis.blocks import ACCELERATION, blocks_of
from harness_synthesis.defenses.classifier import Classifier, classes_of
from harness_synthesis.defenses.crowds import shared
from harness_synthesis.defenses.motion import MotionModel

_LEAST_GRAVITY = 0.3  # g, in a typical block's mean


class Resynthesize(Defense):
    """Replace acceleration by a model's, keeping each minute's activity and an intensity that a crowd shares."""

    name = "resynthesize"
    kinds = (ACCELERATION,)
    needs_background = has_donors = True
    caveat = (
        "The samples are simulated. Each person has their crowd's total of each activity and intensity, and only when "
        "these occur is their own. Whoever holds the original recording may match that order."
    )

    crowd: Annotated[
        int, Field(ge=1, description="The fewest people who share one summary; at 1, everyone keeps their own")
    ] = 10
    step: Annotated[float, Field(gt=0, description="Levels of ENMO closer than this, in g, become one")] = 0.05
    seconds: Annotated[float, Field(ge=1, description="The length of a block, which has one class and level")] = 60

    @classmethod
    def propose(cls, outline: Outline) -> list[dict[str, Any]]:
        return [{}] if len(outline.channels) == 3 and outline.rate >= 10 else []

    def prepare_labelled(self, traces: Sequence[Trace], people: People, labels: Sequence[Sequence[str | None]]) -> None:
        blocks = [blocks_of(trace, self.seconds) for trace in traces]
        classes = classes_of(traces, blocks, labels)
        self.classifier = Classifier(traces, blocks, classes, self.seed)
        self.model = MotionModel(traces, blocks, classes)

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterator[Trace]:
        if any(len(trace.channels) != 3 for trace in traces):
            raise NotApplicable("it replaces three axes of acceleration, and any other channel would pass through")
        blocks = [blocks_of(trace, self.seconds) for trace in traces]
        if np.median([np.median(np.linalg.norm(own.direction, axis=1)) for own in blocks]) < _LEAST_GRAVITY:
            raise NotApplicable("it needs acceleration that includes gravity, in the units that the data states")
        likelihoods = [self.classifier(trace, own) for trace, own in zip(traces, blocks, strict=True)]
        # Where the units are unknown, a person's own estimate of 1 g would be their signature.
        gravity = np.float32(np.median([kit.one_g(trace) for trace in traces]))
        for trace, own, kept in zip(traces, blocks, shared(blocks, likelihoods, self.crowd, self.step), strict=True):
            yield trace.replace(values=self.model(own, kept, rng) * gravity)
