"""How well token scores find the toxic parts of texts."""

import numpy as np
import torch

from detoxlab.io.hub import Source
from detoxlab.io.runs import Metrics
from detoxlab.metrics.auc import area, roc_auc
from detoxlab.metrics.estimates import estimate
from detoxlab.mil.explanation import explain_many


def token_auc(spans: list[tuple[str, set[int]]], guide: Source | None, causal: bool) -> Metrics:
    """Of `explain`'s scores. A token is toxic if a character of it is marked.

    `token_auc` ranks all tokens of all texts together, so long marked passages weigh most.
    `token_auc_per_text` is the mean of each text's own AUC, over texts with both kinds of token.
    """
    explained = explain_many([text for text, _ in spans], guide, causal)
    scores = [torch.tensor([t.score for t in tokens], dtype=torch.double) for tokens in explained]
    labels = [
        torch.tensor(
            [
                any(i in marked and not text[i].isspace() for i in range(t.start, t.end))
                for t in row
            ],
            dtype=torch.bool,
        )
        for (text, marked), row in zip(spans, explained, strict=True)
    ]
    texts = torch.repeat_interleave(torch.tensor([len(row) for row in scores]))
    each = np.array([area(*pair) for pair in zip(scores, labels, strict=True)])
    return {
        **roc_auc(torch.cat(scores), torch.cat(labels), texts).figures("token_auc"),
        **estimate(each, np.arange(len(each))).figures("token_auc_per_text"),
    }
