"""Measure how easily people are re-identified from wearable sensor data, and what each defense costs."""

from typing import TYPE_CHECKING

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
from harness.status import progress
from harness.trace import Segment, Trace

if TYPE_CHECKING:
    from harness.results import Results
    from harness.runner import run
    from harness.site.pages import publish
    from harness.site.verify import verify
    from harness.steward.draft import init
    from harness.steward.release import release
else:  # on first use, since plugins and workers need neither

    def __getattr__(name: str) -> object:
        if name in ("Results", "run"):
            from harness import runner

            return getattr(runner, name)
        if name in ("publish", "verify"):
            from harness.site import pages, verify

            return pages.publish if name == "publish" else verify.verify
        if name in ("init", "release"):
            from harness.steward import draft, release

            return draft.init if name == "init" else release.release
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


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
