"""The first page of a steward's report: who was recognised by whom, what is recommended, and what was not tested."""

from collections.abc import Iterator, Sequence

from harness.board import Tables
from harness.description import describe_probes, duration
from harness.results import Mark, Standing, Summary
from harness.risk import Risk, mark_of, worst_case
from harness.settings import Setting
from harness.spec import Chain

_ATTACKERS = {
    "demographics": "Only demographics, and no recordings",
    "one": "One person's other recording, to look them up",
    "everyone": "Other recordings of everyone",
    "original": "The clean original of the release",
}


def summarise(tables: Tables, recommended: Standing | None) -> Summary:
    plan = tables.plan
    chains = {"Without a defense": plan.baseline}
    chains |= {
        chain.label: chain
        for chain in plan.defenses
        if recommended and chain.label == recommended.label and chain.active
    }
    own = [setting for setting in plan.settings if not setting.is_analysis or "attacker" in setting.swept]
    usual = [setting for setting in own if setting.split.name != "same-recording"]
    settings = {
        "demographics": [setting for setting in usual if not setting.is_analysis],
        "one": [setting for setting in usual if setting.protocol.gallery == "released"],
        "everyone": [setting for setting in usual if setting.protocol.gallery == "known"],
        "original": [setting for setting in own if setting not in usual],
    }

    def risk(chain: Chain, among: Sequence[Setting], attacker: str = "") -> Risk | None:
        """Unknown if it is unknown under any of the settings."""
        found = [
            _by_attributes(tables, chain, s) if attacker == "demographics" else tables.risks[chain, s] for s in among
        ]
        return max(found, key=lambda one: one.estimate.value if one else 2, default=None)

    lengths = [s for s in plan.settings if s.swept.get("analysis") == "lengths" and not s.swept["known"]]
    by_length: dict[str, list[Mark]] = {
        name: [mark_of(duration(s.swept["probe"]), tables.risks[chain, s]) for s in lengths]
        + [mark_of("all that is released", risk(chain, settings["demographics"]))]
        for name, chain in chains.items()
        if lengths
    }
    return Summary(
        recommended=recommended.label if recommended else "",
        released=describe_probes(tables.headline, plan.settings[0].store),
        recognised=mark_of("", risk(plan.baseline, tables.headline)),
        attackers={
            name: [mark_of(words, risk(chain, settings[attacker], attacker)) for attacker, words in _ATTACKERS.items()]
            for name, chain in chains.items()
        },
        lengths=by_length,
        untested=list(_untested(tables)),
    )


def _by_attributes(tables: Tables, chain: Chain, setting: Setting) -> Risk | None:
    attacked = tables.attacked[chain, setting].items()
    return worst_case(
        {
            f"{spec.label} {knowledge}": one
            for (spec, knowledge), one in attacked
            if spec.cls.is_baseline and not spec.cls.reads_samples
        }
    )


def _untested(tables: Tables) -> Iterator[str]:
    plan, first = tables.plan, tables.plan.settings[0]
    yield "Attacks better than today's, and attackers with more of people's data than this study has."
    yield "Linking by anything that attacks did not see, such as dates, places, file names and serial numbers."
    if hidden := sorted({name for own in first.store.attributes for name in own} - first.split.disclosed):
        yield f"Publishing {', '.join(hidden)}."
    yield "Publishing more of each person's data, their labels, or the same people a second time."
    if first.split.name == "temporal":
        yield "Recognition across visits: both sides came from one sitting."
    if first.protocol.reduce:
        yield "The raw signal, which was reduced before any attack. It is at least as exposed."
    if first.protocol.subsample:
        yield "The data outside the subsample. With it, the risk is likely higher."
    if left_out := [*plan.unused, *plan.skipped]:
        yield f"These installed attacks: {', '.join(left_out)}."
