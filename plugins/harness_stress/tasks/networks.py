"""The stress tasks' networks. Plain and private training use the same ones."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

_LARGEST_SIGN = 3.0  # spreads; beyond this a value is a fault of the sensor


class Logistic(nn.Module):
    """On the first `width` inputs. It starts from zero, so that it holds no belief about what stress looks like."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.odds = _zeroed(nn.Linear(width, 1))

    def forward(self, inputs: Tensor) -> Tensor:
        signs = inputs[:, : self.odds.in_features].clamp(-_LARGEST_SIGN, _LARGEST_SIGN)
        return nn.functional.pad(self.odds(signs), (1, 0))


@dataclass(frozen=True)
class Size:
    blocks: int
    heads: int
    head_size: int
    dropout: float
    filters: int = 4


class Encoder(nn.Module):
    """One block of the paper's table 3, over signals as tokens. A convolution of width 1 is a linear layer.

    Attention is written out: torch's layer cannot have heads wider than the input, and hides its weights from hooks.
    """

    def __init__(self, width: int, size: Size) -> None:
        super().__init__()
        self.heads = size.heads
        self.norm = nn.LayerNorm(width, 1e-6)
        self.projections = nn.ModuleList(nn.Linear(width, size.heads * size.head_size) for _ in range(3))
        self.merge = nn.Sequential(nn.Linear(size.heads * size.head_size, width), nn.Dropout(size.dropout))
        self.feed = nn.Sequential(
            nn.LayerNorm(width, 1e-6),
            nn.Linear(width, size.filters),
            nn.ReLU(),
            nn.Dropout(size.dropout),
            nn.Linear(size.filters, width),
        )

    def forward(self, tokens: Tensor) -> Tensor:
        normal = self.norm(tokens)
        query, key, value = (layer(normal).unflatten(2, (self.heads, -1)).transpose(1, 2) for layer in self.projections)
        attended = nn.functional.scaled_dot_product_attention(query, key, value)
        tokens = tokens + self.merge(attended.transpose(1, 2).flatten(2))
        return torch.add(tokens, self.feed(tokens))


class PaperTransformer(nn.Module):
    def __init__(self, signals: int, width: int, classes: int) -> None:
        super().__init__()
        size = Size(blocks=8, heads=4, head_size=256, dropout=0.25)
        self.blocks = nn.Sequential(*(Encoder(width, size) for _ in range(size.blocks)))
        self.head = nn.Sequential(nn.Linear(signals, 128), nn.ReLU(), nn.Dropout(size.dropout), nn.Linear(128, classes))

    def forward(self, spectra: Tensor) -> Tensor:
        return torch.as_tensor(self.head(self.blocks(spectra).mean(2)))


class CompactTransformer(nn.Module):
    """The same blocks on a few bands of each spectrum. Its head sees every band, where the paper's sees their mean."""

    EDGES = (0, 1, 3, 8, 20, 40, 70, 120, 210)

    def __init__(self, signals: int) -> None:
        super().__init__()
        points, edges = torch.arange(self.EDGES[-1])[:, None], torch.tensor(self.EDGES)
        bands = ((points >= edges[:-1]) & (points < edges[1:])) / edges.diff()
        # A spectrum's bands rise and fall together. Stressing its shape keeps that from using up a clipped gradient.
        bands[:, 1:] = 2 * bands[:, 1:] - 1.6 * bands[:, 1:].mean(1, keepdim=True)
        self.register_buffer("bands", bands)
        size, width = Size(blocks=1, heads=2, head_size=4, dropout=0.0), len(edges) - 1
        self.blocks = nn.Sequential(*(Encoder(width, size) for _ in range(size.blocks)))
        for block in self.blocks:  # each starts as the identity, since random branches would only add to the noise
            _zeroed(block.get_submodule("merge.0"))
            _zeroed(block.get_submodule("feed.4"))
        self.odds = _zeroed(nn.Linear(signals * width, 1))

    def forward(self, spectra: Tensor) -> Tensor:
        tokens = spectra @ self.get_buffer("bands")
        # Most of the weights are the block's, and so is most of the noise. A tenth of its effect keeps that small.
        return nn.functional.pad(self.odds(tokens.lerp(self.blocks(tokens), 0.1).flatten(1)), (1, 0))


def _zeroed[Layer: nn.Module](layer: Layer) -> Layer:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer
