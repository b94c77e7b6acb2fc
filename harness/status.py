"""How a plugin tells the progress bar that a long step is under way."""

from collections.abc import Callable

listeners: list[Callable[[float], None]] = []  # a worker adds one


def progress(fraction: float) -> None:
    """Report how much of the current cell is done, from 0 to 1. Outside a run it does nothing."""
    for listener in listeners:
        listener(min(max(float(fraction), 0.0), 1.0))
