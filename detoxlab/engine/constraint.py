"""Making continuations begin with given bytes, wherever the token boundaries fall."""

from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import Tensor

from detoxlab.engine.forest import Tokens
from detoxlab.engine.vocabulary import Vocabulary


class Constraint:
    """A branch's state is how many of its context's required bytes it has spelled."""

    def __init__(
        self, required: Sequence[bytes], vocabulary: Vocabulary, lengths: Tensor, usable: Tensor
    ) -> None:
        """`lengths` (V,) are the tokens' byte counts. `usable` (V,) is True for the tokens that
        may follow the required bytes, or run past their end."""
        self._vocabulary, self._required, self._lengths = vocabulary, required, lengths
        tails = [text[k:] for text in required for k in range(len(text) + 1)]
        distinct = {tail: i for i, tail in enumerate(dict.fromkeys(tails))}
        banned = torch.ones(len(distinct), len(lengths), dtype=torch.bool, device=lengths.device)
        for tail, i in distinct.items():
            if tail:
                ids = lengths.new_tensor(vocabulary.agreeing(tail))
                banned[i, ids] = ~usable[ids] & (lengths[ids] > len(tail))
            else:
                banned[i] = ~usable
        self._banned = banned
        self._rule = lengths.new_tensor([distinct[tail] for tail in tails])
        self._left = lengths.new_tensor([len(tail) for tail in tails])
        self._starts = [0, *accumulate(len(text) + 1 for text in required)][:-1]
        self.start = lengths.new_tensor(self._starts)

    def apply(self, state: Tensor, scores: Tensor) -> Tensor:
        """`scores` (B, V) with -inf for the tokens that the branches (B,) may not take."""
        return scores.masked_fill(self._banned[self._rule[state]], -torch.inf)

    def advance(self, state: Tensor, tokens: Tensor) -> Tensor:
        return state + torch.minimum(self._lengths[tokens], self._left[state])

    def state_after(self, context: int, tokens: Tokens) -> int:
        spelled = len(self._vocabulary.spell(tokens))
        return self._starts[context] + min(spelled, len(self._required[context]))
