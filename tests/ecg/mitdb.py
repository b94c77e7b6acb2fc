"""Scoring a detector against MIT-BIH's reference beats."""

import numpy as np
import wfdb
from wfdb.processing import compare_annotations

BEATS = list("NLRBAaJSVrFejnE/fQ?")
RATE, TOLERANCE = 360, 54  # 150 ms


def first_leads(folder):
    """Each record's first lead, with its annotations."""
    return [
        (
            wfdb.read_record(file, layout="uniform").signals.values[:, 0].copy(),
            wfdb.read_annotations(file.with_suffix(".atr")),
        )
        for file in sorted(folder.glob("*.hea"))
    ]


def f1(records, detected):
    """Over all beats. Ventricular flutter has none, and is left out as the standard for such tests (EC57) has it."""
    hits = errors = 0
    for (_, notes), peaks in zip(records, detected, strict=True):
        starts, stops = (notes.sample[np.equal(notes.symbol, mark)] for mark in "[]")
        reference = notes.sample[np.isin(notes.symbol, BEATS)]
        outside = [own[~((own[:, None] >= starts) & (own[:, None] <= stops)).any(axis=1)] for own in (reference, peaks)]
        counts = compare_annotations(*outside, TOLERANCE)
        hits, errors = hits + counts.tp, errors + counts.fp + counts.fn
    return 2 * hits / (2 * hits + errors)
