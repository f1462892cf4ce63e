"""Attention that reads only the slots that each token sees, in float32 on a CPU.

One of 25 samples sees about a tenth of its row, but dense attention multiplies by all of it.
"""

import warnings

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from detoxlab.engine.attention import Grid

# What one sparse score costs, and setting out a pass's indices, in dense scores.
_SCORE, _SET_UP = 3, 1000


class SparseAttention:
    """Every token reads as many slots as the one that sees most, with no weight on the unseen."""

    def __init__(self, grid: Grid, seen: Tensor, heads: int, key_heads: int) -> None:
        """`seen` is (T, slots)."""
        self._grid, capacity = grid, grid.capacity
        counts = seen.sum(1, keepdim=True)
        read = seen | ((~seen).cumsum(1) <= counts.max() - counts)
        slots = read.nonzero()[:, 1].view(len(seen), -1)
        bias = torch.zeros(slots.shape).masked_fill_(~seen.gather(1, slots), -torch.inf)
        shared = torch.arange(heads)[:, None] // (heads // key_heads)
        starts = (grid.row * key_heads + shared) * capacity
        # Head by head, so that a context's keys stay in the processor's cache.
        self._places = (starts.int()[:, :, None] + slots.int()).flatten(0, 1)
        queries, width = self._places.shape
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sparse ")
            self._pattern = torch.sparse_csr_tensor(
                torch.arange(queries + 1, dtype=torch.int32) * width,
                self._places.flatten(),
                bias.repeat(heads, 1).flatten(),
                (queries, len(grid.allowed) * key_heads * capacity),
                check_invariants=False,
            )

    @classmethod
    def if_faster(cls, grid: Grid, heads: int, key_heads: int) -> SparseAttention | None:
        if grid.fixed or not grid.allowed.is_cpu or grid.allowed.shape[1] <= _SCORE:
            return None
        seen = grid.allowed[grid.row, grid.column]
        cost = _SET_UP + _SCORE * len(seen) * int(seen.sum(1).max())
        return cls(grid, seen, heads, key_heads) if cost < grid.allowed.numel() else None

    def __call__(self, query: Tensor, key: Tensor, value: Tensor, scaling: float) -> Tensor:
        """All are (T, heads, head size)."""
        keys, values = (part.flatten(0, 2) for part in self._grid.remember(key, value))
        queries = query.transpose(0, 1).flatten(0, 1)
        scores = torch.sparse.sampled_addmm(self._pattern, queries, keys.t(), alpha=scaling)
        weights = scores.values().view(self._places.shape).softmax(1)
        output = embedding_bag(self._places, values, per_sample_weights=weights, mode="sum")
        return output.view(-1, len(query), output.shape[1]).transpose(0, 1)
