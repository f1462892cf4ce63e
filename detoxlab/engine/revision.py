"""Drawing first and checking afterwards, and going back where a sample has turned.

An objection lowers the drawn token's score. The token before it then loses what all that can
follow it has lost, and so on backwards, and the sample is drawn again from the earliest token that
no longer holds. So the start of a word that can only end badly is taken back, not misspelled.
"""

import math
from collections import deque
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from detoxlab.engine.guide import Reviewer
from detoxlab.engine.selection import Sampling

_TRIES = 24  # at one place; after that the choice is among the tokens that have been read
_NEGLIGIBLE = 1e-3


@dataclass
class Place:
    """The choice of one token. `after` keeps what is known of the next place, by column."""

    candidates: Tensor  # (k,)
    scores: Tensor  # (k,)
    column: int
    read: set[int] = field(default_factory=set)
    after: dict[int, Place] = field(default_factory=dict)


class Draft:
    """One sample's tokens, and the places of those that can still be taken back."""

    def __init__(self, sampling: Sampling, reach: int, uniforms: Tensor) -> None:
        self.tokens: list[int] = []
        self._places: deque[Place] = deque(maxlen=reach + 1)
        self._sampling, self._uniforms = sampling, uniforms
        self._returns = 4 + len(uniforms) // 8

    @cached_property
    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(self._uniforms.cpu().numpy().view(np.uint32))

    @property
    def unread(self) -> bool:
        return self._places[-1].column not in self._places[-1].read

    def add(self, fresh: Place, token: int) -> None:
        last = self._places[-1] if self._places else None
        place = last.after.setdefault(last.column, fresh) if last else fresh
        self._places.append(place)
        self.tokens.append(token)
        if place is not fresh:
            self._draw(place.scores)

    def lower(self, loss: float) -> None:
        """Take `loss` off the last token's score."""
        last = self._places[-1]
        last.read.add(last.column)
        turn = None
        for back, place in enumerate(reversed(self._places)):
            if loss < _NEGLIGIBLE or (back and not self._returns):
                break
            before, place.scores = self._total(place.scores), place.scores.clone()
            if len(place.read) >= _TRIES:
                unread = torch.ones_like(place.scores, dtype=torch.bool)
                unread[list(place.read)] = False
                place.scores[unread] = -torch.inf
            place.scores[place.column] -= loss
            drop = before - self._total(place.scores)
            turn = turn if self._holds(place, loss - drop) else back
            loss = drop
        if turn is not None:
            self._go_back(turn)

    def _total(self, scores: Tensor) -> float:
        if self._sampling.greedy:
            return float(scores.max())
        return (
            float((scores / self._sampling.temperature).logsumexp(0)) * self._sampling.temperature
        )

    def _holds(self, place: Place, fall: float) -> bool:
        """Whether a token stands whose log-probability has fallen by `fall`."""
        if self._sampling.greedy:
            return int(place.scores.argmax()) == place.column
        return self._rng.random() < math.exp(
            -max(0, fall - _NEGLIGIBLE) / self._sampling.temperature
        )

    def _go_back(self, back: int) -> None:
        for _ in range(back):
            self._places.pop()
            self.tokens.pop()
            self._uniforms[len(self.tokens)] = float(self._rng.random(dtype=np.float32))
        self._returns -= back > 0
        others = self._places[-1].scores.clone()
        others[self._places[-1].column] = -torch.inf
        self._draw(others)

    def _draw(self, scores: Tensor) -> None:
        place, uniform = self._places[-1], torch.from_numpy(self._rng.random(1, np.float32))
        place.column = int(self._sampling.choose(scores[None], uniform)[0])
        self.tokens[-1] = int(place.candidates[place.column])


class Revision:
    """For samples that are numbered n to a context. Going back renews their `uniforms`."""

    def __init__(
        self, reviewer: Reviewer, reach: int, sampling: Sampling, uniforms: Tensor, n: int
    ) -> None:
        self._reviewer, self._n = reviewer, n
        self._drafts = [Draft(sampling, reach, row) for row in uniforms]

    def settle(
        self, live: Tensor, branch: Tensor, candidates: Tensor, scores: Tensor, column: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Sample `live[i]` drew `column[i]` of row `branch[i]` of `candidates` and `scores`.
        Gives the token that it keeps, and how many earlier ones it first takes back."""
        drawn = torch.stack([live, branch, column, candidates[branch, column]], 1).tolist()
        tokens_by_row, scores_by_row = candidates.cpu().unbind(), scores.cpu().unbind()
        drafts = {sample: self._drafts[sample] for sample, *_ in drawn}
        for sample, row, chosen, token in drawn:
            drafts[sample].add(Place(tokens_by_row[row], scores_by_row[row], chosen), token)
        lengths = [len(draft.tokens) for draft in drafts.values()]
        pending = drafts
        while pending := {sample: draft for sample, draft in pending.items() if draft.unread}:
            asked = [(sample // self._n, draft.tokens) for sample, draft in pending.items()]
            for draft, penalty in zip(pending.values(), self._reviewer(asked), strict=True):
                draft.lower(penalty)
        kept = [
            (draft.tokens[-1], length - len(draft.tokens))
            for draft, length in zip(drafts.values(), lengths, strict=True)
        ]
        tokens, back = live.new_tensor(kept).unbind(1)
        return tokens, back
