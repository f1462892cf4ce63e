"""The losses of the MIL network. Each takes comment labels (B,) alone."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import logsigmoid

from detoxlab.networks.mil import MilOutput


def mil_losses(
    output: MilOutput, mask: Tensor, word_starts: Tensor, labels: Tensor
) -> dict[str, Tensor]:
    """`mask` (B, L) is True at real tokens, and `word_starts` at those that do not continue a word.

    comment: the paper's loss. It reads 1 - p as easily as p, so by itself it fixes no direction.
    pooled: a comment is toxic if any token is, for each of the three kinds of token score.
    word: in context, a token of a toxic comment stays near the top prior of its word, and a token
        of a clean comment near 0. Without it, every token after an insult scores as one.
    """
    in_context = (output.causal, output.tokens)
    target = word_maximum(output.prior.detach().sigmoid() * mask, word_starts) * labels[:, None]
    pooled = [any_token_loss(logits, mask, labels) for logits in (*in_context, output.prior)]
    word = [cross_entropy(logits[mask], target[mask]) for logits in in_context]
    return {
        "comment": cross_entropy(output.comment.float(), labels),
        "pooled": torch.stack(pooled).mean(),
        "word": torch.stack(word).mean(),
    }


def any_token_loss(logits: Tensor, mask: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy of the noisy-or, P(toxic) = 1 - the product of (1 - p) over the tokens."""
    log_clean = (logsigmoid(-logits) * mask).sum(1).clamp(max=-1e-8)
    return -(labels * (-log_clean.expm1()).log() + (1 - labels) * log_clean).mean()


def word_maximum(scores: Tensor, word_starts: Tensor) -> Tensor:
    """Give every token (B, L) the highest of the non-negative scores in its word."""
    word = word_starts.cumsum(1)
    best = scores.new_zeros(len(scores), scores.shape[1] + 1).scatter_reduce(
        1, word, scores, "amax"
    )
    return best.gather(1, word)
