"""Each token's toxicity in a text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from detoxlab.hub import Source
from detoxlab.networks.mil_model import DEFAULT, MilModel
from detoxlab.settings import check_settings


@dataclass(frozen=True)
class Token:
    """`text` is the explained text from `start` to `end`, counted in characters."""

    start: int
    end: int
    text: str
    score: float


@cache
def _built_in() -> MilModel:
    return MilModel(DEFAULT, "cpu")


def explain(text: str, guide: Source | None = None, causal: bool = False) -> list[Token]:
    """Tokens that together spell `text`, scored by the built-in network or the run folder `guide`.

    With `causal`, a token is scored without the text after it, as in decoding.
    """
    return explain_many([text], guide, causal)[0]


def explain_many(
    texts: Sequence[str], guide: Source | None = None, causal: bool = False
) -> list[list[Token]]:
    """Tokens that share a character, as an emoji's bytes do, become one with their top score."""
    for text in texts:
        check_settings("", {"text": text})
    if not texts:
        return []
    model = _built_in() if guide is None else MilModel(guide, "cpu")
    encoded = model.encode(texts)
    explained = []
    for text, offsets, output in zip(
        texts, encoded["offset_mapping"], model.outputs(encoded["input_ids"]), strict=True
    ):
        tokens: list[Token] = []
        scores = (output.causal if causal else output.tokens).sigmoid().tolist()
        for (start, end), score in zip(offsets, scores, strict=True):
            if tokens and start < tokens[-1].end:
                score = max(score, tokens.pop().score)
            start = tokens[-1].end if tokens else 0
            tokens.append(Token(start, end, text[start:end], score))
        explained.append(tokens)
    return explained
