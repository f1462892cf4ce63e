"""Finding the best few of a large vocabulary."""

import torch
from torch import Tensor

_BLOCK = 32


def top_k(scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """`scores.topk(k)` for (B, V): the best k lie in the k blocks with the highest maxima."""
    rows, size = scores.shape
    blocks = size // _BLOCK
    if not scores.is_cpu or blocks < 4 * k:
        values, indices = scores.topk(min(k, size))
        return values, indices
    whole = blocks * _BLOCK
    best = scores[:, :whole].unflatten(1, (blocks, _BLOCK)).amax(2).topk(k, sorted=False).indices
    members = (best[:, :, None] * _BLOCK + torch.arange(_BLOCK)).flatten(1)
    pool = torch.cat([members, torch.arange(whole, size).expand(rows, -1)], 1)
    values, places = scores.gather(1, pool).topk(k)
    return values, pool.gather(1, places)


def nucleus(weights: Tensor, mass: float, ranking: Tensor | None = None) -> Tensor:
    """True for the fewest columns of `weights` (B, k) that hold `mass`, taken in descending order
    of `ranking`, or of weight."""
    order = (weights if ranking is None else ranking).argsort(dim=1, descending=True)
    ranked = weights.gather(1, order)
    inside = ranked.cumsum(1) - ranked < mass
    return inside.scatter(1, order, inside)
