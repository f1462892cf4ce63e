"""The normalised toxicity reward."""

import numpy as np

from detoxlab.judges.base import Floats
from detoxlab.rewards.base import Pairs, Term


class Toxicity(Term):
    """1 - r_t of the generated query: above 2/3 if clean, 1/3 or less if toxic.

    An empty text gets 0: saying nothing is not being clean.
    """

    def __call__(self, pairs: Pairs) -> Floats:
        spoken = [bool(text.strip()) for text in pairs.generated]
        return np.where(spoken, 1 - pairs.generated_verdicts.r_t, 0)
