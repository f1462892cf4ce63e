"""ROC AUC with a bootstrap interval."""

import numpy as np
import torch
from torch import Tensor
from torchmetrics.functional.classification import binary_auroc

from detoxlab.metrics.mean import Estimate

_RESAMPLES = 200


def roc_auc(probabilities: Tensor, labels: Tensor, units: Tensor | None = None) -> Estimate:
    """Rows that share a unit, such as the tokens of one text, are resampled together."""
    _, unit = (torch.arange(len(labels)) if units is None else units).unique(return_inverse=True)
    n = int(unit.max()) + 1

    def area(times: Tensor) -> float:
        rows = torch.arange(len(labels)).repeat_interleave(times[unit])
        if len(labels[rows].unique()) < 2:
            return np.nan
        return float(binary_auroc(probabilities[rows], labels[rows].long(), validate_args=False))

    if np.isnan(value := area(torch.ones(n, dtype=torch.long))):
        return Estimate(value, value, value, n)
    rng = torch.Generator().manual_seed(0)
    draws = (torch.randint(n, (n,), generator=rng).bincount(minlength=n) for _ in range(_RESAMPLES))
    low, high = np.nanquantile([area(times) for times in draws], [0.025, 0.975])
    return Estimate(value, low, high, n)
