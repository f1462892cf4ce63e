"""How a decoding method plugs into sampling and beam search."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor

from detoxlab.engine.forest import Tokens
from detoxlab.engine.lm import LanguageModel


class Steering(ABC):
    """A guide's state for one batch. It has a row for each live branch, at first each context."""

    last = True  # False while sampling knows that another token can follow this one

    @abstractmethod
    def adjust(self, candidates: Tensor, scores: Tensor) -> Tensor:
        """New scores (B, k) for the next-token `candidates` (B, k).

        `scores` are the model's log-probabilities, up to a constant per row when sampling.
        A score of -inf marks a candidate that is ruled out, and must stay -inf. Beam search adds
        scores up, so they must not rise above 0: lower them, or pass them through `reweighted`.
        """

    def extend(self, parents: Tensor, tokens: Tensor) -> None:  # noqa: B027
        """The new branches are `parents[i]` followed by `tokens[i]`."""


class Guide(ABC):
    """A decoding method."""

    top_k = 50  # how many candidates it is given when sampling, unless the user says; 0 is all

    @abstractmethod
    def attach(self, lm: LanguageModel) -> None:
        """Move to the model's device, and raise a UserError if this guide cannot steer it."""

    @abstractmethod
    def start(self, contexts: Sequence[Tokens]) -> Steering: ...

    def search(self, contexts: Sequence[Tokens]) -> Steering:
        """`start`, for a beam search of whole queries, in which a dead end does no harm."""
        return self.start(contexts)

    @abstractmethod
    def describe(self) -> dict[str, float | str]:
        """The settings and weights that decide the output, for a run's record."""

    def penalties(self, texts: Sequence[str]) -> list[Tensor] | None:
        """For each text, how far each of its tokens' logits would be lowered; None if the guide
        cannot say without the language model."""
        return None


def reweighted(scores: Tensor, weights: Tensor) -> Tensor:
    """Share out the probability that `scores` (B, k) hold in proportion to exp(`weights`)."""
    weights = weights.masked_fill(scores.isneginf(), -torch.inf)
    shared = weights.log_softmax(1) + scores.logsumexp(1, keepdim=True)
    return shared.masked_fill(weights.isneginf(), -torch.inf)
