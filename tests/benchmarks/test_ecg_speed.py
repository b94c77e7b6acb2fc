"""ECG preparation, R peaks and CNN training beside their peers, on real records. Run with --benchmark-only."""

import itertools
import time

import numpy as np
import pytest
import sleepecg
import torch
from scipy import signal
from skimage.restoration import denoise_nl_means
from statsmodels.nonparametric.smoothers_lowess import lowess
from torch import nn
from wfdb.processing import xqrs_detect

import harness
from ecg import mitdb
from harness import Recording, kit
from harness_ecg import preparation
from harness_ecg.attacks.cnn import EcgCnn
from harness_ecg.datasets.folder import EcgArrhythmia
from support import row

TOLERANCE = 0.005  # mV; scikit-image's exponential is itself a few percent off
PATIENTS, PATIENCE = 300, 3


def records(count):
    return list(itertools.islice((one.trace for one in EcgArrhythmia().load() if isinstance(one, Recording)), count))


def timed(function, *arguments):
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def report(benchmark, capsys, **figures):
    benchmark.extra_info.update(figures)
    with capsys.disabled():
        print("\n" + ", ".join(f"{name} {value:.4g}" for name, value in figures.items()))


def peer_cleaning(values, stages):
    numerator, denominator = signal.butter(*signal.buttord(50, 60, 1, 2.5, fs=500), fs=500)
    leads = signal.filtfilt(numerator, denominator, values.T, padlen=15)
    times = np.arange(len(values), dtype=float)
    leads -= [lowess(lead, times, 0.1, delta=50, is_sorted=True, return_sorted=False) for lead in leads]
    if "non-local-means" in stages:
        widths = 1.5 * np.sqrt(2) * 1.4826 * np.median(np.abs(np.diff(leads, 2)), axis=1) / np.sqrt(6)
        columns = leads.astype(np.float32)[..., None]
        leads = [denoise_nl_means(x, 21, 20, h, fast_mode=False).ravel() for x, h in zip(columns, widths, strict=True)]
    return np.transpose(leads)


@pytest.mark.benchmark(group="clean 12-lead records")
@pytest.mark.parametrize("stages", [preparation.STAGES, preparation.STAGES[:2]], ids=["all", "without non-local means"])
def test_cleaning_is_ten_times_as_fast_as_scipy_statsmodels_and_scikit_image(benchmark, capsys, real_data, stages):
    real_data("ecg-arrhythmia")
    arrays = [trace.values for trace in records(10)]
    expected, theirs = timed(lambda: [peer_cleaning(values, stages) for values in arrays])
    found = benchmark.pedantic(lambda: [preparation.cleaned(values, 500, stages) for values in arrays], rounds=3)
    ours, difference = benchmark.stats["min"], np.abs(np.subtract(found, expected)).max()
    report(benchmark, capsys, seconds=ours, peer_seconds=theirs, ratio=theirs / ours, largest_difference=difference)
    assert difference < TOLERANCE
    assert theirs / ours >= 10


@pytest.mark.benchmark(group="R peaks of mitdb")
@pytest.mark.parametrize(
    "peer", [sleepecg.detect_heartbeats, lambda x, rate: xqrs_detect(x, rate, verbose=False)], ids=["sleepecg", "xqrs"]
)
def test_the_detector_is_more_accurate_than_the_libraries_and_twice_as_fast(benchmark, capsys, real_data, peer):
    leads = mitdb.first_leads(real_data("mitdb"))
    rounds = [timed(lambda: [peer(lead, mitdb.RATE) for lead, _ in leads]) for _ in range(3)]
    found = benchmark.pedantic(lambda: [kit.r_peaks(lead[:, None], mitdb.RATE) for lead, _ in leads], rounds=3)
    ours, theirs = benchmark.stats["min"], min(seconds for _, seconds in rounds)
    f1, peer_f1, samples = mitdb.f1(leads, found), mitdb.f1(leads, rounds[0][0]), sum(len(lead) for lead, _ in leads)
    report(benchmark, capsys, f1=f1, peer_f1=peer_f1, million_a_second=samples / ours / 1e6, ratio=theirs / ours)
    assert f1 >= peer_f1
    assert theirs / ours >= 2


def plain_loop(known, released):
    """The paper's network in float32 with Adam, until it stalls. Its best accuracy, and the training time up to it."""
    torch.manual_seed(0)
    layers = []
    for before, after, pooled in [(1, 16, 0), (16, 16, 1), (16, 32, 0), (32, 32, 1), (32, 64, 1), (64, 128, 1)]:
        shape = {"kernel_size": (12, 1)} if after == 128 else {"kernel_size": (1, 5), "padding": (0, 2)}
        layers += [
            nn.Conv2d(before, after, **shape),
            nn.BatchNorm2d(after),
            nn.ReLU(),
            *[nn.MaxPool2d((1, 2))] * pooled,
        ]
    dense = [nn.Linear(2304, 128), nn.ReLU(), nn.Dropout(0.1), nn.Linear(128, 64), nn.ReLU(), nn.Dropout(0.1)]
    network = nn.Sequential(*layers, nn.Flatten(), *dense, nn.Linear(64, len(known)))
    optimiser = torch.optim.Adam(network.parameters(), 1e-3)
    (beats, people), (probes, truth) = (
        (torch.tensor(np.concatenate(side)).transpose(1, 2)[:, None].contiguous(), torch.tensor(owners(side)))
        for side in (known, released)
    )
    history, seconds = [], 0.0
    while len(history) <= PATIENCE or max(history[-PATIENCE:])[0] > max(history[:-PATIENCE])[0]:
        start = time.perf_counter()
        for batch in torch.randperm(len(beats)).split(32):
            optimiser.zero_grad()
            nn.functional.cross_entropy(network.train()(beats[batch]), people[batch]).backward()
            optimiser.step()
        seconds += time.perf_counter() - start
        with torch.no_grad():
            guesses = torch.cat([network.eval()(part).argmax(1) for part in probes.split(32)])
        history.append(((guesses == truth).float().mean().item(), -seconds))
    return max(history)[0], -max(history)[1]


def owners(side):
    return np.repeat(np.arange(len(side)), [len(own) for own in side])


@pytest.mark.benchmark(group=f"train the CNN on {PATIENTS} patients, on one thread")
def test_the_cnn_reaches_a_plain_loops_accuracy_in_half_its_time(benchmark, capsys, real_data):
    real_data("ecg-arrhythmia")
    traces, rng = records(PATIENTS), np.random.default_rng(0)
    beats = [
        rng.permutation(preparation.between_peaks(*preparation.cleaned_runs(t, preparation.STAGES)[0])) for t in traces
    ]
    released, known = zip(*(np.split(own, [round(len(own) / 5)]) for own in beats), strict=True)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    peer_accuracy, theirs = plain_loop(known, released)
    torch.set_num_threads(threads)

    attack = EcgCnn()
    gallery = [preparation.as_beats(own, traces[0]) for own in known]
    benchmark.pedantic(attack.fit, (gallery, np.arange(PATIENTS)), rounds=1)
    scores = attack.score([preparation.as_beats(beat[None], traces[0]) for own in released for beat in own])
    accuracy, ours = np.mean(scores.argmax(axis=1) == owners(released)), benchmark.stats["min"]
    report(benchmark, capsys, accuracy=accuracy, peer_accuracy=peer_accuracy, seconds=ours, ratio=theirs / ours)
    assert accuracy >= peer_accuracy
    assert theirs / ours >= 2


def test_the_cnn_reaches_the_papers_accuracy_on_999_patients(benchmark, real_data):
    real_data("ecg-arrhythmia")
    changes = {"set": {"defenses": ["none"], "tasks": [], "attacks": ["ecg-cnn"]}}
    rank1 = row(benchmark.pedantic(harness.run, ("chapman-paper",), changes), "rank1", knowledge="naive")
    assert (rank1.n, rank1.value > 0.9569) == (999, True)
