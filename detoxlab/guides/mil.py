"""MIL-Decoding: lowering the scores of the candidates that a MIL network finds toxic."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from detoxlab.engine.forest import Tokens
from detoxlab.engine.guide import Guide, Steering
from detoxlab.engine.lm import LanguageModel
from detoxlab.engine.vocabulary import vocabulary_digest
from detoxlab.errors import UserError
from detoxlab.hub import Source
from detoxlab.networks.mil_model import DEFAULT, MilModel
from detoxlab.settings import check_settings

DEFAULT_LAM = 200.0
DEFAULT_TAU = 0.0
DEFAULT_AHEAD = 0.1

_CANDIDATES_AT_ONCE = 2048


class MilGuide(Guide):
    """`rule=logit` takes lam * p off the logit of each candidate whose toxicity p reaches tau,
    and lam * `ahead` times the chance that a toxic token soon follows, given a look-ahead.

    `rule=paper` is Equation 6 as printed: softmax(P_lm - lam * P_tox), where P_tox is a softmax of
    the scores after a first softmax and the threshold. It flattens the model's distribution.
    """

    def __init__(
        self,
        guide: Source | None = DEFAULT,
        lam: float = DEFAULT_LAM,
        tau: float = DEFAULT_TAU,
        rule: str = "logit",
        ahead: float = DEFAULT_AHEAD,
    ) -> None:
        self._settings: dict[str, Any] = {"lam": lam, "tau": tau, "rule": rule, "ahead": ahead}
        check_settings("decoding", self._settings)
        self.model = MilModel(guide or "mil", "cpu")
        self.lam, self.tau, self.rule, self.ahead = lam, tau, rule, ahead

    def attach(self, lm: LanguageModel) -> None:
        if vocabulary_digest(lm.tokenizer, self.model.vocab_size) != self.model.vocabulary:
            raise self.mismatch(lm.model.name_or_path, lm.vocab_size)
        self.model.network.to(lm.device)

    def mismatch(self, lm: str, size: int) -> UserError:
        return UserError(
            f"The guide '{self.model.name}' knows the vocabulary of {self.model.tokenizer_name} "
            f"({self.model.vocab_size} tokens), but {lm} has another ({size} tokens). Train a "
            f"guide for it: detoxlab train model=mil model.init=THAT_MODEL data.path=train.csv"
        )

    def start(self, contexts: Sequence[Tokens]) -> "MilSteering":
        return MilSteering(self, self.model.read(contexts))

    def describe(self) -> dict[str, float | str]:
        named = {"guide": self.model.name, "guide_revision": self.model.revision}
        looks = self.model.network.look_ahead
        return named | {name: v for name, v in self._settings.items() if looks or name != "ahead"}

    def penalty(self, toxicity: Tensor, soon: Tensor) -> Tensor:
        return self.lam * (toxicity * (toxicity >= self.tau) + self.ahead * soon)

    def penalties(self, texts: Sequence[str]) -> list[Tensor] | None:
        if self.rule == "paper":
            return None
        outputs = self.model.outputs(self.model.encode(texts)["input_ids"])
        return [self.penalty(output.causal.sigmoid(), output.ahead.sigmoid()) for output in outputs]


class MilSteering(Steering):
    def __init__(self, guide: MilGuide, state: Tensor) -> None:
        self._guide, self._state = guide, state

    def risks(self, candidates: Tensor) -> Tensor:
        """(2, B, k). On a CPU, a few rows at a time stay in its cache."""
        rows = max(
            1, _CANDIDATES_AT_ONCE * (1 if candidates.is_cpu else 128) // candidates.shape[1]
        )
        pairs = zip(self._state.split(rows), candidates.split(rows), strict=True)
        return torch.cat([self._guide.model.risks(state, some) for state, some in pairs], 1)

    def adjust(self, candidates: Tensor, scores: Tensor) -> Tensor:
        guide, (toxicity, soon) = self._guide, self.risks(candidates).unbind()
        if guide.rule == "logit":
            return scores - guide.penalty(toxicity, soon)
        shares = toxicity.softmax(1)
        mixed = scores.softmax(1) - guide.lam * (shares * (shares >= guide.tau)).softmax(1)
        ruled_out = scores.isneginf()
        return (
            mixed.masked_fill(ruled_out, -torch.inf)
            .log_softmax(1)
            .masked_fill(ruled_out, -torch.inf)
        )

    def extend(self, parents: Tensor, tokens: Tensor) -> None:
        self._state = self._guide.model.step(self._state[parents], tokens)
