"""One trainer for every network: random crops, a steady rate until a holdout stops improving, then annealing.

Importing this module loads torch, so a plugin imports it only from a module that it loads lazily.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor, nn

from harness.kit.crops import Crops, split_in_time
from harness.kit.devices import best_device
from harness.kit.devices import seeded_device as seeded_device  # for networks that train in their own way
from harness.status import progress
from harness.trace import Trace

_WARM_UP = 20  # steps
_CHECKS = 12  # of the holdout, in a steady phase that runs to its end
_HOLDOUT_WINDOWS = 512
_PREDICTED_VALUES = 1 << 15  # in one batch: larger ones fall out of the processor's cache
_MAX_GRADIENT = 5.0


@dataclass(frozen=True)
class Schedule:
    """How long and how fast to train."""

    steps: int = 600  # at most, in both phases together
    batch: int = 64
    group: int = 1  # windows in a row from one class, for losses that compare them
    rate: float = 3e-3
    decay: float = 0.05  # AdamW's weight decay
    holdout: float = 0.15  # the share of each recording that judges the steady phase; 0 never stops early
    patience: int = 4  # checks in a row without a better holdout loss or accuracy
    annealing: float = 0.4  # the share of the steps taken in which the rate falls to zero, on all the data

    def __post_init__(self) -> None:
        if min(self.steps, self.batch, self.group, self.patience) < 1 or self.rate <= 0 or self.decay < 0:
            raise ValueError(f"a schedule needs positive counts, a positive rate and no negative decay, not {self}")
        if not (0 <= self.holdout <= 0.5 and 0 < self.annealing < 1):
            raise ValueError(f"a schedule needs a holdout from 0 to 0.5 and annealing between 0 and 1, not {self}")


class Check(NamedTuple):
    """How the network did on the holdout after `step` steps, before it had trained on any of it."""

    step: int
    loss: float
    accuracy: float


@dataclass(frozen=True)
class Trained[Network: nn.Module]:
    """The network is on the CPU, in evaluation mode. There are no checks if nothing could be held out."""

    network: Network
    steps: int
    checks: tuple[Check, ...]


def cross_entropy(network: nn.Module, windows: Tensor, labels: Tensor) -> Tensor:
    """The default loss."""
    return nn.functional.cross_entropy(network(windows).float(), labels)


def train[Network: nn.Module](
    build: Callable[[], Network],
    traces: Sequence[Trace],
    labels: ArrayLike,
    length: int,
    *,
    seed: int,
    schedule: Schedule | None = None,
    loss: Callable[[Network, Tensor, Tensor], Tensor] = cross_entropy,
    augment: Callable[[Tensor], Tensor] | None = None,
) -> Trained[Network]:
    """Teach `build()` to map windows of shape (batch, length, channels) to logits, given a class number a trace.

    `build`, `loss` and `augment` may draw from torch's global generator, which is seeded here and then restored.
    """
    schedule, rng = schedule or Schedule(), np.random.default_rng(seed)
    everything, earlier, later = _divide(traces, labels, length, schedule.holdout)
    holdout = later.draw(_HOLDOUT_WINDOWS, 1, rng) if len(later.classes) else None
    with seeded_device(int(rng.integers(1 << 63))) as device:
        network = build().to(device)
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=schedule.decay, fused=True)

        def learn(crops: Crops, step: int, share_of_rate: float) -> None:
            windows, classes = (torch.from_numpy(a).to(device) for a in crops.draw(schedule.batch, schedule.group, rng))
            windows = augment(windows) if augment else windows
            with _precision(device):
                value = loss(network, windows, classes)
            optimiser.param_groups[0]["lr"] = schedule.rate * share_of_rate * min(1, step / _WARM_UP)
            optimiser.zero_grad()
            torch.autograd.backward(value)
            if not nn.utils.clip_grad_norm_(network.parameters(), _MAX_GRADIENT, foreach=True).isfinite():
                # A network of NaN would guess, and its guesses would pass for privacy.
                raise FloatingPointError(f"training diverged at step {step}; scale the inputs or lower the rate")
            optimiser.step()
            progress(step / schedule.steps)

        planned, steady, checks = int(schedule.steps * (1 - schedule.annealing)), 0, list[Check]()
        while steady < planned and not _stalled(checks, schedule.patience):
            steady += 1
            learn(earlier, steady, 1)
            if holdout and steady % max(_WARM_UP, planned // _CHECKS) == 0:
                checks.append(Check(steady, *_judge(_outputs(network.eval(), holdout[0], device), holdout[1])))
                network.train()
        steps = schedule.steps if steady == planned else round(steady / (1 - schedule.annealing))
        for step in range(steady, steps):
            learn(everything, step + 1, (steps - step) / (steps - steady))
        optimiser.zero_grad()
    return Trained(network.cpu().eval(), steps, tuple(checks))


def predict(network: nn.Module, windows: ArrayLike) -> NDArray[np.float32]:
    """The output of a network, or of a part of it, in evaluation mode for each of at least one window."""
    with best_device() as device:
        try:
            return _outputs(network.to(device).eval(), np.asarray(windows), device).numpy()
        finally:
            network.cpu()


def native_bfloat16() -> bool:
    """Whether the CPU has bfloat16 instructions. oneDNN also emulates them, more slowly than it runs float32."""
    if hasattr(torch.cpu, "get_capabilities"):
        native = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
    else:
        native = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return bool(native and torch._C._has_mkldnn and torch.ops.mkldnn._is_mkldnn_bf16_supported())


def _divide(traces: Sequence[Trace], labels: ArrayLike, length: int, share: float) -> tuple[Crops, Crops, Crops]:
    labels = np.asarray(labels)
    if not len(traces) or labels.shape != (len(traces),) or labels.dtype.kind not in "iu" or labels.min() < 0:
        raise ValueError(f"training needs traces and a class number from 0 for each; got {len(traces)} traces")
    if length < 1:
        raise ValueError(f"a window needs at least one sample, not {length}")
    everything = Crops(traces, labels, [trace.segments for trace in traces], length)
    if missing := len(np.setdiff1d(labels, everything.classes)):
        raise ValueError(f"{missing} classes have no segment of {length} samples; shorten the window or pad them")
    earlier, later = zip(*(split_in_time(trace, share, length) for trace in traces), strict=True)
    return everything, Crops(traces, labels, earlier, length), Crops(traces, labels, later, length)


def _stalled(checks: Sequence[Check], patience: int) -> bool:
    before, recent = checks[:-patience], checks[-patience:]
    return bool(before) and (
        min(check.loss for check in recent) > min(check.loss for check in before) - 0.01
        and max(check.accuracy for check in recent) < max(check.accuracy for check in before) + 0.005
    )


def _judge(logits: Tensor, classes: NDArray[np.int64]) -> tuple[float, float]:
    labels = torch.from_numpy(classes)
    return nn.functional.cross_entropy(logits, labels).item(), (logits.argmax(1) == labels).float().mean().item()


def _outputs(network: nn.Module, windows: NDArray[np.float32], device: torch.device) -> Tensor:
    if not windows.size:
        raise ValueError("there are no windows to predict")
    size = max(1, _PREDICTED_VALUES // windows[0].size)
    batches = (np.array(windows[start : start + size], np.float32) for start in range(0, len(windows), size))
    with torch.no_grad(), _precision(device):
        return torch.cat([network(torch.from_numpy(batch).to(device)).float().cpu() for batch in batches])


def _precision(device: torch.device) -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=device.type == "cpu" and native_bfloat16())
