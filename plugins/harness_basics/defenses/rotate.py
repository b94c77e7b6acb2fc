from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from harness import Defense, NotApplicable, Outline, Trace


class Rotate(Defense):
    """Turn each three-axis sensor to a uniformly random orientation, which hides how it was worn."""

    name = "rotate"

    per: Annotated[Literal["person", "session", "recording"], Field(description="How long one rotation lasts")] = (
        "person"
    )

    @classmethod
    def propose(cls, outline: Outline) -> list[dict[str, Any]]:
        return [{}] if "acceleration" in outline.kinds and not len(outline.channels) % 3 else []

    def apply(self, traces: Sequence[Trace], rng: np.random.Generator) -> Iterator[Trace]:
        for trace in traces:
            if len(trace.channels) % 3:
                raise NotApplicable(f"`rotate` needs channels in threes, and the data has {len(trace.channels)}")
            spans = [0 if self.per == "person" else getattr(segment, self.per) for segment in trace.segments]
            rotations = {span: _random_rotation(rng) for span in dict.fromkeys(spans)}
            turned = [
                trace.values[segment.start : segment.stop].reshape(-1, 3) @ rotations[span]
                for segment, span in zip(trace.segments, spans, strict=True)
            ]
            yield trace.replace(values=np.concatenate(turned).reshape(trace.values.shape))


def _random_rotation(rng: np.random.Generator) -> np.ndarray:
    from scipy.spatial.transform import Rotation

    return np.asarray(Rotation.from_quat(rng.normal(size=4)).as_matrix(), np.float32)
