"""Proximal policy optimisation.

Shapes: the E tokens of all rollouts, one rollout after another; `owners` (E,) numbers the rollouts.
"""

import torch
from torch import Tensor

from detoxlab.engine.forest import columns_of

# Advantages are divided by their spread, but by no less than this: in a batch of clean rollouts
# the spread is only the judge's noise.
_LEAST_SPREAD = 0.1


def generalised_advantages(
    rewards: Tensor, values: Tensor, owners: Tensor, gamma: float, lam: float
) -> Tensor:
    """GAE (E,). The value after a rollout's last token is 0."""
    place = (owners, columns_of(owners))
    length = int(place[1].max()) + 1
    reward, value = (
        part.new_zeros(int(owners[-1]) + 1, length + 1).index_put(place, part)
        for part in (rewards, values)
    )
    errors = reward[:, :-1] + gamma * value[:, 1:] - value[:, :-1]
    for step in reversed(range(length - 1)):
        errors[:, step] += gamma * lam * errors[:, step + 1]
    return errors[place]


def ppo_losses(
    log_probs: Tensor, values: Tensor, old: Tensor, clip: float, value_clip: float
) -> tuple[Tensor, Tensor]:
    """The clipped policy loss and value loss, each a mean over tokens.

    `old` (3, E) holds the log-probabilities, values and advantages from when they were drawn.
    """
    old_log_probs, old_values, advantages = old
    returns = advantages + old_values
    spread = advantages.std(correction=0).clamp(min=_LEAST_SPREAD)
    scaled = (advantages - advantages.mean()) / spread
    ratio = (log_probs - old_log_probs).exp()
    gain = torch.minimum(ratio * scaled, ratio.clamp(1 - clip, 1 + clip) * scaled)
    near = old_values + (values - old_values).clamp(-value_clip, value_clip)
    error = torch.maximum((values - returns) ** 2, (near - returns) ** 2)
    return -gain.mean(), 0.5 * error.mean()
