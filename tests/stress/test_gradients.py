import copy

import numpy as np
import pytest
import torch
from torch import nn

from harness import ContractError, Recipe, Windows
from harness.kit.recipes import trained
from harness_stress.dp_sgd import DpSgd
from harness_stress.private.gradients import Batch, Dense, add_in_turn, add_together, clipping_for, unit_gradients
from harness_stress.private.trainer import PrivateTraining
from harness_stress.tasks.networks import CompactTransformer, Encoder, PaperTransformer, Size

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


class Attending(nn.Module):
    def __init__(self):
        super().__init__()
        self.attention = nn.MultiheadAttention(210, 2, batch_first=True)

    def forward(self, inputs):
        return self.attention(inputs, inputs, inputs)[0][:, 0, :2]


class Mixing(nn.Linear):
    def forward(self, inputs):
        return super().forward(inputs - inputs.mean(0))


def tied():
    layer = nn.Linear(210, 210)
    return nn.Sequential(layer, nn.Tanh(), layer, nn.Flatten(), nn.Linear(1260, 2))


def frozen_start():
    return nn.Sequential(nn.Linear(210, 3).requires_grad_(False), nn.Flatten(), nn.Linear(18, 2))


NETWORKS = {
    "compact": (lambda: CompactTransformer(6), add_together),
    "convolution": (
        lambda: nn.Sequential(nn.Conv1d(6, 2, 9), nn.ReLU(True), nn.Flatten(), nn.Linear(404, 2)),
        add_together,
    ),
    "wide": (
        lambda: nn.Sequential(nn.Linear(210, 400, False), nn.ReLU(True), nn.Flatten(), nn.Linear(2400, 30)),
        add_together,
    ),
    "frozen": (frozen_start, add_together),
    "attention": (Attending, add_in_turn),
    "tied": (tied, add_in_turn),
    "mixing": (lambda: nn.Sequential(nn.Flatten(), Mixing(1260, 2)), add_in_turn),
}


def prepared(build, units, each):
    torch.manual_seed(0)
    network = build().double().eval().to(DEVICE)
    for parameter in network.parameters():
        parameter.data.add_(0.02 * torch.randn_like(parameter))
    parts = (
        torch.randn(units, each, 6, 210).double(),
        torch.randint(2, (units, each)),
        torch.full((units, each), 1 / each),
    )
    return network, Batch(parts[0].to(DEVICE), parts[1].to(DEVICE), parts[2].double().to(DEVICE))


def autograds(network, inputs, labels):
    network.zero_grad()
    nn.functional.cross_entropy(network(inputs), labels).backward()
    return {parameter: parameter.grad.clone() for parameter in network.parameters() if parameter.requires_grad}


@pytest.mark.parametrize("each", [1, 32])
def test_the_papers_per_sample_gradients_and_their_norms_are_autograds(each):
    network, batch = prepared(lambda: PaperTransformer(6, 210, 2), 2, each)
    ours = unit_gradients(network, batch)
    assert {one.parameter for one in ours} == set(network.parameters())
    for unit, alone in enumerate(torch.eye(2).to(batch.inputs)):
        expected = autograds(network, batch.inputs[unit], batch.labels[unit])
        for one in ours:
            if isinstance(one, Dense):
                torch.testing.assert_close(
                    one.gradients[unit], expected[one.parameter].flatten(), rtol=1e-7, atol=1e-12
                )
                continue
            one.add_to(found := torch.zeros_like(one.parameter), alone)
            torch.testing.assert_close(found, expected[one.parameter], rtol=1e-7, atol=1e-12)
            torch.testing.assert_close(one.squared_norms()[unit], expected[one.parameter].square().sum())


@pytest.mark.parametrize("name", NETWORKS)
def test_any_network_is_clipped_as_by_hand_and_the_fast_way_only_where_it_is_right(name):
    build, way = NETWORKS[name]
    network, batch = prepared(build, 3, 2)
    assert clipping_for(network, batch) is way
    own = [autograds(network, *unit) for unit in zip(batch.inputs, batch.labels, strict=True)]
    norms = [sum(part.square().sum() for part in gradient.values()).sqrt().item() for gradient in own]
    clip = sorted(norms)[1]
    sums = {parameter: torch.zeros_like(parameter) for parameter in own[0]}
    way(sums, network, batch, clip)
    for parameter, found in sums.items():
        expected = sum(gradient[parameter] * min(1, clip / norm) for gradient, norm in zip(own, norms, strict=True))
        torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-6)


def test_a_network_that_keeps_statistics_of_its_data_is_refused():
    network, batch = prepared(lambda: nn.Sequential(nn.BatchNorm1d(6), nn.Flatten(), nn.Linear(1260, 2)), 3, 2)
    with pytest.raises(ContractError, match="BatchNorm"):
        clipping_for(network.train(), batch)


def test_a_block_gives_the_outputs_of_torchs_own_encoder_layer():
    ours = Encoder(8, Size(blocks=1, heads=2, head_size=4, dropout=0))
    theirs = nn.TransformerEncoderLayer(8, 2, 4, 0, layer_norm_eps=1e-6, batch_first=True, norm_first=True)
    theirs.self_attn.in_proj_weight.data = torch.cat([layer.weight for layer in ours.projections])
    theirs.self_attn.in_proj_bias.data = torch.cat([layer.bias for layer in ours.projections])
    theirs.self_attn.out_proj, theirs.linear1, theirs.linear2 = ours.merge[0], ours.feed[1], ours.feed[4]
    tokens = torch.randn(5, 6, 8)
    torch.testing.assert_close(ours(tokens), theirs(tokens))


def some_windows(people):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(len(people), 6, 210)).astype(np.float32)
    return Windows(inputs, rng.integers(2, size=len(people)), np.array(people), (len(people), len(set(people))))


def test_a_privately_trained_model_is_a_plain_one_with_other_weights():
    windows, plain = some_windows([0, 0, 1, 2]), PaperTransformer(6, 210, 2).to(DEVICE).eval()
    private, _ = trained(lambda: PaperTransformer(6, 210, 2), windows, Recipe(1, 1e-4), DpSgd(), 0)
    plain.load_state_dict(private.state_dict())
    inputs = torch.tensor(windows.inputs, device=DEVICE)
    assert torch.equal(plain(inputs), private(inputs))


def test_without_noise_or_clipping_private_steps_are_plain_ones():
    windows, recipe = some_windows(range(12)), Recipe(5, 0.3, optimiser="sgd", clip=1e6)
    start = CompactTransformer(6).to(DEVICE)
    plain, _ = trained(lambda: copy.deepcopy(start), windows, recipe, None, 0)
    PrivateTraining(start, windows, recipe, "window", 0, np.random.default_rng(0)).run()
    torch.testing.assert_close(start.state_dict(), plain.state_dict(), rtol=1e-3, atol=1e-5)


def weights_after(windows, unit, noise, recipe):
    network = nn.Sequential(nn.Flatten(), nn.Linear(1260, 2, bias=False)).to(DEVICE)
    nn.init.zeros_(network[1].weight)
    history = PrivateTraining(network, windows, recipe, unit, noise, np.random.default_rng(0)).run()
    return network[1].weight.detach(), history


def test_a_whole_person_moves_a_step_by_the_clip_however_many_windows_they_have():
    everyone, recipe = some_windows([0] * 1500 + [1, 2, 2]), Recipe(1, 3.0, optimiser="sgd", clip=0.01)
    rest = everyone.take(everyone.people > 0)
    rest = Windows(rest.inputs, rest.labels, rest.people, everyone.size)
    with_them, without = (weights_after(windows, "person", 0, recipe)[0] for windows in (everyone, rest))
    assert (with_them - without).norm().item() == pytest.approx(3.0 * 0.01 / 3, rel=1e-3)


def test_empty_batches_are_noised_and_counted():
    # Two people, each sampled one time in twenty, so nine batches in ten are empty.
    windows, recipe = some_windows([0] * 10 + [1] * 10), Recipe(5, 1.0, batch=1, optimiser="sgd", clip=0.5)
    weights, history = weights_after(windows, "person", 4.0, recipe)
    assert history == ((4.0, 1 / 20, 100),)
    assert weights.std().item() == pytest.approx(4.0 * 0.5 * 100**0.5 / (2 / 20), rel=0.05)
