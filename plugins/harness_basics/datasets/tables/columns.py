"""What each column of a table seems to be, by its name and its first rows."""

import re
from collections import defaultdict
from contextlib import suppress
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl

from harness import InputError
from harness.kit import tables
from harness_basics.datasets.tables.gravity import is_ecg, shown_units
from harness_basics.datasets.tables.rows import Seconds
from harness_basics.datasets.tables.timing import COMMON_RATES, SERIAL_DATES, pace, usual_step
from harness_basics.datasets.tables.wide import CLOCK, NUMBERED

FEWEST_WIDE = 20  # columns; fewer numbered ones may be channels
UNITS = {"ns": "ns|nano", "us": "us|μs|micro", "ms": "ms|milli", "min": "min", "h": "hour", "d": "day", "s": "s|sec"}
A_DAY = (24, 48, 96, 144, 288, 1440, 2880)  # columns
_DATE = (
    r"^\s*(\d{4}[-/.]\d\d?[-/.]\d|\d\d?[-/.]\d\d?[-/.]\d\d|\d\d?[ -][A-Za-z]{3,9}[ -]\d\d|[A-Za-z]{3,9} \d\d?,? \d{4})"
)
_CLOCK = r"\d:\d\d"
_COUNTS = re.compile(r"step|count|activity|cpm")
_TRAITS = re.compile(r"\b(age|sex|gender|weight|height|bmi|group|index|row|sample|frame|id|unnamed)\b")


class Columns:
    """Each `find_` method adds to the `settings`, and says what it `guessed`."""

    def __init__(self, source: tables.Source, samples: list[pl.DataFrame]) -> None:
        self.source, self.samples = source, samples
        self.rows = pl.concat(samples, how="vertical_relaxed")
        self.settings: dict[str, Any] = {}
        self.guessed: list[str] = []
        self.wide = _wide_run(self.rows.columns)
        self.left = [name for name in self.rows.columns if name not in {*self.wide, tables.UNNAMED}]
        if 2 * sum(bool(re.fullmatch(r"[-+\d.,;eE]*\d;?", name)) for name in self.left) >= max(len(self.left), 1):
            raise InputError(f"{source.path} has no header. Add a first row that names the columns.")
        if self.rows.is_empty():
            raise InputError(f"{source.path} has a header but no rows. Export it again.")
        self.identifiers = tables.identifiers(self.left, samples)
        self.numbers = {name: own for name in self.left if (own := self._numbers(name)) is not None}

    def find_subject(self, *, path_may_tell: bool) -> bool:
        def repeats(name: str) -> bool:  # an `id` may number the rows
            return bool(self.wide) or 2 * self.rows[name].n_unique() <= len(self.samples[0])

        found = [name for name in tables.named_as("subject", self.left) if repeats(name) or tables.plain(name) != "id"]
        found = [name for name in found if self.rows[name].count()]
        if path_may_tell:  # a device may write the same id into everyone's file
            found = [name for name in found if len(self.samples) == 1 or self.rows[name].drop_nulls().n_unique() > 1]
        elif not found:
            taken = {name for role in ("session", "label", "time") for name in tables.named_as(role, self.left)}
            texts = [name for name in self.left if name not in {*self.numbers, *taken} and repeats(name)]
            found = [name for name in texts if name in self.identifiers and re.search("name|mail", name.lower())]
            codes = [n for n in texts if n not in self.identifiers and self._mostly(n, r"^\s*\p{L}+[-_ ]?\d+\s*$")]
            codes = [name for name in codes if self.rows[name].count() > 0.9 * len(self.rows)]
            found = found or codes * (len(codes) == 1)
        return self._take("subject", found, "person")

    def find_the_rest(self) -> None:
        self.left = [name for name in self.left if name not in self.identifiers]
        dates = [name for name in self.left if self._is_dated(name)]
        clocks = [name for name in self.left if self.rows[name].dtype == pl.Time or self._mostly(name, _CLOCK)]
        named = [name for name in tables.named_as("time", self.left) if name in {*self.numbers, *dates, *clocks}]
        if self.wide:
            timed = not re.match(_DATE, self.wide[0]) and self._take("time", [*dates, *named], "start of each row")
        else:  # a bare date is the coarsest of times
            fine = [name for name in named if name not in dates or name in clocks] + clocks + dates
            timed = self._take("time", sorted(fine, key=lambda name: name not in clocks or name not in dates), "time")
        time = self.settings.get("time", "")
        if not timed and not self.wide:
            raise InputError(
                f"{self.source.path} has no column of times, so its rate is unknown. Name that column time, or write "
                "the scenario's `dataset` yourself, with `rate`."
            )
        days = dates if time in clocks and time not in dates else []
        self._take("session", [n for n in tables.named_as("session", self.left) + days if self._lasts(n)], "session")
        self._take("label", [n for n in tables.named_as("label", self.left) if self._is_label(n)], "activity")
        kind = self._find_wide() if self.wide else self._find_signals()
        if time in self.numbers:
            self._find_unit(time, fast=kind in ("acceleration", "ecg"))
        if timed and not self.wide:
            self._find_rate(time)
        if kind == "acceleration" and "label" not in self.settings:
            self.settings["non_wear"] = True
            self.guessed.append("Without labels this may be everyday wear, so still hours are dropped as not worn.")
        if self.left:
            self.guessed.append(f"Not read, so that no attack sees them: {_listed(self.left)}.")

    def _take(self, role: str, candidates: list[str], meaning: str) -> bool:
        if candidates:
            self.settings[role] = candidates[0]
            self.left.remove(candidates[0])
            self.guessed.append(f"The column '{candidates[0]}' was taken for the {meaning}.")
        return bool(candidates)

    def _find_signals(self) -> str:
        found = {name: self.numbers[name] for name in self.left if name in self.numbers and self._is_signal(name)}
        if not found:
            raise InputError(f"{self.source.path} has no column of numbers that change over time, to be the signal.")
        # A row that lacks one signal is dropped, so a sparse one would cost the others their samples.
        filled = {name: np.isfinite(own).sum() for name, own in found.items()}
        signals, kind = [name for name in found if filled[name] >= 0.9 * max(filled.values())], "signal"
        triples = defaultdict(list)
        for name in signals:
            triples[re.sub(r"[xyz123]", "", name.lower())].append(name)
        for three in (own for own in [*triples.values(), signals] if len(own) == 3):
            sizes = np.linalg.norm([found[name] for name in three], axis=0)
            if units := shown_units(sizes[np.isfinite(sizes)], tuple(["g", "m/s2"] + ["mg"] * ("mg" in three[0]))):
                signals, kind = three, "acceleration"
                self.settings |= {"kind": kind, "units": units}
                break
        if is_ecg(signals):
            kind = "ecg"
        elif len(signals) == 1 and _COUNTS.search(signals[0].lower()) and np.nanmin(found[signals[0]]) >= 0:
            kind = self.settings["kind"] = "counts"
        self.settings["signals"] = signals
        self.left = [name for name in self.left if name not in signals]
        self.guessed.append(f"The signal was taken to be {_listed(signals)}, of the kind {kind}.")
        return kind

    def _find_wide(self) -> str:
        names, numbered = self.wide, NUMBERED.fullmatch(self.wide[0])
        self.settings |= {"wide": [names[0], names[-1]], "signals": ["value"]}
        self.guessed.append(f"The {len(names):,} columns from '{names[0]}' to '{names[-1]}' were taken for times.")
        if numbered:
            unit = _named_unit(numbered[1] + numbered[3])
            step = tables.SECONDS[unit] if unit else 86_400 / len(names) if len(names) in A_DAY else 60.0
            self.settings["step"] = step
            self.guessed.append(f"They are only numbered, so check `step`: {step:g} s between two is a guess.")
        sample = [own for name in names[:: 1 + len(names) // 50] if (own := self._numbers(name)) is not None]
        if sample and np.nanmin(sample) >= 0 and np.nanmax(np.mod(sample, 1)) == 0 and (np.array(sample) == 0).any():
            self.settings |= {"kind": "counts", "signals": ["counts"]}
            self.guessed.append("Their cells are whole numbers from 0, and were taken for activity counts.")
        return str(self.settings.get("kind", "signal"))

    def _find_unit(self, name: str, *, fast: bool) -> None:
        times = self.numbers[name][np.isfinite(self.numbers[name])]
        middle, step = float(np.median(times)), usual_step(np.unique(times[:1000]))
        unix = [
            unit
            for unit in ("s", "ms", "us", "ns")
            if tables.UNIX_TIMES[0] < middle * tables.SECONDS[unit] < tables.UNIX_TIMES[1]
        ]
        # Acceleration comes many times a second, and nothing comes less than daily.
        longest = 0.25 if fast and step > 1 else 86_400 if step % 1000 else 999
        fitting = [unit for unit in ("s", "ms", "us", "ns") if step * tables.SECONDS[unit] <= longest]
        if unix and fast and step * tables.SECONDS[unix[0]] > 1:  # a device's uptime, which only looks like a date
            unix = []
        in_days = SERIAL_DATES[0] < times.min() <= times.max() < SERIAL_DATES[1] and (step < 1e-4 or not fast)
        unit = self.settings["time_unit"] = _named_unit(name) or (unix + ["d"] * bool(in_days) + fitting + ["ns"])[0]
        self.guessed.append(f"Its times were taken to be in {unit}, and so {step * tables.SECONDS[unit]:.3g} s apart.")

    def _find_rate(self, name: str) -> None:
        """Only where the times are too coarse to give it when loading."""
        rows = self.samples[0].head(10_000).drop_nulls(name)
        cells, numeric = rows[name], name in self.numbers
        # Rows also share their times where people or sensors take turns, and those must not become one signal.
        keys = [key for key in rows.columns if key not in self.numbers or key == self.settings.get("subject")]
        if len(rows) < 100 or any(2 * len(rows[key].rle()) > len(rows) for key in [name, *keys]):
            return
        reader = tables.TimeReader([], day_first=True, unit=self.settings.get("time_unit"))
        column, needed, numbers = tables.Column(cells, self.source, 0), cells.is_not_null(), tables.NumberReader()
        with suppress(InputError):  # loading will name the line
            numbers.settle([column] * numeric)
            read = reader.from_numbers(column, needed, numbers) if numeric else reader.from_clock(column, needed)
            times = read["time"].drop_nulls().to_numpy()
            if own := pace(max(np.split(times, np.flatnonzero(np.diff(times) < 0) + 1), key=len), coarse=True):
                common = min(COMMON_RATES, key=lambda rate: abs(rate - own.rate))
                rate = self.settings["rate"] = common if abs(common / own.rate - 1) < 0.02 else own.rate
                self.guessed.append(f"Rows share their times, and were counted to come at {rate:.4g} Hz.")

    def _numbers(self, name: str) -> Seconds | None:
        """None unless nearly all of its filled cells are numbers, with either decimal mark."""
        cells = self.rows[name]
        if not tables.is_text(cells):
            return cells.cast(pl.Float64).to_numpy() if cells.dtype.is_numeric() and cells.count() else None
        text = tables.unpadded(cells).str.replace("−", "-").str.replace_all(r"[\s'’()]|-$", "")  # loading refuses (1.5)
        text = text.str.replace(r"^(-?\d+)[.,](\d{3}[.,])", "$1$2").str.replace(",", ".")
        numbers, filled = (
            text.cast(pl.Float64, strict=False).fill_nan(None),
            ~text.str.to_lowercase().is_in(tables.MISSING),
        )
        return numbers.to_numpy() if numbers.count() > 0.9 * int(filled.sum()) else None

    def _mostly(self, name: str, pattern: str) -> bool:
        cells = self.rows[name].drop_nulls().head(200)
        return not cells.dtype.is_nested() and 2 * cells.cast(pl.String).str.contains(pattern).sum() > len(cells)

    def _is_dated(self, name: str) -> bool:
        return name not in self.numbers and self._mostly(name, _DATE)

    def _lasts(self, name: str) -> bool:
        return self.rows[name].count() > 0 and (bool(self.wide) or 5 * self.rows[name].n_unique() <= len(self.rows))

    def _is_label(self, name: str) -> bool:
        """A column of numbers named activity may hold counts, which change from row to row."""
        cells = self.rows[name]
        return self._lasts(name) and (
            name not in self.numbers or (cells.n_unique() <= 50 and 10 * len(cells.rle()) <= len(cells))
        )

    def _is_signal(self, name: str) -> bool:
        """Not a counter, another clock or a trait of the person."""
        own = self.numbers[name][np.isfinite(self.numbers[name])]
        if (
            _TRAITS.search(tables.plain(name))
            or tables.named_as("time", [name])
            or np.mean(np.diff(own, prepend=0) > 0) > 0.98
        ):
            return False
        people = self.rows[self.settings["subject"]].n_unique() if "subject" in self.settings else len(self.samples)
        pairs = self.rows.select(name, *filter(None, [self.settings.get("subject")])).drop_nulls().n_unique()
        return pairs > people


def _wide_run(header: list[str]) -> list[str]:
    """The longest run of columns that are named by clock times, by dates, or by one word and a number."""

    def form(name: str) -> object:
        numbered = NUMBERED.fullmatch(name)
        if numbered and re.match(r"(?i)ch|eeg|emg|lead|sensor|feat", name):
            return None
        return numbered.group(1, 3) if numbered else bool(CLOCK.fullmatch(name) or re.match(_DATE, name))

    longest = max((list(run) for key, run in groupby(header, form) if key), key=len, default=[])
    return longest if len(longest) >= (FEWEST_WIDE if longest and NUMBERED.fullmatch(longest[0]) else 5) else []


def _named_unit(name: str) -> str | None:
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    endings = "(ute|ond|second)?s?"
    return next(
        (unit for unit, own in UNITS.items() for word in words if re.fullmatch(f"({own}){endings}", word)), None
    )


def _listed(names: list[str]) -> str:
    return ", ".join(f"'{name}'" for name in names[:12]) + f" and {len(names) - 12:,} more" * (len(names) > 12)
