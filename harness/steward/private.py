"""Files that name people. They are written only on request, and only their owner can read them."""

import csv
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from harness.errors import InputError
from harness.load import names_of
from harness.results import inert
from harness.risk import with_aids

if TYPE_CHECKING:
    from harness.runner import Run


def require_private_place(file: Path, public: Path | None, option: str) -> None:
    if os.path.lexists(file):
        raise InputError(f"{option} {file}: it exists already. Choose another name.")
    if public and file.resolve().is_relative_to(public.resolve()):
        raise InputError(f"{option} {file}: it names people, so it must lie outside {public}.")
    if not file.absolute().parent.is_dir():
        raise InputError(f"{option} {file}: its folder does not exist. Create it first.")


def write_private(file: Path, rows: Iterable[Sequence[object]]) -> None:
    with os.fdopen(
        os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w", encoding="utf-8", newline=""
    ) as stream:
        try:
            csv.writer(stream).writerows([inert(cell) for cell in row] for row in rows)
            stream.flush()
        except BaseException:
            file.unlink()
            raise


def write_exposed(file: Path, run: Run) -> None:
    """Each person's highest rate under any attack, for each defense. The most exposed come first."""
    names, tables = names_of(run.loaded), run.tables
    chains = list(dict.fromkeys([tables.plan.baseline, *tables.plan.defenses]))
    rates: dict[int, dict[int, float]] = {}
    for column, chain in enumerate(chains):
        for setting in tables.headline:
            for attacked in with_aids(tables.labelled(chain, setting)).values():
                for person, rate in zip(attacked.people.tolist(), attacked.rates.tolist(), strict=True):
                    own = rates.setdefault(person, {})
                    own[column] = max(own.get(column, 0), round(rate, 4))
    people = sorted(rates, key=lambda person: -sum(rates[person].values()))
    rows = ([names[person], *(rates[person].get(column, "") for column in range(len(chains)))] for person in people)
    write_private(file, [["person", *(chain.label for chain in chains)], *rows])
