"""Attacks made of any scikit-learn classifier or torch module. Importing this module loads neither."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from harness import kit
from harness.plugin import Attack, People
from harness.trace import Trace

if TYPE_CHECKING:
    from torch import nn

_PROBE_WINDOWS = 2000
_SHORTEST = 4  # samples


class _OnWindows(Attack):
    window: Annotated[float, Field(gt=0, description="Seconds in a window; it shrinks for short recordings")] = 2.0

    def _settled(self, gallery: Sequence[Trace]) -> list[Trace]:
        self._rate = gallery[0].rate
        longest = np.median([max(s.length for s in trace.segments) * self._rate / trace.rate for trace in gallery])
        self._length = max(_SHORTEST, min(round(self.window * self._rate), int(longest)))
        return [self._fitting(trace) for trace in gallery]

    def _fitting(self, trace: Trace) -> Trace:
        """At the gallery's rate, and with at least one window, since a probe without one would pass for private."""
        trace = kit.at_rate(trace, self._rate)
        if max(segment.length for segment in trace.segments) >= self._length:
            return trace
        return trace.map_segments(lambda values: np.pad(values, [(0, self._length - len(values)), (0, 0)], "wrap"))

    def _log_probabilities(self, probe: Trace, starts: NDArray[np.int64]) -> NDArray[np.float64]:
        raise NotImplementedError

    def score(self, probes: Sequence[Trace]) -> NDArray[np.float64]:
        rows = []
        for probe in map(self._fitting, probes):
            starts = kit.window_starts(probe, self._length, max(self._length // 2, len(probe.values) // _PROBE_WINDOWS))
            rows.append(self._log_probabilities(probe, starts).mean(axis=0))
        return np.array(rows)


class ClassifierAttack(_OnWindows):
    """Define `classifier`. It learns from features of windows, and a probe's windows pool their votes."""

    windows: Annotated[int, Field(ge=1, description="Training windows a person, at most")] = 500

    def classifier(self) -> Any:
        """A new estimator. Any `random_state` that it leaves unset gets the seed."""
        raise NotImplementedError

    def features(self, trace: Trace, starts: NDArray[np.int64], length: int) -> ArrayLike:
        """A row for each window; by default the kit's features."""
        return kit.window_features(trace.values, starts, length, trace.rate)

    def fit(self, gallery: Sequence[Trace], people: People) -> None:
        from sklearn.preprocessing import StandardScaler
        from threadpoolctl import threadpool_limits

        rng, replays, tables = np.random.default_rng(self.seed), np.bincount(people), []
        for trace, person in zip(self._settled(gallery), people, strict=True):
            starts = rng.permutation(kit.window_starts(trace, self._length, self._length // 4))
            tables.append(np.asarray(self.features(trace, starts[: -(-self.windows // replays[person])], self._length)))
        self._model, self._scaler = self.classifier(), StandardScaler()
        unset = (name for name, value in self._model.get_params().items() if "random_state" in name and value is None)
        self._model.set_params(**dict.fromkeys(unset, self.seed))
        with threadpool_limits(1):  # or the order of sums would depend on --jobs
            self._model.fit(
                self._scaler.fit_transform(np.concatenate(tables)), np.repeat(people, list(map(len, tables)))
            )

    def _log_probabilities(self, probe: Trace, starts: NDArray[np.int64]) -> NDArray[np.float64]:
        table, people = self._scaler.transform(self.features(probe, starts, self._length)), self._model.classes_
        if hasattr(self._model, "predict_proba"):
            shares = self._model.predict_proba(table)
        else:
            shares = self._model.predict(table)[:, None] == people
        return np.asarray(np.log(shares + 0.1 / len(people)))  # no single window may rule a person out


class NetworkAttack(_OnWindows):
    """Define `network`. The kit's trainer teaches it to name standardised windows, and a probe's pool their votes."""

    steps: Annotated[int, Field(ge=1, description="Training batches, at most")] = 600

    def network(self, length: int, channels: int, people: int) -> nn.Module:
        """A new module from windows of shape (batch, length, channels) to logits of shape (batch, people)."""
        raise NotImplementedError

    def fit(self, gallery: Sequence[Trace], people: People) -> None:
        import torch

        from harness.kit import training

        gallery = self._settled(gallery)
        sample = np.concatenate([trace.values[:: 1 + len(trace.values) // 200] for trace in gallery])
        centre, spread = torch.from_numpy(sample.mean(axis=0)), torch.from_numpy(sample.std(axis=0)) + 1e-6

        def build() -> nn.Module:
            network = self.network(self._length, len(centre), int(people.max()) + 1)
            network.register_forward_pre_hook(lambda _, given: (given[0] - centre.to(given[0])) / spread.to(given[0]))
            return network

        schedule = training.Schedule(self.steps)
        self._network = training.train(build, gallery, people, self._length, seed=self.seed, schedule=schedule).network

    def _log_probabilities(self, probe: Trace, starts: NDArray[np.int64]) -> NDArray[np.float64]:
        from scipy.special import log_softmax

        from harness.kit import training

        logits = training.predict(self._network, probe.values[starts[:, None] + np.arange(self._length)])
        return np.asarray(log_softmax(logits.astype(np.float64), axis=1))
