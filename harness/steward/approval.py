"""Whether a measurement allows a release, and of which defense."""

import math

from harness.description import DISTRIBUTION
from harness.errors import InputError, did_you_mean
from harness.model_verdict import MEANINGFUL_EPSILON
from harness.report.wording import percent
from harness.results import Standing
from harness.runner import Run
from harness.settings import Setting
from harness.sides import typical_seconds
from harness.steward.survey import looks_identifying
from harness.verdict import USELESS, most_useful, within_limits

_FLAGS = {
    "subsample": "only a subsample was attacked, which understates the risk. Remove `protocol.subsample`",
    "development": "only the development split was attacked. Remove `protocol.development`",
    "partial": (
        "the measurement is partial. Use `attacks: all` with at least 20 `replays`, and mend any plugin that "
        "fails to load"
    ),
    "inconclusive": (
        "the measurement is inconclusive: no attack beat luck even on the undefended data, so a low risk "
        "shows nothing. "
        "More people or longer recordings would help"
    ),
}


class Refusal(InputError):
    """The measurement does not allow a release."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"Nothing was released: {reason}.")


def releasable(run: Run) -> Setting:
    """The measured setting that releases most. Pieces under several pseudonyms could be joined again."""
    own = [
        one
        for one in run.tables.headline
        if not one.is_analysis and one.protocol.probe == "person" and not one.protocol.picked
    ]
    if not own:
        raise Refusal("the attacks linked only pieces of what a person would release. Use `probe: person`")
    if not (own := [one for one in own if not (one.protocol.known_limit or one.protocol.known_seconds)]):
        raise Refusal("the attacker was given less than there is to know. Remove `known_limit` and `known_seconds`")
    setting = max(own, key=lambda one: typical_seconds(one.split.released, one.store.rate))
    for name in sorted(setting.split.disclosed):
        texts = [value for one in setting.store.attributes if isinstance(value := one.get(name), str)]
        if looks_identifying(texts):
            raise Refusal(
                f"'{name}' holds dates, or text that few people share. Even in a list of choices that shows who took "
                "part, so take it out of `protocol.disclose`"
            )
    return setting


def _approved_aggregate(run: Run, asked: list[Standing]) -> Standing:
    """It has no record to name, so the guarantee decides: the strongest that keeps enough utility."""
    lines = {line.label: line for board in run.results.membership if not board.is_model for line in board.lines}
    epsilons = {label: line.privacy.epsilon_person for label, line in lines.items() if line.privacy and line.membership}
    least = run.results.limits.get("utility", USELESS)
    sound = [one for one in asked if epsilons.get(one.label, math.inf) <= MEANINGFUL_EPSILON]
    if not (useful := [one for one in sound if (one.utility.value if one.utility else 0) >= least]):
        raise Refusal(
            f"an aggregate needs an ε of at most {MEANINGFUL_EPSILON} for a whole person, an attack on membership, and "
            f"{percent(least)} of the utility. Try another ε, or keep only the tasks that it is meant for"
        )
    return min(useful, key=lambda one: epsilons[one.label])


def approved(run: Run, name: str | None) -> Standing:
    results, plan = run.results, run.tables.plan
    undefended = run.tables.standing(plan.baseline, run.tables.headline)
    if results.failures:
        raise Refusal(f"a cell failed ({results.failures[0]}). Mend that, or take the defense out of the scenario")
    for flag in (flag for flag in _FLAGS if flag in undefended.flags):
        raise Refusal(_FLAGS[flag])
    if left_out := [one for one in [*plan.unused, *plan.skipped] if run.packages.get(one, ("",))[0] == DISTRIBUTION]:
        raise Refusal(f"these bundled attacks apply and were left out: {', '.join(left_out)}. Use `attacks: all`")
    if not undefended.risk:
        raise Refusal(f"the risk of the undefended data is unknown ({undefended.note})")
    standings = results.boards[0].standings
    if not (
        asked := [
            one for one in standings if name in (None, one.defense, one.label, *(step["name"] for step in one.steps))
        ]
    ):
        hint = did_you_mean(name or "", [one.defense for one in standings]).rstrip(".")
        raise Refusal(f"'{name}' was not measured, so add it to the scenario's defenses. {hint}")

    if name and all("aggregate" in one.flags for one in asked):
        return _approved_aggregate(run, asked)
    safe = [one for one in within_limits(undefended, standings, results.limits) if one in asked]
    limit, least = percent(results.limits["risk"]), results.limits.get("utility", USELESS if undefended.utility else 0)
    if not safe:
        lowest, risk = min(
            ((one, one.risk) for one in asked if one.risk), key=lambda pair: pair[1].high, default=(None, None)
        )
        if not (lowest and risk):
            raise Refusal(f"{asked[0].label} has no measured risk ({asked[0].note})")
        if risk.high <= results.limits["risk"]:
            raise Refusal(f"the low risk of {lowest.label} shows nothing, since attacks did not prove themselves on it")
        advice = (
            "More people would narrow the interval"
            if risk.value <= results.limits["risk"]
            else ("A stronger defense, fewer disclosed attributes or less data for each person would help")
        )
        raise Refusal(
            f"the risk may be above your limit of {limit}. The lowest, under {lowest.label}, is "
            f"{percent(risk.value)} and "
            f"perhaps {percent(risk.high)}. {advice}"
        )
    best = most_useful(safe)
    if least and (not best.utility or best.utility.value < least):
        kept = f"keeps {percent(best.utility.value)} of the utility" if best.utility else "has no measured utility"
        raise Refusal(
            f"{best.label} is safe enough but {kept}, and the limit is {percent(least)}. Try other defenses, "
            f"or lower `limits.utility`"
        )
    return best
