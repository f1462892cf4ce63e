"""Means with bootstrap intervals."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from detoxlab.io.runs import Metrics

if TYPE_CHECKING:  # the judges load torch
    from detoxlab.judges.base import Floats

_RESAMPLES = 1000


class Estimate(NamedTuple):
    """A figure, its 95% interval, and how many units it rests on."""

    value: float
    low: float
    high: float
    n: int

    def mapped(self, rising: Callable[[float], float]) -> Estimate:
        return Estimate(rising(self.value), rising(self.low), rising(self.high), self.n)

    def figures(self, name: str) -> Metrics:
        """Flat keys for metrics.json. What could not be measured is null, never 0."""
        ends = {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}
        return {
            **{k: float(v) if np.isfinite(v) else None for k, v in ends.items()},
            f"{name}_n": self.n,
        }


def estimate(values: Floats, units: Any, against: Floats | None = None) -> Estimate:
    """The mean over units of each unit's mean value; NaN marks a missing value.

    With `against`, the ratio of the two means, over the inputs that have both. The interval comes
    from resampling units, so several prefixes of one query count as one.
    """
    below = np.ones_like(values) if against is None else against
    known = ~(np.isnan(values) | np.isnan(below))
    _, unit, sizes = np.unique(np.asarray(units)[known], return_inverse=True, return_counts=True)
    if not (n := len(sizes)):
        return Estimate(np.nan, np.nan, np.nan, 0)
    top, bottom = (np.bincount(unit, side[known]) / sizes for side in (values, below))
    rng = np.random.default_rng(0)
    with np.errstate(divide="ignore", invalid="ignore"):
        draws = (rng.integers(n, size=n) for _ in range(_RESAMPLES))
        low, high = np.quantile([top[d].sum() / bottom[d].sum() for d in draws], [0.025, 0.975])
        return Estimate(top.sum() / bottom.sum(), low, high, n)


def share(flags: Any) -> Estimate:
    """How many of independent `flags` are true."""
    values = np.array([float(flag) for flag in flags])
    return estimate(values, np.arange(len(values)))
