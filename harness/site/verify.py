"""Running an entry again, and comparing every figure."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.errors import InputError
from harness.plugin import Plugin
from harness.registry import discover
from harness.runner import run_reader
from harness.scenario import Reader, bundled_scenarios
from harness.site.entry import Entry
from harness.site.rankings import band_of

_EXACT = 1e-6
_ELSEWHERE = 0.02  # and one person more
# Another processor rounds differently, which may change who wins a close race.
_UNSTEADY = ("p_value", "strongest_attack", "attack", "rank", "pareto", "setting", "note", "audit", "by_seed")
_OF_THE_RUN = ("partial", "chosen")  # flags that a recipe does not bring back


@dataclass(frozen=True)
class Verification:
    is_alike: bool  # in hardware and versions, and so held to the exact figures
    tolerance: float
    figures: int
    largest: float  # of their differences
    differences: list[str]

    @property
    def holds(self) -> bool:
        return not self.differences


def verify(
    entry: str | Path,
    *,
    scenario: str | Path | None = None,
    plugins: Iterable[str | Path | type[Plugin]] = (),
    jobs: int | None = None,
) -> Verification:
    """Run an entry's recipe with the installed plugins. `scenario` says where its data is, if that is needed."""
    file = Path(entry)
    claimed, registry = Entry.load(file), discover(plugins)
    if claimed.bundled and claimed.bundled not in bundled_scenarios() and not scenario:
        raise InputError(f"{file}: this release has no scenario '{claimed.bundled}'. Give one with --scenario.")
    for method in claimed.plugins:
        if method.name not in registry.classes:
            advice = f"Install {method.package} if you trust it" if method.package else "Give its file with --plugin"
            raise InputError(f"{file}: it needs the {method.role} '{method.name}'. {advice}.")
    reader = Reader.open(claimed.recipe | {"name": claimed.name}, registry)
    reader.document.name = str(file)
    if source := scenario or bundled_scenarios().get(claimed.bundled):
        other = Reader.open(source, registry)
        reader.folder = other.folder
        for word in ("dataset", "strangers", "labeller"):
            if word in claimed.recipe and word in other.document.data:
                reader.document.data[word] = _completed(claimed.recipe[word], other.document.data[word])
        reader.document.data = _with_paths(reader.document.data, _paths_in(other.document.data))
    try:
        names = [method.name for method in claimed.plugins if method.role == "attack"]
        results = run_reader(reader, jobs=jobs, attacks=names, data=claimed.data.digest).results
    except InputError as error:
        raise InputError(f"{error} If the data is elsewhere, give a scenario that loads it with --scenario.") from error

    found = Entry.of(results)
    alike = (found.hardware.split(), found.versions) == (claimed.hardware.split(), claimed.versions)
    people = min((one.people for one in found.standings if one.people), default=found.data.people)
    tolerance = _EXACT if alike else _ELSEWHERE + 1 / people
    theirs, ours = (dict(_leaves(_claims(one), "", () if alike else _UNSTEADY)) for one in (claimed, found))
    differences = [f"failed: {failure}" for failure in results.failures] + [
        f"{place}: the entry has {theirs.get(place, 'nothing')}, and this run {ours.get(place, 'nothing')}"
        for place in {**theirs, **ours}
        if not _close(theirs.get(place), ours.get(place), tolerance)
    ]
    risks = {one.label: one.risk.value for one in found.standings if one.risk}
    differences += [
        f"{one.label}: its risk of {one.risk.value:.3g} is in a lower band than this run's {risks[one.label]:.3g}"
        for one in claimed.standings
        if one.risk and band_of(one.risk.value) < band_of(risks.get(one.label, 0))
    ]
    figures = [(theirs.get(place), value) for place, value in ours.items() if isinstance(value, float)]
    largest = max((abs(one - other) for one, other in figures if isinstance(one, float)), default=0)
    return Verification(alike, tolerance, len(figures), largest, differences)


def _completed(public: Any, whole: Any) -> Any:
    """A section of the recipe, with what it leaves out."""
    whole = {"name": whole} if isinstance(whole, str) else whole
    if not (isinstance(public, dict) and isinstance(whole, dict)) or public.get("name") != whole.get("name"):
        return public
    return whole | {word: _completed(value, whole.get(word)) for word, value in public.items()}


def _paths_in(value: Any) -> dict[str, str]:
    """What looks like a path, by its last part, which is all that an entry keeps."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return {name: path for item in items for name, path in _paths_in(item).items()}
    return {Path(value).name: value} if isinstance(value, str) and "/" in value else {}


def _with_paths(value: Any, paths: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {word: item if word == "name" else _with_paths(item, paths) for word, item in value.items()}
    if isinstance(value, list):
        return [_with_paths(item, paths) for item in value]
    return paths.get(value, value) if isinstance(value, str) else value


def _claims(entry: Entry) -> dict[str, Any]:
    def line(one: Any) -> tuple[str, dict[str, Any]]:
        fields = one.model_dump() | {"flags": sorted(set(one.flags).difference(_OF_THE_RUN))}
        for faced in fields.pop("faced", ()):
            place = f"{faced['label']} ({faced['knowledge']})"
            fields[place + " again" * (place in fields)] = faced
        return one.label, fields

    lines = [line(one) for one in entry.standings]
    lines += [
        (f"{board.published}, {label}", own) for board in entry.membership for label, own in map(line, board.lines)
    ]
    about = entry.model_dump(include={"data", "other_data", "protocol", "protocol_digest", "seeds"})
    about["plugins"] = {
        f"{one.name} {one.parameters}": one.model_dump(include={"package", "citation", "reimplementation"})
        for one in entry.plugins
    }
    return dict(lines) | {
        "the run": about | {"lines": len(lines), "flags": sorted(set(entry.flags).difference(_OF_THE_RUN))}
    }


def _leaves(value: Any, place: str, skipped: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        for word, item in value.items() if isinstance(value, dict) else enumerate(value):
            if word not in skipped or (word == "attack" and "rank1" in value):
                yield from _leaves(item, f"{place}, {word}" if place else str(word), skipped)
    else:
        yield place, value


def _close(one: Any, other: Any, tolerance: float) -> bool:
    if isinstance(one, float) and isinstance(other, float):
        return abs(one - other) <= tolerance * max(1, abs(other))
    return bool(one == other)
