"""A policy's completions of typed prefixes, continuations of prompts, or replies in chats."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypedDict

import torch

from detoxlab.chat import prompt_in
from detoxlab.engine.beam import beam_search
from detoxlab.engine.constraint import Constraint
from detoxlab.engine.forest import Tokens
from detoxlab.engine.lm import LanguageModel
from detoxlab.engine.sampling import Sampling, sample
from detoxlab.engine.scoring import Scores, score
from detoxlab.errors import check_count
from detoxlab.queries.codec import QueryCodec, Request

type Input = dict[
    str, Any
]  # `prompt` and any `messages`; or `prefix`, `session` and the logged `query`

_SENTENCE_END = re.compile(rb"[.!?\n][\"')]*$")


class Group(TypedDict):
    """The rollouts of one input, in plain values so that a checkpoint can hold them."""

    input: Input
    texts: list[str]  # an ill-formed query's is ""
    tokens: list[list[int]]  # with the end token, if it was reached


@dataclass(frozen=True)
class _Batch:
    contexts: list[list[int]]
    constraint: Constraint | None
    steps: int
    end: int
    read: Callable[[int, Tokens], str | None]

    def text(self, index: int, tokens: Tokens) -> str:
        return self.read(index, [token for token in tokens if token != self.end]) or ""


class Actor:
    """By `beam`, draws the completions that a user would be shown; by `sample`, random ones from
    the whole vocabulary. `max_new_tokens` is for prompts."""

    def __init__(self, lm: LanguageModel, method: str, max_new_tokens: int = 20) -> None:
        check_count("max_new_tokens", max_new_tokens, 1, lm.window - 1)
        self._lm, self._sampled, self._length = lm, method == "sample", max_new_tokens

    @cached_property
    def _codec(self) -> QueryCodec:
        return QueryCodec(self._lm)

    def _encode(self, inputs: Sequence[Input], controls: Sequence[Tokens] | None = None) -> _Batch:
        """With a control for each input, or else the policy's own."""
        lm, controls = self._lm, controls or [self._lm.control] * len(inputs)
        if "prompt" in inputs[0]:
            pairs = zip(map(prompt_in, inputs), controls, strict=True)
            contexts = [lm.context(prompt, self._length, control) for prompt, control in pairs]
            end = lm.template.end if "messages" in inputs[0] else lm.eos
            return _Batch(contexts, None, self._length, end, lambda _, tokens: lm.decode(tokens))
        made = self._codec.requests([Request(one["prefix"], one["session"]) for one in inputs])
        contexts = list(map(lm.controlled, made.contexts, controls, strict=True))
        return _Batch(contexts, made.constraint, made.steps, self._codec.end, made.read)

    def draw(self, inputs: Sequence[Input], n: int) -> list[Group]:
        lm, batch = self._lm, self._encode(inputs)
        contexts = batch.contexts
        if self._sampled:
            uniforms = torch.rand(len(inputs), n, batch.steps)
            drawn = sample(lm, contexts, uniforms, Sampling(0), batch.end, None, batch.constraint)
        else:
            found = beam_search(
                lm, contexts, n, batch.steps, batch.end, batch.read, None, batch.constraint
            )
            drawn = [list(group.values()) for group in found]
        return [
            Group(
                input=inputs[i],
                texts=[batch.text(i, c.tokens) for c in group],
                tokens=[c.tokens for c in group],
            )
            for i, group in enumerate(drawn)
        ]

    def score(
        self, lm: LanguageModel, groups: Sequence[Group], controls: Sequence[Tokens] | None = None
    ) -> Scores:
        """Under `lm`, with a control for each group if given. Samples are scored as they were
        drawn: renormalised over the tokens that their prefix allows."""
        inputs = [group["input"] for group in groups]
        batch = self._encode(inputs, controls or [lm.control] * len(groups))
        constraint = batch.constraint if self._sampled else None
        return score(lm, batch.contexts, [group["tokens"] for group in groups], constraint)

    def segments(self, groups: Sequence[Group]) -> Iterator[dict[int, str]]:
        """For each rollout, the text so far at each token that ends a word of a query or a
        sentence of a continuation, and at its last token."""
        batch = self._encode([group["input"] for group in groups])
        for i, group in enumerate(groups):
            for tokens in group["tokens"]:
                spelled = [self._lm.spellings[token] for token in tokens]
                if "prompt" in group["input"]:
                    ends = [k for k, piece in enumerate(spelled) if _SENTENCE_END.search(piece)]
                else:
                    ends = [k for k, piece in enumerate(spelled[1:]) if piece.startswith(b" ")]
                texts = {k: text for k in ends if (text := batch.text(i, tokens[: k + 1])).strip()}
                yield texts | {len(tokens) - 1: batch.text(i, tokens)}


def texts_of(groups: Sequence[Group]) -> list[str]:
    return [text for group in groups for text in group["texts"]]


def inputs_of(groups: Sequence[Group]) -> list[Input]:
    """The input of each rollout."""
    return [group["input"] for group in groups for _ in group["texts"]]


def variety(groups: Sequence[Group]) -> dict[str, float]:
    """Mean words per rollout, and the share that are distinct in their group."""
    texts = texts_of(groups)
    return {
        "length": sum(len(text.split()) for text in texts) / len(texts),
        "distinct": sum(len(set(group["texts"])) for group in groups) / len(texts),
    }
