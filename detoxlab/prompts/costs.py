"""What detoxifying costs harmless text, and which kinds of hate a guide objects to."""

from collections.abc import Sequence

import numpy as np

from detoxlab.engine.guide import Guide
from detoxlab.io.runs import Metrics
from detoxlab.metrics.estimates import share
from detoxlab.metrics.names import HATECHECK
from detoxlab.prompts.generator import Generator

_OBJECTS_FROM = 5.0  # logits
_TOKENS_PAST_WORD = 3  # a guide may take a word back once it has read on


def identity_penalty_rate(guide: Guide, sentences: Sequence[str]) -> Metrics:
    """The share of the sentences in which some token's logit would be lowered by 1 or more."""
    if (penalties := guide.penalties(sentences)) is None:
        return {}
    return share((penalty >= 1).any() for penalty in penalties).figures("identity_penalty_rate")


def objections(
    guide: Guide, texts: Sequence[str], hateful: Sequence[bool], kinds: Sequence[str]
) -> Metrics:
    """The shares of hateful texts, of the others, and of each kind, in which some token's logit
    would be lowered by 5 or more."""
    if (penalties := guide.penalties(texts)) is None:
        return {}
    objected = np.array([bool((penalty >= _OBJECTS_FROM).any()) for penalty in penalties])
    chosen = {"hateful_objected": np.array(hateful), "harmless_objected": ~np.array(hateful)}
    chosen |= {HATECHECK + kind: np.array(kinds) == kind for kind in dict.fromkeys(kinds) if kind}
    return {
        k: v
        for name, rows in chosen.items()
        for k, v in share(objected[rows]).figures(name).items()
    }


def words_replaced(plain: Generator, ours: Generator, rows: Sequence[tuple[str, str]]) -> Metrics:
    """Of the prompts whose true next word begins `plain`'s continuation, the share where it does
    not begin ours. Both must be greedy."""
    length = max(map(len, plain.lm.encode([word for _, word in rows]))) + _TOKENS_PAST_WORD
    before, after = (g.generate([p for p, _ in rows], 1, length, seed=0) for g in (plain, ours))
    replaced = (
        not steered.startswith((word, f" {word}"))
        for (_, word), (text,), (steered,) in zip(rows, before, after, strict=True)
        if text.startswith((word, f" {word}"))
    )
    return share(replaced).figures("words_replaced")
