"""Days of counts for the tests of defenses and tasks."""

import numpy as np

from harness import Segment, Trace


def counts(*pieces, minutes=1, **fields):
    """A trace from pairs of values and their segment's fields."""
    segments, row = [], 0
    for values, place in pieces:
        segments.append(Segment(row, row + len(values), **place))
        row += len(values)
    values = np.concatenate([np.reshape(values, (len(values), -1)) for values, _ in pieces])
    return Trace(values, 1 / (60 * minutes), **{"kind": "counts", "units": "steps/min"} | fields, segments=segments)


def whole_days(table, **fields):
    """One session for each row, which runs from midnight to midnight."""
    pieces = [(day, {"session": n, "recording": n, "time_of_day": 0.0}) for n, day in enumerate(table)]
    return counts(*pieces, minutes=1440 / len(table[0]), **fields)


def applied(defense, *traces, seed=0):
    numbered = [trace.replace(sources=frozenset([number])) for number, trace in enumerate(traces)]
    return list(defense.apply(numbered, np.random.default_rng(seed)))
