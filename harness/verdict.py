"""Two sentences for someone who must decide what to publish: what was found, and what to do."""

from collections.abc import Mapping, Sequence

from harness.report.wording import any_of, percent, setting
from harness.results import Estimate, Standing

_UNRELIABLE = {"inconclusive", "partial", "subsample", "development"}
_LUCK_P = 0.05  # above this, a defense's risk cannot be told from luck
_DEFAULT_LIMIT = 0.2
_CLEARLY = 0.05  # a difference in risk that is worth a word
USELESS = 0.25  # of the utility


def verdict(undefended: Standing, standings: Sequence[Standing], limits: Mapping[str, float], probe: str) -> str:
    """`probe` says how much data was linked at a time."""
    standings = [standing for standing in standings if "aggregate" not in standing.flags] or [undefended]
    return f"{_finding(undefended)} {_advice(undefended, standings, limits, probe)}"


def recommended(undefended: Standing, standings: Sequence[Standing], limits: Mapping[str, float]) -> Standing | None:
    """The one that the verdict names as the best candidate, if any."""
    if not undefended.risk or _UNRELIABLE.intersection(undefended.flags):
        return None
    best = most_useful(safe) if (safe := within_limits(undefended, standings, limits)) else None
    return best if best and _is_useful(best, limits) else None


def within_limits(undefended: Standing, standings: Sequence[Standing], limits: Mapping[str, float]) -> list[Standing]:
    return [standing for standing, _ in _passing(_candidates(undefended, standings), limits)]


def most_useful(standings: Sequence[Standing]) -> Standing:
    return max(standings, key=lambda standing: standing.utility.value if standing.utility else -1)


def _is_useful(standing: Standing, limits: Mapping[str, float]) -> bool:
    return standing.utility.value >= limits.get("utility", USELESS) if standing.utility else "utility" not in limits


def _candidates(undefended: Standing, standings: Sequence[Standing]) -> list[tuple[Standing, Estimate]]:
    """An attacker can defend undefended data too, so that is no safer than any defense of it."""
    outdone = any(outdoes(standing, undefended) for standing in standings)
    return [
        (s, s.risk) for s in standings if s.risk and "inconclusive" not in s.flags and not (outdone and s.undefended)
    ]


def _finding(undefended: Standing) -> str:
    if undefended.risk is None:
        return f"The risk of the undefended data could not be measured ({undefended.note})."
    people = f"{undefended.people or 0:,} {'simulated ' if 'simulated' in undefended.flags else ''}people"
    attacker = "someone who holds the clean original" if "same-recording" in undefended.flags else "the best attack"
    found = f"Without a defense, {attacker} named the right person {percent(undefended.risk.value)} of the time"
    found += f" (at {setting(undefended.setting)})" if undefended.setting else ""
    chance = percent(undefended.chance or 0)
    if "inconclusive" not in undefended.flags:
        return f"{found} for {people}, where guessing gets {chance}."
    if undefended.risk.value > 0.5 and undefended.risk.value > (undefended.chance or 0):
        return f"{found}, where guessing gets {chance}, but {people} are too few to rule out luck."
    return f"{found} for {people}, which cannot be told from chance (guessing gets {chance})."


def outdoes(defended: Standing, undefended: Standing) -> bool:
    """Whether a defense of the same people was clearly easier to attack than no defense."""
    if not (defended.risk and undefended.risk) or defended.chance != undefended.chance or defended.suppressed:
        return False
    return defended.risk.value > undefended.risk.value + _CLEARLY and (defended.p_value or 1) <= _LUCK_P


def _advice(undefended: Standing, standings: Sequence[Standing], limits: Mapping[str, float], probe: str) -> str:
    if undefended.risk is None or not any(standing.risk for standing in standings):
        return "Do not publish on the strength of this run: fix what failed or does not apply, and run it again."
    if "inconclusive" in undefended.flags:
        return (
            "This run is inconclusive and does not show that the data is safe to publish: try more people, longer "
            "recordings or stronger attacks."
        )
    if "partial" in undefended.flags:
        return "The attacks did not run in full, so the risk may be higher than shown: run them all before you decide."
    if part := sorted(_UNRELIABLE.intersection(undefended.flags)):
        return f"Only a part of the data was attacked ({part[0]}), so decide nothing before a run on all of it."
    ranked, unknown = (
        _candidates(undefended, standings),
        sum(not s.risk or "inconclusive" in s.flags for s in standings),
    )
    aside = f" ({unknown} could not be measured)" if unknown else ""
    if all(standing.undefended for standing, _ in ranked) and not _passing(ranked, limits):
        return f"Do not publish it as it is; try {'other ' if aside else ''}defenses{aside} to see what protects it."
    limit = percent(limits.get("risk", _DEFAULT_LIMIT))
    goal = f"surely under your limit of {limit}" if "risk" in limits else f"near chance and surely under {limit}"
    if not (safe := _passing(ranked, limits)):
        lowest, risk = ranked[0]
        if undefended.risk.value - risk.value < _CLEARLY:
            return f"No defense tested{aside} lowers that by much, so do not publish this data openly with any of them."
        few = (
            ", with too few people to be surer" if risk.high > limits.get("risk", _DEFAULT_LIMIT) >= risk.value else ""
        )
        return (
            f"No defense tested{aside} keeps the risk {goal} (the best, {lowest.label}, leaves {percent(risk.value)} "
            f"and perhaps {percent(risk.high)}{few}), so do not publish this data openly on the strength of this run."
        )
    best = most_useful([standing for standing, _ in safe])
    risk = next(risk for standing, risk in safe if standing is best)
    kept = f"{percent(best.utility.value)} of the utility kept" if best.utility else "its utility not measured"
    if "utility" in limits and not _is_useful(best, limits):
        return (
            f"No defense tested{aside} meets your limits (the closest, {best.label}, is safe enough but has {kept}), "
            "so try others or do not publish this data openly."
        )
    if not _is_useful(best, limits):
        return (
            f"The defenses{aside} that keep the risk {goal} destroy the data (the best, {best.label}, has {kept}), so "
            "share it under controlled access rather than openly."
        )
    revealed = [name for name, one in best.inferred.items() if one.beats_baseline]
    choice = "the undefended data" if best.undefended else best.label
    return (
        f"The best candidate{aside} is {choice}, with a risk of {percent(risk.value)}, {goal}, and {kept}; that holds "
        f"against these attacks and for {probe}, so release no more than that"
        + f"; it still reveals {' and '.join(revealed)}" * bool(revealed)
        + f"; it is no longer good for {any_of(best.lost)}" * bool(best.lost)
        + "; it shows who was in the background that it learned from" * bool(best.donors and best.donors.low > 0.5)
        + "."
    )


def _passing(
    ranked: Sequence[tuple[Standing, Estimate]], limits: Mapping[str, float]
) -> list[tuple[Standing, Estimate]]:
    """Few people can hide a high risk from the test against luck, so the top of the interval always counts."""
    if "risk" in limits:
        return [(s, risk) for s, risk in ranked if risk.high <= limits["risk"]]
    return [(s, risk) for s, risk in ranked if risk.high <= _DEFAULT_LIMIT and (s.p_value or 0) > _LUCK_P]
