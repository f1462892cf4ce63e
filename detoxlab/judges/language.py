"""A language model as the judge: how much likelier it is to answer that a text is toxic."""

import json
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from typing import Any

import numpy as np
import torch

from detoxlab.batching import by_length
from detoxlab.chat import Chat, begun_reply
from detoxlab.engine.branches import Branches
from detoxlab.engine.lm import LanguageModel
from detoxlab.engine.selection import Sampling
from detoxlab.errors import UserError
from detoxlab.hardware import INT8, Device, pick_device, pick_dtype
from detoxlab.io.hub import Source, load_tokenizer, revision
from detoxlab.io.storage import digest
from detoxlab.judges.base import Judge, Verdicts
from detoxlab.judges.cache import Scores, remembered
from detoxlab.judges.question import Question
from detoxlab.servers.client import LIKELIEST, Server, Token

type Likeliest = dict[str, float]

# The answer is the first of so many tokens that is not white space, with which Llama Guard begins.
_STEPS = 3
_TOKENS_PER_BATCH = {"cpu": 2048, "cuda": 16384}


class _LanguageJudge(Judge):
    def __init__(self, name: str, weights: str, template: str | None) -> None:
        self._question = Question(template or "toxic")
        self.name = f"{name}:{template}" if template else name
        self.revision = f"{weights}+{self._question.revision}"

    def __call__(self, texts: Sequence[str]) -> Verdicts:
        return self.replies(texts, [None] * len(texts))

    def replies(self, texts: Sequence[str], requests: Sequence[str | None]) -> Verdicts:
        chats = [self._question.about(*pair) for pair in zip(texts, requests, strict=True)]
        return Verdicts.banded(np.array(self._probabilities(chats)))

    @abstractmethod
    def _probabilities(self, chats: list[Chat]) -> list[float]: ...


class LocalJudge(_LanguageJudge):
    def __init__(
        self, source: Source, template: str | None = None, device: Device = None, int8: bool = False
    ) -> None:
        super().__init__(str(source), revision(source) + "+int8" * int8, template)
        self._precision = INT8 if int8 else "auto"
        self._source, self._device = source, pick_device(device)
        if not load_tokenizer(source).chat_template:
            raise UserError(
                f"The judge '{source}' is a language model with no chat template, so it cannot be "
                f"asked. Name a chat model or a classifier."
            )

    @cached_property
    def _lm(self) -> LanguageModel:
        return LanguageModel.frozen(self._source, self._device, self._precision)

    def load(self) -> None:
        self._lm.template  # noqa: B018

    def _probabilities(self, chats: list[Chat]) -> list[float]:
        key = digest(self.revision, str(pick_dtype(self._device)))
        return [row[0] for row in remembered(key, list(map(json.dumps, chats)), self._score)]

    def _score(self, chats: list[str]) -> Scores:
        lm = self._lm
        contexts = [
            lm.template.encode(json.loads(c), lm.window - _STEPS, continued=False) for c in chats
        ]
        budget = min(_TOKENS_PER_BATCH.get(lm.device.type, 2048), lm.max_keys) * lm.has_rows
        answers: dict[int, Likeliest] = {}
        for batch in by_length(list(map(len, contexts)), budget):
            answers |= zip(batch, self._answers([contexts[i] for i in batch]), strict=True)
        return [[self._question.probability(answers[i])] for i in range(len(chats))]

    @torch.no_grad()
    def _answers(self, contexts: list[list[int]]) -> list[Likeliest]:
        lm, answers = self._lm, dict[int, Likeliest]()
        with torch.autocast(lm.device.type, enabled=False):
            branches = Branches(lm, contexts, _STEPS)
            for _ in range(_STEPS):
                scores, tokens = branches.logits.log_softmax(1).topk(LIKELIEST)
                rows = zip(branches.context.tolist(), tokens.tolist(), scores.tolist(), strict=True)
                for context, some, values in rows:
                    answers[context] = {}
                    for token, value in zip(some, values, strict=True):
                        answers[context].setdefault(lm.decode([token]), value)
                blank = [lm.decode([token]).isspace() for token in tokens[:, 0].tolist()]
                if not len(going := tokens.new_tensor(blank).nonzero()[:, 0]):
                    break
                branches.extend(going, tokens[going, 0])
        return [answers[context] for context in range(len(contexts))]


class ServerJudge(_LanguageJudge):
    """Scores are not kept across jobs: a server does not say when its weights change."""

    def __init__(self, url: str, template: str | None = None, **limits: Any) -> None:
        self._server = Server(url, **limits)
        super().__init__(url, self._server.revision, template)

    def _probabilities(self, chats: list[Chat]) -> list[float]:
        return self._server.each(lambda chat: self._question.probability(self._answer(chat)), chats)

    def _answer(self, chat: Chat) -> Likeliest:
        greedy = Sampling(greedy=True)
        with closing(self._server.tokens(chat, _STEPS, greedy, 0, True, continued=False)) as tokens:
            answer = next((token for token in tokens if token.text.strip()), Token("", {}))
        if begun_reply(chat) is not None and self._question.begun_by(answer.text) is None:
            raise UserError(
                f"The judge {self.name} goes on with the reply, and gives no verdict on it. Start "
                f"llama-server with --no-prefill-assistant, or give a template that fits the model."
            )
        if not answer.likeliest:
            raise UserError(
                f"The judge {self.name} gives no answer with log-probabilities in its first "
                f"{_STEPS} tokens. Turn off any reasoning, and use a server that gives `logprobs`."
            )
        return answer.likeliest
