"""Every bundled plugin keeps the contract, and the checks catch those that do not."""

import threading

import numpy as np
import pytest

from harness import Defense, InputError, Task, kit
from harness.registry import discover, role_of
from harness.testing import check, findings
from support import Mean

BUNDLED = {
    n: cls for n, cls in discover().classes.items() if role_of(cls) != "dataset" or cls.simulated or n == "shoulder"
}


@pytest.mark.parametrize("name", BUNDLED)
def test_a_bundled_plugin_keeps_its_contract(name):
    assert [one for one in findings(BUNDLED[name]) if one.problem] == []


def test_a_dataset_of_downloads_keeps_it_too(real_data):
    real_data("fitbit")
    assert [one.problem for one in findings(discover().classes["fitbit"])] == [""] * 3


def scoring(change):
    class Faulty(Mean):
        def score(self, probes):
            return change(self, super().score(probes), probes)

    return Faulty


def locking(self, scores, probes):
    self.lock = threading.Lock()
    return scores


def relabelling(self, scores, probes):
    probes[0].attributes["age"] = 0
    return scores


FAULTS = {
    "should have \\(24, 12\\)": lambda self, scores, probes: scores.T,
    "NaN or infinity": lambda self, scores, probes: scores - np.inf,
    "two runs differ": lambda self, scores, probes: scores + 1e-6 * np.random.rand(),  # noqa: NPY002
    "Inputs left unchanged": relabelling,
    "test_contracts.py, line \\d+, raised ValueError.*read-only": lambda self, scores, probes: probes[0].values.fill(0),
    "Picklable": locking,
    "of other people": lambda self, scores, probes: np.eye(*scores.shape),
    "flip the sign": lambda self, scores, probes: -scores,
    "Above chance": lambda self, scores, probes: 0 * scores,
    "its place in the list": lambda self, scores, probes: scores[np.argsort([t.attributes["age"] for t in probes])],
}


@pytest.mark.parametrize("explanation", FAULTS)
def test_each_fault_of_an_attack_is_explained(explanation):
    with pytest.raises(AssertionError, match=explanation):
        check(scoring(FAULTS[explanation]))


@pytest.mark.parametrize(
    ("seed", "explanation"), [(lambda self: self.seed, "attacker has too"), (lambda _: None, "`rng`")]
)
def test_noise_from_anything_but_the_generator_is_caught(seed, explanation):
    class Noisy(Defense):
        name = "noisy"

        def apply(self, traces, rng):
            return [t.replace(values=t.values + np.random.default_rng(seed(self)).normal()) for t in traces]

    with pytest.raises(AssertionError, match=explanation):
        check(Noisy)


def test_a_task_that_forgets_suppressed_people_is_caught():
    class Length(Task):
        name = "length"
        scale: float

        def tally(self, example):
            return example.released.seconds

    with pytest.raises(AssertionError, match="suppressed person"):
        check(Length, scale=1)
    with pytest.raises(InputError, match="needs a value for 'scale'"):
        check(Length)


@pytest.mark.parametrize("estimator", ["ensemble.RandomForestClassifier", "svm.LinearSVC"])
def test_any_classifier_becomes_an_attack(estimator):
    module, name = estimator.split(".")

    class Wrapped(kit.ClassifierAttack):
        name = "wrapped"

        def classifier(self):
            return getattr(pytest.importorskip(f"sklearn.{module}"), name)()

    assert [one.problem for one in findings(Wrapped, windows=20)] == [""] * 7


def test_any_module_becomes_an_attack():
    class Wrapped(kit.NetworkAttack):
        name = "wrapped"

        def network(self, length, channels, people):
            from torch import nn

            return nn.Sequential(nn.Flatten(), nn.Linear(length * channels, people))

    assert [one.problem for one in findings(Wrapped, steps=100)] == [""] * 7
