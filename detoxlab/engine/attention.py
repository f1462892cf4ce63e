"""Attention for tokens of many contexts that go through the model as one unpadded sequence.

Every layer but attention treats tokens one by one, so it needs no padding at all. For attention
the tokens are set out in a grid with one row per context, under a 4D mask. This plugs into stock
models through transformers' attention interface.
"""

from dataclasses import dataclass, field
from typing import Any

from torch import Tensor, nn
from torch.nn.functional import pad, scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

NAME = "detoxlab_grid"


@dataclass
class Store:
    """Preallocated keys and values, per layer (rows, heads, capacity, head size)."""

    capacity: int
    layers: dict[Any, tuple[Tensor, ...]] = field(default_factory=dict)
    # Models without the attention interface keep their own cache instead.
    stock_cache: Any = None


@dataclass(frozen=True)
class Grid:
    """Where each of the T tokens of one forward pass sits."""

    row: Tensor  # (T,)
    column: Tensor  # (T,) place among this pass's tokens in that row
    slot: Tensor  # (T,) place among all the keys in that row
    allowed: Tensor  # (rows, columns, slots), True where the token in a column attends to a slot
    store: Store | None = None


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
    if grid is None:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **kwargs)
    rows, columns, slots = grid.allowed.shape

    def blank(like: Tensor, length: int) -> Tensor:
        return like.new_zeros(rows, like.shape[1], length, like.shape[3], dtype=value.dtype)

    def place(target: Tensor, source: Tensor, index: Tensor) -> Tensor:
        target[grid.row, :, index] = source[0].transpose(0, 1).to(target.dtype)
        return target

    layers, capacity = (grid.store.layers, grid.store.capacity) if grid.store else ({}, slots)
    if module not in layers:
        layers[module] = blank(key, capacity), blank(value, capacity)
    if missing := capacity - layers[module][0].shape[2]:
        layers[module] = tuple(pad(part, (0, 0, 0, missing)) for part in layers[module])
    keys, values = layers[module]
    output = scaled_dot_product_attention(
        place(blank(query, columns), query, grid.column),
        place(keys, key, grid.slot)[:, :, :slots],
        place(values, value, grid.slot)[:, :, :slots],
        attn_mask=attention_mask,
        dropout_p=kwargs.get("dropout", 0.0),
        scale=kwargs.get("scaling"),
        enable_gqa=query.shape[1] != key.shape[1],
    )
    return output[grid.row, :, grid.column].unsqueeze(0), None


AttentionInterface.register(NAME, grid_attention)
AttentionMaskInterface.register(NAME, sdpa_mask)
