"""Applying a protocol to a store: who is in which role, and which samples are on which side."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from harness.cache import derive_seed
from harness.days import across_days, worn
from harness.errors import InputError, did_you_mean
from harness.fingerprint import COPIED, STRETCH, places_in
from harness.kit.spool import IN_MEMORY, Spool
from harness.narrow import as_day, day_share, limited, livelier
from harness.protocol import CLOCK_WORDS, Protocol
from harness.resampling import development_people
from harness.sides import (
    Side,
    across_named_sessions,
    across_visits,
    at_random,
    by_person,
    gap_between_visits,
    in_days,
    keep_apart,
    leaving_one_out,
    visits_of,
    within_recordings,
)
from harness.store import Bout, Store
from harness.trace import DAY, Segment, Trace

_USUALLY_INFERRED = ("age", "sex", "gender")


class TooFewPeople(InputError):
    """The protocol leaves nobody to tell apart."""


@dataclass(frozen=True)
class Split:
    name: str  # as in `Protocol.split`, but whatever else is "temporal" in one sitting and "cross-session" otherwise
    known: Side
    released: Side
    background: Side
    absent: frozenset[int]  # outside the gallery, to measure false acceptance
    validation: frozenset[int]  # outside the gallery, to set the threshold
    unasked: frozenset[int]  # in the gallery, without a probe
    disclosed: frozenset[str]
    inferred: Sequence[str]  # the attributes that attacks with that goal are asked for
    unscored: int  # people who lack data on one side
    day_share: float  # how much of `Protocol.day` the data fills
    left_out: Mapping[str, int]  # under sentences that say why


def split(store: Store, protocol: Protocol, seed: int) -> Split:
    _refuse_unknown_words(store, protocol)
    background, everyone = set_aside(store, protocol, seed)
    if len(everyone) < 2:
        cause = "`development`" if protocol.development else "`background`"
        raise InputError(f"{cause} leaves {len(everyone)} of {store.people} people, and at least two are needed.")
    wanted = protocol.labels or (
        protocol.known_labels + protocol.released_labels if protocol.known_labels and protocol.released_labels else None
    )
    left_out: Mapping[str, int]
    if protocol.by_days:
        name, (known, released, left_out) = "cross-session", across_days(_labelled(everyone, wanted), protocol, store)
    else:
        name, known, released, left_out = _divide(_labelled(everyone, wanted), protocol, store, seed)
    if name == "cross-session" or protocol.split == "leave-one-out":
        known = keep_apart(known, released, gap_between_visits(released, protocol, store.rate), store.rate)
    eligible = len(released if protocol.by_days else everyone)
    known = _labelled(known, protocol.known_labels)
    released = _labelled(released, protocol.released_labels)
    if protocol.min_sd:
        known, released = (livelier(side, protocol.min_sd, store) for side in (known, released))
    if protocol.known_limit:
        known = limited(known, protocol.known_limit, store.rate)
    share = day_share(released, protocol.day, store.rate) if protocol.day and released else 1.0
    if protocol.day:
        minutes = {protocol.day_part: protocol.day[protocol.day_part]} if protocol.day_part else protocol.day
        released = as_day(released, minutes, share, store.rate)
    released = {person: own for person, own in released.items() if person in known}
    if len(released) < 2:
        advice = {
            "cross-session": "People need two sessions or days: name the session column, or use `split: temporal`.",
            "temporal": "Their recordings may be too short for `released_seconds` and the gap.",
            "same-recording": "With `released_share`, people need two recordings." * bool(protocol.released_share),
            "leave-one-out": "People need two recordings.",
            "days": f"Ask for fewer days, or lower `day_hours` if a day holds under {protocol.day_hours:g} hours.",
        }
        name = "days" if protocol.by_days else protocol.split if protocol.split == "leave-one-out" else name
        raise TooFewPeople(
            f"the {name} split leaves {len(released)} of {store.people} people with both known and released data, "
            f"and at least two are needed. {'Lower `min_sd`.' if protocol.min_sd else advice.get(name, '')}".strip()
        )
    absent, validation, unasked = _roles(sorted(released), protocol, seed)
    # Within one sitting the probe's clock would simply continue the gallery's, as would its weekday within one wear.
    one_wear = any(own[0].session == known[person][-1].session for person, own in released.items())
    continues = one_wear and not (protocol.by_days and protocol.weekdays)
    withheld = CLOCK_WORDS if name != "cross-session" else ("weekday",) if continues else ()
    background = whole(store, _labelled(background, wanted))
    disclosed = protocol.disclosed.difference(withheld)
    unscored = eligible - len(released)
    names = {name for own in store.attributes for name in own}
    inferred = sorted(
        names & set(protocol.infer) if protocol.infer else (n for n in names if n.casefold() in _USUALLY_INFERRED)
    )
    roles = absent, validation, unasked
    return Split(name, known, released, background, *roles, disclosed, inferred, unscored, share, left_out)


def set_aside(store: Store, protocol: Protocol, seed: int) -> tuple[Side, Side]:
    """The background people, and everyone else who takes part."""
    people, share = (
        development_people(store.people) if protocol.development else range(store.people),
        protocol.background,
    )
    order = np.random.default_rng(derive_seed(seed, "background")).permutation(people)
    chosen = set(order[: max(1, round(share * len(people))) if share else 0].tolist())
    everyone = by_person(store.bouts)
    others = {person: everyone[person] for person in people}
    return {person: others.pop(person) for person in sorted(chosen)}, others


def trace_of(
    store: Store, bouts: Sequence[Bout], disclosed: frozenset[str], *, one_sitting: bool, spool: Spool | None = None
) -> Trace:
    """One person's bouts as a trace. It is a copy, so that nothing leads back to the store, unless that is large."""
    segments: list[Segment] = []
    sessions: dict[tuple[str, int | None], int] = {}
    end: float | None = None
    row, previous = 0, None
    for recording, bout in enumerate(bouts):
        session = sessions.setdefault((bout.session, bout.day), len(sessions))
        # In one sitting, the time between two released parts is the length of a known one.
        if one_sitting or bout.clock == "own" or session != previous:
            end = None
        for start, stop, time in bout.spans:
            gap: float | None = None if end is None else max(0.0, round(time - end, 4))
            time_of_day = time % DAY if bout.clock == "dated" and "time_of_day" in disclosed else None
            weekday = int(time // DAY % 7) if bout.clock == "dated" and "weekday" in disclosed else None
            segments.append(Segment(row, row + stop - start, session, recording, gap, time_of_day, weekday))
            row, end, previous = row + stop - start, time + (stop - start) / store.rate, session
    spans = [span for bout in bouts for span in bout.spans]
    if store.values.nbytes > IN_MEMORY and all(one.stop == following.start for one, following in pairwise(spans)):
        values = store.values[spans[0].start : spans[-1].stop]
    else:
        values = (spool or Spool()).joined([store.values[start:stop] for start, stop, _ in spans])
    attributes = {name: value for name, value in store.attributes[bouts[0].person].items() if name in disclosed}
    return Trace(
        values, store.rate, store.kind, store.units, store.channels, tuple(segments), attributes, _checked=values
    )


def traces_of(store: Store, sides: Split, side: Side, without: frozenset[int] = frozenset()) -> dict[int, Trace]:
    """One of a split's sides as attacks may see it, by person."""
    side = {person: side[person] for person in sorted(set(side) - without)}
    return traces_by_person(store, side, sides.disclosed, one_sitting=sides.name == "temporal")


def traces_by_person(
    store: Store, side: Side, disclosed: frozenset[str], *, one_sitting: bool = False
) -> dict[int, Trace]:
    spool = Spool()
    return {p: trace_of(store, bouts, disclosed, one_sitting=one_sitting, spool=spool) for p, bouts in side.items()}


def whole(store: Store, side: Side) -> Side:
    """Whole recordings, as a defense sees them outside a split."""
    return {person: in_days(bouts, store.rate) for person, bouts in side.items()}


def refuse_shared_samples(store: Store, sides: Split) -> None:
    if sides.name == "same-recording":
        return
    known, counts = np.unique(_hashes(store, (b for own in sides.known.values() for b in own)), return_counts=True)
    known = known[counts <= 3]  # what recurs all through a side is a machine's pattern, not a copied recording
    copies = sum(len(places_in(known, _hashes(store, own))) >= COPIED for own in sides.released.values())
    if copies:
        raise InputError(
            f"for {copies} of {len(sides.released)} people, released samples are also on the known side. Remove the "
            "duplicated recordings, or use `split: same-recording` if the attacker is meant to hold the original."
        )


def _hashes(store: Store, bouts: Iterable[Bout]) -> NDArray[np.int64]:
    positions, hashes = store.fingerprints
    edges = np.searchsorted(positions, [(start, stop - STRETCH + 1) for bout in bouts for start, stop, _ in bout.spans])
    return np.concatenate([hashes[first:last] for first, last in edges])


def _divide(everyone: Side, protocol: Protocol, store: Store, seed: int) -> tuple[str, Side, Side, Mapping[str, int]]:
    if protocol.split == "cross-session" and (protocol.known_seconds or protocol.released_seconds):
        raise InputError(
            "seconds divide recordings, not sessions; use `split: temporal`, or `known_limit` and `probe`."
        )
    rng = np.random.default_rng(derive_seed(seed, "parts"))
    if protocol.released_share:
        return "same-recording", *at_random(everyone, protocol.released_share, rng), {}
    if protocol.split == "same-recording" or not everyone:
        return protocol.split, everyone, everyone, {}
    if protocol.split == "leave-one-out":
        known, released = leaving_one_out(everyone, seed)
        one_sitting = any(bout.session == own[0].session for p, own in released.items() if own for bout in known[p])
        return "temporal" if one_sitting else "cross-session", known, released, {}
    if protocol.split != "temporal" and (protocol.known_sessions or protocol.released_sessions):
        return "cross-session", *across_named_sessions(everyone, protocol), {}
    visits, unworn = worn({person: visits_of(bouts, store.rate) for person, bouts in everyone.items()}, store)
    if protocol.split == "temporal":  # of a recording of several days, the earlier and later parts are whole days
        suited = sum(own[0][0].day is not None for own in visits.values())
    else:
        suited = sum(len(own) > 1 for own in visits.values())
    asked = protocol.split == "cross-session" or (protocol.split == "auto" and protocol.released_count)
    if asked or (suited >= max(2, len(visits) / 2) and not (protocol.known_seconds or protocol.released_seconds)):
        return "cross-session", *across_visits(visits, protocol.released_count), unworn
    if unworn:
        everyone = {person: [bout for visit in own for bout in visit] for person, own in visits.items()}
    return "temporal", *within_recordings(everyone, protocol, store.rate, rng), unworn


def _labelled(side: Side, labels: list[str] | None) -> Side:
    return by_person([bout for own in side.values() for bout in own if not labels or bout.label in labels])


def _roles(people: list[int], protocol: Protocol, seed: int) -> tuple[frozenset[int], ...]:
    """The absent people, the validation people, and those who are not asked about."""
    one_side = (1 - protocol.overlap) / 2
    shares = (protocol.absent, protocol.validation, 0) if protocol.absent else (one_side, 0, one_side)
    counts = [max(1, round(share * len(people))) if share else 0 for share in shares]
    if len(people) - sum(counts) < 2:
        cause = "`absent` and `validation` leave" if protocol.absent else "`overlap` leaves"
        raise TooFewPeople(f"with {len(people)} people, {cause} fewer than two for the gallery.")
    order = np.random.default_rng(derive_seed(seed, "outsiders")).permutation(people)
    return tuple(frozenset(part.tolist()) for part in np.split(order, np.cumsum(counts))[:-1])


def _refuse_unknown_words(store: Store, protocol: Protocol) -> None:
    labels = set(store.labels)
    sessions = {bout.session for bout in store.bouts if bout.session}
    disclosable = {name for own in store.attributes for name in own}
    disclosable |= set(CLOCK_WORDS if any(bout.clock == "dated" for bout in store.bouts) else ())
    for field, words in (vars(protocol) | {"picked": [protocol.picked] if protocol.picked else None}).items():
        if isinstance(words, list | dict) and not field.endswith(("_days", "reduce", "subsample")):
            choices = (
                labels
                if field.endswith(("labels", "day", "picked"))
                else sessions
                if field.endswith("sessions")
                else disclosable
            )
            for word in words:
                if word not in choices:
                    raise InputError(
                        f"`{field}` names '{word}', which the data does not have. {did_you_mean(word, choices)}"
                    )
