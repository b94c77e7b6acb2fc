"""The rules for attacks, by goal."""

from collections.abc import Callable
from typing import Any

import numpy as np

from harness.defend import Record, learns, prepare
from harness.donor_cell import play_donors
from harness.membership_cell import halves, play
from harness.models import Shadows, Trainer
from harness.scores import Floats
from harness.testing.bench import Bench, Rule, basics, content, defended, finite, require
from harness.testing.others import linear_problem
from harness.trace import Trace

_LUCK = 0.001  # an honest plugin passes for a cheat no more often than this
_SHAPES = "Scores of the right shape, all finite"
_NO_BETTER = "It may be reading the order of its inputs, which means nothing in a real run"


def _identify(bench: Bench, run: int) -> tuple[Any, Floats, bool]:
    """The first half of the people are the gallery. The probes are theirs, and then as many strangers'."""
    attack, known, probes = bench.build(run), bench.side("known"), bench.side("released")
    half = len(known) // 2
    gallery, people = known[:half], np.arange(half)
    before = content(gallery + probes)
    if learns(bench.cls):  # type: ignore[arg-type]
        attack.prepare(known[half:], np.arange(len(known) - half))
    attack.fit(gallery, people)
    scores = finite(attack.score(probes), (len(known), half), "the table of scores")
    return attack, scores, before == content(gallery + probes) and np.array_equal(people, np.arange(half))


def _luck_of(scores: Floats) -> tuple[float, float]:
    """The hits on the diagonal, with ties shared, and how often guessing gets as many."""
    from scipy.stats import binom

    best = scores == scores.max(axis=1, keepdims=True)
    hits = float((np.diag(best) / best.sum(axis=1)).sum())
    return hits, float(binom.sf(np.ceil(hits - 1e-9) - 1, len(scores), 1 / scores.shape[1]))


def _finds_planted(bench: Bench) -> None:
    scores = bench.once(_identify)[1]
    people = scores.shape[1]
    hits, luck = _luck_of(scores[:people])
    hint = " The lowest scores are right: flip the sign." if _luck_of(-scores[:people])[1] < 0.02 else ""
    require(
        luck < 0.02,
        f"it named {hits:.3g} of {people} people who clearly differ, and guessing names 1.{hint} Column p is person p, "
        "and higher is likelier. If the sample lacks what the attack looks for, define `sample()`",
    )


def _guesses_strangers(bench: Bench) -> None:
    attack, scores, _ = bench.once(_identify)
    people = scores.shape[1]
    strangers = bench.side("released")[people : 2 * people]
    hits, luck = _luck_of(finite(attack.score(strangers), (people, people), "the table of scores"))
    require(luck > _LUCK, f"it 'named' {hits:.3g} of {people} probes that are of other people. {_NO_BETTER}")


def _follows_probes(bench: Bench) -> None:
    attack, scores, _ = bench.once(_identify)
    probes, order = bench.side("released"), np.random.default_rng(0).permutation(len(scores))
    again = finite(attack.score([probes[place] for place in order]), scores.shape, "the table of scores")
    require(
        np.allclose(again, scores[order], rtol=1e-3, atol=1e-2 * scores.std()),
        "a probe's scores changed with its place in the list. Row i must belong to probes[i], whatever came before",
    )


def _infer(bench: Bench, run: int) -> tuple[Any, Any, bool]:
    """Half of the people get a category and an amount. Their probes are followed by strangers'."""
    known, probes = bench.side("known"), bench.side("released")
    known, probes = ([trace.replace(attributes={}) for trace in side] for side in (known[: len(known) // 2], probes))
    before, guesses = content(known + probes), []
    for values in (np.array(["a", "b"])[np.arange(len(known)) % 2], np.arange(len(known)) % 2 * 10.0):
        attack = bench.build(run)
        attack.fit([attack.encode(trace) for trace in known * 5], np.tile(values, 5))
        own = np.asarray(attack.predict([attack.encode(trace) for trace in probes]))
        backwards = np.asarray(attack.predict([attack.encode(trace) for trace in probes[::-1]]))[::-1]
        require(own.dtype.kind in ("iuf" if values.dtype.kind == "f" else "UO"), "guesses must be of the values' type")
        said = [one / 10 if values.dtype.kind == "f" else one == "b" for one in (own, backwards)]
        guesses += [finite(one, (len(probes),), "the list of guesses") for one in said]
    return attack, np.array(guesses), before == content(known + probes)


def _share_inferred(bench: Bench, part: int) -> float:
    guesses = bench.once(_infer)[1][::2]
    half = guesses.shape[1] // 2
    return float(np.mean((guesses[:, part * half :][:, :half] > 0.5) == np.arange(half) % 2))


def _infers_in_any_order(bench: Bench) -> None:
    guesses = bench.once(_infer)[1]
    require(np.allclose(guesses[::2], guesses[1::2], atol=1e-3), "a guess changed with its probe's place in the list")


def _model_game(bench: Bench, run: int, planted: float = 2.0) -> tuple[Any, Floats, bool]:
    attack, inside, candidates = bench.build(run), halves(12, 48, 0), np.arange(12).repeat(5)
    margins = np.random.default_rng(0).normal(size=(48, 60)) + planted * inside[:, candidates]
    before = margins.copy(), candidates.copy()

    def guess(target: int, others: Any) -> Any:
        return attack.guess(margins[target], Shadows(margins[others], inside[others], candidates))

    scores = play(guess, inside, attack.name)
    return attack, np.array([scores, inside]), all(map(np.array_equal, before, (margins, candidates), strict=True))


def _cohort_game(bench: Bench, run: int, planted: float = 1.0) -> tuple[Any, Floats, bool]:
    require(defense := bench.sample.defense, "its `sample()` must name a defense that makes the aggregate")
    assert defense
    attack, clean = bench.build(run), bench.side("known")[:12]
    candidates, inside = [defense.convert(trace) for trace in clean], halves(len(clean), 48, 0)
    members = inside if planted else halves(len(clean), 48, 1)
    releases = [defended(defense, [clean[p] for p in np.flatnonzero(own)], seed) for seed, own in enumerate(members)]
    before = content(candidates + releases[0])

    def guess(target: int, others: Any) -> Any:
        attack.rehearse(candidates, [releases[other] for other in np.flatnonzero(others)], inside[others])
        return attack.guess(releases[target])

    scores = play(guess, inside, attack.name)
    return attack, np.array([scores, inside]), before == content(candidates + releases[0])


def _donor_game(bench: Bench, run: int, planted: float = 1.0) -> tuple[Any, Floats, bool]:
    require(defense := bench.sample.defense, "its `sample()` must name a defense that learns from donors")
    assert defense
    attack, known, inside = bench.build(run), bench.side("known"), halves(16, 12, 0)
    candidates, before = known[:16], content(known)

    def release(members: Any, number: int) -> list[Trace]:
        members = members if planted or number >= len(inside) else halves(16, 12, 1)[number]
        prepare(defense, [Record(candidates[person], (person,)) for person in np.flatnonzero(members).tolist()])
        return defended(defense, known[16:], number)

    return attack, np.array([play_donors(attack, candidates, inside, release), inside]), before == content(known)


def _on_membership(game: Callable[..., tuple[Any, Floats, bool]]) -> list[Rule]:
    def area(played: tuple[Any, Floats, bool]) -> float:
        from sklearn.metrics import roc_auc_score

        return float(roc_auc_score(played[1][1].ravel(), played[1][0].ravel()))

    def blind(bench: Bench) -> None:
        auc = area(game(bench, 0, 0.0))
        require(auc < 0.65, f"its AUC is {auc:.2f} where nothing depends on who is a member")

    def sighted(bench: Bench) -> None:
        auc = area(bench.once(game))
        require(auc > 0.7, f"its AUC is {auc:.2f} where members clearly show. Higher scores must mean a member")

    return [*basics(_SHAPES, game), Rule("Chance without members", blind), Rule("Above chance on members", sighted)]


def _audit(bench: Bench, run: int) -> tuple[Any, float, bool]:
    from harness.kit.recipes import trained

    audit, (build, windows, recipe) = bench.build(run), linear_problem()
    before = windows.inputs.copy()
    bound = audit.lower_bound(Trainer(windows, "window", build, lambda b, w: trained(b, w, recipe, None, 0)))
    return audit, float(finite(bound, (), "the bound")), np.array_equal(before, windows.inputs)


ON_IDENTITY = [
    *basics(_SHAPES, _identify),
    Rule("Chance on data without identity", _guesses_strangers),
    Rule("Above chance on planted identity", _finds_planted),
    Rule("Scores follow the probes when these are reordered", _follows_probes),
]
ON_ATTRIBUTES = [
    *basics("A finite guess of the right type for each probe", _infer),
    Rule("Chance on strangers", lambda b: require(_share_inferred(b, 1) < 0.95, f"it is right on them. {_NO_BETTER}")),
    Rule(
        "Above chance on people whom it has seen",
        lambda b: require(
            _share_inferred(b, 0) > 0.7, "it does not learn values that belong to clearly differing people"
        ),
    ),
    Rule("Guesses follow the probes when these are reordered", _infers_in_any_order),
]
ON_MODELS, ON_COHORTS, ON_DONORS = map(_on_membership, (_model_game, _cohort_game, _donor_game))
AUDITS = [
    *basics("A finite bound", _audit),
    Rule(
        "Catches plain training", lambda b: require(b.once(_audit)[1] > 0, "it finds no leak in training without noise")
    ),
]
