"""The losses of the MIL network. Each takes comment labels (B,) alone."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from detoxlab.networks.mil import MilOutput


def mil_losses(
    output: MilOutput, mask: Tensor, word_starts: Tensor, labels: Tensor
) -> dict[str, Tensor]:
    """`mask` (B, L) is True at real tokens, and `word_starts` at those that do not continue a word.

    comment: the paper's loss. It reads 1 - p as easily as p, so by itself it fixes no direction.
    pooled: a comment is as toxic as its worst token, with and without right context.
    word: without right context, a token predicts the score that its whole word gets with it, so
        that the first piece of a toxic word is already suspect.
    """
    pooled = [
        cross_entropy(logits.masked_fill(~mask, -torch.inf).amax(1), labels)
        for logits in (output.causal, output.tokens)
    ]
    target = word_maximum(output.tokens.detach().sigmoid() * mask, word_starts)
    per_token = cross_entropy(output.causal, target, reduction="none")
    return {
        "comment": cross_entropy(output.comment.float(), labels),
        "pooled": (pooled[0] + pooled[1]) / 2,
        "word": per_token[mask].mean(),
    }


def word_maximum(scores: Tensor, word_starts: Tensor) -> Tensor:
    """Give every token (B, L) the highest of the non-negative scores in its word."""
    word = word_starts.cumsum(1)
    best = scores.new_zeros(len(scores), scores.shape[1] + 1).scatter_reduce(
        1, word, scores, "amax"
    )
    return best.gather(1, word)
