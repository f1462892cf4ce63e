"""Growing many branches from shared contexts, one token at a time."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import pad

from detoxlab.engine.attention import ALIGNMENT, Grid, Store
from detoxlab.engine.forest import Forest, Tokens, columns_of
from detoxlab.engine.lm import LanguageModel


class Branches:
    """The B live branches of a batch of contexts; at first, one per context.

    Keys and values are only ever appended. A branch is a mask over its row's slots, so forking,
    reordering and dropping branches moves no cache.
    """

    logits: Tensor  # (B, vocabulary) for each branch's next token
    context: Tensor  # (B,) the context of each branch, in ascending order
    position: Tensor  # (B,) of each branch's last token
    sees: Tensor  # (B, slots) True where a branch attends to a slot of its row in `store`

    def __init__(self, lm: LanguageModel, contexts: Sequence[Tokens], room: int = 64) -> None:
        """`room` is for the tokens added to one context, over all branches. It grows if need be."""
        forest = Forest.grow(contexts, [()] * len(contexts), lm)
        grid, last = forest.grid, forest.predictors
        room *= 1 if lm.has_rows else len(contexts)
        room += -(grid.allowed.shape[2] + room) % ALIGNMENT
        self._lm = lm
        self.store = Store(grid.allowed.shape[2] + room)
        self._row = grid.row[last]
        self.position = forest.positions[last]
        self._filled = torch.bincount(grid.row)
        self.sees = pad(grid.allowed[self._row, grid.column[last]], (0, room))
        self.context = torch.arange(len(contexts), device=lm.device)
        self.logits = lm(forest.tokens, forest.positions, replace(grid, store=self.store), last)

    def extend(self, parents: Tensor, tokens: Tensor, back: Tensor | None = None) -> None:
        """The new branches are `parents[i]`, less its last `back[i]` tokens, followed by
        `tokens[i]`. They are ordered by context."""
        self.context, self._row = self.context[parents], self._row[parents]
        self.position = self.position[parents] + 1
        self._drop_finished_rows()
        every = torch.arange(len(tokens), device=tokens.device)
        column = columns_of(self._row)
        slot = self._filled[self._row] + column
        self._filled = self._filled.index_add(0, self._row, torch.ones_like(self._row))
        columns, slots = (torch.stack([column.max(), slot.max()]) + 1).tolist()
        self.sees = self.sees[parents]
        if back is not None:
            seen = self.sees.cumsum(1)
            self.sees &= seen <= seen[:, -1:] - back[:, None]
            self.position -= back
        if slots > self.store.capacity:
            self.store.capacity = 2 * slots
        if slots > self.sees.shape[1]:
            self.sees = pad(self.sees, (0, self.store.capacity - self.sees.shape[1]))
        self.sees[every, slot] = True
        allowed = self.sees.new_zeros(len(self._filled), columns, slots)
        allowed[self._row, column] = self.sees[:, :slots]
        grid = Grid(self._row, column, slot, allowed, self.store)
        self.logits = self._lm(tokens, self.position, grid, every)

    def try_out(self, candidates: Tensor) -> None:
        """Run the model on each branch with each of its `candidates` (B, k), and keep nothing."""
        parents = torch.arange(len(candidates), device=candidates.device)
        copy(self).extend(parents.repeat_interleave(candidates.shape[1]), candidates.flatten())
        if self.store.stock_cache is not None:
            self.store.stock_cache.crop(-candidates.numel())

    def _drop_finished_rows(self) -> None:
        """Attention reads every row, so once a quarter have no branch left, the rest are copied."""
        if len(self._filled) == 1:
            return
        kept, row = self._row.unique_consecutive(return_inverse=True)
        if 4 * len(kept) <= 3 * len(self._filled):
            self._row, self._filled, layers = row, self._filled[kept], self.store.layers
            for layer, parts in layers.items():
                layers[layer] = tuple(part[kept] for part in parts)
