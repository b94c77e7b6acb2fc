"""An attack on a release without individual records: who is in it?"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.cache import derive_seed
from harness.cell import Cell, Outcome
from harness.defend import require_kind
from harness.errors import NotApplicable
from harness.membership_cell import halves, play
from harness.metrics.membership import resampled_roc
from harness.plugin import CohortAttack
from harness.status import progress
from harness.store import Store
from harness.whole_release import whole_recordings

_RELEASES = 128


class CohortCell(Cell):
    """The defense runs on random halves of the people. Each release is the target in turn."""

    def compute(self, store: Store) -> Outcome:
        clean, defender = whole_recordings(self, store)[1], self.defender(store)
        people = np.array(sorted(clean))
        inside = halves(len(people), _RELEASES, derive_seed(self.seed, "halves"))
        releases = []
        for number, own in enumerate(inside):
            records = defender.release({p: clean[p] for p in people[own].tolist()}, f"half {number}").records
            for record in records:
                require_kind(self.plugin.cls, record.trace)
            releases.append([record.trace for record in records])
            progress(number / _RELEASES)
        if not any(releases):
            raise NotApplicable("the defense released nobody")
        converted = defender.converted(clean)
        candidates = [converted[person] for person in people]

        def guess(target: int, others: NDArray[np.bool_]) -> ArrayLike:
            attack: CohortAttack = self.plugin.build(derive_seed(self.seed, "attack"))
            attack.rehearse(candidates, [releases[other] for other in np.flatnonzero(others)], inside[others])
            return attack.guess(releases[target])

        roc = resampled_roc(play(guess, inside, self.plugin.name), inside, people, store.people)
        return Outcome(facts={"people": len(people)}, arrays={"person": roc})
