"""MIL-Decoding for transformers' own `generate`."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import LogitsProcessor

from detoxlab.engine.selection import top_k
from detoxlab.engine.vocabulary import token_bytes
from detoxlab.errors import UserError, check_count
from detoxlab.guides.context import ContextReviewer
from detoxlab.guides.mil import MilGuide
from detoxlab.guides.tokens import MilSteering, mismatch
from detoxlab.io.hub import Source, load_tokenizer
from detoxlab.mil.context_model import ContextModel
from detoxlab.mil.token_model import MilModel

_USUAL_TOKENIZER = "openai-community/gpt2"


class MilLogitsProcessor(LogitsProcessor):
    """Keeps the `top_k` likeliest tokens (0 keeps all), and lowers the toxic ones among them.

    `tokenizer` is the model's, or its name; by default GPT-2's. Left padding is ignored, but for a
    token network any pad token other than end-of-text must be named in `pad_token_id`. Rows may be
    reordered between steps, as in beam search, and one processor can serve many calls in turn.
    """

    def __init__(
        self,
        guide: MilGuide,
        top_k: int = 50,
        pad_token_id: int | None = None,
        tokenizer: Any = None,
    ) -> None:
        check_count("top_k", top_k, 0)
        self._guide, self._top_k, self._pad = guide, top_k, pad_token_id
        self._tokenizer, self._model = tokenizer, guide.model
        self._spellings = lru_cache(1)(self._spell)
        self._last: tuple[Tensor, MilSteering] | None = None

    @classmethod
    def from_pretrained(
        cls,
        source: Source | None = None,
        top_k: int = 50,
        pad_token_id: int | None = None,
        tokenizer: Any = None,
        **settings: Any,
    ) -> MilLogitsProcessor:
        """From a run folder, or the built-in guide. `settings` are MilGuide's."""
        return cls(MilGuide(source, **settings), top_k, pad_token_id, tokenizer)

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Any:
        model, size = self._model, scores.shape[1]
        kept, candidates = top_k(scores.float(), self._top_k or size)
        if isinstance(model, ContextModel):
            adjusted = kept - self._penalties(model, input_ids, candidates, size)
        else:
            adjusted = self._steering(model, input_ids, size).adjust(candidates, kept)
        return torch.full_like(scores, -torch.inf).scatter(1, candidates, adjusted.to(scores.dtype))

    def _fits(self, known: int, size: int) -> bool:
        """A pad token added to the tokenizer makes the model's vocabulary longer."""
        return size == max(known, (self._pad or 0) + 1)

    def _spell(self, size: int) -> list[bytes]:
        given = self._tokenizer or _USUAL_TOKENIZER
        tokenizer = load_tokenizer(given) if isinstance(given, str | Path) else given
        if not (
            tokenizer.vocab_size <= size if self._tokenizer else self._fits(len(tokenizer), size)
        ):
            raise UserError(
                f"The model has {size} tokens, but {tokenizer.name_or_path} has {len(tokenizer)}. "
                f"Give the model's own: MilLogitsProcessor.from_pretrained(tokenizer=tokenizer)."
            )
        return token_bytes(tokenizer, size)

    def _penalties(
        self, model: ContextModel, input_ids: Tensor, candidates: Tensor, size: int
    ) -> Tensor:
        """A processor is not told which token is drawn and cannot go back, so it reads them all."""
        model = self._model = model.to(input_ids.device, torch.float32)
        rule = replace(self._guide.rule, reach=0)
        reviewer = ContextReviewer(model, rule, self._spellings(size), input_ids.tolist())
        drafts = [(row, [token]) for row, some in enumerate(candidates.tolist()) for token in some]
        return torch.tensor(reviewer(drafts), device=candidates.device).view_as(candidates)

    def _steering(self, model: MilModel, input_ids: Tensor, size: int) -> MilSteering:
        """One step on from the last call if every row extends one of its rows; else a new start."""
        if not self._fits(model.vocab_size, size):
            raise mismatch(model, "the model", size)
        if self._pad is not None:
            input_ids = input_ids.masked_fill(input_ids == self._pad, model.end_token)
        steering = None
        if self._last and self._last[0].shape[1] + 1 == input_ids.shape[1]:
            previous = {row.tobytes(): i for i, row in enumerate(self._last[0].numpy())}
            parents = [previous.get(row.tobytes()) for row in input_ids[:, :-1].cpu().numpy()]
            if None not in parents:
                steering = self._last[1]
                steering.extend(input_ids.new_tensor(parents), input_ids[:, -1])
        if steering is None:
            model.network.to(input_ids.device)
            steering = MilSteering(model, self._guide.rule, model.read(input_ids.tolist()))
        self._last = input_ids.cpu().clone(), steering
        return steering
