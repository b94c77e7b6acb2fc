"""Two sentences for someone who must decide what to publish: what was found, and what to do."""

from collections.abc import Mapping, Sequence

from harness.report.wording import percent
from harness.results import Standing

_LUCK_P = 0.05  # above this, a defense's risk cannot be told from luck


def verdict(undefended: Standing, standings: Sequence[Standing], limits: Mapping[str, float]) -> str:
    return f"{_finding(undefended)} {_advice(undefended, standings, limits)}"


def _finding(undefended: Standing) -> str:
    if undefended.risk is None:
        return f"The risk of the undefended data could not be measured ({undefended.note})."
    people = f"{undefended.people} {'simulated ' if 'simulated' in undefended.flags else ''}people"
    attacker = "someone who holds the clean original" if "same-recording" in undefended.flags else "the best attack"
    found = f"Without a defense, {attacker} recognised {percent(undefended.risk.value)} of {people}"
    chance = percent(undefended.chance or 0)
    if "inconclusive" in undefended.flags:
        return f"{found}, which cannot be told from chance (guessing gets {chance})."
    return f"{found}, where guessing gets {chance}."


def _advice(undefended: Standing, standings: Sequence[Standing], limits: Mapping[str, float]) -> str:
    if undefended.risk is None or not any(standing.risk for standing in standings):
        return "Do not publish on the strength of this run: fix what failed or does not apply, and run it again."
    if "inconclusive" in undefended.flags:
        return (
            "This run is inconclusive and does not show that the data is safe to publish: try more people, longer "
            "recordings or stronger attacks."
        )
    if "partial" in undefended.flags:
        return "Some attacks were left out, so the risk may be higher than shown: run them all before you decide."
    ranked = [(standing, standing.risk) for standing in standings if standing.risk]
    unranked = len(standings) - len(ranked)
    aside = f" ({unranked} could not be measured)" if unranked else ""
    if "risk" in limits:
        goal = f"keeps the risk under your limit of {percent(limits['risk'])} even at the top of its interval"
        safe = [(standing, risk) for standing, risk in ranked if risk.high <= limits["risk"]]
    else:
        goal = "brought the risk down to what luck explains"
        safe = [(standing, risk) for standing, risk in ranked if (standing.p_value or 0) > _LUCK_P]
    if not safe:
        lowest, risk = ranked[0]
        if all(standing.undefended for standing in standings):
            return "Do not publish it as it is; add defenses to the scenario to see what would protect it."
        return (
            f"No defense tested{aside} {goal} (the best, {lowest.label}, leaves {percent(risk.value)} and perhaps "
            f"{percent(risk.high)}), so do not publish this data openly with any of them."
        )
    best, risk = max(safe, key=lambda pair: pair[0].utility.value if pair[0].utility else -1)
    kept = f"{percent(best.utility.value)} of the utility kept" if best.utility else "its utility not measured"
    if "utility" in limits and not (best.utility and best.utility.value >= limits["utility"]):
        return (
            f"No defense tested{aside} meets your limits (the closest, {best.label}, is safe enough but has {kept}), "
            "so try others or do not publish this data openly."
        )
    choice = "the undefended data" if best.undefended else best.label
    return (
        f"The best candidate{aside} is {choice}, which {goal} ({percent(risk.value)}, perhaps {percent(risk.high)}) "
        f"with {kept}; before you publish, allow that a stronger attacker may recognise more people."
    )
