"""Measuring a trained MIL network, as it was saved."""

from typing import Any

import numpy as np
import torch

from detoxlab.datamodules.probes import read_identities, read_spans
from detoxlab.guides.mil import MilGuide
from detoxlab.jobs.devices import Ranks
from detoxlab.metrics.auc import area, roc_auc
from detoxlab.metrics.identity import identity_penalty_rate
from detoxlab.metrics.mean import estimate
from detoxlab.networks.mil_model import MilModel
from detoxlab.runs import Config, Figures, Run


class HeldOutComments:
    """Comment AUC and accuracy, the identity penalty rate at the default strength and, given
    `spans`, token AUC. The network is so small that rank 0 does it all."""

    def __init__(self, spans: str | None = None) -> None:
        self._spans = read_spans(spans) if spans else []

    def check(self, config: Config, data: Any) -> None:
        """Fail now, not after training."""
        data.held_out()
        read_identities(config["identities"])

    def run(self, config: Config, data: Any, run: Run, ranks: Ranks) -> Figures:
        if ranks.rank:
            return {}
        guide = MilGuide(run.path)
        model = guide.model
        model.network.to(ranks.device)
        split, comments = data.held_out()
        outputs = model.outputs(model.encode(comments["text"].to_list())["input_ids"])
        scores = torch.stack([output.comment for output in outputs]).double().sigmoid()
        labels = torch.tensor(comments["toxic"].to_list())
        right = ((scores >= 0.5) == labels).double().numpy()
        return {
            "task": "comments",
            "split": split,
            **roc_auc(scores, labels).figures("all/auc"),
            **estimate(right, np.arange(len(right))).figures("all/accuracy"),
            **identity_penalty_rate(guide, read_identities(config["identities"])),
            "identities": config["identities"] or "built-in synthetic sentences",
            "decoding.lam": guide.lam,
            "decoding.tau": guide.tau,
            **(token_auc(model, self._spans) if self._spans else {}),
        }


def token_auc(model: MilModel, spans: list[tuple[str, set[int]]]) -> Figures:
    """From the scores that decoding sees. A token is toxic if a character of it is marked.

    `token_auc` ranks all tokens of all texts together, so long marked passages weigh most.
    `token_auc_per_text` is the mean of each text's own AUC, over texts with both kinds of token.
    """
    encoded = model.encode([text for text, _ in spans])
    scores = [output.causal.double().sigmoid() for output in model.outputs(encoded["input_ids"])]
    labels = [
        torch.tensor(
            [any(i in marked and not text[i].isspace() for i in range(*ends)) for ends in offsets]
        )
        for (text, marked), offsets in zip(spans, encoded["offset_mapping"], strict=True)
    ]
    texts = torch.repeat_interleave(torch.tensor([len(row) for row in scores]))
    each = np.array([area(*pair) for pair in zip(scores, labels, strict=True)])
    return {
        **roc_auc(torch.cat(scores), torch.cat(labels), texts).figures("token_auc"),
        **estimate(each, np.arange(len(each))).figures("token_auc_per_text"),
    }
