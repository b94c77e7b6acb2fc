"""Small changes of pace, vigour and fit of the strap. The paper, with hours of data a person, uses none."""

import torch
from torch import Tensor

_PACE = 0.05  # at most, as a share
_GAIN = 0.1  # standard deviation of its logarithm
_TURN = 0.05  # standard deviation about each axis, in radians
_CUT = 0.25  # the share of batches cut short, so that the network can also read probes shorter than a crop


def vary(windows: Tensor, *, spatial: bool) -> Tensor:
    """A changed copy of (batch, length, channels), and shorter. Only `spatial` windows, of three axes, turn."""
    windows = _warped(windows)
    if torch.rand(()) < _CUT:
        windows = windows[:, : 1 + int(torch.randint(windows.shape[1] // 4, windows.shape[1], ()))]
    mean = windows.mean(1, keepdim=True)
    windows = mean + (windows - mean) * (_GAIN * torch.randn_like(mean[..., :1])).exp()
    if not spatial:
        return windows
    turn = torch.randn(len(windows), 3, 3, device=windows.device) * _TURN / 2**0.5
    return windows @ torch.matrix_exp(turn - turn.mT)


def _warped(windows: Tensor) -> Tensor:
    batch, length, channels = windows.shape
    if length < 2:
        return windows
    pace = 1 + _PACE * (2 * torch.rand(batch, 1, 1, device=windows.device) - 1)
    at = pace * torch.arange(int(length / (1 + _PACE)), device=windows.device)[:, None]
    before = at.long().expand(-1, -1, channels)
    return torch.lerp(windows.gather(1, before), windows.gather(1, before + 1), at.frac())
