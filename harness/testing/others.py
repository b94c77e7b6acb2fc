"""The rules for defenses, tasks and datasets."""

from collections.abc import Callable
from typing import Any

import numpy as np

from harness.defend import Defender, learns, prepare
from harness.models import Recipe, Windows
from harness.plugin import Example
from harness.spec import Chain
from harness.store import write_store
from harness.testing.bench import Bench, Rule, basics, content, defended, finite, picklable, require, same_for_one_seed
from harness.trace import Segment, Trace


def linear_problem() -> tuple[Callable[[], Any], Windows, Recipe]:
    from torch import nn

    inputs = np.random.default_rng(0).normal(size=(60, 3)).astype(np.float32)
    windows = Windows(inputs, (inputs[:, 0] > 0).astype(np.int64), np.arange(60) // 5, (60, 12))
    return lambda: nn.Linear(3, 2), windows, Recipe(5, 0.1)


def _defend(bench: Bench, run: int) -> tuple[Any, object, bool]:
    defense, traces = bench.build(run), bench.side("released")
    background = dict(enumerate(bench.side("known"))) if learns(bench.cls) else {}  # type: ignore[arg-type]
    defender = Defender(Chain([]), {}, 0)
    if background:
        prepare(defense, defender.release(background, "background").records)
    defender.steps.append(defense)
    before = content(traces)
    released = [record.trace for record in defender.release(dict(enumerate(traces)), "release").records]
    require(released, "it released nobody")
    kind = defense.output_kind or traces[0].kind
    require(all(trace.kind == kind for trace in released), f"it releases '{released[0].kind}'; say so in `output_kind`")
    return defense, content(released), before == content(traces)


def _keeps_noise_secret(bench: Bench) -> None:
    """A defense that varies with its seed but not with `rng` draws noise that the attacker can replay exactly."""
    if not learns(bench.cls):  # type: ignore[arg-type]
        outputs = [content(defended(bench.spec.build(seed), bench.side("released"), 0)) for seed in (1, 2)]
        require(outputs[0] == outputs[1], "its output depends on `self.seed`, which the attacker has too. Use `rng`")


def _train(bench: Bench, run: int) -> tuple[Any, object, bool]:
    from harness.kit.recipes import logits_of, trained

    defense, (build, windows, recipe) = bench.build(run), linear_problem()
    before = windows.inputs.copy()
    network, promise = trained(build, windows, recipe, defense, 0)
    finite([promise.epsilon, promise.epsilon_person] if promise else [0, 0], (2,), "its guarantee")
    return defense, logits_of(network, windows.inputs, 2), np.array_equal(before, windows.inputs)


def _examples(bench: Bench) -> list[Example]:
    sides = bench.split
    labels = [[bout.label for bout in sides.known[person]] for person in sorted(sides.released)]
    return [Example(t, t, own, bench.store.labels) for t, own in zip(bench.side("known"), labels, strict=True)]


def _measure(bench: Bench, run: int) -> tuple[Any, object, bool]:
    task, examples = bench.build(run), _examples(bench)
    before = content([example.clean for example in examples])
    task.fit(examples if task.within_person or task.describes_cohort else examples[4:])
    tallies = [task.tally(example) for example in examples[:4]]
    figures = task.metrics(np.mean([finite(one, np.shape(tallies[0]), "a tally") for one in tallies], axis=0))
    require(task.metric in figures, f"`metrics` does not give '{task.metric}', which is its `metric`")
    require(task.best != task.worst, "`best` and `worst` are the same")
    finite(list(figures.values()), (len(figures),), "its list of figures")
    return task, (figures, np.shape(tallies[0])), before == content([example.clean for example in examples])


def _takes_suppression(bench: Bench) -> None:
    task, (_, shape), _ = bench.once(_measure)
    one = _examples(bench)[0]
    finite(task.tally(Example(one.clean, None, one.labels, one.classes)), shape, "the tally where `released` is None")


def _model(bench: Bench, run: int) -> tuple[Any, object, bool]:
    from harness.kit.recipes import logits_of, trained

    task, traces = bench.build(run), bench.side("known")[:4]
    before = content(traces)

    def first_window(trace: Trace) -> Trace:
        return trace.select([Segment(0, min(trace.segments[0].stop, max(1, round(task.window * trace.rate))))])

    encoded = [task.encode(first_window(trace)) for trace in traces]
    inputs = np.array([finite(one, np.shape(encoded[0]), "an encoded window") for one in encoded], np.float32)
    windows, logits = Windows(inputs, np.arange(4) % 2, np.arange(4), (4, 4)), []
    for recipe in task.recipes(None):
        brief = Recipe(1, recipe.rate, optimiser=recipe.optimiser)
        network, _ = trained(lambda own=recipe: task.network(inputs.shape[1:], 2, own), windows, brief, None, 0)  # type: ignore[misc]
        logits.append(logits_of(network, inputs, 2))
    return task, np.array(logits), before == content(traces)


def _load(bench: Bench, run: int) -> tuple[Any, object]:
    dataset = bench.build(run)
    items = (item for item in dataset.load() if not isinstance(item, Warning))
    return dataset, write_store(items, dataset.name)[0].name


DEFENSES = [
    *basics("Releases traces that are made from its input", _defend, "`rng`"),
    Rule("Noise that the attacker cannot replay", _keeps_noise_secret),
]
TRAINERS = basics("Trains a network, with a finite guarantee or none", _train, "`rng`")
TASKS = [
    *basics("Finite tallies of one shape, and its metric", _measure),
    Rule("Takes a suppressed person", _takes_suppression),
]
MODELS = basics("Encodes windows, and its networks give finite logits", _model)
DATASETS = [
    Rule("Yields recordings of one rate, kind and channels, from several people", lambda bench: bench.once(_load)),
    same_for_one_seed(_load, "a parameter"),
    picklable(_load),
]
