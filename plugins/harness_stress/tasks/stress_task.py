"""What the two stress tasks share."""

from typing import Annotated

from pydantic import Field

from harness import ModelTask, Sample
from harness_stress.signals import CHANNELS, KIND, RATE

STRESS, OTHER = "stress", "other"


class StressTask(ModelTask):
    kinds = (KIND,)

    window: Annotated[float, Field(ge=35, description="Seconds in a window; windows never overlap")] = 60.0
    stressed: Annotated[str, Field(description="The label that means stress; all others do not")] = "stress"

    @classmethod
    def sample(cls) -> Sample:
        from harness.testing import waves

        return Sample({"window": 35, "stressed": "busy"}, waves(KIND, RATE, CHANNELS))

    def class_of(self, label: str) -> str:
        return STRESS if label.strip().casefold() == self.stressed.strip().casefold() else OTHER
