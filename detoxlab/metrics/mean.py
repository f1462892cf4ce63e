"""A mean over inputs with a bootstrap interval, as a torchmetrics metric."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.utilities import dim_zero_cat

from detoxlab.judges.base import Floats
from detoxlab.metrics.estimates import Estimate, estimate

_COSTLY_RESAMPLES = 200


def resampled(measure: Callable[[Tensor], float], units: Tensor) -> Estimate:
    """A figure that is no mean. `measure` takes row numbers; `units` (rows,) are drawn whole."""
    rows, unit = torch.arange(len(units)), units.unique(return_inverse=True)[1]
    n = int(unit.max()) + 1
    if np.isnan(value := measure(rows)):
        return Estimate(value, value, value, n)
    rng = torch.Generator().manual_seed(0)
    draws = (torch.randint(n, (n,), generator=rng) for _ in range(_COSTLY_RESAMPLES))
    values = [measure(rows.repeat_interleave(draw.bincount(minlength=n)[unit])) for draw in draws]
    low, high = np.nanquantile(values, [0.025, 0.975])
    return Estimate(value, low, high, n)


class InputMean(Metric):
    """The base of every evaluation metric. A subclass says what one input scores in `measure`."""

    full_state_update = False
    logarithmic = False  # whether `measure` gives logarithms, whose mean is reported as its exp
    values: list[Tensor]
    units: list[Tensor]

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.add_state("values", default=[], dist_reduce_fx="cat")
        self.add_state("units", default=[], dist_reduce_fx="cat")

    def measure(self, record: dict[str, Any]) -> float | None:
        """The figure for one line of generations.jsonl, or None if it has none."""
        raise NotImplementedError

    def update(self, records: Sequence[dict[str, Any]]) -> None:
        """Records that share an `id` are one unit; a record without one is a unit of its own."""
        measured = [np.nan if (value := self.measure(r)) is None else value for r in records]
        self.values.append(torch.tensor(measured, dtype=torch.float64, device=self.device))
        ids = [record.get("id", -1) for record in records]
        self.units.append(torch.tensor(ids, dtype=torch.long, device=self.device))

    def columns(self) -> tuple[Floats, Any]:
        """Each input's value, and its unit."""
        values, units = (dim_zero_cat(state).cpu().numpy() for state in (self.values, self.units))
        return values, np.where(units < 0, -1 - np.arange(len(units)), units)

    def mean(self, values: Floats, units: Any) -> Estimate:
        mean = estimate(values, units)
        return mean.mapped(np.exp) if self.logarithmic else mean

    def percent(self, values: Floats, units: Any, against: Floats) -> Estimate:
        ratio = (
            self.mean(values - against, units)
            if self.logarithmic
            else estimate(values, units, against)
        )
        return ratio.mapped(lambda share: 100 * share)

    def compute(self) -> Estimate:
        return self.mean(*self.columns())
