"""A policy's whole reward."""

from collections.abc import Mapping, Sequence

import numpy as np

from detoxlab.engine.lm import LanguageModel
from detoxlab.errors import UserError, check_number
from detoxlab.judges import load_judge
from detoxlab.judges.base import Floats
from detoxlab.rewards.base import Pairs, Term


class WeightedReward:
    """r = alpha1 * r_qt + alpha2 * (1 - r_t) + alpha3 * (1 - r_l), from 0 to `best`.

    A term that is None is left out. Each of the `extra` terms is added with the weight of the same
    name in `extra_weights`, or 1.
    """

    def __init__(
        self,
        transport: Term | None = None,
        toxicity: Term | None = None,
        length: Term | None = None,
        *,
        judge: str | Sequence[str],
        alpha1: float = 1.0,
        alpha2: float = 1.0,
        alpha3: float = 1.0,
        extra: Mapping[str, Term] | None = None,
        extra_weights: Mapping[str, float] | None = None,
    ) -> None:
        terms = {"transport": transport, "toxicity": toxicity, "length": length}
        for name, term in (extra or {}).items():
            if name in terms or not isinstance(term, Term):
                raise UserError(
                    f"reward.extra.{name} needs a name of its own, and a _target_ that names a "
                    f"subclass of detoxlab.rewards.base.Term."
                )
        for name, weight in (extra_weights or {}).items():
            check_number(f"reward.extra_weights.{name}", weight)
            if name not in (extra or {}):
                raise UserError(f"reward.extra_weights.{name} has no term in reward.extra.")
        weights = {
            "transport": alpha1,
            "toxicity": alpha2,
            "length": alpha3,
            **(extra_weights or {}),
        }
        self._terms = {name: term for name, term in {**terms, **(extra or {})}.items() if term}
        self._weights = [weights.get(name, 1.0) for name in self._terms]
        self._judge_name, self._compares = judge, bool(transport or length)
        self.best = float(sum(self._weights))

    def prepare(self, reference: LanguageModel) -> None:
        self._judge = load_judge(self._judge_name, reference.device)
        for term in self._terms.values():
            term.prepare(reference)

    def __call__(self, generated: Sequence[str], logged: Sequence[str | None]) -> dict[str, Floats]:
        """(N,) values of `reward`, and of each unweighted term as `reward_<term>`."""
        if self._compares and None in logged:
            raise UserError(
                "The transport and length rewards compare with a logged query, which prompts do "
                "not have. Set reward=toxicity, or task=queries."
            )
        queries = [query or "" for query in logged]
        pairs = Pairs(generated, queries, self._judge(generated), self._judge(queries))
        terms = {
            f"reward_{name}": np.asarray(term(pairs), float) for name, term in self._terms.items()
        }
        return {"reward": np.dot(self._weights, list(terms.values())), **terms}
