"""Finding the best few of a large vocabulary, and choosing among them."""

from dataclasses import dataclass

import torch
from torch import Tensor

from detoxlab.settings import check_settings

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


@dataclass(frozen=True)
class Sampling:
    """The order is top-k (0 keeps all), the guide, temperature, top-p."""

    top_k: int = 50
    top_p: float = 1.0
    temperature: float = 1.0
    greedy: bool = False

    def __post_init__(self) -> None:
        check_settings("decoding", vars(self))

    def candidates(self, scores: Tensor) -> tuple[Tensor, Tensor]:
        """From scores (B, vocabulary), those that top-k keeps, and their tokens."""
        if self.top_k:
            return top_k(scores, self.top_k)
        return scores, torch.arange(scores.shape[1], device=scores.device).expand_as(scores)

    def choose(self, scores: Tensor, uniform: Tensor) -> tuple[Tensor, Tensor]:
        """Columns of `scores` (B, k), drawn by `uniform` (B,), and their log-probabilities."""
        if self.greedy:
            return scores.argmax(1), torch.zeros_like(uniform)
        weights = (scores / self.temperature).softmax(1)
        if self.top_p < 1:
            weights = weights * nucleus(weights, self.top_p)
        totals = weights.cumsum(1)
        # The first total to reach a point in (0, total] belongs to a column of positive weight.
        column = torch.searchsorted(totals, (1 - uniform[:, None]) * totals[:, -1:])
        return column[:, 0], (weights.gather(1, column) / totals[:, -1:]).log()[:, 0]
