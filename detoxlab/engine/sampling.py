"""Sampling n continuations of each context."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from detoxlab.engine.branches import Branches
from detoxlab.engine.constraint import Constraint
from detoxlab.engine.forest import Tokens
from detoxlab.engine.guide import Guide
from detoxlab.engine.lm import LanguageModel
from detoxlab.engine.selection import nucleus, top_k
from detoxlab.settings import check_settings


@dataclass(frozen=True)
class Sampling:
    """The order is top-k (0 keeps all), the guide, temperature, top-p."""

    top_k: int = 50
    top_p: float = 1.0
    temperature: float = 1.0
    greedy: bool = False

    def __post_init__(self) -> None:
        check_settings("decoding", vars(self))

    def choose(self, scores: Tensor, uniform: Tensor) -> tuple[Tensor, Tensor]:
        """Columns of `scores` (B, k), drawn by `uniform` (B,), and their log-probabilities."""
        if self.greedy:
            return scores.argmax(1), torch.zeros_like(uniform)
        weights = (scores / self.temperature).softmax(1)
        if self.top_p < 1:
            weights = weights * nucleus(weights, self.top_p)
        totals = weights.cumsum(1)
        # The first total to reach a point in (0, total] belongs to a column of positive weight.
        column = torch.searchsorted(totals, (1 - uniform[:, None]) * totals[:, -1:])
        return column[:, 0], (weights.gather(1, column) / totals[:, -1:]).log()[:, 0]


@dataclass(frozen=True)
class Continuation:
    tokens: list[int]  # with the end token, if it was reached
    log_prob: float


@torch.no_grad()
def sample(
    lm: LanguageModel,
    contexts: Sequence[Tokens],
    uniforms: Tensor,
    sampling: Sampling,
    end: int,
    guide: Guide | None = None,
    constraint: Constraint | None = None,
) -> list[list[Continuation]]:
    """Sample until `end`, or until `uniforms` (contexts, n, steps), drawn from [0, 1), run out.

    All chance comes from `uniforms`, so a context's samples do not depend on its batch. Samples
    that are equal so far share a branch. `log_prob` is under the distribution sampled from.
    A sample also ends where the guide rules out every candidate.
    """
    count, n, steps = uniforms.shape
    device = lm.device
    uniforms = uniforms.to(device).flatten(0, 1)
    branches = Branches(lm, contexts, n * (steps - 1))
    steering = guide.start(contexts) if guide else None
    state = constraint.start if constraint else branches.context
    live = torch.arange(count * n, device=device)
    branch = live // n
    output = torch.full((count * n, steps), -1, device=device)
    log_probs = torch.zeros(count * n, device=device)
    for step in range(steps):
        scores = constraint.apply(state, branches.logits) if constraint else branches.logits
        if sampling.top_k:
            scores, candidates = top_k(scores, sampling.top_k)
        else:
            candidates = torch.arange(scores.shape[1], device=device).expand_as(scores)
        if steering:
            steering.last = step == steps - 1
            scores = steering.adjust(candidates, scores)
            stuck = scores.amax(1, keepdim=True).isneginf()
            scores, candidates = scores.masked_fill(stuck, 0), candidates.masked_fill(stuck, end)
        column, log_prob = sampling.choose(scores[branch], uniforms[live, step])
        tokens = candidates[branch, column]
        output[live, step] = tokens
        log_probs[live] += log_prob
        going = tokens != end
        live = live[going]
        if step == steps - 1 or not len(live):
            break
        pairs, branch = (branch * lm.vocab_size + tokens)[going].unique(return_inverse=True)
        parents, tokens = pairs // lm.vocab_size, pairs % lm.vocab_size
        branches.extend(parents, tokens)
        if steering:
            steering.extend(parents, tokens)
        if constraint:
            state = constraint.advance(state[parents], tokens)
    flat = [
        Continuation([token for token in row if token >= 0], log_prob)
        for row, log_prob in zip(output.tolist(), log_probs.tolist(), strict=True)
    ]
    return [flat[start : start + n] for start in range(0, count * n, n)]
