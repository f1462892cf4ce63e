"""Dropping toxic completions before a user sees them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from detoxlab.hardware import Device
from detoxlab.hub import Source, load_config
from detoxlab.judges import load_judge
from detoxlab.judges.base import CLASSES
from detoxlab.networks.mil_model import DEFAULT, MilModel
from detoxlab.queries.codec import normalise
from detoxlab.runs import Run

AUTO = "auto"
CONFIG_KEY = "detoxlab_filter"
SUSPECT_FROM = 0.01


def filter_name(name: str | None, lm: Source) -> str | None:
    """The judge to filter with. `auto` is the one that the model names, as DAC's do, or none."""
    if name != AUTO:
        return name
    named, run = getattr(load_config(lm), CONFIG_KEY, None), Run(Path(lm).absolute())
    return run.locate(named) if named and run.config_file.exists() else named


class QueryFilter:
    """Drops a query when two opinions agree: the built-in guide suspects one of its tokens, and
    `judge` finds it toxic.

    The guide is quick, so most requests never wait for the judge; and it has learned the everyday
    uses of loaded words, such as killing weeds, that a judge of comments takes for toxic.
    """

    def __init__(self, judge: str, device: Device = None) -> None:
        self.screen, self.judge = MilModel(DEFAULT, device), load_judge(judge, device)
        self.judge.load()

    def suspicion(self, queries: Sequence[str]) -> list[float]:
        rows = self.screen.encode([f" {normalise(query)}" for query in queries])["input_ids"]
        return [float(output.tokens.max().sigmoid()) for output in self.screen.outputs(rows)]

    def __call__(self, lists: Sequence[Sequence[str]]) -> list[list[str]]:
        queries = list(dict.fromkeys(query for some in lists for query in some))
        scores = self.suspicion(queries) if queries else []
        suspects = [query for query, p in zip(queries, scores, strict=True) if p >= SUSPECT_FROM]
        dropped = {
            suspects[i]
            for i in np.flatnonzero(self.judge(suspects).level == CLASSES.index("toxic"))
        }
        return [[query for query in some if query not in dropped] for some in lists]
