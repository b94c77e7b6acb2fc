"""An attack on the background people whom a defense learned from: does the release show who they were?"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.background import background_of
from harness.cache import derive_seed
from harness.cell import Cell, Outcome
from harness.defend import Defender, require_kind
from harness.errors import NotApplicable
from harness.membership_cell import halves, play
from harness.metrics.membership import resampled_roc
from harness.plugin import DonorAttack
from harness.split import set_aside, traces_by_person, whole
from harness.status import progress
from harness.store import Store

_RELEASES, _CANDIDATES, _RELEASED_PEOPLE = 16, 24, 60


class DonorCell(Cell):
    """The defense learns from random halves of the candidates, and from all other background people."""

    def compute(self, store: Store) -> Outcome:
        background, labels = background_of(store, self.protocol, self.seed)
        if len(background) < 4:
            raise NotApplicable("fewer than 4 background people cannot be divided into donors and others")
        rng = np.random.default_rng(derive_seed(self.seed, "donors"))
        people = np.sort(rng.permutation(sorted(background))[:_CANDIDATES])
        everyone = set_aside(store, self.protocol, self.seed)[1]
        some = {person: everyone[person] for person in rng.permutation(sorted(everyone))[:_RELEASED_PEOPLE].tolist()}
        clean = traces_by_person(store, whole(store, some), frozenset())
        inside, releases = halves(len(people), _RELEASES, derive_seed(self.seed, "halves")), []
        for number, own in enumerate(inside):
            donors = {person: trace for person, trace in background.items() if person not in people[~own]}
            records = Defender(self.chain, donors, self.seed, labels).release(clean, f"half {number}").records
            if not records:
                raise NotApplicable("the defense released nobody")
            require_kind(self.plugin.cls, records[0].trace)
            releases.append([record.trace for record in records])
            progress(number / _RELEASES)
        candidates = [background[person] for person in people]
        attack: DonorAttack = self.plugin.build(derive_seed(self.seed, "attack"))

        def guess(target: int, others: NDArray[np.bool_]) -> ArrayLike:
            attack.rehearse(candidates, [releases[other] for other in np.flatnonzero(others)], inside[others])
            return attack.guess(releases[target])

        roc = resampled_roc(play(guess, inside, self.plugin.name), inside, people, store.people)
        return Outcome(facts={"people": len(people)}, arrays={"donor": roc})
