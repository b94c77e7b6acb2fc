"""The trainer beside a plain float32 PyTorch loop, on one network, dataset and thread. Run with --benchmark-only."""

import time

import numpy as np
import pytest
import torch
from torch import nn

from harness import Trace, kit
from harness.kit import training
from harness_wristprint import network

PEOPLE, RATE, LENGTH, BATCH = 30, 20, 40, 64
PATIENCE, GAIN = 4, 0.005  # the peer has reached its plateau once this many epochs add less accuracy than this
BUDGETS = (100, 150, 200, 300, 400, 600, 800, 1200)


def walk(person, seconds, take):
    """A person's own mix of five harmonics, at a pace and a tilt that wander, under noise."""
    own, rng = np.random.default_rng(person), np.random.default_rng([person, take, 1])
    times = np.arange(seconds * RATE) / RATE
    pace, *tilt = (
        np.interp(times, np.arange(0, seconds + 4, 4), row) for row in rng.normal(size=(4, seconds // 4 + 1))
    )
    phase = 2 * np.pi * np.cumsum(own.normal(0.9, 0.03) + 0.04 * pace) / RATE
    harmonics = np.exp(1j * phase[:, None] * np.arange(1, 6))
    mix = np.random.default_rng(PEOPLE).normal(0, 0.15, (5, 3)) + own.normal(0, 0.04, (5, 3, 2)) @ [1, 1j]
    values = (harmonics @ mix).real + 0.1 * np.transpose(tilt) + [0, -0.6, 0.8] + rng.normal(0, 0.2, (len(times), 3))
    return Trace(values, RATE)


def labelled_windows(traces, step):
    cut = [kit.windows(trace, LENGTH, step) for trace in traces]
    return torch.from_numpy(np.concatenate(cut)), torch.arange(PEOPLE).repeat_interleave(len(cut[0]))


def build():
    return network.deep(
        "cnn-gru", network.Views(np.array([0, -0.6, 0.8]), np.full(3, 0.4), spatial=True), LENGTH, PEOPLE
    )


def accuracy(model, windows, labels):
    with torch.no_grad():
        return (
            (torch.cat([model.eval()(part) for part in windows.split(256)]).argmax(1) == labels).float().mean().item()
        )


def plain_loop(gallery, unseen, peer_rate):
    """Adam on shuffled windows that overlap by three quarters. Returns its plateau and the time to first reach it.

    It is spared the time to judge each epoch, and the epochs that only confirm the plateau.
    """
    torch.manual_seed(0)
    windows, labels = labelled_windows(gallery, LENGTH // 4)
    model, seconds, accuracies = build(), [], []
    optimiser = torch.optim.Adam(model.parameters(), lr=peer_rate)
    while len(accuracies) <= PATIENCE or max(accuracies[-PATIENCE:]) > max(accuracies[:-PATIENCE]) + GAIN:
        start = time.process_time()
        model.train()
        for batch in torch.randperm(len(labels)).split(BATCH):
            optimiser.zero_grad()
            nn.functional.cross_entropy(model(windows[batch]), labels[batch]).backward()
            optimiser.step()
        seconds.append(time.process_time() - start)
        accuracies.append(accuracy(model, *unseen))
    return accuracies[-PATIENCE - 1], sum(seconds[:-PATIENCE])


@pytest.fixture
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.mark.benchmark(group="train a network to a plain loop's final accuracy", timer=time.process_time)
@pytest.mark.parametrize("peer_rate", [1e-3, 3e-3])  # Adam's default, and the trainer's
def test_the_trainer_reaches_a_plain_loops_accuracy_in_half_its_time(benchmark, capsys, one_thread, peer_rate):
    if torch.cuda.is_available():
        pytest.skip("this compares CPU times; hide the GPU with CUDA_VISIBLE_DEVICES=")
    gallery = [walk(person, 112, take=0) for person in range(PEOPLE)]
    unseen = labelled_windows([walk(person, 160, take=1) for person in range(PEOPLE)], LENGTH)
    target, theirs = plain_loop(gallery, unseen, peer_rate)

    def trainer(steps):
        schedule = training.Schedule(steps, BATCH)
        return training.train(build, gallery, np.arange(PEOPLE), LENGTH, seed=0, schedule=schedule).network

    # Like the peer, the trainer is timed to the least training that gets there. Annealing makes each budget a new run.
    steps = next((steps for steps in BUDGETS if accuracy(trainer(steps), *unseen) >= target), None)
    assert steps, f"the trainer never reached {target:.3f}"
    reached = accuracy(benchmark.pedantic(trainer, (steps,), rounds=3), *unseen)
    ours = benchmark.stats["mean"]
    benchmark.extra_info.update(peer_seconds=theirs, peer_accuracy=target, accuracy=reached, ratio=theirs / ours)
    with capsys.disabled():
        print(
            f"\ntrainer {reached:.3f} in {ours:.1f} s, plain {target:.3f} in {theirs:.1f} s, ratio {theirs / ours:.2f}"
        )
    assert theirs / ours >= 2
