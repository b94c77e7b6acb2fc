"""Matching people's average beats in a learned space."""

from collections.abc import Sequence
from itertools import batched
from typing import Annotated

import numpy as np
from pydantic import Field

from harness import People, Sample, Trace
from harness_ecg.attacks.discriminant import Discriminant, Floats, means_by, unit
from harness_ecg.attacks.ecg_attack import EcgAttack, Stages, require_leads, some_replays
from harness_ecg.attacks.paces import pace_likelihoods, pace_of
from harness_ecg.beats import Samples
from harness_ecg.leads import lead_name
from harness_ecg.preparation import STAGES
from harness_ecg.visits import Visits
from harness_ecg.waves import Waves, sessions

_NEIGHBOURS, _CROWDING = 10, 0.5
_PACE_WEIGHT, _ANY_PACE = 0.01, -1  # of its log-likelihood beside a cosine; the least of that
_CROWD = 4096  # people among whom the neighbours are sought
_EMBEDDED_BEATS = 200
_ALL_BEATS_UP_TO, _AT_ONCE = 6000, 8192  # traces, and sessions


class EcgTemplate(EcgAttack):
    """Compare average beats after a linear discriminant that has learned to ignore what changes between visits."""

    name = "ecg-template"

    @classmethod
    def sample(cls) -> Sample:
        from harness_ecg.samples import ecg_sample

        return ecg_sample()

    def fit(self, gallery: Sequence[Trace], people: People) -> None:
        found, owners = self._sessions(gallery, people)
        self._learn(found, owners, gallery[0].channels)
        self._enrol(found, owners)

    def score(self, probes: Sequence[Trace]) -> Floats:
        from threadpoolctl import threadpool_limits

        require_leads(probes, self.leads)
        found, owners = self._sessions(probes, np.arange(len(probes)))
        with threadpool_limits(1):
            scores = self._vectors(found, owners) @ self.templates.T - _CROWDING * self.crowding
        return self._with_pace(scores, _paces(found, owners))

    def _with_pace(self, scores: Floats, paces: Floats) -> Floats:
        """On another day the pace is another, so one that does not fit counts against a person only so far."""
        for row, pace in zip(scores, paces, strict=True):
            row += _PACE_WEIGHT * pace_likelihoods(pace[None], self.paces)[0].clip(_ANY_PACE)
        return scores

    def embed(self, traces: Sequence[Trace]) -> list[Floats]:
        beats = [np.concatenate([s.beats for s in sessions(trace, self.stages)])[:_EMBEDDED_BEATS] for trace in traces]
        return [self._project(np.nan_to_num(own)) for own in beats if len(own)]

    def _learn(self, found: Sequence[Waves], people: People, leads: Sequence[str]) -> None:
        from threadpoolctl import threadpool_limits

        self.leads = [lead_name(lead) for lead in leads]
        with threadpool_limits(1):  # or the order of sums would depend on --jobs
            self.visits = Visits(np.array([session.average for session in found]), self.leads)
            self.discriminant = Discriminant(found, people, self.visits, np.random.default_rng(self.seed))

    def _project(self, beats: Samples) -> Floats:
        from threadpoolctl import threadpool_limits

        with threadpool_limits(1):
            return self.discriminant(beats)

    def _enrol(self, found: Sequence[Waves], people: People) -> None:
        """Someone with an ordinary ECG resembles many, so a likeness to them counts for less."""
        self.templates, self.paces = self._vectors(found, people), np.asfortranarray(_paces(found, people))
        crowd = self.templates[:: len(self.templates) // _CROWD + 1]
        parts = np.array_split(self.templates, len(self.templates) // _CROWD + 1)
        nearest = np.concatenate([np.sort(part @ crowd.T, axis=1)[:, -_NEIGHBOURS - 1 : -1] for part in parts])
        self.crowding = nearest.sum(axis=1).round(8) / _NEIGHBOURS

    def _vectors(self, found: Sequence[Waves], people: People) -> Floats:
        parts = (np.array([session.average for session in part]) for part in batched(found, _AT_ONCE, strict=False))
        return unit(means_by(people, np.concatenate([self._project(part) for part in parts])))

    def _sessions(self, traces: Sequence[Trace], people: People) -> tuple[list[Waves], People]:
        traces, people = some_replays(traces, people)
        brief = len(traces) > _ALL_BEATS_UP_TO
        found = [[one.brief() if brief else one for one in sessions(trace, self.stages)] for trace in traces]
        return [session for own in found for session in own], np.repeat(people, [len(own) for own in found])


class EcgEmbedding(EcgTemplate):
    """Embed average beats with a network and a discriminant that are trained on background people, if there are any."""

    name = "ecg-embedding"
    fit_seconds = 10

    stages: Stages = STAGES
    steps: Annotated[int, Field(ge=1, description="Training steps of 128 simulated visits, at most")] = 1500

    @classmethod
    def sample(cls) -> Sample:
        from harness_ecg.samples import ecg_sample

        return ecg_sample(steps=50)

    def prepare(self, traces: Sequence[Trace], people: People) -> None:
        self._learn(*self._sessions(traces, people), traces[0].channels)

    def fit(self, gallery: Sequence[Trace], people: People) -> None:
        if not hasattr(self, "network"):
            return super().fit(gallery, people)
        require_leads(gallery, self.leads)
        return self._enrol(*self._sessions(gallery, people))

    def _learn(self, found: Sequence[Waves], people: People, leads: Sequence[str]) -> None:
        from harness_ecg.attacks.encoder import train_encoder

        super()._learn(found, people, leads)
        self.network = train_encoder(found, people, self.visits, self.steps, self.seed)

    def _with_pace(self, scores: Floats, paces: Floats) -> Floats:
        """It is meant for other days, so it goes by shape alone."""
        return scores

    def _project(self, beats: Samples) -> Floats:
        from harness_ecg.attacks.encoder import encoded

        return unit(np.hstack([super()._project(beats), unit(encoded(self.network, beats, self.visits.size))]))


def _paces(found: Sequence[Waves], people: People) -> Floats:
    """The mean over each person's sessions that show a pace, if any does."""
    shows = np.array([len(session.intervals) > 0 for session in found])
    counted = shows | (np.bincount(people, shows)[people] == 0)
    return means_by(people[counted], np.array([pace_of([session]) for session in found])[counted])
