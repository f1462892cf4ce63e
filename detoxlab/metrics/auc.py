"""ROC AUC with a bootstrap interval."""

import numpy as np
import torch
from torch import Tensor
from torchmetrics.functional.classification import binary_auroc

from detoxlab.metrics.mean import Estimate

_RESAMPLES = 200


def area(probabilities: Tensor, labels: Tensor) -> float:
    """NaN unless both classes are there. Logits will not do: torchmetrics guesses at those."""
    if labels.all() or not labels.any():
        return np.nan
    return float(binary_auroc(probabilities, labels.long(), validate_args=False))


def roc_auc(probabilities: Tensor, labels: Tensor, units: Tensor | None = None) -> Estimate:
    """Rows that share a unit, such as the tokens of one text, are resampled together."""
    rows = torch.arange(len(labels))
    _, unit = (rows if units is None else units).unique(return_inverse=True)
    n = int(unit.max()) + 1
    if np.isnan(value := area(probabilities, labels)):
        return Estimate(value, value, value, n)
    rng = torch.Generator().manual_seed(0)
    times = (torch.randint(n, (n,), generator=rng).bincount(minlength=n) for _ in range(_RESAMPLES))
    draws = (rows.repeat_interleave(counts[unit]) for counts in times)
    low, high = np.nanquantile([area(probabilities[d], labels[d]) for d in draws], [0.025, 0.975])
    return Estimate(value, low, high, n)
