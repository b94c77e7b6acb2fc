"""What goes out with a release: how it was made, what was measured, and what was not."""

from collections.abc import Sequence

from harness.description import DISTRIBUTION
from harness.plugin import Guarantee
from harness.report.wording import EVIDENCE, about_donors, any_of, interval, markdown, number, percent
from harness.results import FLAGS, Estimate, Results, Standing, Summary
from harness.steward.writing import Published


def datasheet(
    results: Results,
    summary: Summary,
    standing: Standing,
    guarantee: Guarantee | None,
    untested: Sequence[str],
    published: Sequence[Published],
    caveats: Sequence[str],
) -> str:
    first = published[0].trace
    sections = {
        "Contents": [
            f"An aggregate of everyone: {first.kind}, as {first.units}."
            if "aggregate" in standing.flags
            else f"{len(published):,} pseudonyms, with "
            f"{number(sum(one.trace.seconds for one in published) / 3600)} hours of "
            f"{'simulated ' * results.data.simulated}{first.kind} in {first.units or 'unstated units'} at "
            f"{first.rate:.4g} Hz.",
            "Sessions and recordings are numbered within each pseudonym, and seconds count from each "
            "recording's start. "
            "Any time of day is in seconds from midnight, and any weekday counts from Monday as 0.",
        ],
        "Attributes": sorted({name for one in published for name in one.trace.attributes}),
        "Defense": [
            f"{standing.label}. Any noise came from the operating system, and cannot be drawn again.",
            *filter(None, caveats),
            *_promise(guarantee),
        ],
        "Measured": [
            *(_risk(results, summary, standing, standing.risk) if standing.risk else _membership(results, standing)),
            f"Utility kept: {percent(standing.utility.value)} {interval(standing.utility)}."
            if standing.utility
            else "Utility was not measured.",
            *(f"{task}: {number(figure.value)}." for task, figure in standing.tasks.items()),
            *[f"It is no longer good for {any_of(standing.lost)}."] * bool(standing.lost),
            *([about_donors(standing.donors)] if standing.donors else []),
            *(f"It still reveals {name}." for name, one in standing.inferred.items() if one.beats_baseline),
            *(FLAGS[flag] for flag in standing.flags),
            EVIDENCE,
        ],
        "Released without being tested": list(untested),
        "Not tested": summary.untested,
        "Made with": [f"{DISTRIBUTION} {results.versions.get(DISTRIBUTION, '')}. Brackets hold 95% intervals."],
    }
    lines = ["# Datasheet"]
    for title, items in sections.items():
        lines += ["", f"## {title}", "", *(f"- {markdown(item)}" for item in items)] if items else []
    return "\n".join([*lines, ""])


def _risk(results: Results, summary: Summary, standing: Standing, risk: Estimate) -> list[str]:
    return [
        f"Risk: {percent(risk.value)} {interval(risk)} of {standing.people:,} people "
        f"were recognised, "
        f"where guessing gets {percent(standing.chance or 0)}. The limit was {percent(results.limits['risk'])}.",
        f"That is the worst case over {', '.join(dict.fromkeys(one.label for one in standing.faced))}, "
        f"for {summary.released}.",
        *(
            f"An attacker who holds {str(mark.x).lower()}: {percent(mark.value)} {interval(mark)}."
            for mark in summary.attackers.get(
                standing.label, summary.attackers["Without a defense"] * standing.undefended
            )
            if mark.value is not None
        ),
        *(note for note in results.notes if " of known data and " in note and "same-recording" not in note),
    ]


def _membership(results: Results, standing: Standing) -> list[str]:
    lines = [line for board in results.membership if not board.is_model for line in board.lines]
    auc = next(line.membership["person"].auc for line in lines if line.label == standing.label)
    return [f"Someone with everyone's data tells who is in it with an AUC of {auc.value:.2f}, where guessing gets 0.5."]


def _promise(guarantee: Guarantee | None) -> list[str]:
    if not guarantee:
        return ["It has no formal guarantee."]
    return [
        f"ε = {number(guarantee.epsilon)} per {guarantee.unit}, with δ = {guarantee.delta:g}. For a whole person, ε = "
        f"{number(guarantee.epsilon_person)}. The noise is OpenDP's, which is safe against floating-point leaks.",
        f"The ε does not cover {', '.join([*guarantee.not_covered, 'the choice of this defense'])}.",
    ]
