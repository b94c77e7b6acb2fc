"""What the results say about a run besides its figures: the data, protocol, plugins and versions."""

import os
import platform
import re
import subprocess
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from statistics import median
from typing import Any

from harness.plan import Plan
from harness.plugin import Dataset, Plugin
from harness.registry import Registry, role_of
from harness.report.wording import about_donors, any_of, parameters, percent
from harness.results import Data, Results, Standing
from harness.settings import Setting
from harness.sides import typical_seconds
from harness.spec import Spec, publishable
from harness.store import Store
from harness.verdict import USELESS, outdoes

_CLEARLY = 0.05  # a margin, since the best of several attacks beats chance a little by luck
DISTRIBUTION = "wearable-reid-harness"


def describe_probes(settings: list[Setting], store: Store) -> str:
    """The most released data that the attacker linked at a time, with all that it knows."""
    settings = [setting for setting in settings if not setting.is_analysis]

    def seconds(setting: Setting) -> float:
        released, probe = setting.split.released, setting.protocol.probe
        if probe == "person" or setting.protocol.gallery == "released":
            return typical_seconds(released, store.rate)
        if probe == "recording":
            return median(bout.length for own in released.values() for bout in own) / store.rate
        return min(probe, typical_seconds(released, store.rate))

    filters = [setting.protocol.released_labels or setting.protocol.labels for setting in settings]
    data = " or ".join(sorted({label for own in filters for label in own or ()})) if all(filters) else "data"
    return f"about {duration(max(map(seconds, settings)))} of {data} under one pseudonym"


def describe_plan(plan: Plan, store: Store) -> list[str]:
    notes = []
    for setting in (setting for setting in plan.settings if not setting.is_analysis):
        sides = setting.split
        known, released = (duration(typical_seconds(side, store.rate)) for side in (sides.known, sides.released))
        notes.append(
            f"In the {_split_name(setting)} split, a typical person has {known} of known data and {released} released."
        )
        if labels := setting.protocol.released_labels or setting.protocol.labels:
            notes.append(f"Only {', '.join(labels)} was attacked; releasing anything else is untested.")
        if sides.unasked:
            both, gallery_only = len(sides.released) - len(sides.absent) - len(sides.unasked), len(sides.unasked)
            notes.append(
                f"At an overlap of {percent(setting.protocol.overlap)}, {both:,} people are on both sides, "
                f"{gallery_only:,} are in the gallery alone, and {len(sides.absent):,} are strangers to it."
            )
        elif sides.absent:
            outside = f"{len(sides.absent)} are strangers to it, and {len(sides.validation)} more set the threshold"
            inside = len(sides.released) - len(sides.absent) - len(sides.validation)
            notes.append(f"The set is open. In each split, {inside} people are in the gallery, {outside}.")
        if setting.protocol.split == "leave-one-out":
            most = max(len(own) for own in sides.known.values()) + 1
            notes.append(f"Each seed releases another recording of each person; `repeats: {most}` covers them all.")
        if sides.unscored:
            notes.append(f"People who could not be scored, for lack of known or released data: {sides.unscored}.")
        notes += [f"{what}: {count:,}." for what, count in sides.left_out.items()]
        if withheld := sorted(set(setting.protocol.disclose or ()) - sides.disclosed):
            notes.append(f"Withheld, since one side would simply continue the other: {', '.join(withheld)}.")
    disclosed = {word for setting in plan.settings for word in setting.split.disclosed}
    if hidden := sorted({name for own in store.attributes for name in own} - disclosed):
        notes.append(f"Attacks did not see {', '.join(hidden)}. Add any that you publish to `protocol.disclose`.")
    notes += [f"'{spec.label}' ran with at most {spec.repeats} of the seeds." for spec in plan.attacks if spec.repeats]
    notes += [f"Too few people to score at {parameters(values)}." for values in plan.unscorable]
    if plan.unused:
        notes.append(f"Other installed attacks apply and were not run: {', '.join(plan.unused)}.")
    notes += [f"'{name}' was not run, since it needs parameters: name it in the scenario." for name in plan.skipped]
    return list(dict.fromkeys(notes))


def describe_findings(undefended: Standing, results: Results) -> list[str]:
    """What the board alone would not show."""
    notes = []
    if undefended.risk and (higher := [s for s in results.boards[0].standings if outdoes(s, undefended)]):
        notes.append(
            f"Attacks did better after {higher[-1].label} than without a defense. An attacker can apply it to "
            "undefended data too, so that data is at least as exposed."
        )
    for one in results.boards[0].standings:
        if one.lost and one.risk and one.utility and one.utility.value >= USELESS:
            notes.append(f"A release under {one.label} is no longer good for {any_of(one.lost)}.")
        if one.donors:
            notes.append(f"{one.label}: {about_donors(one.donors)}")
    if results.pictures:
        notes.append(
            "The maps in report.html and results.json can tell someone who holds people's data who took part. No ε "
            "covers them, so where that matters, share results.csv or a published board instead."
        )
    idle = [row for row in results.rows if row.kind == "task" and row.defense == undefended.defense]
    notes += [f"The task '{row.plugin}' does not apply: {row.note}." for row in idle if row.status == "not_applicable"]
    close = [row for row in results.rows if row.metric == "rank5" and row.defense == undefended.defense and row.low]
    best = max(close, key=lambda row: (row.low or 0) - (row.chance or 0), default=None)
    if "inconclusive" in undefended.flags and best and (best.low or 0) > (best.chance or 0) + _CLEARLY:
        notes.append(
            f"The data does hold identity: '{best.plugin}' had the right person among five guesses "
            f"{percent(best.value or 0)} of the time, where guessing gets {percent(best.chance or 0)}."
        )
    for analysis in (analysis for analysis in results.analyses if "TMR" in analysis.series):
        tmr, far = max(zip(analysis.series["TMR"], analysis.series["FAR"], strict=True), key=lambda p: p[0].value or 0)
        named, accepted = percent(tmr.value or 0), percent(far.value or 0)
        notes.append(f"{analysis.title} ({tmr.x}): {named} rightly matched, and {accepted} of strangers wrongly.")
    return notes


def describe_data(dataset: Spec[Dataset], store: Store) -> Data:
    return Data(
        name=dataset.name,
        digest=store.digest,
        people=store.people,
        sessions=len({(bout.person, bout.session) for bout in store.bouts}),
        recordings=len(store.bouts),
        hours=len(store.values) / store.rate / 3600,
        kind=store.kind,
        units=store.units,
        rate=store.rate,
        channels=len(store.channels),
        simulated=dataset.cls.simulated,
        citation=dataset.cls.citation,
        terms=dataset.cls.terms,
    )


def describe_protocol(plan: Plan) -> dict[str, Any]:
    used = [_as_run(setting) for setting in plan.settings if not setting.is_analysis]
    values = {name: list({repr(one[name]): one[name] for one in used}.values()) for name in used[0]}
    unused = [] if any(one["absent"] for one in used) else ["absent", "validation", "target_far", "present_prior"]
    unused += [name for name in ("development", "in_order") if values[name] == [False]]
    unused += ["overlap"] * (values["overlap"] == [1]) + ["day_hours"] * ("days" not in values["split"])
    return {
        name: own if len(own) > 1 else own[0] for name, own in values.items() if own != [None] and name not in unused
    }


def describe_plugins(plan: Plan, registry: Registry) -> list[dict[str, Any]]:
    """Not the dataset, whose parameters may name people and files; its digest stands for it."""
    chains = [*plan.defenses, *(chain for chain, _ in plan.membership_cells)]
    specs: list[Spec[Plugin]] = [*plan.attacks, *(step for chain in chains for step in chain.steps), *plan.tasks]
    return [
        {
            "role": role_of(spec.cls),
            "name": spec.name,
            "parameters": publishable(spec.parameters),
            "source": spec.source,
            "package": registry.packages.get(spec.name, ("", ""))[0],
            "version": registry.packages.get(spec.name, ("", ""))[1],
            "citation": spec.cls.citation,
            "reimplementation": vars(spec.cls).get("reimplements", False),  # a subclass is someone's own work
        }
        for spec in {spec.key: spec for spec in specs}.values()
    ]


def describe_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in (DISTRIBUTION, "numpy", "numba", "scipy", "scikit-learn", "polars", "torch", "opacus"):
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions


def describe_hardware() -> str:
    processor = platform.processor()
    with suppress(OSError, TypeError):
        processor = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())[1]  # type: ignore[index]
    parts = [f"{platform.system()} {platform.machine()}", processor, f"{os.cpu_count()} cores"]
    with suppress(OSError, subprocess.SubprocessError):
        query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
        parts += subprocess.run(query, capture_output=True, text=True, check=True, timeout=10).stdout.splitlines()[:1]
    return ", ".join(filter(None, parts))


def _split_name(setting: Setting) -> str:
    if setting.protocol.split == "leave-one-out":
        return setting.protocol.split
    return "days" if setting.protocol.by_days else setting.split.name


def _as_run(setting: Setting) -> dict[str, Any]:
    protocol = setting.protocol
    weekdays = protocol.weekdays if protocol.by_days else None
    days = dict(zip(("known_days", "released_days"), weekdays or (), strict=False))
    return vars(protocol) | {"split": _split_name(setting)} | days


def duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.3g} seconds"
