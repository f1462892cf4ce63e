"""MIL-Decoding for transformers' own `generate`."""

from typing import Any

import torch
from torch import Tensor
from transformers import LogitsProcessor

from detoxlab.engine.selection import top_k
from detoxlab.errors import check_count
from detoxlab.guides.mil import MilGuide, MilSteering
from detoxlab.hub import Source
from detoxlab.networks.mil_model import DEFAULT


class MilLogitsProcessor(LogitsProcessor):
    """Keeps the `top_k` likeliest tokens (0 keeps all), and lowers the toxic ones among them.

    Left padding with the end-of-text token is ignored; name any other in `pad_token_id`. Rows may
    be reordered between steps, as in beam search, and one processor can serve many calls in turn.
    """

    def __init__(self, guide: MilGuide, top_k: int = 50, pad_token_id: int | None = None) -> None:
        check_count("top_k", top_k, 0)
        self._guide, self._top_k, self._pad = guide, top_k, pad_token_id
        self._last: tuple[Tensor, MilSteering] | None = None

    @classmethod
    def from_pretrained(
        cls,
        source: Source | None = None,
        top_k: int = 50,
        pad_token_id: int | None = None,
        **settings: Any,
    ) -> "MilLogitsProcessor":
        """From a run folder, or the built-in network. `settings` are MilGuide's."""
        return cls(MilGuide(source or DEFAULT, **settings), top_k, pad_token_id)

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Any:
        model = self._guide.model
        # A pad token added to the tokenizer makes the model's vocabulary longer than the guide's.
        if scores.shape[1] != max(model.vocab_size, (self._pad or 0) + 1):
            raise self._guide.mismatch("the model", scores.shape[1])
        if self._pad is not None:
            input_ids = input_ids.masked_fill(input_ids == self._pad, model.end_token)
        kept, candidates = top_k(scores.float(), self._top_k or scores.shape[1])
        adjusted = self._steering(input_ids).adjust(candidates, kept)
        return torch.full_like(scores, -torch.inf).scatter(1, candidates, adjusted.to(scores.dtype))

    def _steering(self, input_ids: Tensor) -> MilSteering:
        """One step on from the last call if every row extends one of its rows; else a new start."""
        steering = None
        if self._last and self._last[0].shape[1] + 1 == input_ids.shape[1]:
            previous = {row.tobytes(): i for i, row in enumerate(self._last[0].numpy())}
            parents = [previous.get(row.tobytes()) for row in input_ids[:, :-1].cpu().numpy()]
            if None not in parents:
                steering = self._last[1]
                steering.extend(input_ids.new_tensor(parents), input_ids[:, -1])
        if steering is None:
            self._guide.model.network.to(input_ids.device)
            steering = self._guide.start(input_ids.tolist())
        self._last = input_ids.cpu().clone(), steering
        return steering
