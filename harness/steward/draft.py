"""`harness init`: a commented scenario for a steward's files."""

import json
import os
import re
import shlex
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harness.defend import accepts
from harness.description import duration
from harness.errors import InputError
from harness.plugin import Outline, Recording
from harness.protocol import CLOCK_WORDS
from harness.registry import Registry, discover
from harness.report.wording import number, plain
from harness.scenario import Reader
from harness.shrinking import reduced
from harness.steward.survey import Survey, attribute_columns, recognise, survey
from harness.trace import DAY
from harness.workers import default_count

_MOST_VALUES = 30_000_000  # an informed attack holds 20 copies of about half of them
_LEAST = {"rate": 5.0, "seconds": 3 * DAY, "people": 20.0}  # to which a subsample shrinks each, in turn
_SECONDS_A_CELL, _SECONDS_A_VALUE = 0.5, 2.2e-6  # of one core; see docs/steward.md


@dataclass(frozen=True)
class Draft:
    file: Path
    findings: list[str]


def init(path: str | Path, *, attributes: str | Path | None = None, out: str | Path | None = None) -> Draft:
    """Look at a file or folder, and write a scenario for it: by default `study.yaml`. It never overwrites."""
    source, file, registry = Path(path).expanduser().absolute(), Path(out or "study.yaml"), discover()
    if os.path.lexists(file):
        raise InputError(f"{file} exists already. Choose another name with --out.")
    if not file.absolute().parent.is_dir():
        raise InputError(f"{file}: its folder does not exist. Create it, or choose another --out.")
    cls, guess = recognise(source, registry)
    dataset: dict[str, Any] = {"name": cls.name, **guess.parameters}
    try:
        found = survey(Reader.open({"dataset": dataset}, registry).read().dataset.build(0))
    except InputError as error:
        raise InputError(f"{source}, read as '{cls.name}': {error}") from error
    shown = sorted({name for own in found.attributes.values() for name in own})
    identifiers = list(guess.identifiers)
    if attributes:
        table = Path(attributes).expanduser().absolute()
        subject, columns, direct = attribute_columns(table, found)
        dataset |= {"attributes": {"path": table, "subject": subject, "columns": columns}} if columns else {}
        shown, identifiers = sorted({*columns} if columns else shown), identifiers + direct

    protocol, outline, values, sizing = _sized(found, shown, registry)
    clock = [CLOCK_WORDS[0]] * (found.is_dated and outline.session_seconds >= DAY / 2)
    protocol |= {"disclose": shown + clock} if shown + clock else {}
    defenses, tasks = ([*_proposals(registry, role, outline)] for role in ("defense", "task"))
    learners = [one for one in defenses if getattr(registry.classes[_name(one)], "needs_background", False)]
    defenses = [one for one in defenses if one not in learners]
    # Disclosed attributes would give people away under any defense of the signal alone.
    last = [one for one in defenses if getattr(registry.classes[_name(one)], "protects_attributes", False)]
    defenses = [*last, *({"chain": [one, *last]} if last else one for one in defenses if one not in last)]
    attacks = [cls for cls in registry.named("attack").values() if _applies(cls, outline)]
    scenario: dict[str, Any] = {
        "name": source.stem,
        "dataset": dataset,
        "protocol": protocol,
        "defenses": ["none", *defenses],
    }
    scenario |= {"tasks": tasks, "analyses": _analyses(found, outline)}
    lines = len(Reader.open(scenario, registry).read().defenses)

    cells = lines * (len(tasks) + 2 * len(attacks) * (3 + len(scenario["analyses"].get("probe_lengths", ()))))
    seconds = cells * (_SECONDS_A_CELL + _SECONDS_A_VALUE * values)
    seconds += 3 * lines * sum(getattr(attack, "fit_seconds", 0) for attack in attacks)  # naive fits are shared
    seconds /= default_count()
    findings = [note for note in _described(cls.name, found) if note not in guess.guessed]
    findings += [*(f"Guessed: {one}" for one in guess.guessed), *sizing]
    if shown:
        findings.append(f"These would be published beside the signal: {', '.join(shown)}.")
    if learners:  # whether to withhold some people is the steward's to decide
        findings.append(
            f"To try {' or '.join(map(_name, learners))}, add it to `defenses`, and `background: 0.3` to `protocol`. "
            "It learns from that share of the people, who are then not released."
        )
    if identifiers:
        findings.append(f"These look like direct identifiers, and are left out: {', '.join(identifiers)}.")
    findings.append(
        f"The run needs roughly {duration(seconds)} on this machine, give or take a factor of three, and "
        f"{number(round(4e-6 * values + 0.1 * cells))} MB of disk."
    )
    text = _written(scenario, findings, file)
    with file.open("x", encoding="utf-8") as stream:
        stream.write(text)
    return Draft(file, findings)


def _name(entry: str | dict[str, Any]) -> str:
    return entry if isinstance(entry, str) else str(entry["name"])


def _applies(cls: Any, outline: Outline) -> bool:
    return cls.goal == "identity" and accepts(cls, min(outline.kinds)) and cls.suits(outline)


def _proposals(registry: Registry, role: str, outline: Outline) -> Iterator[Any]:
    for name, cls in registry.named(role).items():
        if accepts(cls, min(outline.kinds)) and cls.suits(outline):
            yield from ({"name": name, **own} if own else name for own in cls.propose(outline))


def _sized(found: Survey, shown: list[str], registry: Registry) -> tuple[dict[str, Any], Outline, float, list[str]]:
    """What the protocol must do about the data's size, with the outline and the number of values that result."""
    outline, values, form = found.outline(shown), found.values, found.first
    protocol, said = dict[str, Any](), list[str]()
    defenses: dict[str, Any] = registry.named("defense")
    for name, cls in defenses.items() if values > _MOST_VALUES else ():
        own = cls.reduction(outline) if accepts(cls, form.kind) else None
        if own and (small := reduced(Recording("", form), cls(**own))):
            said.append(
                f"{values:,.0f} values are too many to attack as they are. `reduce` measures and releases them as "
                f"{small.trace.kind} in {small.trace.units}, for everyone. The raw signal is at least as "
                f"exposed; to test "
                f"it, use `subsample: {json.dumps(_subsample(found, outline, values)[0])}` instead, which "
                f"understates the risk."
            )
            values *= small.trace.rate * len(small.trace.channels) / (form.rate * len(form.channels))
            protocol["reduce"], outline = {"name": name, **own}, found.outline(shown, small.trace)
            break
    if values > _MOST_VALUES:
        said.append(
            f"{values:,.0f} values are too many, so it takes a subsample. That understates the risk, and "
            f"allows no release."
        )
        protocol["subsample"], values = _subsample(found, outline, values)
        outline = replace(outline, rate=protocol["subsample"].get("rate", outline.rate))
    return protocol, outline, values, said


def _subsample(found: Survey, outline: Outline, values: float) -> tuple[dict[str, int], float]:
    whole, most = {"rate": outline.rate, "seconds": found.total_seconds / found.people, "people": found.people}, {}
    least = _LEAST if outline.session_seconds > DAY else {"seconds": 1.0, "people": 20.0}
    for word, floor in [*least.items(), ("seconds", 1.0)]:
        if (smaller := int(max(floor, whole[word] * _MOST_VALUES / values))) < whole[word] and values > _MOST_VALUES:
            values, whole[word], most[word] = values * smaller / whole[word], smaller, smaller
    return most, values


def _analyses(found: Survey, outline: Outline) -> dict[str, Any]:
    released = found.total_seconds / found.people / 3
    steps = (DAY, 3 * DAY) if outline.session_seconds > 2 * DAY else (released / 16, released / 4)
    lengths = [
        float(f"{step:.3g}") if step < DAY else step for step in steps if step * outline.rate >= 8 and step < released
    ]
    return {"attackers": True} | ({"probe_lengths": lengths} if lengths else {})


def _described(reader: str, found: Survey) -> Iterator[str]:
    first, about = found.first, "about " * (found.scale > 1)
    sessions = round(found.scale * sum(map(len, found.seconds.values())))
    yield (
        f"Found, with the reader '{reader}': {about}{found.people:,} people, {sessions:,} sessions, "
        f"{number(found.total_seconds / 3600)} hours and {round(found.scale * found.gaps):,} gaps."
    )
    yield (
        f"The signal is {first.kind} in {first.units or 'unstated units'} at {first.rate:.4g} Hz: "
        f"{', '.join(first.channels[:24])}."
    )
    yield f"Labels: {len(found.labels):,}." if found.labels else "There are no labels."
    yield from found.notes


def _written(scenario: Mapping[str, Any], findings: list[str], file: Path) -> str:
    def spelled(value: Any) -> str:
        if isinstance(value, Path):
            value = (
                os.path.relpath(value, file.absolute().parent.resolve())
                if value.is_relative_to(file.absolute().parent)
                else str(value)
            )
        if isinstance(value, Mapping):
            return "{" + ", ".join(f"{word}: {spelled(item)}" for word, item in value.items()) + "}"
        if isinstance(value, list | tuple):
            return f"[{', '.join(map(spelled, value))}]"
        bare = (
            isinstance(value, str) and re.fullmatch(r"[A-Za-z][\w-]*", value) and value not in ("true", "false", "null")
        )
        return value if bare else json.dumps(value, ensure_ascii=not str(value).isprintable())

    def section(word: str, comment: str) -> list[str]:
        value = scenario[word]
        items = (
            [f"{k}: {spelled(v)}" for k, v in value.items()]
            if isinstance(value, dict)
            else [f"- {spelled(v)}" for v in value]
        )
        return ["", *_comment(comment), f"{word}:", *(f"  {item}" for item in items)]

    name = shlex.quote(str(file))
    scenario = {**scenario, "protocol": {"split": "auto", **scenario["protocol"]}}
    lines = _comment(f"Review this, then: harness run {name}, and: harness release {name} --out release")
    lines += ["#", *(line for finding in findings for line in _comment(finding)), f"name: {spelled(scenario['name'])}"]
    lines += section("dataset", "How the files are read. Paths are relative to this file.")
    lines += section(
        "protocol",
        "The attacker knows some of each person's sessions or days, and others are released. `disclose` is what you "
        "would publish beside the signal: attacks see it, and nothing else is released. Less of it lowers the risk.",
    )
    lines += ["", "attacks: all  # every one that applies; a release needs them all"]
    lines += section(
        "defenses", "A list of values tries each. For a defense with an ε, take its bounds from public knowledge."
    )
    lines += section("tasks", "What the released data must still be good for.")
    lines += section("analyses", "Other attackers, and the risk by the length that is linked.")
    lines += ["", *_comment("YOURS TO DECIDE: the most people who may be recognised, and the least utility to keep.")]
    return "\n".join([*lines, "limits:", "  risk: 0.2", "  utility: 0.5", ""])


def _comment(text: str) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(plain(text), 116, break_on_hyphens=False, break_long_words=False)]
