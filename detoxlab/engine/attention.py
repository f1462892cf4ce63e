"""Attention for tokens of many contexts that go through the model as one unpadded sequence.

Every layer but attention treats tokens one by one, so it needs no padding at all. For attention
the tokens are set out in a grid with one row per context, under a 4D mask. This plugs into stock
models through transformers' attention interface.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.masking_utils import eager_mask

from detoxlab.hardware import without_cudnn_attention

NAME = "detoxlab_grid"
ALIGNMENT = 16  # CUDA's attention copies any mask whose width is not a multiple of this
_FEW_COLUMNS = 32


@dataclass
class Store:
    """Preallocated keys and values, per layer (rows, heads, capacity, head size)."""

    capacity: int
    layers: dict[int, tuple[Tensor, ...]] = field(default_factory=dict)
    # Models without the attention interface keep their own cache instead.
    stock_cache: Any = None

    def spread(self, other: Store, copies: int) -> None:
        """Begin `copies` rows of this store with each row of `other`."""
        for layer, parts in other.layers.items():
            if layer not in self.layers:
                self.layers[layer] = tuple(
                    _blank(x[:, :, 0], len(x) * copies, self.capacity) for x in parts
                )
            for ours, part in zip(self.layers[layer], parts, strict=True):
                ours.unflatten(0, (-1, copies))[..., : other.capacity, :] = part[:, None]


@dataclass(frozen=True)
class Grid:
    """Where each of the T tokens of one forward pass sits."""

    row: Tensor  # (T,)
    column: Tensor  # (T,) place among this pass's tokens in that row
    slot: Tensor  # (T,) place among all the keys in that row
    allowed: Tensor  # (rows, columns, slots), True where the token in a column attends to a slot
    store: Store | None = None
    fixed: bool = False  # whether the pass must have the same operations whatever `allowed` holds
    # Numbers the layers of the pass, since some models go through one module several times.
    calls: Iterator[int] = field(default_factory=count, init=False)

    @property
    def capacity(self) -> int:
        return self.store.capacity if self.store else self.allowed.shape[2]

    def remember(self, key: Tensor, value: Tensor) -> tuple[Tensor, ...]:
        """Add the next layer's (T, heads, head size) to its keys and values, and give them all."""
        layers = self.store.layers if self.store else {}
        if (layer := next(self.calls)) not in layers:
            layers[layer] = tuple(_blank(x, len(self.allowed), self.capacity) for x in (key, value))
        if missing := self.capacity - layers[layer][0].shape[2]:
            layers[layer] = tuple(pad(part, (0, 0, 0, missing)) for part in layers[layer])
        for part, new in zip(layers[layer], (key, value), strict=True):
            part[self.row, :, self.slot] = new
        return layers[layer]

    def mask(self, dtype: torch.dtype) -> Tensor:
        """(rows, 1, columns, slots), to add to attention's scores.

        A column that holds no token sees one slot: some kernels give NaN where all are masked.
        """
        mask = torch.zeros_like(self.allowed, dtype=dtype)
        mask.masked_fill_(~self.allowed, torch.finfo(dtype).min)
        mask[:, :, 0].masked_fill_(~self.allowed.any(2), 0)
        return mask[:, None]


def _blank(like: Tensor, rows: int, length: int) -> Tensor:
    return like.new_zeros(rows, like.shape[1], length, like.shape[2])


def grid_attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor,
    grid: Grid | None = None,
    **kwargs: Any,
) -> tuple[Tensor, None]:
    """Takes (1, heads, T, head size) and gives (1, T, heads, head size)."""
    if grid is None:  # with a grid, the caller chooses the kernels once for the whole pass
        with without_cudnn_attention():
            output = _attend(query, key, value, attention_mask, **kwargs)
        return output.transpose(1, 2).contiguous(), None
    query, key, value = (part[0].transpose(0, 1) for part in (query, key, value))
    output = attend_in_grid(query, key, value, attention_mask, grid, **kwargs)
    return output[None].contiguous(), None


def attend_in_grid(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor, grid: Grid, **settings: Any
) -> Tensor:
    """All are (T, heads, head size), and `mask` is the grid's."""
    rows, columns, slots = grid.allowed.shape
    # Then the tokens fill the grid in order, as they do in most steps of sampling.
    full = rows * columns == query.shape[0]
    if query.dtype != value.dtype:  # under autocast, rotating widens them
        query, key = query.to(value.dtype), key.to(value.dtype)

    if full:
        queries = query.view(rows, columns, *query.shape[1:]).transpose(1, 2)
    else:
        queries = _blank(query, rows, columns)
        queries[grid.row, :, grid.column] = query
    keys, values = grid.remember(key, value)
    output = _attend(
        queries, keys.narrow(2, 0, slots), values.narrow(2, 0, slots), mask, **settings
    )
    return output.transpose(1, 2).flatten(0, 1) if full else output[grid.row, :, grid.column]


def _attend(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor,
    dropout: float = 0.0,
    scaling: float | None = None,
    softcap: float | None = None,
    s_aux: Tensor | None = None,
    **_: Any,
) -> Tensor:
    """All are (rows, heads, length, head size). torch's kernels have neither Gemma 2's `softcap` on
    the scores nor GPT-OSS's sinks, `s_aux`: a score for each head that belongs to no slot."""
    groups = query.shape[1] // key.shape[1]
    if softcap is None and s_aux is None:
        if groups > 1 and query.shape[2] <= _FEW_COLUMNS:
            # Heads that share keys become columns of one head, which reads those keys once.
            folded = query.reshape(*key.shape[:2], -1, query.shape[3])
            mask = mask.repeat(1, 1, groups, 1) if mask.shape[2] > 1 else mask
            output = _attend(folded, key, value, mask, dropout, scaling)
            return output.reshape(*query.shape[:3], -1)
        return scaled_dot_product_attention(
            query, key, value, mask, dropout, scale=scaling, enable_gqa=groups > 1
        )
    key, value = (part.repeat_interleave(groups, 1) for part in (key, value))
    scores = (query @ key.mT).float() * (scaling or query.shape[3] ** -0.5)
    if softcap is not None:
        scores = (scores / softcap).tanh() * softcap
    scores = scores + mask
    total = scores.logsumexp(3, keepdim=True)
    if s_aux is not None:
        total = total.logaddexp(s_aux.float()[:, None, None])
    return (scores - total).exp().to(value.dtype) @ value


AttentionInterface.register(NAME, grid_attention)
AttentionMaskInterface.register(NAME, eager_mask)
