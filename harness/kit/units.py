"""Acceleration in whatever units it comes."""

import numpy as np

from harness.trace import Samples, Trace

_ONE_G = {"g": 1.0, "mg": 1000.0, "m/s2": 9.80665}


def magnitude(values: Samples) -> Samples:
    """Of the first three channels."""
    axes = values[:, :3]
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", axes, axes)))


def one_g(trace: Trace) -> float:
    """Gravity in the trace's units. Where those are unknown, it is the median magnitude of the first three channels."""
    return _ONE_G.get(trace.units) or float(np.median(np.linalg.norm(trace.values[:, :3].astype(float), axis=1))) or 1.0
