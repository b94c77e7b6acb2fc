from collections.abc import Mapping, Sequence

import numpy as np

from harness import Example, NotApplicable, kit
from harness_linkage.tasks.daily import NO_DAYS, DailyTask, Floats

_PARTS_OF_DAY = 4  # night, morning, afternoon and evening
_TRAINING_PEOPLE = 2000


class Condition(DailyTask):
    """Classify each unseen person's label from their released days, by logistic regression on other people's."""

    name = "condition"
    citation = "Garcia-Ceja et al. 2018, Depresjon: A Motor Activity Database of Depression Episodes"
    metric = "balanced_accuracy"
    worst, best = 0.5, 1.0
    needs_labels = True

    def fit(self, examples: Sequence[Example]) -> None:
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        labelled = [(label, example) for example in examples if (label := _label(example)) is not None]
        rows, labels = [], []
        for index in np.random.default_rng(self.seed).permutation(len(labelled))[:_TRAINING_PEOPLE]:
            label, example = labelled[index]
            pair = self.paired(example)
            if pair.shown.any():
                rows.append(_features(pair.released, pair.shown))
                labels.append(label)
        self.model = None
        if len(set(labels)) > 1:
            self.model = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced", max_iter=1000))
            self.model.fit(np.array(rows), labels)

    def tally(self, example: Example) -> Floats:
        """A one at the true and predicted class. The last column is for someone who could not be classified."""
        confusion = np.zeros((len(example.classes), len(example.classes) + 1))
        label, pair = _label(example), self.paired(example)
        if label is not None and len(pair.true):
            if self.model is not None and pair.shown.any():
                confusion[label, self.model.predict(_features(pair.released, pair.shown)[None])[0]] = 1
            else:
                confusion[label, -1] = 1
        return confusion

    def metrics(self, mean: Floats) -> Mapping[str, float]:
        true = mean.sum(axis=1)
        present = true > 0
        if not present.any():
            raise NotApplicable(f"among people with a label, {NO_DAYS}")
        if present.sum() < 2:
            raise NotApplicable("everyone with a usable day has the same label")
        # Someone who was not classified is a blind guess. Each class is then scored against the rest, so that chance
        # is one half however many there are; with two, this is the usual mean of the recalls.
        guessed = mean[:, :-1] + mean[:, -1:] * present / present.sum()
        right = np.diag(guessed)[present]
        false_alarms = (guessed.sum(axis=0)[present] - right) / (true.sum() - true[present])
        balanced = np.mean(right / true[present] + 1 - false_alarms) / 2
        return {"balanced_accuracy": float(balanced), **kit.confusion_metrics(mean)}


def _label(example: Example) -> int | None:
    labels = {label for segment in example.clean.segments if (label := example.labels[segment.recording]) is not None}
    if len(labels) > 1:
        raise NotApplicable("it needs one label a person, and here people have several")
    return example.classes.index(labels.pop()) if labels else None


def _features(levels: Floats, coverage: Floats) -> Floats:
    """The paper's level, spread and share of rest; the spread between days; and the level in each part of the day."""
    levels, coverage = levels[coverage.any(axis=1)], coverage[coverage.any(axis=1)]
    weights = coverage.sum(axis=1)
    daily = np.average(levels, axis=1, weights=coverage)
    level = np.average(daily, weights=weights)
    within = np.average(np.sqrt(np.average((levels - daily[:, None]) ** 2, axis=1, weights=coverage)), weights=weights)
    between = np.sqrt(np.average((daily - level) ** 2, weights=weights))
    rest = np.average(levels <= 0, weights=coverage)
    part = np.arange(levels.shape[1]) * _PARTS_OF_DAY // levels.shape[1]
    excess, time = (
        np.bincount(part, table.sum(axis=0), _PARTS_OF_DAY) for table in ((levels - level) * coverage, coverage)
    )
    size = np.average(np.abs(levels), weights=coverage) or 1.0
    shape = np.array([within, between, *(excess / np.where(time > 0, time, 1))]) / size
    # Rounded, or the scaler would blow up the rounding errors in a feature that wide bins have made constant.
    return np.array([level, rest, *shape.round(5)])
