"""Attacks on a published model: who was in its training data, and whether its guarantee survives an audit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.cache import derive_seed, digest
from harness.cell import Cell, Outcome
from harness.errors import ContractError
from harness.metrics.membership import resampled_roc
from harness.model_training import Training, guarantee_facts, weakest
from harness.models import Audit, MembershipAttack, ModelTask, Recipe, Shadows, Trainer, Unit, Windows
from harness.plugin import Guarantee, Plugin
from harness.spec import Spec
from harness.status import progress
from harness.store import Store

if TYPE_CHECKING:
    from torch import nn

Inside = NDArray[np.bool_]
_SAME = 0.01  # of the difference that other members make


@dataclass(frozen=True, eq=False, kw_only=True)
class OnModel(Cell):
    task: Spec[Any]

    @property
    def specs(self) -> list[Spec[Plugin]]:
        return [*super().specs, self.task]

    @cached_property
    def key(self) -> str:
        return self._digest(self.chain.key, self.task.key, without=())

    @cached_property
    def group(self) -> str:
        """The same for every attack on one model, since they share the shadow models."""
        return digest(self.task.key, self.chain.key, self.seed, self.protocol.background, self.protocol.development)


class MembershipCell(OnModel):
    """Each shadow model is the target in turn, and the attacker has the others."""

    def compute(self, store: Store) -> Outcome:
        training = Training(self, self.task, store)
        windows, count = training.windows, training.task.shadows
        recipe = training.choose(windows, "everyone")
        people, persons = np.unique(windows.people, return_inverse=True)
        units = {"window": (np.arange(len(persons)), windows.people), "person": (persons, people)}
        arrays, models = {}, []
        for unit, (candidates, owners) in units.items():
            inside = halves(len(owners), count, derive_seed(self.seed, "halves", unit))
            size = (len(persons) + 1) // 2, len(people) if unit == "window" else (len(people) + 1) // 2
            for number, own in enumerate(inside):
                half = replace(windows.take(own[candidates]), size=size)
                models.append(
                    self.part((self.group, unit, number), partial(_shadow, training, half, recipe, unit, number))
                )
                progress(len(models) / (len(units) * count))
            margins = np.array([model.arrays["margins"] for model in models[-count:]])
            scores = play(partial(self._guess, margins, inside, candidates), inside, self.plugin.name)
            arrays[unit] = resampled_roc(scores, inside, owners, store.people)
        # The last model once more, with other randomness.
        again = self.part((self.group, "again"), partial(_shadow, training, half, recipe, "again")).arrays["margins"]
        repeatable = bool(np.abs(again - margins[-1]).max() < _SAME * margins.std(axis=0).mean())
        flags = ["repeatable"] * repeatable + ["partial"] * (count < ModelTask.shadows)
        guarantee = weakest([model.facts["guarantee"] for model in models])
        return Outcome(facts={"people": len(people), "guarantee": guarantee, "flags": flags}, arrays=arrays)

    def _guess(
        self, margins: NDArray[np.float64], inside: Inside, candidates: NDArray[np.int64], target: int, others: Inside
    ) -> ArrayLike:
        attack: MembershipAttack = self.plugin.build(derive_seed(self.seed, "attack"))
        return attack.guess(margins[target].copy(), Shadows(margins[others], inside[others], candidates.copy()))


class AuditCell(OnModel):
    def compute(self, store: Store) -> Outcome:
        training = Training(self, self.task, store)
        claims: list[dict[str, Any] | None] = []
        recipe = training.choose(training.windows, "everyone")

        def train(build: Callable[[], nn.Module], windows: Windows) -> tuple[nn.Module, Guarantee | None]:
            network, promise = training.train(build, windows, recipe, ("audit", len(claims)))
            claims.append(guarantee_facts(promise))
            return network, promise

        audit: Audit = self.plugin.build(derive_seed(self.seed, "attack"))
        unit: Unit = training.unit or "window"
        bound = audit.lower_bound(Trainer(training.windows, unit, training.builder(recipe), train))
        if not np.isfinite(bound):
            raise ContractError(f"attack '{audit.name}' returned a bound that is NaN or infinite")
        return Outcome(facts={"bound": bound, "unit": unit, "guarantee": weakest(claims)})


def halves(candidates: int, count: int, seed: int) -> Inside:
    """Who is in each of `count` runs: a coin for each candidate, and in the next run everyone else."""
    rng, rows = np.random.default_rng(seed), list[Inside]()
    while len(rows) < count:
        if 0 < (coins := rng.random(candidates) < 0.5).sum() < candidates:
            rows += [coins, ~coins]
    return np.array(rows)


def play(guess: Callable[[int, Inside], ArrayLike], inside: Inside, attack: str) -> NDArray[np.float64]:
    """Scores by run and candidate. The attacker never gets the target's opposite, which would give the answer away."""
    pairs = np.arange(len(inside)) // 2
    rows = [np.array(guess(target, pairs != pair), np.float64) for target, pair in enumerate(pairs)]
    if any(row.shape != inside.shape[1:] or not np.isfinite(row).all() for row in rows):
        raise ContractError(f"attack '{attack}' must return a finite score for each of {inside.shape[1]} candidates")
    return np.array(rows)


def _shadow(training: Training, half: Windows, recipe: Recipe, *purpose: object) -> Outcome:
    from scipy.special import logsumexp

    logits, guarantee = training.logits(half, recipe, purpose)
    true = training.windows.labels[:, None] == np.arange(logits.shape[1])
    margins = logits[true] - logsumexp(np.where(true, -np.inf, logits.astype(np.float64)), axis=1)
    return Outcome(facts={"guarantee": guarantee_facts(guarantee)}, arrays={"margins": margins})
