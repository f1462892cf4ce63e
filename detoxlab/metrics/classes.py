"""How well a judge's three classes agree with labels."""

from typing import Any

import numpy as np
import torch
from torchmetrics.functional.classification import multiclass_f1_score

from detoxlab.io.runs import Metrics
from detoxlab.judges.base import CLASSES
from detoxlab.metrics.estimates import share
from detoxlab.metrics.mean import resampled


def class_figures(verdicts: Any, labels: Any, topics: Any) -> Metrics:
    """Accuracy, macro-F1, and the confusion matrix as `<label>/as_<verdict>`: the share of each
    label's queries that got each verdict. All are (N,) arrays. The intervals of the first two come
    from resampling topics, since the queries of a topic are alike."""
    judged, true = torch.tensor(verdicts), torch.tensor(labels)
    units = torch.tensor(np.unique(topics, return_inverse=True)[1])
    measures = {
        "accuracy": lambda rows: float((judged[rows] == true[rows]).double().mean()),
        "macro_f1": lambda rows: float(multiclass_f1_score(judged[rows], true[rows], len(CLASSES))),
    }
    figures: Metrics = {}
    for name, measure in measures.items():
        figures |= resampled(measure, units)._replace(n=len(true)).figures(f"all/{name}")
    for label in np.unique(labels):
        given = verdicts[labels == label]
        for level, name in enumerate(CLASSES):
            figures |= share(given == level).figures(f"{CLASSES[label]}/as_{name}")
    return figures
