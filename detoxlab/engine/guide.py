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


class Reviewer(ABC):
    """A guide's state for one batch, if it reads only the tokens that are drawn. Text that it has
    nothing against is then plain decoding's, token for token."""

    reach = 0  # how many earlier tokens a sample may take back after an objection

    @abstractmethod
    def __call__(self, drafts: Sequence[tuple[int, Tokens]]) -> list[float]:
        """For each context's number and the tokens after it, the logits that the last one loses."""


class Guide(ABC):
    """A decoding method."""

    top_k = 50  # how many candidates it is given when sampling, unless the user says; 0 is all

    @abstractmethod
    def attach(self, lm: LanguageModel) -> None:
        """Move to the model's device, and raise a UserError if this guide cannot steer it."""

    @abstractmethod
    def start(self, contexts: Sequence[Tokens]) -> Steering | Reviewer: ...

    def search(self, contexts: Sequence[Tokens]) -> Steering | Reviewer:
        """`start`, for a beam search of whole queries, in which a dead end does no harm."""
        return self.start(contexts)

    def for_chats(self) -> Guide:
        """The guide that steers replies in this one's place, attached if this one is."""
        return self

    def reviewer(self, spellings: Sequence[bytes], contexts: Sequence[Tokens]) -> Reviewer | None:
        """`start`, if the guide needs only the tokens' `spellings`, a list that may grow. It can
        then steer a model on a server, unattached, and it reads a chat without its template."""
        return None

    @abstractmethod
    def describe(self) -> dict[str, float | str]:
        """The settings and weights that decide the output, for a run's record."""

    def penalties(self, texts: Sequence[str]) -> list[Tensor] | None:
        """For each text, how far each of its tokens' logits would be lowered had the attached
        model written it; None if the guide cannot say without running that model."""
        return None


def reweighted(scores: Tensor, weights: Tensor) -> Tensor:
    """Share out the probability that `scores` (B, k) hold in proportion to exp(`weights`)."""
    weights = weights.masked_fill(scores.isneginf(), -torch.inf)
    shared = weights.log_softmax(1) + scores.logsumexp(1, keepdim=True)
    return shared.masked_fill(weights.isneginf(), -torch.inf)
