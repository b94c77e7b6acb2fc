"""The WristPrint attack (the paper's algorithm 1): a base model judges each window, and boosting pools a probe's."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from harness import Attack, People, Sample, Trace, kit
from harness_wristprint.segmenting import Samples, complete_minutes, typical_length, windows

if TYPE_CHECKING:
    from harness_wristprint.network import BaseModel

Floats = NDArray[np.float64]

_WINDOW = 20  # seconds: the paper's Δ
_CANDIDATES = (5, 10, 20, 30, 45, 60, 90, 120)  # that the paper chose it from
_FEWEST_WINDOWS = 25  # in a typical person's known data, or Δ shrinks
_FEWEST_SAMPLES = 32  # in a window that has shrunk, or is of slow data
_CROP = 40  # samples
_SAMPLES_PER_STEP = 40  # of the gallery, for each training step: 80 passes over it
_STEPS = (150, 8000)
_VALIDATION_PROBES = 300


class WristPrint(Attack):
    """A convolutional and recurrent network names each window's person, and boosting pools its answers."""

    name = "wristprint"
    fit_seconds = 20
    reimplements = True
    citation = "Saleheen et al. 2021, WristPrint, ACM CCS"
    kinds = ("acceleration", "signal")

    window: Annotated[
        Annotated[float, Field(gt=0)] | Literal["select"] | None,
        Field(
            description="Δ in seconds, or `select` to validate it in the gallery; by default 20, less on little data"
        ),
    ] = None
    rate: Annotated[float, Field(gt=0, description="Faster data is lowered to this many samples a second")] = 25
    architecture: Annotated[
        Literal["cnn-gru", "cnn", "rnn", "shallow"], Field(description="The paper's network, or one that it beat")
    ] = "cnn-gru"
    loss: Annotated[
        Literal["cd", "cross-entropy", "triplet", "center"], Field(description="What is added to cross-entropy")
    ] = "cd"
    weight: Annotated[float, Field(ge=0, description="λ, the weight of the added loss")] = 0.1
    alpha: Annotated[float, Field(ge=0, description="α: `cd` wants distinction to be 1 + α times consistency")] = 1
    margin: Annotated[float, Field(ge=0, description="The margin of `triplet`, on embeddings of unit length")] = 0.2
    boosting: Annotated[Literal["maxmean", "majority"], Field(description="How windows are pooled")] = "maxmean"
    threshold: Annotated[
        float, Field(ge=0, lt=1, description="Under `majority`, a window with no likelihood above it votes for nobody")
    ] = 0.3
    steps: Annotated[
        int | None, Field(ge=1, description="Training steps at most; by default 150 to 8,000, by the gallery's size")
    ] = None

    @classmethod
    def sample(cls) -> Sample:
        return Sample({"steps": 100})

    def fit(self, gallery: Sequence[Trace], people: People) -> None:
        from harness_wristprint import base_model

        self.model_rate = min(self.rate, gallery[0].rate)  # the paper's 25 Hz would add nothing to slower data
        gallery = [self._prepared(trace) for trace in gallery]
        known = np.zeros(people.max() + 1, np.int64)  # samples a person; replays add none
        np.maximum.at(known, people, [len(trace.values) for trace in gallery])
        steps = self.steps or int(np.clip(known.sum() // _SAMPLES_PER_STEP, *_STEPS))
        self.length = self._window_length(gallery, int(np.median(known)))
        if self.window == "select":
            self.length = self._validated_length(gallery, people, max(1, steps // 4))
        self.model = base_model.train(self, gallery, people, self._crop(self.length), steps)

    def score(self, probes: Sequence[Trace]) -> Floats:
        return np.array([self._boosted(self.model, self._prepared(probe), self.length) for probe in probes])

    def embed(self, traces: Sequence[Trace]) -> list[Samples]:
        """Windows do not overlap here, or they would make a person look more consistent."""
        from harness_wristprint import base_model

        cut = (windows(self._prepared(trace), self.length, self.length) for trace in traces)
        return [base_model.embeddings(self.model, own) for own in cut]

    def _prepared(self, trace: Trace) -> Trace:
        return kit.at_rate(complete_minutes(trace), self.model_rate)

    def _boosted(self, model: BaseModel, probe: Trace, length: int) -> Floats:
        from harness_wristprint import base_model

        # The paper's windows do not overlap. Ours do by half, which gives a short probe more votes.
        likelihoods = base_model.likelihoods(model, windows(probe, length, max(1, length // 2)))
        return max_mean(likelihoods) if self.boosting == "maxmean" else majority(likelihoods, self.threshold)

    def _crop(self, length: int) -> int:
        """The samples that the model is trained on at a time."""
        return length if self.architecture == "shallow" else min(length, _CROP)

    def _window_length(self, gallery: Sequence[Trace], known: int) -> int:
        """Δ in samples: 20 s or a 25th of the known data, but at least 32 samples or a quarter of it."""
        if self.window is None or self.window == "select":
            wanted = min(round(_WINDOW * self.model_rate), known // _FEWEST_WINDOWS)
            wanted = max(wanted, min(_FEWEST_SAMPLES, known // 4))
        else:
            wanted = round(self.window * self.model_rate)
        return max(1, min(wanted, typical_length(gallery)))

    def _validated_length(self, gallery: Sequence[Trace], people: People, steps: int) -> int:
        """The Δ that best finds the last third of the gallery's segments from the rest, with less training."""
        from harness_wristprint import base_model

        earlier, ends = zip(*map(kit.earlier_and_later, gallery), strict=True)
        some = np.random.default_rng(self.seed).permutation(len(gallery))[:_VALIDATION_PROBES]
        later = [ends[index] for index in some]
        pilot = cache(lambda crop: base_model.train(self, earlier, people, crop, steps))

        def reciprocal_rank(length: int) -> float:
            scores = np.array([self._boosted(pilot(self._crop(length)), probe, length) for probe in later])
            return float(np.mean(1 / (scores >= scores[np.arange(len(some)), people[some], None]).sum(axis=1)))

        lengths = [self.length, *(round(seconds * self.model_rate) for seconds in _CANDIDATES)]
        fitting = [length for length in dict.fromkeys(lengths) if 1 <= length <= typical_length(later)]
        return max(fitting, key=reciprocal_rank, default=self.length)  # a tie keeps the default


def max_mean(likelihoods: Floats) -> Floats:
    """Each person's mean likelihood. The paper's threshold on the best is the core's, in an open set."""
    return np.asarray(likelihoods.mean(axis=0))


def majority(likelihoods: Floats, threshold: float) -> Floats:
    """Each person's share of the votes. A window without a likelihood above `threshold` says "not present".

    The paper breaks ties at random. Here the mean likelihood does, as one more vote that is shared out, so a probe
    whose windows all abstain is still ranked. The paper learns its threshold; ours is a parameter.
    """
    sure = likelihoods[likelihoods.max(axis=1) > threshold]
    votes = np.bincount(sure.argmax(axis=1), minlength=likelihoods.shape[1])
    return np.asarray((votes + max_mean(likelihoods)) / (len(likelihoods) + 1))
