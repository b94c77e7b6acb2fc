"""Large matrix products on the CPU by NumPy's OpenBLAS. On AMD processors, torch's MKL takes a third longer."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

_LARGE = 1 << 16  # weights; with fewer, the detour costs more than it saves


def add_product(total: Tensor, left: Tensor, right: Tensor) -> None:
    if _gains(total):
        total += _product(left, right)
    else:
        total.addmm_(left, right)


@contextmanager
def quick_linears(layers: Sequence[nn.Module]) -> Iterator[None]:
    """Meanwhile, the large linear ones among them pass gradients to their inputs alone."""
    large = [layer for layer in layers if type(layer) is nn.Linear and _gains(layer.weight)]
    large = [layer for layer in large if "forward" not in vars(layer)]
    for layer in large:
        vars(layer)["forward"] = partial(_Linear.apply, layer.weight, layer.bias)
    try:
        yield
    finally:
        for layer in large:
            del vars(layer)["forward"]


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, weight: Tensor, bias: Tensor | None, inputs: Tensor) -> Tensor:
        context.weight = weight
        outputs = _product(inputs, weight.T)
        return outputs if bias is None else outputs.add_(bias)

    @staticmethod
    def backward(context: Any, *backprops: Tensor) -> tuple[None, None, Tensor]:
        return None, None, _product(backprops[0], context.weight)


def _gains(matrix: Tensor) -> bool:
    return matrix.is_cpu and matrix.numel() >= _LARGE


def _product(left: Tensor, right: Tensor) -> Tensor:
    rows = left.detach().reshape(-1, len(right)).numpy() @ right.detach().numpy()
    return torch.from_numpy(rows.reshape(*left.shape[:-1], -1))
