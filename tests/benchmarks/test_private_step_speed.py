"""A private step of the paper-size transformer, beside each of Opacus's stock modes. All get the same fused Adam."""

import time
from statistics import median

import numpy as np
import pytest
import torch
from opacus import PrivacyEngine
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from harness import Recipe, Windows
from harness.kit.devices import best_device
from harness.kit.recipes import optimiser_for
from harness_stress.private.trainer import PrivateTraining
from harness_stress.tasks.networks import PaperTransformer

BATCH = 50
RECIPE = Recipe(1, 1e-4, batch=BATCH)
rng = np.random.default_rng(0)
WINDOWS = Windows(rng.normal(size=(500, 6, 210)).astype("f4"), rng.integers(2, size=500), np.arange(500), (500, 500))


def stock_step(mode, device):
    network, loss = PaperTransformer(6, 210, 2).to(device), nn.CrossEntropyLoss()
    optimiser = optimiser_for(network, RECIPE)
    inputs, labels = (torch.tensor(part, device=device) for part in (WINDOWS.inputs, WINDOWS.labels))
    if mode != "plain":
        network, optimiser, *rest = PrivacyEngine().make_private(
            module=network,
            optimizer=optimiser,
            criterion=loss,
            data_loader=DataLoader(TensorDataset(inputs, labels), BATCH),
            noise_multiplier=1.0,
            max_grad_norm=1.0,
            grad_sample_mode=mode,
        )
        loss = rest[0] if mode == "ghost" else loss

    def step():
        loss(network(inputs[:BATCH]), labels[:BATCH]).backward()
        optimiser.step()
        optimiser.zero_grad(set_to_none=True)

    return step


def seconds(step):
    started = time.perf_counter()
    step()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - started


@pytest.mark.filterwarnings("ignore")
def test_a_private_step_beside_opacus(benchmark):
    with best_device() as device:
        training = PrivateTraining(PaperTransformer(6, 210, 2).to(device), WINDOWS, RECIPE, "window", 1.0, rng)
        steps = {mode: stock_step(mode, device) for mode in ("plain", "ghost", "hooks", "ew", "functorch")}
        steps["ours"] = lambda: training.step(range(BATCH))
        rounds = [{name: seconds(step) for name, step in steps.items()} for _ in range(8)][1:]
        benchmark.pedantic(steps["ours"], rounds=3)
    times = {name: median(one[name] for one in rounds) for name in steps}
    ratio = min(times[mode] for mode in ("ghost", "hooks", "ew", "functorch")) / times["ours"]
    benchmark.extra_info.update(times, ratio=ratio)
    print(f"\n{device}:", ", ".join(f"{name} {value:.4f} s" for name, value in times.items()), f"({ratio:.2f}x)")
    assert all(parameter.isfinite().all() for parameter in training.network.parameters())
