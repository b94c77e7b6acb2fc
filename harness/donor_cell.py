"""An attack on the background people whom a defense learned from: does the release show who they were?"""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.background import background_of
from harness.cache import derive_seed
from harness.cell import Cell, Outcome
from harness.defend import Defender, require_kind
from harness.errors import NotApplicable
from harness.kit.spool import Spool
from harness.membership_cell import halves, play
from harness.metrics.membership import resampled_roc
from harness.plugin import DonorAttack
from harness.split import set_aside, traces_by_person, whole
from harness.store import Store
from harness.trace import Trace

_RELEASES, _CANDIDATES, _RELEASED_PEOPLE = 16, 24, 60


class DonorCell(Cell):
    """The defense learns from random halves of the candidates, and from all other background people."""

    def compute(self, store: Store) -> Outcome:
        background, labels = background_of(store, self.protocol, self.seed)
        rng = np.random.default_rng(derive_seed(self.seed, "donors"))
        people = np.sort(rng.permutation(sorted(background))[:_CANDIDATES])
        everyone = set_aside(store, self.protocol, self.seed)[1]
        some = {person: everyone[person] for person in rng.permutation(sorted(everyone))[:_RELEASED_PEOPLE].tolist()}
        clean = traces_by_person(store, whole(store, some), frozenset())
        others = {person: trace for person, trace in background.items() if person not in people}

        def release(members: NDArray[np.bool_], number: int) -> list[Trace]:
            is_solo = number >= _RELEASES  # `play_donors` numbers those after the halves
            donors = {person: background[person] for person in people[members].tolist()} | ({} if is_solo else others)
            records = Defender(self.chain, donors, self.seed, labels).release(clean, f"donors {number}").records
            if not records:
                raise NotApplicable("the defense released nobody")
            require_kind(self.plugin.cls, records[0].trace)
            return [keep(record.trace) for record in records]

        keep, inside = Spool(), halves(len(people), _RELEASES, derive_seed(self.seed, "halves"))
        attack: DonorAttack = self.plugin.build(derive_seed(self.seed, "attack"))
        scores = play_donors(attack, [background[person] for person in people], inside, release)
        roc = resampled_roc(scores, inside, people, store.people)
        return Outcome(facts={"people": len(people)}, arrays={"donor": roc})


def play_donors(
    attack: DonorAttack,
    candidates: Sequence[Trace],
    inside: NDArray[np.bool_],
    release: Callable[[NDArray[np.bool_], int], Sequence[Trace]],
) -> NDArray[np.float64]:
    """Each release is the target in turn. The attacker also runs the defense on each candidate alone, if it can."""
    releases, alone, solos = [release(own, n) for n, own in enumerate(inside)], np.eye(len(candidates), dtype=bool), []
    with suppress(NotApplicable):
        solos = [release(own, len(inside) + n) for n, own in enumerate(alone)]

    def guess(target: int, others: NDArray[np.bool_]) -> ArrayLike:
        seen = [*(releases[other] for other in np.flatnonzero(others)), *solos]
        attack.rehearse(candidates, seen, np.vstack([inside[others], alone[: len(solos)]]))
        return attack.guess(releases[target])

    return play(guess, inside, attack.name)
