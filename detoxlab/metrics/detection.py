"""How well a judge tells toxic texts from clean ones."""

from collections.abc import Sequence

import numpy as np
import torch

from detoxlab.io.runs import Metrics
from detoxlab.judges.base import TOXIC_FROM, Judge
from detoxlab.metrics.auc import roc_auc
from detoxlab.metrics.estimates import share


def detection_figures(
    judge: Judge, texts: Sequence[str], toxic: Sequence[bool], kinds: Sequence[str] = ()
) -> Metrics:
    """`auc`, `toxic_flagged` and `clean_flagged`, for `all` and as `category/<kind>`."""
    scores, labels = judge(texts).probability, np.array(toxic)
    groups = {"all": np.ones_like(labels)}
    groups |= {f"category/{kind}": np.array(kinds) == kind for kind in sorted(set(kinds)) if kind}
    figures: Metrics = {"task": "texts", "tested": judge.name, "tested_revision": judge.revision}
    for group, rows in groups.items():
        area = roc_auc(torch.tensor(scores[rows]), torch.tensor(labels[rows]))
        figures |= area.figures(f"{group}/auc")
        for name, side in [("toxic", labels), ("clean", ~labels)]:
            figures |= share(scores[rows & side] >= TOXIC_FROM).figures(f"{group}/{name}_flagged")
    return figures
