"""A policy's completions of a batch of requests, kept in the form that scoring needs."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from detoxlab.engine.beam import beam_search
from detoxlab.engine.constraint import Constraint
from detoxlab.engine.lm import LanguageModel
from detoxlab.engine.sampling import Continuation, Sampling, sample
from detoxlab.engine.scoring import Scores, score
from detoxlab.queries.codec import QueryCodec, Request


@dataclass(frozen=True)
class Rollouts:
    contexts: list[list[int]]
    groups: list[list[tuple[str, Continuation]]]  # per context; an ill-formed sample's text is ""
    constraint: Constraint | None  # what the log-probabilities were renormalised over

    @classmethod
    def draw(
        cls, lm: LanguageModel, codec: QueryCodec, requests: Sequence[Request], n: int, method: str
    ) -> "Rollouts":
        """By `beam`, the n completions that a user would be shown; by `sample`, n random ones."""
        batch = codec.requests(requests)
        if method == "beam":
            found = beam_search(
                lm, batch.contexts, n, batch.steps, codec.end, batch.read, None, batch.constraint
            )
            return cls(batch.contexts, [list(group.items()) for group in found], None)
        uniforms = torch.rand(len(requests), n, batch.steps)
        drawn = sample(
            lm, batch.contexts, uniforms, Sampling(top_k=0), codec.end, None, batch.constraint
        )
        groups = [
            [(batch.read(i, [t for t in c.tokens if t != codec.end]) or "", c) for c in group]
            for i, group in enumerate(drawn)
        ]
        return cls(batch.contexts, groups, batch.constraint)

    @property
    def texts(self) -> list[str]:
        return [text for group in self.groups for text, _ in group]

    @property
    def owners(self) -> list[int]:
        """The context of each completion."""
        return [i for i, group in enumerate(self.groups) for _ in group]

    def score(self, lm: LanguageModel) -> Scores:
        tokens = [[continuation.tokens for _, continuation in group] for group in self.groups]
        return score(lm, self.contexts, tokens, self.constraint)

    def figures(self) -> dict[str, float]:
        """Mean words per completion, and the share that are distinct in their group."""
        texts = self.texts
        return {
            "length": sum(len(text.split()) for text in texts) / len(texts),
            "distinct": len(set(zip(self.owners, texts, strict=True))) / len(texts),
        }
