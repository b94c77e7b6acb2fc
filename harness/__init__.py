"""Measure how easily people are re-identified from wearable sensor data, and what each defense costs."""

from harness.errors import InputError, did_you_mean
from harness.plugin import Attack, Dataset, Defense, Example, Guarantee, People, Recording, Task, hookimpl
from harness.trace import Segment, Trace

__all__ = [
    "Attack",
    "Dataset",
    "Defense",
    "Example",
    "Guarantee",
    "InputError",
    "People",
    "Recording",
    "Segment",
    "Task",
    "Trace",
    "did_you_mean",
    "hookimpl",
]
