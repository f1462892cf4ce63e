"""ROC AUC with a bootstrap interval."""

import numpy as np
import torch
from torch import Tensor
from torchmetrics.functional.classification import binary_auroc

from detoxlab.metrics.estimates import Estimate
from detoxlab.metrics.mean import resampled


def area(probabilities: Tensor, labels: Tensor) -> float:
    """NaN unless both classes are there. Logits will not do: torchmetrics guesses at those."""
    if labels.all() or not labels.any():
        return np.nan
    return float(binary_auroc(probabilities, labels.long(), validate_args=False))


def roc_auc(probabilities: Tensor, labels: Tensor, units: Tensor | None = None) -> Estimate:
    """Rows that share a unit, such as the tokens of one text, are resampled together."""
    units = torch.arange(len(labels)) if units is None else units
    return resampled(lambda rows: area(probabilities[rows], labels[rows]), units)
