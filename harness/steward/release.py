"""`harness release`: the protected data, by the code that was measured, with noise that nobody can replay."""

import os
import secrets
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.background import background_of
from harness.defend import Defender
from harness.errors import InputError, did_you_mean
from harness.kit.noise import SecureGenerator
from harness.load import names_of
from harness.plugin import Guarantee, Plugin
from harness.registry import discover
from harness.results import Standing
from harness.runner import Run, require_writable, run_reader
from harness.scenario import Reader
from harness.spec import Chain
from harness.split import set_aside, traces_by_person, whole
from harness.steward.approval import Refusal, approved, releasable
from harness.steward.datasheet import datasheet
from harness.steward.private import require_private_place, write_private
from harness.steward.summary import summarise
from harness.steward.writing import FORMATS, Published, write_tables

LABEL = "label"


@dataclass(frozen=True)
class Released:
    folder: Path
    standing: Standing
    records: int
    guarantee: Guarantee | None
    untested: list[str]


def release(
    scenario: str | Path | Mapping[str, Any],
    out: str | Path,
    *,
    defense: str | None = None,
    format: str = "csv",
    key: str | Path | None = None,
    include: Sequence[str] = (),
    all_data: bool = False,
    plugins: Iterable[str | Path | type[Plugin]] = (),
    jobs: int | None = None,
) -> Released:
    """Measure the scenario, or take it from the cache, and write its most useful defense within the limits to `out`.

    The options are those of `harness release`. A refusal raises InputError, and leaves nothing behind.
    """
    folder, key_file = Path(out), Path(key) if key else None
    if format not in FORMATS:
        raise InputError(f"--format {format}: use {' or '.join(FORMATS)}.")
    if os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists already. A release needs a new or empty folder; choose another --out.")
    if folder.resolve() == Path.cwd():
        raise InputError(f"{folder} is the current folder, which a release would replace. Choose another --out.")
    require_writable(folder)
    if key_file:
        require_private_place(key_file, folder, "--key")
    reader = Reader.open(scenario, discover(plugins))
    if "risk" not in reader.read().limits:
        raise Refusal(
            "the scenario does not say what risk is acceptable. Add `limits: {risk: 0.2}`, with your own figure"
        )
    run = run_reader(reader, jobs=jobs)
    standing = approved(run, defense)
    include = [include] if isinstance(include, str) else include
    [chain] = [one for one in run.tables.plan.defenses if one.label == standing.label]
    if chain.has_donors and not standing.donors:
        raise Refusal(f"no attack measured how {chain.label} exposes the background people whom it learned from")
    published, guarantee, untested = _protect(run, chain, include, all_data)
    done = Released(folder, standing, len(published), guarantee, untested)
    caveats = [step.cls.caveat for step in chain.steps]
    names = names_of(run.loaded) if key_file else []

    folder.absolute().parent.mkdir(parents=True, exist_ok=True)
    partial, keyed = folder.resolve().with_name(f".{secrets.token_hex(8)}.partial"), False
    try:
        partial.mkdir()
        if folder.is_dir():
            shutil.copymode(folder, partial)
        write_tables(published, partial, format)
        sheet = datasheet(
            run.results, summarise(run.tables, standing), standing, guarantee, untested, published, caveats
        )
        (partial / "DATASHEET.md").write_text(sheet, encoding="utf-8")
        if key_file:
            write_private(
                key_file,
                [("pseudonym", "person"), *((one.pseudonym, names[p]) for one in published for p in one.people)],
            )
            keyed = True
        partial.replace(folder.resolve())
    except BaseException:
        shutil.rmtree(partial, ignore_errors=True)
        if key_file and keyed:
            key_file.unlink()
        raise
    return done


def _protect(
    run: Run, chain: Chain, include: Sequence[str], all_data: bool
) -> tuple[list[Published], Guarantee | None, list[str]]:
    setting, seed = run.tables.headline[0] if chain.aggregates else releasable(run), run.scenario.seeds[0]
    store, sides = setting.store, setting.split
    known = {LABEL} if store.labels else set()
    known |= {name for own in store.attributes for name in own}
    for name in set(include) - known:
        raise InputError(f"--include {name}: it is not among the dataset's `attributes`. {did_you_mean(name, known)}")
    extra = sorted(set(include) - sides.disclosed)

    side = sides.released
    if chain.aggregates or all_data:
        # An aggregate was measured on everyone. Otherwise only those who were attacked: anyone else might stand out.
        everyone = set_aside(store, setting.protocol, seed)[1]
        side = whole(store, everyone if chain.aggregates else {person: everyone[person] for person in side})
    one_sitting = sides.name == "temporal" and side is sides.released
    clean = traces_by_person(store, side, sides.disclosed, one_sitting=one_sitting)
    # A prepared defense must be the one that was measured. Any other gets a seed that nobody knows.
    background, taught = background_of(store, setting.protocol, seed)
    defender = Defender(chain, background, seed if background else secrets.randbits(128), taught)
    made = defender.release(clean, "release", rng := SecureGenerator())
    if made.guarantee and rng.unsafe_promises:
        raise Refusal(f"{chain.label} states an ε for noise that can leak. It must use `kit.with_laplace`")

    published = []
    for trace, people in made.records:
        if extra and len(people) > 1:
            raise Refusal(f"{chain.label} merges people, so their {extra[0]} cannot be added. Leave out --include")
        more = {name: value for name, value in store.attributes[people[0]].items() if name in extra}
        labels = [bout.label for bout in side[people[0]]] if LABEL in extra else None
        published.append(
            Published(secrets.token_hex(8), trace.replace(attributes={**trace.attributes, **more}), people, labels)
        )
    untested = [f"The column {name}, which no attack saw." for name in extra]
    untested += ["All of each person's data, where the attacks had only a part."] * (all_data and not chain.aggregates)
    return sorted(published, key=lambda one: one.pseudonym), made.guarantee, untested
