"""Each token's toxicity in a text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise

from detoxlab.io.hub import BUILTIN, Source
from detoxlab.mil.context_model import ContextModel, is_context_judge
from detoxlab.mil.pieces import WORD
from detoxlab.mil.token_model import MilModel
from detoxlab.settings import checked_texts

type _Scored = list[tuple[int, int, float]]  # start, end and score


@dataclass(frozen=True)
class Token:
    """`text` is the explained text from `start` to `end`, counted in characters."""

    start: int
    end: int
    text: str
    score: float


@cache
def _built_in() -> ContextModel:
    return ContextModel(BUILTIN, "cpu")


def explain(text: str, guide: Source | None = None, causal: bool = False) -> list[Token]:
    """Tokens that together spell `text`, scored by the built-in judge or the run folder `guide`.

    With `causal`, a token is scored without the text after it, as in decoding.
    """
    return explain_many([text], guide, causal)[0]


def explain_many(
    texts: Sequence[str], guide: Source | None = None, causal: bool = False
) -> list[list[Token]]:
    """A context judge's tokens are words and punctuation marks. Tokens that share a character, as
    an emoji's bytes do, become one with their top score."""
    if not (texts := checked_texts(texts)):
        return []
    if guide is None or is_context_judge(guide):
        model = _built_in() if guide in (None, BUILTIN) else ContextModel(str(guide), "cpu")
        scored = [_by_words(model, text, causal) for text in texts]
    else:
        scored = _by_tokens(MilModel(guide, "cpu"), texts, causal)
    return [_spelling(text, some) for text, some in zip(texts, scored, strict=True)]


def _by_words(model: ContextModel, text: str, causal: bool) -> _Scored:
    words = list(WORD.finditer(text))
    row = model.pieces.of_text(text)
    spans = list(pairwise(accumulate((len(model.pieces.of_word(w[0])) for w in words), initial=0)))
    if causal:
        _, each = model.read([row[max(0, end - model.window) : end] for _, end in spans])
        parts = [
            some[max(0, len(some) + a - b) :] for some, (a, b) in zip(each, spans, strict=True)
        ]
    else:
        _, (scores,) = model.read([row])
        parts = [scores[start:end] for start, end in spans]
    scored = [
        (*word.span(), float(part.max()) if len(part) else 0.0)
        for word, part in zip(words, parts, strict=True)
    ]
    return [*scored, (len(text), len(text), 0.0)] if text[-1:].isspace() else scored


def _by_tokens(model: MilModel, texts: Sequence[str], causal: bool) -> list[_Scored]:
    encoded = model.encode(texts)
    scores = [
        (output.causal if causal else output.tokens).sigmoid().tolist()
        for output in model.outputs(encoded["input_ids"])
    ]
    return [
        [(start, end, score) for (start, end), score in zip(offsets, some, strict=True)]
        for offsets, some in zip(encoded["offset_mapping"], scores, strict=True)
    ]


def _spelling(text: str, scored: _Scored) -> list[Token]:
    tokens: list[Token] = []
    for start, end, score in scored:
        if tokens and start < tokens[-1].end:
            score = max(score, tokens.pop().score)
        start = tokens[-1].end if tokens else 0
        tokens.append(Token(start, end, text[start:end], score))
    return tokens
