import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn

from harness import Segment, Trace
from harness.kit import training

LENGTH = 10
QUICK = training.Schedule(steps=100, rate=0.02)


def linear(classes=3, channels=2):
    return lambda: nn.Sequential(nn.Flatten(), nn.Dropout(0.1), nn.Linear(LENGTH * channels, classes))


def shifted(shifts=(-1, 0, 1), samples=400, seed=0):
    rng = np.random.default_rng(seed)
    return [Trace(rng.normal([shift, shift**2], 1, (samples, 2)), 20) for shift in shifts]


def clock(*segments):
    """A trace whose values are their own sample numbers."""
    return Trace(np.arange(segments[-1].stop)[:, None], 20, segments=segments)


def watch(traces, labels, **schedule):
    """The sample numbers that the network is shown at each step, and at each check of the holdout."""
    shown = {True: [], False: []}

    def build():
        network = linear(max(labels) + 1, 1)()
        network.register_forward_pre_hook(lambda net, given: shown[net.training].append(given[0][..., 0].cpu()))
        return network

    training.train(build, traces, labels, LENGTH, seed=0, schedule=training.Schedule(**{"steps": 50} | schedule))
    return np.array(shown[True]), np.array(shown[False])


def test_it_learns_a_planted_difference_between_classes():
    trained = training.train(linear(), shifted(), [0, 1, 2], LENGTH, seed=0, schedule=QUICK)
    for label, trace in enumerate(shifted(seed=1)):
        logits = training.predict(trained.network, trace.values.reshape(-1, LENGTH, 2))
        assert np.mean(logits.argmax(axis=1) == label) > 0.9  # the best possible is about 0.98


def test_training_stops_early_when_there_is_nothing_to_learn():
    trained = training.train(linear(), [Trace(np.zeros((400, 2)), 20)] * 3, [0, 1, 2], LENGTH, seed=0)
    assert trained.checks[-1].step == 150  # a first check at 30 steps, and four more
    assert trained.steps == 250


def test_the_holdout_of_pure_noise_is_at_chance():
    schedule = training.Schedule(steps=600, rate=0.02)
    trained = training.train(linear(), shifted((0, 0, 0), 4000), [0, 1, 2], LENGTH, seed=0, schedule=schedule)
    assert np.mean([check.accuracy for check in trained.checks]) == pytest.approx(1 / 3, abs=0.08)


def test_the_seed_alone_decides_the_result_and_global_state_is_restored():
    def weights(seed, threads):
        torch.set_num_threads(threads)
        state = torch.manual_seed(threads).get_state()
        network = training.train(linear(), shifted(), [0, 1, 2], LENGTH, seed=seed, schedule=QUICK).network
        assert torch.equal(torch.get_rng_state(), state)
        assert torch.get_num_threads() == threads
        return network[-1].weight

    threads = torch.get_num_threads()
    try:
        assert torch.equal(weights(0, 1), weights(0, 2))
        assert not torch.equal(weights(0, 1), weights(1, 1))
    finally:
        torch.set_num_threads(threads)


def test_the_end_of_each_recording_is_held_out_in_every_replay_until_annealing():
    trace = clock(Segment(0, 60), Segment(60, 100), Segment(100, 300, recording=1))
    taught, judged = watch([trace] * 3, [0, 0, 0], holdout=0.2)
    assert set(judged.ravel()) == {*range(80, 100), *range(260, 300)}
    assert set(taught[:30].ravel()) == {*range(80), *range(100, 260)}
    assert set(taught[30:].ravel()) == set(range(300))


def test_segments_of_one_window_each_are_held_out_whole():
    taught, judged = watch([clock(*(Segment(s, s + LENGTH) for s in range(0, 100, LENGTH)))], [0], holdout=0.15)
    assert set(judged[..., 0].ravel()) == {80, 90}
    assert set(taught[:30, :, 0].ravel()) == set(range(0, 80, LENGTH))


def test_a_recording_that_cannot_spare_a_window_is_all_trained_on():
    taught, judged = watch([clock(Segment(0, 15))], [0])
    assert set(taught[:30].ravel()) == set(range(15))
    assert not judged.size


def test_crops_start_anywhere_but_never_cross_a_break():
    taught, _ = watch([clock(Segment(0, 12), Segment(12, 20), Segment(20, 33))], [0], holdout=0)
    assert (np.diff(taught) == 1).all()
    assert set(taught[..., 0].ravel()) == {0, 1, 2, 20, 21, 22, 23}


def test_classes_weigh_the_same_and_replays_add_no_steps():
    rare, common = Trace(np.zeros((20, 1)), 20), Trace(np.ones((500, 1)), 20)
    taught, _ = watch([common] * 20 + [rare], [0] * 20 + [1], group=4, holdout=0)
    assert taught.shape == (50, 64, LENGTH)
    assert (taught.mean(axis=(1, 2)) == 0.5).all()
    assert (np.ptp(taught.reshape(50, 16, -1), axis=2) == 0).all()


def test_augmentation_and_a_custom_loss_see_every_batch():
    seen = []

    def loss(network, windows, labels):
        seen.append(windows.unique().tolist())
        return training.cross_entropy(network, windows, labels)

    schedule = training.Schedule(steps=3)
    training.train(
        linear(), shifted(), [0, 1, 2], LENGTH, seed=0, schedule=schedule, loss=loss, augment=torch.ones_like
    )
    assert seen == [[1]] * 3


@pytest.mark.parametrize("native", [False, True])
def test_bfloat16_is_used_only_where_the_cpu_has_it(monkeypatch, native):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(training, "native_bfloat16", lambda: native)
    network, types = linear()(), []
    network.register_forward_hook(lambda _, __, output: types.append(output.dtype))
    assert training.predict(network, np.ones((1, LENGTH, 2))).dtype == np.float32
    assert types == [torch.bfloat16 if native else torch.float32]


def test_emulated_bfloat16_does_not_count(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_f": True, "avx512_bf16": False}, raising=False)
    assert not training.native_bfloat16()


def test_prediction_in_batches_keeps_the_order_and_survives_pickling():
    network = training.train(linear(), shifted(), [0, 1, 2], LENGTH, seed=0, schedule=QUICK).network
    windows = np.random.default_rng(0).normal(size=(5000, LENGTH, 2))
    weight, bias = (parameter.detach().numpy() for parameter in network.parameters())
    predicted = training.predict(pickle.loads(pickle.dumps(network)), windows)
    np.testing.assert_allclose(predicted, windows.reshape(5000, -1) @ weight.T + bias, atol=0.1)


def test_divergence_is_an_error_and_not_a_network_that_guesses():
    with pytest.raises(FloatingPointError, match="diverged"):
        training.train(linear(), shifted(), [0, 1, 2], LENGTH, seed=0, augment=lambda windows: windows / 0)


@pytest.mark.parametrize(
    ("labels", "length", "message"),
    [([0, 1], 10, "class number"), ([0.5, 1, 2], 10, "class number"), ([0, 1, 2], 401, "no segment of 401")],
)
def test_bad_arguments_are_refused(labels, length, message):
    with pytest.raises(ValueError, match=message):
        training.train(linear(), shifted(), labels, length, seed=0)


@pytest.mark.parametrize("field", [{"steps": 0}, {"rate": 0}, {"holdout": 0.6}, {"annealing": 1}])
def test_a_bad_schedule_is_refused(field):
    with pytest.raises(ValueError, match="a schedule needs"):
        training.Schedule(**field)


def test_the_kit_loads_torch_only_for_the_trainer():
    code = "import sys; from harness.kit import *; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
