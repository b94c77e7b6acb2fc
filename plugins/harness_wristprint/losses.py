"""The paper's losses on the embeddings φ(s) of one batch of windows (its section 4.1).

All three get embeddings of unit length. In the paper they are free, so a network can lower the consistency-distinction
and triplet losses without end, and the center loss to zero, merely by scaling them.
"""

import torch
from torch import Tensor

_PERCENTILE = 0.95  # the paper's ψ


def consistency_distinction(embeddings: Tensor, people: Tensor, alpha: float) -> Tensor:
    """max(0, C − D + αC): zero once the distinction D is 1 + α times the consistency C.

    The paper has no hinge, but describes one: training is to go on "until" D is a set multiple of C. As in its formula,
    a window's distance to its own person counts the window itself. People absent from the batch are left out.
    """
    own = people[:, None] == torch.unique(people)  # windows × people
    if own.shape[1] < 2:
        return embeddings.new_zeros(())
    to_person = _squared_distances(embeddings) @ (own / own.sum(0)).to(embeddings.dtype)  # d(s, S_u)
    consistency = to_person.masked_fill(~own, torch.nan).nanquantile(_PERCENTILE, dim=0).mean()
    distinction = to_person.masked_fill(own, torch.inf).amin(1).mean()
    return torch.relu(consistency - distinction + alpha * consistency)


def triplet(embeddings: Tensor, people: Tensor, alpha: float) -> Tensor:
    """The mean over all the batch's triplets, with the usual hinge. A sum would make λ depend on the batch's size."""
    distances = _squared_distances(embeddings).clamp(min=1e-12).sqrt()
    same = people[:, None] == people
    anchors, positives = same.clone().fill_diagonal_(False).nonzero().T
    excess = distances[anchors, positives, None] - distances[anchors] + alpha
    negatives = ~same[anchors]
    return (excess.relu() * negatives).sum() / negatives.sum().clamp(min=1)


def center(embeddings: Tensor, people: Tensor) -> Tensor:
    """Half the mean squared distance to a person's centroid, which is taken within the batch."""
    same = (people[:, None] == people).to(embeddings.dtype)
    centroids = same @ embeddings / same.sum(1, keepdim=True)
    return (embeddings - centroids).square().sum(1).mean() / 2


def _squared_distances(embeddings: Tensor) -> Tensor:
    squares = embeddings.square().sum(1)
    return (squares[:, None] + squares - 2 * embeddings @ embeddings.T).clamp(min=0)
