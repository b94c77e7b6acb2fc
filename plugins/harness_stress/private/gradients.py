"""The sum of clipped gradients, one for each unit, from a single backward pass.

The pass stops at each layer's output. For a linear layer, a unit's gradient is then backprops' × inputs, whose norm
follows from two small Gram matrices and whose weighted sum is one product (Bu et al. 2023, book-keeping). Other layers
use the per-sample gradients that are registered with Opacus.
"""

import copy
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from opacus import GradSampleModule
from torch import Tensor, nn
from torch.autograd.graph import get_gradient_edge

from harness import ContractError
from harness_stress.private.products import add_product, quick_linears

Sums = dict[nn.Parameter, Tensor]


class Batch(NamedTuple):
    """Of shape (units, windows, ...). A unit's loss is the weighted sum of its windows' losses; padding weighs 0."""

    inputs: Tensor
    labels: Tensor
    weights: Tensor


class Dense(NamedTuple):
    parameter: nn.Parameter
    gradients: Tensor  # (units, elements)


class Factored(NamedTuple):
    parameter: nn.Parameter
    inputs: Tensor  # (units, positions, features in)
    backprops: Tensor  # (units, positions, features out)

    def squared_norms(self) -> Tensor:
        return ((self.inputs @ self.inputs.mT) * (self.backprops @ self.backprops.mT)).sum((1, 2)).clamp(min=0)

    def add_to(self, total: Tensor, factors: Tensor) -> None:
        inputs, backprops = self.inputs, self.backprops
        if inputs.shape[2] < backprops.shape[2]:
            inputs = inputs * factors[:, None, None]
        else:
            backprops = backprops * factors[:, None, None]
        add_product(total, backprops.flatten(0, 1).T, inputs.flatten(0, 1))


def unit_gradients(network: nn.Module, batch: Batch) -> list[Dense | Factored]:
    calls: list[tuple[Any, ...]] = []

    def record(layer: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        calls.append((layer, inputs, get_gradient_edge(output)))  # unlike the output, an edge holds no memory

    layers = _layers(network)
    hooks = [layer.register_forward_hook(record) for layer in layers]
    try:
        with quick_linears(layers):
            loss = _loss(network, *batch)
    finally:
        for hook in hooks:
            hook.remove()
    backprops = torch.autograd.grad(loss, [edge for _, _, edge in calls])
    with torch.no_grad():
        return [
            gradient
            for (layer, inputs, _), own in zip(calls, backprops, strict=True)
            for gradient in _of_layer(layer, inputs, own, len(batch.inputs))
            if gradient.parameter.requires_grad
        ]


def add_together(sums: Sums, network: nn.Module, batch: Batch, clip: float) -> None:
    gradients = unit_gradients(network, batch)
    dense = [one for one in gradients if isinstance(one, Dense)]
    factored = [one for one in gradients if isinstance(one, Factored)]
    with torch.no_grad():
        # As one matrix, since many small operations would each cost more to start than to run.
        joined = torch.cat([batch.weights[:, :0], *(one.gradients for one in dense)], 1)
        squares = [torch.linalg.vector_norm(joined, dim=1).square(), *(one.squared_norms() for one in factored)]
        factors = clip_factors(torch.stack(squares).sum(0), clip)
        for one in factored:
            one.add_to(sums[one.parameter], factors)
        if totals := [sums[one.parameter].view(-1) for one in dense]:
            torch._foreach_add_(totals, torch.split(factors @ joined, [len(total) for total in totals]))


def add_in_turn(sums: Sums, network: nn.Module, batch: Batch, clip: float) -> None:
    """A backward pass for each unit: slow, and right for any network."""
    for unit in range(len(batch.inputs)):
        real = batch.weights[unit] > 0
        loss = _loss(network, *(part[unit, real][None] for part in batch))
        gradients = torch.autograd.grad(loss, list(sums), materialize_grads=True)
        factor = clip_factors(torch.stack([gradient.square().sum() for gradient in gradients]).sum(), clip)
        for total, gradient in zip(sums.values(), gradients, strict=True):
            total += factor * gradient


def clip_factors(squared_norms: Tensor, clip: float) -> Tensor:
    return (clip / (squared_norms.sqrt() + 1e-6)).clamp(max=1)


def clipping_for(network: nn.Module, sample: Batch) -> Callable[[Sums, nn.Module, Batch, float], None]:
    """The fast way if it agrees with the slow one on this network.

    It does not where weights are shared or used outside their layer, or where units meet or are not the first axis.
    """
    trial = copy.deepcopy(network).double()
    sample = Batch(sample.inputs.double(), sample.labels, sample.weights.double())
    for module in trial.modules():
        if isinstance(module, nn.modules.dropout._DropoutNd):
            module.eval()
    with torch.no_grad():
        for parameter in trial.parameters():  # a weight of zero would hide every gradient before it
            parameter.add_(0.05 * torch.randn_like(parameter))
    state = [buffer.clone() for buffer in trial.buffers()]
    expected, found = ({p: torch.zeros_like(p) for p in trial.parameters() if p.requires_grad} for _ in range(2))
    normalises = any(
        isinstance(m, nn.modules.batchnorm._BatchNorm) and m.track_running_stats for m in trial.modules() if m.training
    )
    if not normalises:
        add_in_turn(expected, trial, sample, 1e-3)
    if normalises or not all(map(torch.equal, state, trial.buffers(), strict=True)):
        raise ContractError("the network keeps statistics of its data, as BatchNorm does, which no noise covers")
    try:
        add_together(found, trial, sample, 1e-3)
    except KeyError, RuntimeError, TypeError, AttributeError:  # a layer that Opacus does not know, or an odd shape
        return add_in_turn
    agrees = all(torch.allclose(found[p], total, 1e-6, 1e-12) for p, total in expected.items())
    return add_together if agrees else add_in_turn


def _layers(network: nn.Module) -> list[nn.Module]:
    return [layer for layer in network.modules() if any(p.requires_grad for p in layer.parameters(recurse=False))]


def _loss(network: nn.Module, inputs: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    losses = nn.functional.cross_entropy(network(inputs.flatten(0, 1)), labels.flatten(), reduction="none")
    return losses @ weights.flatten()


def _of_layer(layer: Any, inputs: tuple[Tensor, ...], backprops: Tensor, units: int) -> Iterator[Dense | Factored]:
    if type(layer) is not nn.Linear:
        samples = GradSampleModule.GRAD_SAMPLERS[type(layer)](layer, list(inputs), backprops)
        yield from (Dense(p, _summed(own.reshape(units, -1, p.numel()))) for p, own in samples.items())
        return
    width, height = layer.in_features, layer.out_features
    before, after = inputs[0].reshape(units, -1, width), backprops.reshape(units, -1, height)
    weight: Any = layer.weight
    if before.shape[1] * (width + height) < width * height:
        yield Factored(weight, before, after)
    else:
        yield Dense(weight, (after.mT @ before).flatten(1))
    if layer.bias is not None:
        yield Dense(layer.bias, _summed(after))


def _summed(gradients: Tensor) -> Tensor:
    return gradients[:, 0] if gradients.shape[1] == 1 else gradients.sum(1)
