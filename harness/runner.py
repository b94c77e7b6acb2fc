"""A whole run: scenario, load, split, defend, attack and task, metrics, results."""

import logging
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from harness.analyses import Analyst
from harness.board import Tables
from harness.cell import Cell, Outcome
from harness.choice import with_choices_made
from harness.cluster import LOCAL, ClusterPool
from harness.cohort_board import CohortTables
from harness.defend import learns
from harness.description import (
    describe_data,
    describe_findings,
    describe_hardware,
    describe_plan,
    describe_plugins,
    describe_probes,
    describe_protocol,
    describe_versions,
)
from harness.donor_board import record_donors
from harness.epsilon_sweeps import epsilon_sweeps
from harness.errors import InputError
from harness.faced import own_attacks, record_attacks
from harness.load import Loaded, load
from harness.membership_board import MembershipTables
from harness.model_verdict import model_advice
from harness.plan import Selection, check_selection, make_plan
from harness.plugin import Learner, Plugin
from harness.process import Bounds, Failure
from harness.recipe import recipe_of
from harness.registry import discover
from harness.results import Results
from harness.scenario import Reader, Scenario
from harness.steward.private import require_private_place, write_exposed
from harness.steward.summary import summarise
from harness.verdict import recommended, verdict
from harness.workers import LocalPool, Workers

log = logging.getLogger("harness")


@dataclass(frozen=True)
class Run:
    """The results, and what lies behind them and is never published."""

    results: Results
    scenario: Scenario
    loaded: Loaded
    tables: Tables
    packages: Mapping[str, tuple[str, str]]


def run(
    scenario: str | Path | Mapping[str, Any],
    *,
    out: str | Path | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    seed: int | None = None,
    set: Mapping[str, Any] | None = None,
    plugins: Iterable[str | Path | type[Plugin]] = (),
    add: Sequence[str] = (),
    attacks: Sequence[str] = (),
    defenses: Sequence[str] = (),
    exposed: str | Path | None = None,
    progress: bool = True,
) -> Results:
    """Run a bundled scenario by name, a YAML file, or a mapping of the same form.

    The options are those of `harness run`, and `plugins` takes classes as well as files. Files are written only if
    `out` is given. Bad input raises InputError; failed cells are listed in the results' `failures`.
    """
    reader = Reader.open(scenario, discover(_several(plugins)))
    for key, value in (set or {}).items():
        reader.set(key, value)
    if seed is not None:
        reader.set("seed", seed)
        reader.document.mark(("seed",), "--seed")
    if exposed:
        require_private_place(Path(exposed), Path(out) if out else None, "--exposed")
    done = run_reader(
        reader, out=out, jobs=jobs, cluster=cluster, add=add, attacks=attacks, defenses=defenses, progress=progress
    )
    if exposed:
        write_exposed(Path(exposed), done)
    return done.results


def run_reader(
    reader: Reader,
    *,
    out: str | Path | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    add: Sequence[str] = (),
    attacks: Sequence[str] = (),
    defenses: Sequence[str] = (),
    progress: bool = True,
    data: str | None = None,
) -> Run:
    """`data` is the digest that the loaded data must have, if any."""
    started, clock, registry = datetime.now(UTC), time.perf_counter(), reader.registry
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs should be at least 1, not {jobs}.")
    wanted, selection = reader.read(), Selection(_several(add), _several(attacks), _several(defenses))
    check_selection(selection, wanted, reader)
    if out is not None:
        require_writable(Path(out))

    if cluster is not None and jobs and cluster != LOCAL:
        raise InputError("--jobs is for this machine. A cluster runs one cell on each thread of its workers.")
    pool = LocalPool(jobs, registry.files) if cluster is None else ClusterPool(cluster, jobs, registry.files)

    with Workers(pool) as workers, _progress_bar(progress) as bar:
        line = bar.add_task("Loading", total=None)
        loaded = load(wanted, reader, workers)
        store, strangers = loaded.store, loaded.strangers
        if data and store.digest != data:
            raise reader.document.error(("dataset",), f"the data here has the digest {store.digest}, and not {data}.")
        work = _Work(workers, wanted.bounds, partial(bar.update, line))
        wanted, choices = with_choices_made(wanted, selection, reader, loaded, partial(work.do, "Choosing settings"))
        plan = make_plan(wanted, selection, reader, loaded)
        work.do("Attacking and measuring", plan.cells)
    outcomes = work.outcomes

    flags = ["simulated"] * wanted.dataset.cls.simulated + ["partial"] * plan.partial
    flags += ["development"] * wanted.protocols[0].development + ["subsample"] * bool(wanted.protocols[0].subsample)
    tables = Tables(plan, outcomes, store.people + (strangers.people if strangers else 0), flags)
    boards = tables.boards()
    record_attacks(boards[0], tables, outcomes)
    donors = record_donors(boards, tables, outcomes)
    undefended = tables.standing(plan.baseline, tables.headline)
    analyst = Analyst(tables, wanted.analyses)
    members, cohorts = MembershipTables(tables, outcomes, wanted.seeds), CohortTables(tables, outcomes)
    membership = [*members.boards, *cohorts.boards]
    advice = verdict(undefended, boards[0].standings, wanted.limits, describe_probes(tables.headline, store))
    results = Results(
        name=wanted.name,
        verdict=" ".join([advice, *model_advice(members.boards, wanted.limits), *cohorts.advice(wanted.limits)]),
        boards=boards,
        membership=membership,
        rows=[*tables.rows(), *analyst.rows, *members.rows, *cohorts.rows, *donors],
        analyses=[*(one for board in membership for one in epsilon_sweeps(board)), *analyst.analyses],
        pictures=list(tables.pictures()),
        curves=list(tables.curves()),
        flags=[flag for flag in undefended.flags if all(flag in s.flags for s in boards[0].standings)],
        notes=[*choices, *loaded.notes, *describe_plan(plan, store)],
        failures=sorted(work.failures.union(members.failures, cohorts.failures)),
        data=describe_data(wanted.dataset, store),
        other_data={role: describe_data(*other) for role, other in loaded.others.items()},
        protocol=describe_protocol(plan),
        limits=wanted.limits,
        plugins=describe_plugins(plan, registry),
        recipe=recipe_of(wanted, plan),
        bundled=reader.bundled,
        own_attacks=own_attacks(tables),
        hardware=describe_hardware(),
        seeds=wanted.seeds,
        versions=describe_versions(),
        started=started.isoformat(timespec="seconds"),
        seconds=round(time.perf_counter() - clock, 2),
        cells_computed=work.computed,
        cells_cached=len(outcomes) - work.computed,
    )
    if wanted.limits or wanted.analyses.attackers:
        results.summary = summarise(tables, recommended(undefended, boards[0].standings, wanted.limits))
    results.notes += describe_findings(undefended, results)
    results.notes += analyst.notes
    if out is not None:
        results.save(out)
    return Run(results, wanted, loaded, tables, registry.packages)


class _Work:
    """The outcome of every cell that the run has needed so far, from the cache or from the workers."""

    def __init__(self, workers: Workers, bounds: Bounds, show: Callable[..., None]) -> None:
        self.workers, self.bounds, self.show = workers, bounds, show
        self.outcomes: dict[str, Outcome] = {}
        self.failures: set[str] = set()
        self.reported: set[Failure] = set()
        self.computed = 0

    def do(self, description: str, cells: Sequence[Cell]) -> list[Outcome]:
        self.outcomes |= {c.key: stored for c in cells if c.key not in self.outcomes and (stored := c.stored())}
        waiting = [cell for cell in cells if cell.key not in self.outcomes]
        before = len(cells) - len(waiting) - self.computed

        def advance(part: float) -> None:
            self.show(description=description, total=len(cells), completed=before + self.computed + part)

        advance(0)
        for cell, failure in self.workers.run(waiting, self.bounds, advance):
            outcome = self.outcomes[cell.key] = _outcome(cell, failure)
            self.computed += 1
            if outcome.status == "failed":
                self.failures.add(f"{cell.plugin.label} on {cell.chain.label}: {outcome.note}")
            if failure and failure.message and failure not in self.reported:
                self.reported.add(failure)
                log.warning("%s: %s", failure.note, failure.message)
            advance(0)
        return [self.outcomes[cell.key] for cell in cells]


def require_writable(folder: Path) -> None:
    """Find out before the work, not after it, and leave nothing behind."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise InputError(
            f"{folder}: cannot write the results there: {error.strerror}. Choose another --out."
        ) from error


def _several(items: Any) -> list[Any]:
    return [items] if isinstance(items, str | Path | type) else list(items)


def _progress_bar(wanted: bool) -> Progress:
    console = Console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    shown = wanted and (console.is_terminal or console.is_jupyter)
    return Progress(*columns, console=console, transient=True, disable=not shown)


def _outcome(cell: Cell, failure: Failure | None) -> Outcome:
    if failure is None:
        return cell.stored() or Outcome("failed", "its result could not be read back from the cache")
    unprepared = [
        s.name for s in cell.specs if issubclass(s.cls, Learner) and learns(s.cls) and not cell.protocol.background
    ]
    hint = f"; '{unprepared[0]}' was not prepared, since `protocol.background` sets nobody aside" if unprepared else ""
    return Outcome("failed", failure.note + hint)
