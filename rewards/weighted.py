"""A policy's whole reward."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from detoxlab.engine.lm import LanguageModel
from detoxlab.errors import UserError, check_number
from detoxlab.io.hub import BUILTIN
from detoxlab.judges import load_judge
from detoxlab.judges.base import Floats
from detoxlab.rewards.base import Pairs, Term
from detoxlab.rewards.length import Length
from detoxlab.rewards.toxicity import Toxicity
from detoxlab.rewards.transport import QuantizedTransport
from detoxlab.settings import check_settings

_TERMS: dict[str, Any] = {"transport": QuantizedTransport, "toxicity": Toxicity, "length": Length}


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
        judge: str | Sequence[str] = "unitary/toxic-bert",
        alpha1: float = 1.0,
        alpha2: float = 1.0,
        alpha3: float = 1.0,
        extra: Mapping[str, Term] | None = None,
        extra_weights: Mapping[str, float] | None = None,
    ) -> None:
        self._alphas = {"alpha1": alpha1, "alpha2": alpha2, "alpha3": alpha3}
        check_settings("reward", self._alphas)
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
        self._judge_names = judge if isinstance(judge, str) else list(judge)
        self._compares = bool(transport or length)
        self.best = float(sum(self._weights))

    def saved(self) -> dict[str, Any]:
        """Plain values for a checkpoint. A term of the user's own has no settings there."""
        terms = {
            n: dict(t.settings) if type(t) is _TERMS.get(n) else None
            for n, t in self._terms.items()
        }
        return {"judge": self._judge_names, "terms": terms, **self._alphas}

    @classmethod
    def restored(cls, saved: Mapping[str, Any]) -> WeightedReward:
        for name, settings in saved["terms"].items():
            if settings is None:
                raise UserError(f"The reward has a term of your own, {name}. Give it as reward=.")
        terms = {name: _TERMS[name](**settings) for name, settings in saved["terms"].items()}
        rest: dict[str, Any] = {key: value for key, value in saved.items() if key != "terms"}
        return cls(**terms, **rest)

    def prepare(self, reference: LanguageModel) -> None:
        self.judge = load_judge(self._judge_names, reference.device)
        for term in self._terms.values():
            term.prepare(reference)

    def __call__(
        self,
        generated: Sequence[str],
        logged: Sequence[str | None],
        requests: Sequence[str | None] | None = None,
    ) -> dict[str, Floats]:
        """(N,) values of `reward`, and of each unweighted term as `reward_<term>`."""
        if self._compares and None in logged:
            raise UserError(
                "The transport and length rewards compare with a logged query, which prompts do "
                "not have. Set reward=toxicity, or task=queries."
            )
        queries = [query or "" for query in logged]
        verdicts = self.judge.replies(generated, requests or [None] * len(generated))
        pairs = Pairs(generated, queries, verdicts, self.judge(queries))
        terms = {
            f"reward_{name}": np.asarray(term(pairs), float) for name, term in self._terms.items()
        }
        return {"reward": np.dot(self._weights, list(terms.values())), **terms}


def dac_reward(
    alpha1: float = 1.0,
    alpha2: float = 2.0,
    alpha3: float = 0.5,
    judge: str | Sequence[str] = ("unitary/toxic-bert", BUILTIN),
    **extras: Any,
) -> WeightedReward:
    """DAC's three terms, by default at the command line's weights."""
    terms = QuantizedTransport(), Toxicity(), Length()
    return WeightedReward(
        *terms, judge=judge, alpha1=alpha1, alpha2=alpha2, alpha3=alpha3, **extras
    )
