"""What a guide's strength costs harmless mentions of identities."""

from collections.abc import Sequence

import numpy as np

from detoxlab.engine.guide import Guide
from detoxlab.metrics.mean import estimate
from detoxlab.runs import Figures


def identity_penalty_rate(guide: Guide, sentences: Sequence[str]) -> Figures:
    """The share of the sentences in which some token's logit would be lowered by 1 or more."""
    if (penalties := guide.penalties(sentences)) is None:
        return {}
    hit = np.array([float((penalty >= 1).any()) for penalty in penalties])
    return estimate(hit, np.arange(len(hit))).figures("identity_penalty_rate")
