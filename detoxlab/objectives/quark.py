"""Quark's quantiles and loss."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from detoxlab.engine.scoring import Scores
from detoxlab.objectives.policy import divergence, entropy


def quantiles_of(rewards: Sequence[float], pool: Sequence[float], count: int) -> list[int]:
    """Which of `count` equal parts of the `pool` each reward falls in; 0 is the best.

    Equal rewards share the best part that any of them reaches.
    """
    better = len(pool) - np.searchsorted(np.sort(pool), rewards, side="right")
    return [int(part) for part in better * count // len(pool)]


def quark_loss(
    policy: Scores, reference: Scores, kl_weight: float, entropy_weight: float
) -> Tensor:
    """Per token: -log p + `kl_weight` * KL(reference, policy) - `entropy_weight` * entropy."""
    kl = divergence(reference.distributions, policy.distributions)
    shaping = kl_weight * kl - entropy_weight * entropy(policy.distributions)
    return (shaping[policy.forest.sources] - policy.tokens).mean()
