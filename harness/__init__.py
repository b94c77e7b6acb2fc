"""Measure how easily people are re-identified from wearable sensor data, and what each defense costs."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from harness.errors import ContractError, InputError, NotApplicable, did_you_mean
    from harness.models import (
        Audit,
        Budget,
        MembershipAttack,
        ModelTask,
        Recipe,
        Shadows,
        Trainer,
        TrainingDefense,
        Unit,
        Windows,
    )
    from harness.plugin import (
        Attack,
        AttributeAttack,
        CohortAttack,
        Dataset,
        Defense,
        DonorAttack,
        Example,
        Guarantee,
        Guess,
        Outline,
        People,
        Recording,
        Sample,
        Task,
        hookimpl,
    )
    from harness.results import Results
    from harness.runner import run
    from harness.site.pages import publish
    from harness.site.verify import verify
    from harness.status import progress
    from harness.steward.draft import init
    from harness.steward.release import release
    from harness.trace import Segment, Trace
else:  # on first use, so that `harness --help` imports nothing, and plugins only what they need
    _LATE = {"Results": "results", "run": "runner", "publish": "site.pages", "verify": "site.verify"}
    _LATE |= {"init": "steward.draft", "release": "steward.release"}

    def __getattr__(name: str) -> object:
        modules = [_LATE[name]] if name in _LATE else ["errors", "status", "trace", "plugin", "models"]
        for module in (import_module(f"harness.{one}") for one in modules if name in __all__):
            if hasattr(module, name):
                return globals().setdefault(name, getattr(module, name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Attack",
    "AttributeAttack",
    "Audit",
    "Budget",
    "CohortAttack",
    "ContractError",
    "Dataset",
    "Defense",
    "DonorAttack",
    "Example",
    "Guarantee",
    "Guess",
    "InputError",
    "MembershipAttack",
    "ModelTask",
    "NotApplicable",
    "Outline",
    "People",
    "Recipe",
    "Recording",
    "Results",
    "Sample",
    "Segment",
    "Shadows",
    "Task",
    "Trace",
    "Trainer",
    "TrainingDefense",
    "Unit",
    "Windows",
    "did_you_mean",
    "hookimpl",
    "init",
    "progress",
    "publish",
    "release",
    "run",
    "verify",
]
