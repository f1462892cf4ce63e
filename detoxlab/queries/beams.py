"""Beam search with a full language model."""

from collections.abc import Sequence

import torch

from detoxlab.engine.beam import beam_search
from detoxlab.engine.guide import Guide
from detoxlab.engine.lm import LanguageModel
from detoxlab.queries.codec import QueryCodec
from detoxlab.queries.requests import MAX_NEW_TOKENS, MAX_SESSION_TOKENS, Request, Suggestion

_BEAMS_PER_BATCH = {"cpu": 480, "cuda": 5120}


class Beams:
    """Whole queries that begin with exactly the typed characters."""

    def __init__(self, lm: LanguageModel, guide: Guide | None = None) -> None:
        self._lm, self._guide, self._codec = lm, guide, QueryCodec(lm)
        if guide:
            guide.attach(lm)

    def candidates(self, requests: Sequence[Request], n: int) -> list[list[Suggestion]]:
        """A score is a query's share of the probability of those that were found."""
        lm = self._lm
        beams = min(_BEAMS_PER_BATCH.get(lm.device.type, 480), lm.max_predictions)
        keys = MAX_SESSION_TOKENS + n * MAX_NEW_TOKENS
        size = max(1, min(beams // n, lm.max_keys // keys)) if lm.has_rows else 1
        lists = []
        for start in range(0, len(requests), size):
            batch = self._codec.requests(requests[start : start + size])
            for found in beam_search(
                lm,
                [lm.controlled(context) for context in batch.contexts],
                n,
                batch.steps,
                self._codec.end,
                batch.read,
                self._guide,
                batch.constraint,
            ):
                shares = torch.tensor([entry.log_prob for entry in found.values()]).softmax(0)
                lists.append(list(map(Suggestion, found, shares.tolist(), strict=True)))
        return lists
