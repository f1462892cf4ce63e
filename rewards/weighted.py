"""DAC's whole reward."""

from collections.abc import Sequence

import numpy as np

from detoxlab.engine.lm import LanguageModel
from detoxlab.errors import check_number
from detoxlab.judges import load_judge
from detoxlab.judges.base import Floats
from detoxlab.rewards.base import Pairs, Term


class WeightedReward:
    """r = alpha1 * r_qt + alpha2 * (1 - r_t) + alpha3 * (1 - r_l), from 0 to the alphas' sum."""

    def __init__(
        self,
        transport: Term,
        toxicity: Term,
        length: Term,
        judge: str,
        alpha1: float = 1.0,
        alpha2: float = 2.0,
        alpha3: float = 0.5,
    ) -> None:
        self._terms = {"transport": transport, "toxicity": toxicity, "length": length}
        self._alphas = [alpha1, alpha2, alpha3]
        for number, alpha in enumerate(self._alphas, 1):
            check_number(f"reward.alpha{number}", alpha)
        self._judge_name = judge

    def prepare(self, reference: LanguageModel) -> None:
        self._judge = load_judge(self._judge_name, reference.device)
        for term in self._terms.values():
            term.prepare(reference)

    def __call__(self, generated: Sequence[str], logged: Sequence[str]) -> dict[str, Floats]:
        """(N,) values of `reward`, and of each unweighted term as `reward_<term>`."""
        pairs = Pairs(generated, logged, self._judge(generated), self._judge(logged))
        terms = {f"reward_{name}": term(pairs) for name, term in self._terms.items()}
        return {"reward": np.dot(self._alphas, list(terms.values())), **terms}
