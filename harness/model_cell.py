"""A model's task under one defense and seed: trained on some people and tested on the others, fold by fold."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from harness.cache import derive_seed
from harness.cell import Cell, Outcome
from harness.defend import folds
from harness.errors import NotApplicable
from harness.kit.confusion import confusion_metrics
from harness.model_training import Training, guarantee_facts, weakest
from harness.models import Windows
from harness.status import progress
from harness.store import Store
from harness.task_cell import resampled

_ONE_ANSWER = 0.99  # a model that gives this share of all windows one class has collapsed


class ModelCell(Cell):
    def compute(self, store: Store) -> Outcome:
        training = Training(self, self.plugin, store)
        windows, classes = training.windows, training.classes
        rng = np.random.default_rng(derive_seed(self.seed, "folds"))
        parts = folds(sorted(training.totals), training.groups, rng, training.task.folds)
        versions = [windows] + [_shuffled(windows, rng)] * training.task.control

        # For each person: true by predicted class for each version, with a last column for what was not released.
        tallies = {person: np.zeros((len(versions), len(classes), len(classes) + 1)) for person in training.totals}
        collapsed: dict[int, bool] = {}
        outcomes = []
        for number, tested in enumerate(parts):
            for version, labelled in enumerate(versions):
                outcome = self.part((self.key, number, version), partial(_fold, training, labelled, tested, version))
                predicted = outcome.arrays["predicted"]
                for person in tested:
                    own = windows.people == person
                    np.add.at(tallies[person][version], (windows.labels[own], predicted[own]), 1)
                if not version:
                    collapsed |= dict.fromkeys(
                        tested, int(np.bincount(predicted).max()) >= _ONE_ANSWER * len(predicted)
                    )
                    outcomes.append(outcome)
            progress((number + 1) / len(parts))
        for person, tally in tallies.items():
            tally[:, :, -1] = np.maximum(training.totals[person] - tally.sum(axis=2), 0)
        shares = {p: np.append(tally / tally[0].sum(), collapsed[p]) for p, tally in tallies.items()}
        outcome = resampled(training.task, shares, store.people, partial(_figures, classes))
        outcome.facts.update(
            guarantee=weakest([one.facts["guarantee"] for one in outcomes]),
            recipes=[one.facts["recipe"] for one in outcomes],
            flags=training.flags,
        )
        return outcome


def _fold(training: Training, windows: Windows, tested: set[int], version: int) -> Outcome:
    others = windows.take(~np.isin(windows.people, list(tested)))
    if not len(others.labels):
        raise NotApplicable("fewer than two people have a labelled window")
    recipe = training.choose(others, (min(tested), version))
    logits, guarantee = training.logits(others, recipe, (min(tested), version))
    facts = {"guarantee": guarantee_facts(guarantee), "recipe": asdict(recipe)}
    return Outcome(facts=facts, arrays={"predicted": logits.argmax(axis=1)})


def _shuffled(windows: Windows, rng: np.random.Generator) -> Windows:
    """Within each person, so that no one's labels pass to another."""
    labels = windows.labels.copy()
    for person in np.unique(windows.people):
        labels[windows.people == person] = rng.permutation(labels[windows.people == person])
    return replace(windows, labels=labels)


def _figures(classes: Sequence[str], mean: NDArray[np.float64]) -> dict[str, float]:
    real, *control = mean[:-1].reshape(-1, len(classes), len(classes) + 1)
    figures = confusion_metrics(real)
    f1 = 2 * np.diag(real) / np.maximum(real.sum(axis=1) + real.sum(axis=0)[:-1], 1e-12)
    figures |= {f"f1_{name}": float(value) for name, value in zip(classes, f1, strict=True)}
    if control:
        figures["shuffled_accuracy"] = confusion_metrics(control[0])["accuracy"]
    return figures | {"collapsed": float(mean[-1])}
