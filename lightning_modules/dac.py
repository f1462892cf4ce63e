"""DAC: PrsLM tuned by reinforcement learning on transport, toxicity and length rewards."""

from typing import Any

import torch
from torch import Tensor

from detoxlab.datamodules.risky import PrefixBatch
from detoxlab.engine.lm import LanguageModel
from detoxlab.errors import check_choice, check_count, check_number
from detoxlab.lightning_modules.base import StepFigures
from detoxlab.lightning_modules.language import LanguageMethod
from detoxlab.objectives.policy import policy_loss
from detoxlab.queries.codec import QueryCodec
from detoxlab.queries.completer import MAX_COMPLETIONS
from detoxlab.queries.rollouts import Rollouts
from detoxlab.rewards.weighted import WeightedReward


class DAC(LanguageMethod):
    def __init__(
        self,
        init: str,
        reward: WeightedReward,
        group_size: int = 10,
        rollout: str = "beam",
        kl_weight: float = 0.1,
        **settings: Any,
    ) -> None:
        check_count("model.group_size", group_size, 2, MAX_COMPLETIONS)
        check_choice("model.rollout", rollout, ["beam", "sample"])
        check_number("model.kl_weight", kl_weight)
        super().__init__(init, **settings)
        self._init, self._reward = init, reward
        self._group_size, self._rollout, self._kl_weight = group_size, rollout, kl_weight
        self._codec = QueryCodec(self.lm)

    def on_fit_start(self) -> None:
        reference = LanguageModel.load(self._init).requires_grad_(False).to(self.device)
        self._reward.prepare(reference)
        # Not a submodule, so that it is neither saved, synchronised nor put in train mode.
        object.__setattr__(self, "reference", reference)

    reference: LanguageModel

    def loss(self, batch: PrefixBatch) -> tuple[Tensor, StepFigures]:
        rollouts = Rollouts.draw(
            self.lm, self._codec, batch.requests, self._group_size, self._rollout
        )
        terms = self._reward(rollouts.texts, [batch.queries[i] for i in rollouts.owners])
        rewards = torch.tensor(terms["reward"], dtype=torch.float32, device=self.device)
        group = torch.tensor(rollouts.owners, device=self.device)
        policy = rollouts.score(self.lm)
        with torch.no_grad():
            reference = rollouts.score(self.reference)
        result = policy_loss(policy, reference, rewards, group, self._kl_weight)
        means = {name: float(values.mean()) for name, values in terms.items()}
        return result.loss, {
            **means,
            "kl": result.kl,
            "entropy": result.entropy,
            **rollouts.figures(),
        }
