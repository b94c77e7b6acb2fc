"""From a folder's records to people's recordings, with an account of what was skipped. Imported only to load."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from harness import InputError, Recording, Trace, did_you_mean, kit
from harness_ecg.datasets import presets
from harness_ecg.datasets.diagnoses import rhythm_of
from harness_ecg.datasets.folder import Wfdb
from harness_ecg.datasets.presets import About
from harness_ecg.datasets.records import Header, Unusable, common_leads, read_header, read_trace
from harness_ecg.leads import lead_name
from harness_ecg.preparation import STAGES, as_beats, between_peaks, cleaned_runs

_NAMED = 20  # skipped records on the terminal, for each reason
_DETAIL = 80  # characters


Account = Counter[tuple[str, ...]]  # of ("skipped", reason, record), ("note", text) and ("read",)


class Part(NamedTuple):
    """Records that may be copies of one another."""

    records: list[tuple[Path, About, dict[str, str | float]]]
    leads: list[str]
    rate: float


def parts(dataset: Wfdb) -> list[Part | Account]:
    """The last is the account of what the headers alone show."""
    folder, account = dataset.folder, Account()
    headers: dict[Path, Header] = {}
    for file in dataset.headers():
        try:
            headers[file] = read_header(file)
        except Unusable as problem:
            account.update(_skipped(file, folder, problem))
    pieces = {file.with_name(f"{part}.hea") for file, header in headers.items() for part in header.parts}
    headers = {file: header for file, header in headers.items() if file not in pieces}
    about = _described(dataset, headers)
    for file in headers.keys() - about.keys():
        account.update(_skipped(file, folder, Unusable("whose patient or date is unknown")))
    attributes = _attributes(list(about.values()))
    leads = _leads(dataset, list(headers.values()))
    rates = Counter(header.rate for header in headers.values())
    rate = dataset.rate or max(rates, key=lambda own: (rates[own], own), default=1)

    notes = []
    if resampled := sum(count for own, count in rates.items() if own != rate):
        notes.append(f"Records resampled to {rate:g} Hz: {resampled:,}.")
    if not dataset.leads and any(set(header.leads) - set(leads) for header in headers.values()):
        notes.append(
            f"Leads read: {', '.join(leads)}. Releasing other signals too may raise the risk; `leads` chooses."
        )
    if len(attributes) == len(about) and not dataset.person and _preset(dataset) in (None, "challenge"):
        notes.append(
            "Each record was taken for another patient. If some have several, set `person`, or the risk is too low."
        )
    account.update({("note", note): 1 for note in notes} | {("read",): 0})
    alike: dict[object, Part] = defaultdict(lambda: Part([], leads, rate))
    for file, own in about.items() if leads else ():
        alike[headers[file].checksums].records.append((file, own, attributes[own.person]))
    return [*alike.values(), account]


def recordings(dataset: Wfdb, part: Part | Account) -> Iterator[Recording | Account]:
    if not isinstance(part, Part):
        yield part
        return
    contents: set[bytes] = set()
    for file, own, attributes in part.records:
        try:
            trace = read_trace(file, part.leads, part.rate)
            beats = sum(len(kit.r_peaks(trace.values[s.start : s.stop], part.rate)) for s in trace.segments)
            if beats < dataset.min_beats:
                raise Unusable(f"with fewer than {dataset.min_beats} beats")
            if (content := hashlib.sha256(trace.values.data).digest()) in contents:
                raise Unusable("that repeat another's samples")
        except Unusable as problem:
            yield _skipped(file, dataset.folder, problem)
            continue
        contents.add(content)
        yield Account({("read",): 1})
        for piece in _beats(trace) if dataset.cut == "beats" else [trace]:
            yield Recording(own.person, piece, own.session, rhythm_of(own.codes), attributes=attributes)


def conclusions(folder: Path, account: Account) -> Iterator[str | Warning]:
    skipped = defaultdict[str, list[str]](list)
    for _, reason, name in sorted(entry for entry in account if entry[0] == "skipped"):
        skipped[reason].append(name)
    named = [f"records {reason}: {_some(names)}" for reason, names in skipped.items()]
    if not account["read",]:
        causes = "; ".join(named) or "no signal is in volts"
        raise InputError(f"{folder} has no usable ECG record. {causes[0].upper()}{causes[1:]}.")
    yield from (UserWarning(f"{folder}: skipped {text}.") for text in named)
    yield from (f"Records {reason} were skipped: {len(names):,}." for reason, names in skipped.items())
    yield from (entry[1] for entry in account if entry[0] == "note")


def _skipped(file: Path, folder: Path, problem: Unusable) -> Account:
    reason, *detail = problem.args
    return Account({("skipped", reason, _record(file, folder) + "".join(f" ({text[:_DETAIL]})" for text in detail)): 1})


def _record(file: Path, folder: Path) -> str:
    return file.relative_to(folder).with_suffix("").as_posix()


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)


def _preset(dataset: Wfdb) -> str | None:
    """Told from the folder if need be, since a patient's records must not pass for different people."""
    if preset := dataset.preset or dataset.own_preset:
        return preset
    found = presets.preset_of(dataset.folder)
    return None if found == "ecgiddb" and dataset.person else found


def _described(dataset: Wfdb, headers: dict[Path, Header]) -> dict[Path, About]:
    readers = {"ptb-xl": presets.ptb_xl, "ecgiddb": presets.ecg_id}
    describe = readers.get(_preset(dataset) or "", presets.by_comments)(dataset.folder)
    found = {}
    for file, header in headers.items():
        record = _record(file, dataset.folder)
        if about := describe(record, header.comments):
            person = _matched("person", dataset.person, record, file) or about.person
            session = _matched("session", dataset.session, record, file) or about.session or record
            found[file] = about._replace(person=person, session=session)
    return found


def _matched(name: str, pattern: str | None, record: str, file: Path) -> str | None:
    if pattern is None:
        return None
    match = re.search(pattern, record)
    if not match or not match[min(1, match.re.groups)]:
        raise InputError(f"{file}: `{name}` finds nothing in '{record}'. Correct the pattern, or remove the record.")
    return match[min(1, match.re.groups)]


def _attributes(records: Sequence[About]) -> dict[str, dict[str, str | float]]:
    """A person has the age of their last session, and every condition of any."""
    attributes: dict[str, dict[str, str | float]] = defaultdict(dict)
    conditions: dict[str, set[str]] = defaultdict(set)
    for about in sorted(records, key=lambda about: re.sub(r"\d+", lambda run: run[0].zfill(20), about.session)):
        conditions[about.person].update(about.conditions)
        own = {"age": about.age, "sex": about.sex, "conditions": ";".join(sorted(conditions[about.person]))}
        attributes[about.person] |= {name: value for name, value in own.items() if value}
    return attributes


def _leads(dataset: Wfdb, headers: Sequence[Header]) -> list[str]:
    present = {lead for header in headers for lead in header.leads}
    for written in dataset.leads or ():
        if present and lead_name(written) not in present:
            raise InputError(f"{dataset.folder}: no record has the lead '{written}'. {did_you_mean(written, present)}")
    return list(dict.fromkeys(map(lead_name, dataset.leads))) if dataset.leads else common_leads(headers)


def _beats(trace: Trace) -> Iterator[Trace]:
    for values, peaks in cleaned_runs(trace, STAGES):
        yield from (as_beats(beat[None], trace) for beat in between_peaks(values, peaks))
