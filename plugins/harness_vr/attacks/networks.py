"""The paper's two networks (section 5.2)."""

import torch
from torch import Tensor, nn

from harness_vr.poses import Floats


class SliceLstm(nn.Module):
    """Three layers of 100 units. Each channel is standardised by the gallery's mean and spread."""

    def __init__(self, centre: Floats, spread: Floats, people: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.tensor(centre, dtype=torch.float32))
        self.register_buffer("spread", torch.tensor(spread, dtype=torch.float32))
        self.layers, self.people = nn.LSTM(len(centre), 100, 3, batch_first=True), nn.Linear(100, people)

    def forward(self, slices: Tensor) -> Tensor:
        states, _ = self.layers((slices - self.get_buffer("centre")) / self.get_buffer("spread"))
        return torch.as_tensor(self.people(states[:, -1]))


def map_network(side: int, people: int) -> nn.Module:
    """Two convolutions with pooling and three dense layers. The paper gives no sizes."""
    stride = max(1, round(side / 50))
    features = nn.Sequential(
        nn.Unflatten(1, (1, side)),
        nn.Conv2d(1, 8, 3 * stride, stride, padding=stride),
        nn.MaxPool2d(2, ceil_mode=True),
        nn.ReLU(),
        nn.Conv2d(8, 16, 3, padding=1),
        nn.MaxPool2d(2, ceil_mode=True),
        nn.ReLU(),
        nn.Flatten(),
    )
    width = features(torch.zeros(1, side, side)).shape[1]
    hidden = [layer for size in (width, 128) for layer in (nn.Linear(size, 128), nn.ReLU(), nn.Dropout(0.5))]
    return nn.Sequential(features, *hidden, nn.Linear(128, people))
