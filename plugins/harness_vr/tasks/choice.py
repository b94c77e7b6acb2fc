"""What a person chose, from where they went."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from harness import Example, Sample, Task, Trace, kit
from harness_vr.maps import HEAT_MAP, Grid, Room, maps_in, of_total, regridded
from harness_vr.poses import POSE, Floats, means_in_parts, noise_in, positions

_SIDE = 16
_BLUR = 0.25  # metres of noise that may remain after averaging


class VrChoice(Task):
    """Each recording's label, such as Dine In or Take Out, by extra trees on a coarse map of it."""

    name = "vr-choice"
    metric = "macro_f1"
    needs_labels = True
    kinds = (POSE, HEAT_MAP)

    room: Room

    @classmethod
    def sample(cls) -> Sample:
        from harness_vr.samples import ROOM, pose_sample

        return pose_sample(room=ROOM)

    def fit(self, examples: Sequence[Example]) -> None:
        from sklearn.ensemble import ExtraTreesClassifier

        parts = [part for example in examples for part in kit.labelled_recordings(example, example.released)]
        self.forest = ExtraTreesClassifier(100, class_weight="balanced", random_state=self.seed) if parts else None
        if self.forest is not None:
            self.forest.fit([self._describe(trace) for _, _, trace in parts], [label for _, label, _ in parts])

    def tally(self, example: Example) -> Floats:
        """Recordings weigh the same. The last column is those that were not released."""
        shown = {number: self._describe(own) for number, _, own in kit.labelled_recordings(example, example.released)}
        guesses = {}
        if shown and self.forest is not None:
            guesses = dict(zip(shown, self.forest.predict(list(shown.values())), strict=True))
        confusion = np.zeros((len(example.classes), len(example.classes) + 1))
        for number, label, _ in kit.labelled_recordings(example, example.clean):
            confusion[label, guesses.get(number, -1)] += 1
        return of_total(confusion)

    def metrics(self, mean: NDArray[np.float64]) -> Mapping[str, float]:
        return kit.confusion_metrics(mean)

    def _describe(self, recording: Trace) -> Floats:
        if recording.kind == HEAT_MAP:
            cells = regridded(maps_in(recording)[0], _SIDE)
        else:
            head = positions(recording)
            count = max(1, int(len(head) / max(1, (float(noise_in(head).max()) / _BLUR) ** 2)))
            smooth = Trace(means_in_parts(head, count), 1, channels=("head_x", "head_y", "head_z"))
            [(_, cells)] = Grid(self.room, _SIDE).counts(smooth)
        return np.sqrt(of_total(np.maximum(cells, 0))).ravel()
