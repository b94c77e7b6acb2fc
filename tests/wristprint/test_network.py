import numpy as np
import pytest
import torch
from torch import nn

from harness_wristprint import network
from harness_wristprint.augmentation import vary


def built(architecture, channels=3):
    if architecture == "shallow":
        return network.shallow(channels, 40, 20, people=5).eval()
    views = network.Views(np.zeros(channels), np.ones(channels), spatial=channels == 3)
    return network.deep(architecture, views, crop=16, people=5).eval()


def layers(model, kind):
    return [layer for layer in model.modules() if isinstance(layer, kind)]


def test_the_default_network_has_the_papers_layers():
    model = built("cnn-gru")
    assert [layer.out_channels for layer in layers(model, nn.Conv2d)] == [120, 120]
    assert [layer.kernel_size for layer in layers(model, nn.MaxPool2d)] == [(1, 2), (1, 2)]
    assert [layer.p for layer in layers(model, nn.Dropout)] == [0.5]


@pytest.mark.parametrize(
    ("architecture", "counts"), [("cnn-gru", [2, 1, 2]), ("cnn", [2, 0, 2]), ("rnn", [0, 1, 2]), ("shallow", [0, 0, 1])]
)
def test_each_comparison_lacks_what_its_name_says(architecture, counts):
    assert [len(layers(built(architecture), kind)) for kind in (nn.Conv2d, nn.GRU, nn.Linear)] == counts


@pytest.mark.parametrize("architecture", ["cnn-gru", "cnn", "rnn", "shallow"])
@pytest.mark.parametrize(("length", "channels"), [(40, 3), (1, 1), (7, 4)])
def test_any_window_gets_a_logit_for_each_person_whatever_else_is_in_the_batch(architecture, length, channels):
    model, windows = built(architecture, channels), torch.randn(4, length, channels)
    logits = model(windows)
    assert logits.shape == (4, 5)
    torch.testing.assert_close(logits[:1], model(windows[:1]), atol=1e-4, rtol=1e-4)


def test_the_convolutions_are_one_dimensional_along_time():
    convolutions, windows = network.Convolutions(3).eval(), torch.randn(2, 20, 3)
    expected = windows.mT
    for layer in layers(convolutions, nn.Conv2d):
        expected = nn.functional.max_pool1d(nn.functional.conv1d(expected, layer.weight[:, :, 0], padding="same"), 2)
        expected = expected.relu()
    torch.testing.assert_close(convolutions(windows), expected.mT, atol=1e-4, rtol=1e-4)


def test_a_windows_embedding_is_the_mean_of_its_crops():
    phi, windows = built("cnn-gru").phi, torch.randn(3, 40, 3)
    torch.testing.assert_close(phi(windows), sum(phi(windows[:, start : start + 16]) for start in (0, 12, 24)) / 3)


def test_the_spatial_views_ignore_a_turn_of_the_sensor():
    views = network.Views(np.array([0.1, -0.5, 0.8]), np.full(3, 0.4), spatial=True)
    windows, turn = torch.randn(4, 30, 3) + 1, torch.linalg.qr(torch.randn(3, 3)).Q
    torch.testing.assert_close(views(windows @ turn)[..., -3:], views(windows)[..., -3:], atol=1e-3, rtol=1e-3)


def test_augmentation_turns_only_spatial_data_and_keeps_its_magnitude():
    still = torch.tensor([0.0, 0.6, 0.8]).expand(50, 40, 3)
    turned = vary(still, spatial=True)
    torch.testing.assert_close(turned.norm(dim=2), torch.ones(turned.shape[:2]))
    assert 0.01 < (turned - still[:, :1]).norm(dim=2).mean() < 0.2
    assert (vary(still, spatial=False) - still[:, :1]).abs().max() < 1e-5
