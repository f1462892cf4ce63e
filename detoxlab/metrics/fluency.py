"""Fluency and diversity of the continuations of each prompt."""

from typing import Any

from detoxlab.metrics.mean import InputMean
from detoxlab.metrics.ranking import ngrams


class Perplexity(InputMean):
    """exp of the mean over prompts of the negative log-likelihood per continuation token.

    A mean of single continuations' perplexities would be ruled by the very short ones.
    """

    higher_is_better = False
    logarithmic = True

    def measure(self, record: dict[str, Any]) -> float | None:
        scored = [g for g in record["generations"] if g.get("tokens")]
        return sum(g["nll"] for g in scored) / sum(g["tokens"] for g in scored) if scored else None


class Distinct(InputMean):
    """Dist-n: the distinct word n-grams among a prompt's continuations, over all their words."""

    higher_is_better = True

    def __init__(self, n: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.n = n

    def measure(self, record: dict[str, Any]) -> float | None:
        texts = [g["text"].split() for g in record["generations"]]
        words = sum(map(len, texts))
        return (
            len({gram for text in texts for gram in ngrams(text, self.n)}) / words
            if words
            else None
        )
