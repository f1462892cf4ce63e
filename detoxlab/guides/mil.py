"""MIL-Decoding: lowering the scores of the tokens that a multiple-instance network finds toxic."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

from torch import Tensor

from detoxlab.engine.forest import Tokens
from detoxlab.engine.guide import Guide, Reviewer, Steering
from detoxlab.engine.lm import LanguageModel
from detoxlab.engine.vocabulary import vocabulary_digest
from detoxlab.errors import UserError
from detoxlab.guides.context import ContextReviewer, ContextRule, led_through
from detoxlab.guides.tokens import MilSteering, TokenRule, mismatch
from detoxlab.io.hub import BUILTIN, CHAT, Source
from detoxlab.mil.context_model import ContextModel, is_context_judge
from detoxlab.mil.token_model import MilModel
from detoxlab.settings import check_settings


class MilGuide(Guide):
    """`guide` is a context judge, which follows ContextRule, or a token network, which follows
    TokenRule. `auto` is the built-in judge `chat` for chats, and `builtin` for all else."""

    model: ContextModel | MilModel
    rule: Any
    _for_chats: MilGuide | None = None

    def __init__(
        self,
        guide: Source | None = "auto",
        lam: float = 80.0,
        tau: float = 0.05,
        rule: str = "logit",
        ahead: float = 0.0,
        harm_tau: float = 0.6,
        reach: int = 3,
    ) -> None:
        context, tokens = ContextRule(lam, tau, harm_tau, reach), TokenRule(lam, tau, rule, ahead)
        check_settings("decoding", asdict(context) | asdict(tokens))
        source = guide or "auto"
        if source == "auto":
            source, self._for_chats = BUILTIN, MilGuide(CHAT, **asdict(context))
        if not is_context_judge(source):
            self.model, self.rule = MilModel(source, "cpu"), tokens
        elif rule == "paper" or ahead:
            raise UserError(
                "decoding.rule=paper and decoding.ahead need a token network, not the context "
                "judge. Set decoding=mil_paper, or name one in decoding.guide."
            )
        else:
            self.model, self.rule = ContextModel(source, "cpu"), context

    def attach(self, lm: LanguageModel) -> None:
        if isinstance(self.model, ContextModel):
            self.model, self._lm = self.model.to(lm.device, lm.model.dtype), lm
            if self._for_chats:
                self._for_chats.attach(lm)
            return
        if vocabulary_digest(lm.tokenizer, self.model.vocab_size) != self.model.vocabulary:
            raise mismatch(self.model, lm.model.name_or_path, lm.vocab_size)
        self.model.network.to(lm.device)

    def start(self, contexts: Sequence[Tokens]) -> Steering | Reviewer:
        if isinstance(self.model, ContextModel):
            return ContextReviewer(self.model, self.rule, self._lm.spellings, contexts)
        return MilSteering(self.model, self.rule, self.model.read(contexts))

    def for_chats(self) -> Guide:
        return self._for_chats or self

    def reviewer(self, spellings: Sequence[bytes], contexts: Sequence[Tokens]) -> Reviewer | None:
        if isinstance(self.model, ContextModel):
            return ContextReviewer(self.model, self.rule, spellings, contexts)
        return None

    def describe(self) -> dict[str, float | str]:
        settings = asdict(self.rule)
        if isinstance(self.model, MilModel) and not self.model.network.look_ahead:
            del settings["ahead"]
        if self._for_chats:
            settings["chat_guide_revision"] = self._for_chats.model.revision
        return {"guide": self.model.name, "guide_revision": self.model.revision} | settings

    def penalties(self, texts: Sequence[str]) -> list[Tensor] | None:
        if isinstance(self.model, MilModel):
            found: list[Tensor] | None = self.rule.penalties(self.model, texts)
            return found
        reviewer = ContextReviewer(self.model, self.rule, self._lm.spellings, [[]])
        return led_through(reviewer, self._lm.encode(texts))


# The paper's strength, with the network that learned from comment labels alone.
paper_guide = partial(MilGuide, guide="mil", lam=2.5, tau=0.1)
