"""Noise, maps and the LSTM, each beside its peer. Run with --benchmark-only."""

import time
from timeit import repeat

import numpy as np
import pytest
import torch
from fast_histogram import histogram2d
from torch import nn

from harness import Trace, kit
from harness.kit import training
from harness.kit.devices import best_device
from harness.kit.noise import diffprivlib_laplace
from harness_vr.attacks.lstm import VrLstm
from harness_vr.attacks.networks import SliceLstm
from harness_vr.datasets.household import VrHousehold
from harness_vr.defenses.laplace import LaplaceTrajectory

ROOM = ((0, 8), (0, 2.5), (0, 6))
PEOPLE, PATIENCE, GAIN = 20, 4, 0.005  # the plain loop has its plateau once so many epochs add less than this
BUDGETS = (100, 150, 200, 300, 400, 500, 700, 1000, 1500)


def best(work, number=1):
    return min(repeat(work, number=number, repeat=7)) / number


def test_noise_beside_diffprivlib_called_for_each_value(benchmark):
    values = np.random.default_rng(0).uniform(0, 2.5, (20_000, 3))
    trace, defense = Trace(values, 72, channels=("head_x", "head_y", "head_z")), LaplaceTrajectory(room=ROOM)
    mechanisms = [diffprivlib_laplace()(epsilon=1, sensitivity=high - low, random_state=0) for low, high in ROOM]
    theirs = best(
        lambda: [[one.randomise(v) for one, v in zip(mechanisms, row, strict=True)] for row in values.tolist()]
    )
    benchmark(lambda: list(defense.apply([trace], np.random.default_rng(0))))
    benchmark.extra_info.update(
        ratio=theirs / benchmark.stats["min"], ns_a_value=benchmark.stats["min"] / values.size * 1e9
    )
    assert theirs / benchmark.stats["min"] >= 50


@pytest.mark.parametrize("points", [15_000, 1_000_000, 10_000_000])
def test_maps_beside_numpy_and_fast_histogram(benchmark, points):
    steps = np.random.default_rng(0).normal(0, 0.01, (2, points)).cumsum(axis=1)
    xs, zs = (np.abs((steps + 3) % 11.8 - 5.9) + 0.05).astype(np.float32)  # a walk between two walls
    bounds, number = [(0, 8), (0, 6)], 1 + 300_000 // points
    peers = {
        "fast-histogram": best(lambda: histogram2d(xs, zs, 100, bounds), number),
        "numpy": best(lambda: np.histogram2d(xs, zs, 100, bounds)),
    }
    counts = benchmark(kit.count_cells, xs, zs, bounds, 100)
    ours = best(lambda: kit.count_cells(xs, zs, bounds, 100), number)
    benchmark.extra_info.update({name: own / ours for name, own in peers.items()}, ratio=min(peers.values()) / ours)
    assert np.abs(counts.T - histogram2d(xs, zs, 100, bounds)).sum() <= points / 1e4  # those right on an edge
    assert min(peers.values()) / ours >= 2


def slices_of(recordings, step):
    cut = [kit.windows(one.trace, 10, step) for one in recordings]
    people = np.repeat([int(one.person.split("-")[1]) for one in recordings], [len(own) for own in cut])
    return np.concatenate(cut), people


@pytest.mark.parametrize("rate", [1e-4, 1e-3, 3e-3])  # the paper's, Adam's default, and a higher one
def test_the_lstm_reaches_a_plain_loops_accuracy_in_half_its_time(benchmark, rate):
    if torch.cuda.is_available():
        pytest.skip("this compares CPU times; hide the GPU with CUDA_VISIBLE_DEVICES=")
    recordings = list(VrHousehold(people=PEOPLE, sessions=3, cohort=7).load())
    known = [one for one in recordings if one.session != "day-3"]
    unseen, truth = slices_of([one for one in recordings if one.session == "day-3"], 10)

    def accuracy(network):
        return np.mean(training.predict(network, unseen).argmax(axis=1) == truth)

    slices, labels = map(torch.from_numpy, slices_of(known, 1))
    torch.manual_seed(0)
    network = SliceLstm(slices[:, 0].mean(0).numpy(), slices[:, 0].std(0).numpy() + 1e-3, PEOPLE)
    optimiser, seconds, accuracies = torch.optim.Adam(network.parameters(), rate), [], []
    # An epoch over slices with a step of 1 is long, so it is judged every 300 batches; that is not timed.
    while len(accuracies) <= PATIENCE or max(accuracies[-PATIENCE:]) > max(accuracies[:-PATIENCE]) + GAIN:
        start = time.process_time()
        with best_device():
            for batch in torch.randperm(len(labels))[: 300 * 64].split(64):
                optimiser.zero_grad()
                nn.functional.cross_entropy(network.train()(slices[batch]), labels[batch]).backward()
                optimiser.step()
        seconds.append(time.process_time() - start)
        accuracies.append(accuracy(network))
    target, theirs = accuracies[-PATIENCE - 1], sum(seconds[:-PATIENCE])

    def ours(steps):
        attack, start = VrLstm(steps=steps), time.process_time()
        attack.fit([one.trace for one in known], np.array([int(one.person.split("-")[1]) for one in known]))
        return time.process_time() - start, attack.network

    steps = next((steps for steps in BUDGETS if accuracy(ours(steps)[1]) >= target), None)
    assert steps, f"the attack never reached {target:.3f}"
    taken, network = benchmark.pedantic(ours, (steps,))
    benchmark.extra_info.update(ratio=theirs / taken, accuracy=accuracy(network), peer_accuracy=target)
    assert theirs / taken >= 2
